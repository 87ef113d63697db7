//! Values in stable slots, packed for iteration, that know what has changed.

use super::SceneError;
use super::handle::{Handle, Key};
use super::stamps::{Stamp, Stamps};
use crate::jobs::Workers;

/// Fewer values than this take less time to update than a thread takes to wake.
const FEWEST_SHARED: usize = 4096;
const VALUES_PER_JOB: usize = 512;

#[derive(Clone, Copy)]
enum Slot {
    /// `users` counts what refers to the value.
    Taken {
        row: u32,
        users: u32,
    },
    Free {
        next: Option<u32>,
    },
}

pub(crate) struct Table<H, T> {
    slots: Vec<Slot>,
    first_free: Option<u32>,
    /// By row.
    handles: Vec<H>,
    values: Vec<T>,
    stamps: Stamps,
}

impl<H, T> Default for Table<H, T> {
    fn default() -> Self {
        let (slots, handles, values) = Default::default();
        Self { slots, first_free: None, handles, values, stamps: Stamps::default() }
    }
}

impl<H: Handle, T> Table<H, T> {
    /// One more than the highest slot that was ever used.
    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }

    pub fn stamps(&self) -> &Stamps {
        &self.stamps
    }

    pub fn rows(&self) -> (&[H], &[T]) {
        (&self.handles, &self.values)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (H, &T)> {
        self.handles.iter().copied().zip(&self.values)
    }

    pub fn in_slot(&self, slot: usize) -> Option<(H, &T)> {
        self.row_of_slot(slot).map(|row| (self.handles[row], &self.values[row]))
    }

    pub fn get(&self, handle: H) -> Result<&T, SceneError> {
        Ok(&self.values[self.row(handle)?])
    }

    pub(super) fn get_mut(&mut self, handle: H) -> Result<&mut T, SceneError> {
        let row = self.row(handle)?;
        self.stamps.stamp(handle.key().slot(), Stamp::next());
        Ok(&mut self.values[row])
    }

    pub(super) fn insert(&mut self, value: T) -> H {
        let slot = self.first_free.map_or(self.slots.len(), |slot| slot as usize);
        match self.slots.get(slot) {
            Some(&Slot::Free { next }) => self.first_free = next,
            _ => self.slots.push(Slot::Free { next: None }),
        }
        self.stamps.cover(self.slots.len());
        self.set_slot(slot, Slot::Taken { row: self.values.len() as u32, users: 0 });
        let handle = H::from_key(Key::new(slot));
        self.handles.push(handle);
        self.values.push(value);
        handle
    }

    /// Refuses a value that is in use, naming the sort of thing that uses such values.
    pub(super) fn remove(&mut self, handle: H, user: &'static str) -> Result<T, SceneError> {
        let (row, slot) = (self.row(handle)?, handle.key().slot());
        if let Slot::Taken { users: 1.., .. } = self.slots[slot] {
            return Err(SceneError::InUse { asset: H::KIND, user });
        }
        let next = self.first_free.replace(slot as u32);
        self.set_slot(slot, Slot::Free { next });
        self.handles.swap_remove(row);
        if let Some(moved) = self.handles.get(row).map(|moved| moved.key().slot())
            && let Slot::Taken { users, .. } = self.slots[moved]
        {
            self.set_slot(moved, Slot::Taken { row: row as u32, users });
        }
        Ok(self.values.swap_remove(row))
    }

    /// The handle must be live.
    pub(super) fn count_users(&mut self, handle: H, change: i32) {
        let slot = handle.key().slot();
        if let Slot::Taken { row, users } = self.slots[slot] {
            self.set_slot(slot, Slot::Taken { row, users: users.strict_add_signed(change) });
        }
    }

    /// Runs `update` on every value, as jobs. It says whether it changed the value.
    pub(super) fn update_all(&mut self, update: impl Fn(H, &mut T) -> bool + Sync)
    where
        H: Sync,
        T: Send,
    {
        let (stamp, workers) =
            (Stamp::next(), Workers::Current.when(self.values.len() >= FEWEST_SHARED));
        let shares =
            self.handles.chunks(VALUES_PER_JOB).zip(self.values.chunks_mut(VALUES_PER_JOB));
        workers.for_each(shares, |(handles, values)| {
            for (&handle, value) in handles.iter().zip(values) {
                if update(handle, value) {
                    self.stamps.stamp(handle.key().slot(), stamp);
                }
            }
        });
    }

    /// Copies only the chunks that differ.
    pub(super) fn copy_from(&mut self, source: &Self)
    where
        T: Clone,
    {
        fn match_length<T: Clone>(own: &mut Vec<T>, source: &[T]) {
            own.truncate(source.len());
            own.extend_from_slice(&source[own.len()..]);
        }
        match_length(&mut self.slots, &source.slots);
        match_length(&mut self.handles, &source.handles);
        match_length(&mut self.values, &source.values);
        self.first_free = source.first_free;
        self.stamps.follow(source.stamps(), |slots| {
            for slot in slots.start..slots.end.min(source.slot_count()) {
                self.slots[slot] = source.slots[slot];
                if let Some(row) = source.row_of_slot(slot) {
                    self.handles[row] = source.handles[row];
                    self.values[row].clone_from(&source.values[row]);
                }
            }
        });
    }

    fn set_slot(&mut self, slot: usize, state: Slot) {
        self.slots[slot] = state;
        self.stamps.stamp(slot, Stamp::next());
    }

    fn row_of_slot(&self, slot: usize) -> Option<usize> {
        match self.slots.get(slot)? {
            Slot::Taken { row, .. } => Some(*row as usize),
            Slot::Free { .. } => None,
        }
    }

    fn row(&self, handle: H) -> Result<usize, SceneError> {
        let row = self.row_of_slot(handle.key().slot());
        row.filter(|&row| self.handles[row] == handle).ok_or(SceneError::Stale(H::KIND))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::{MeshHandle, stamps::CHUNK};

    type Numbers = Table<MeshHandle, u32>;

    fn contents(table: &Numbers) -> Vec<Option<(MeshHandle, u32)>> {
        (0..table.slot_count()).map(|slot| table.in_slot(slot).map(|(h, &v)| (h, v))).collect()
    }

    #[test]
    fn copies_equal_their_sources_however_the_tables_were_edited_apart() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut tables: [Numbers; 3] = Default::default();
        for _ in 0..400 {
            random.shuffle(&mut tables);
            let [table, copy, _] = &mut tables;
            for _ in 0..random.usize(..60) {
                let handle = random.choice(table.rows().0).copied();
                match (random.u8(..5), handle) {
                    (0, Some(handle)) => _ = table.remove(handle, "").unwrap(),
                    (1, Some(handle)) => *table.get_mut(handle).unwrap() += 1,
                    _ => _ = table.insert(random.u32(..1000)),
                }
            }
            table.update_all(|_, value| *value % 97 == 0 && std::mem::replace(value, 1) != 1);
            if random.bool() {
                copy.copy_from(table);
                assert!(contents(copy) == contents(table) && copy.rows() == table.rows());
            }
        }
    }

    #[test]
    fn one_edit_among_many_values_names_one_chunk() {
        let (mut table, mut seen) = (Numbers::default(), Stamps::default());
        let handles: Vec<_> = (0..20_000).map(|value| table.insert(value)).collect();
        let mut changed = |table: &Numbers| {
            let mut firsts = Vec::new();
            seen.follow(table.stamps(), |slots| firsts.push(slots.start));
            firsts
        };
        assert_eq!(changed(&table).len(), handles.len().div_ceil(CHUNK));
        table.update_all(|_, _| false);
        assert_eq!(changed(&table), [0; 0]);
        *table.get_mut(handles[9000]).unwrap() = 0;
        assert_eq!(changed(&table), [9000 / CHUNK * CHUNK]);
    }
}
