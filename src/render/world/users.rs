//! Which instances use each mesh, or each material, so that changing one visits only those.

#[derive(Default)]
pub(super) struct Users {
    /// By asset's slot: instances' slots.
    lists: Vec<Vec<u32>>,
    /// By instance's slot: its asset, and its place in that asset's list.
    links: Vec<Option<(u32, u32)>>,
}

impl Users {
    pub fn of(&self, asset: usize) -> &[u32] {
        self.lists.get(asset).map_or(&[], Vec::as_slice)
    }

    pub fn set(&mut self, instance: usize, asset: Option<usize>) {
        self.links.resize(self.links.len().max(instance + 1), None);
        if let Some((before, place)) = self.links[instance].take() {
            let list = &mut self.lists[before as usize];
            list.swap_remove(place as usize);
            if let Some(&moved) = list.get(place as usize) {
                self.links[moved as usize] = Some((before, place));
            }
        }
        if let Some(asset) = asset {
            self.lists.resize_with(self.lists.len().max(asset + 1), Vec::new);
            self.links[instance] = Some((asset as u32, self.lists[asset].len() as u32));
            self.lists[asset].push(instance as u32);
        }
    }
}
