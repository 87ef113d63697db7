//! Names for the things in a scene.

use std::sync::atomic::{AtomicU64, Ordering};

/// The rest of a key is its slot, of which no machine has the memory for 2³⁰.
const SERIAL_BITS: u32 = 34;

/// A slot, and a serial number that no other addition to any scene shares. So a key matches
/// nothing after a removal, and nothing in another scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key(u64);

impl Key {
    pub fn new(slot: usize) -> Self {
        static ADDITIONS: AtomicU64 = AtomicU64::new(0);
        // Never zero, which is the default key's.
        let serial = 1 + ADDITIONS.fetch_add(1, Ordering::Relaxed) % ((1 << SERIAL_BITS) - 1);
        Self((slot as u64) << SERIAL_BITS | serial)
    }

    pub fn slot(self) -> usize {
        (self.0 >> SERIAL_BITS) as usize
    }
}

pub(crate) trait Handle: Copy + PartialEq {
    /// What it names, for messages.
    const KIND: &'static str;

    fn from_key(key: Key) -> Self;
    fn key(self) -> Key;
}

macro_rules! handles {
    ($($name:ident $kind:literal,)*) => {$(
        #[doc = concat!("Names one ", $kind, " of a scene and of its clones. The default names none.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(Key);

        impl $name {
            /// Its slot: a small number that it keeps for life, and that is used again afterward.
            pub fn index(self) -> usize {
                self.0.slot()
            }
        }

        impl Handle for $name {
            const KIND: &'static str = $kind;

            fn from_key(key: Key) -> Self {
                Self(key)
            }

            fn key(self) -> Key {
                self.0
            }
        }
    )*};
}

handles! {
    MeshHandle "mesh",
    TextureHandle "texture",
    MaterialHandle "material",
    InstanceHandle "instance",
}
