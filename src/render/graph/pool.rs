//! Resources that last for as long as each frame asks for them again.

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// No pass of this frame has asked for it yet.
    Spare,
    Taken,
    /// Used in this frame, and free to be taken again.
    Returned,
}

struct Entry<K, V> {
    key: K,
    value: V,
    state: State,
    is_new: bool,
}

pub(super) struct Pool<K, V>(Vec<Entry<K, V>>);

impl<K, V> Default for Pool<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: PartialEq, V> Pool<K, V> {
    /// A value that nothing else holds in this frame, and whether it had to be made.
    pub fn take<E>(
        &mut self,
        key: K,
        make: impl FnOnce() -> Result<V, E>,
    ) -> Result<(&mut V, bool), E> {
        let found = self.0.iter().position(|entry| entry.key == key && entry.state != State::Taken);
        if found.is_none() {
            self.0.push(Entry { key, value: make()?, state: State::Taken, is_new: true });
        }
        let at = found.unwrap_or(self.0.len() - 1);
        self.0[at].state = State::Taken;
        Ok((&mut self.0[at].value, found.is_none()))
    }

    pub fn return_all(&mut self) {
        for entry in self.0.iter_mut().filter(|entry| entry.state == State::Taken) {
            entry.state = State::Returned;
        }
    }

    /// Ends a frame.
    pub fn drop_unused(&mut self) {
        self.0.retain_mut(|entry| {
            entry.is_new = false;
            std::mem::replace(&mut entry.state, State::Spare) != State::Spare
        });
    }

    /// Ends a frame that never ran, and so never filled what it made.
    pub fn drop_new(&mut self) {
        self.0.retain(|entry| !entry.is_new);
        self.0.iter_mut().for_each(|entry| entry.state = State::Spare);
    }
}
