use std::ops::Deref;
use std::sync::{Mutex, MutexGuard};

use crossbeam::utils::CachePadded;

/// The outputs of a stage: each behind its own lock while the stage is open, and a plain slice
/// after.
#[derive(Default)]
pub(super) struct JobOutputs<T> {
    slots: Vec<CachePadded<Mutex<Box<T>>>>,
    closed: Vec<Box<T>>,
    len: usize,
}

impl<T: Default> JobOutputs<T> {
    pub fn reserve(&mut self, len: usize) {
        if self.slots.len() < len {
            self.slots.resize_with(len, Default::default);
        }
    }

    pub fn open(&mut self, len: usize) {
        self.reserve(len);
        self.closed.resize_with(self.slots.len(), Default::default);
        self.len = len;
        self.close();
    }

    pub fn close(&mut self) {
        for (slot, closed) in self.slots.iter_mut().zip(&mut self.closed).take(self.len) {
            std::mem::swap(slot.get_mut().expect("no job panics"), closed);
        }
    }

    pub fn slot(&self, index: usize) -> MutexGuard<'_, Box<T>> {
        self.slots[index].lock().expect("no job panics")
    }
}

impl<T> Deref for JobOutputs<T> {
    type Target = [Box<T>];

    fn deref(&self) -> &Self::Target {
        &self.closed[..self.len]
    }
}
