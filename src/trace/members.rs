//! The instances that use each mesh, or each material.

/// All by slot.
#[derive(Default)]
pub(super) struct Members {
    lists: Vec<Vec<u32>>,
    /// Where each instance is in its list.
    seats: Vec<u32>,
}

impl Members {
    pub fn of(&self, asset: usize) -> &[u32] {
        self.lists.get(asset).map_or(&[], Vec::as_slice)
    }

    pub fn add(&mut self, asset: usize, instance: usize) {
        self.lists.resize_with(self.lists.len().max(asset + 1), Vec::new);
        self.seats.resize(self.seats.len().max(instance + 1), 0);
        self.seats[instance] = self.lists[asset].len() as u32;
        self.lists[asset].push(instance as u32);
    }

    pub fn remove(&mut self, asset: usize, instance: usize) {
        let (list, seat) = (&mut self.lists[asset], self.seats[instance]);
        list.swap_remove(seat as usize);
        if let Some(&moved) = list.get(seat as usize) {
            self.seats[moved as usize] = seat;
        } else if list.is_empty() {
            list.shrink_to_fit();
        }
    }
}
