//! One GPU copy of each asset, however many scenes hold it.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Deref;
use std::sync::{Arc, Weak};

use crossbeam::channel::{Receiver, Sender, unbounded};

/// A share in a copy. The copy outlives its last share for as long as its source does, so that a
/// scene and an edited clone can be drawn in turn without uploads.
pub(super) struct Shared<K: Copy, V> {
    key: K,
    copy: Arc<V>,
    released: Sender<K>,
}

impl<K: Copy, V> Shared<K, V> {
    pub fn key(&self) -> K {
        self.key
    }
}

impl<K: Copy, V> Deref for Shared<K, V> {
    type Target = V;

    fn deref(&self) -> &V {
        &self.copy
    }
}

impl<K: Copy, V> Drop for Shared<K, V> {
    fn drop(&mut self) {
        self.released.send(self.key).ok();
    }
}

pub(super) struct Cache<K, Source, V> {
    copies: HashMap<K, (Weak<Source>, Arc<V>)>,
    /// Keys whose copies may have no share left.
    idle: Vec<K>,
    sender: Sender<K>,
    released: Receiver<K>,
}

impl<K, Source, V> Default for Cache<K, Source, V> {
    fn default() -> Self {
        let (sender, released) = unbounded();
        Self { copies: HashMap::new(), idle: Vec::new(), sender, released }
    }
}

impl<K: Copy + Ord + Hash, Source, V> Cache<K, Source, V> {
    pub fn share<E>(
        &mut self,
        key: K,
        source: Weak<Source>,
        upload: impl FnOnce() -> Result<V, E>,
    ) -> Result<Shared<K, V>, E> {
        let copy = match self.copies.get(&key) {
            Some((_, copy)) => copy.clone(),
            None => {
                let copy = Arc::new(upload()?);
                self.copies.insert(key, (source, copy.clone()));
                copy
            }
        };
        Ok(Shared { key, copy, released: self.sender.clone() })
    }

    /// Frees the copies that have no share, if their sources are gone or `even_live` is set.
    pub fn collect(&mut self, even_live: bool) {
        if !self.released.is_empty() {
            self.idle.extend(self.released.try_iter());
            self.idle.sort_unstable();
            self.idle.dedup();
        }
        self.idle.retain(|key| match self.copies.get(key) {
            Some((source, copy)) if Arc::strong_count(copy) == 1 => {
                let stays = !even_live && source.strong_count() > 0;
                if !stays {
                    self.copies.remove(key);
                }
                stays
            }
            _ => false,
        });
    }
}
