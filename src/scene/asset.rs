use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// Names one state of some content. Equal revisions mean equal content, in any scene of the process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Revision(u64);

impl Revision {
    pub(crate) fn next() -> Self {
        // Zero is the default, which stands for a scene that never had an asset.
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A mesh, texture or material as a scene stores it: immutable, and shared by the scene's clones.
#[derive(Debug)]
pub struct Asset<T> {
    content: Arc<T>,
    revision: Revision,
}

impl<T> Asset<T> {
    pub(super) fn new(content: T) -> Self {
        Self { content: Arc::new(content), revision: Revision::next() }
    }

    /// The key for a copy of this content, such as the one on the GPU.
    pub fn revision(&self) -> Revision {
        self.revision
    }

    /// Dead once no scene holds the content any more.
    #[cfg(feature = "render")]
    pub(crate) fn watch(&self) -> std::sync::Weak<T> {
        Arc::downgrade(&self.content)
    }
}

impl<T> Clone for Asset<T> {
    fn clone(&self) -> Self {
        Self { content: Arc::clone(&self.content), revision: self.revision }
    }
}

impl<T> Deref for Asset<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.content
    }
}
