//! A place in a scene for a value that a later module works out from it, when first asked.

use std::any::Any;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Mutex, OnceLock, PoisonError};

type Value = Box<dyn Any + Send + Sync + UnwindSafe + RefUnwindSafe>;

/// Reading a current value takes no lock, so threads do not slow each other.
#[derive(Default)]
pub(crate) struct Derived {
    current: OnceLock<Value>,
    outdated: Mutex<Option<Value>>,
}

impl Derived {
    pub(super) fn outdate(&mut self) {
        if let Some(value) = self.current.take() {
            self.outdated = Mutex::new(Some(value));
        }
    }

    /// `renew` runs if the value is missing or outdated, and gets the outdated one.
    pub fn get<T>(&self, renew: impl FnOnce(Option<Box<T>>) -> Box<T>) -> &T
    where
        T: Any + Send + Sync + UnwindSafe + RefUnwindSafe,
    {
        let value: &dyn Any = &**self.current.get_or_init(|| {
            let outdated = self.outdated.lock().unwrap_or_else(PoisonError::into_inner).take();
            renew(outdated.and_then(|value| (value as Box<dyn Any>).downcast().ok()))
        });
        value.downcast_ref().expect("it only ever holds one type")
    }
}
