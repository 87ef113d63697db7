use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::Vec3;

use super::columns::Columns;
use super::description::finite;
use super::{GpuLight, Light, LightError, LightHandle, MAX_LOCAL_LIGHTS};

#[derive(Clone, Copy, Debug)]
enum Place {
    Free,
    Local(u32),
    Directional(u32),
}

#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
struct LightSlot {
    generation: NonZeroU64,
    place: Place,
}

#[derive(Clone, Copy, Debug)]
struct Directional {
    handle: LightHandle,
    light: Light,
    /// Orders the lights by addition, which their places forget after a removal.
    added: u64,
}

/// All the lights of a scene. Every edit of one light is O(1), and any number of views can be built
/// from one set.
///
/// `clone_from` reuses its allocations, and copies only the positions if nothing else has changed.
#[derive(Debug, Default)]
pub struct LightSet {
    pub(crate) local: Columns,
    directional: Vec<Directional>,
    slots: Vec<LightSlot>,
    free: Vec<u32>,
    /// Two sets with the same revision differ only in the positions of local lights.
    revision: u64,
}

impl LightSet {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of lights, enabled or not.
    pub fn len(&self) -> usize {
        self.local.len() + self.directional.len()
    }

    /// Whether there is no light at all.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether any light, enabled or not, is an area light. Shaders can leave that code out if not.
    pub fn has_area_lights(&self) -> bool {
        self.local.areas > 0
    }

    /// Adds a light.
    pub fn add(&mut self, light: Light) -> Result<LightHandle, LightError> {
        light.validate()?;
        self.check_room(&light)?;
        let generation = self.revise();
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(LightSlot { generation, place: Place::Free });
            self.slots.len() as u32 - 1
        });
        self.slots[slot as usize].generation = generation;
        let handle = LightHandle { slot, generation };
        self.attach(handle, &light);
        Ok(handle)
    }

    /// Removes a light and returns it.
    pub fn remove(&mut self, handle: LightHandle) -> Result<Light, LightError> {
        let light = self.get(handle)?;
        self.revise();
        self.detach(handle);
        self.free.push(handle.slot);
        Ok(light)
    }

    /// Removes every light.
    pub fn clear(&mut self) {
        while let Some(&handle) =
            self.local.details.handle.last().or(self.directional.last().map(|entry| &entry.handle))
        {
            self.remove(handle).expect("the handle is in the set");
        }
    }

    /// A light as it is now.
    pub fn get(&self, handle: LightHandle) -> Result<Light, LightError> {
        match self.place(handle) {
            Place::Local(row) => Ok(self.local.light(row as usize)),
            Place::Directional(index) => Ok(self.directional[index as usize].light),
            Place::Free => Err(LightError::StaleHandle),
        }
    }

    /// Whether the handle's light is in the set.
    pub fn contains(&self, handle: LightHandle) -> bool {
        !matches!(self.place(handle), Place::Free)
    }

    /// Replaces a light, even with one of another kind.
    pub fn set(&mut self, handle: LightHandle, light: Light) -> Result<(), LightError> {
        light.validate()?;
        self.revise();
        match (self.place(handle), light.is_local()) {
            (Place::Free, _) => return Err(LightError::StaleHandle),
            (Place::Local(row), true) => {
                self.local.set(row as usize, &light, track_rows(&mut self.slots));
            }
            (Place::Directional(index), false) => self.directional[index as usize].light = light,
            _ => {
                self.check_room(&light)?;
                self.detach(handle);
                self.attach(handle, &light);
            }
        }
        Ok(())
    }

    /// Moves a light.
    pub fn set_position(&mut self, handle: LightHandle, position: Vec3) -> Result<(), LightError> {
        finite("position", position.is_finite())?;
        match self.place(handle) {
            Place::Local(row) => self.local.set_position(row as usize, position),
            _ => self.set(handle, Light { position, ..self.get(handle)? })?,
        }
        Ok(())
    }

    /// Switches a light on or off.
    pub fn set_enabled(&mut self, handle: LightHandle, enabled: bool) -> Result<(), LightError> {
        let light = self.get(handle)?;
        match self.place(handle) {
            _ if light.enabled == enabled => {}
            Place::Local(row) => {
                self.revise();
                self.local.set_enabled(row as usize, enabled, track_rows(&mut self.slots));
            }
            _ => self.set(handle, Light { enabled, ..light })?,
        }
        Ok(())
    }

    /// Moves every local light to `update(tag, position)`. If there are many, the idle threads of
    /// rayon's current pool help. Builds skip and count a light whose position is not finite.
    pub fn update_positions(&mut self, update: impl Fn(u32, Vec3) -> Vec3 + Sync) {
        self.local.update_positions(|details| &details.tag, update);
    }

    /// As [`Self::update_positions`], with `update(handle, position)`.
    pub fn update_positions_by_handle(
        &mut self,
        update: impl Fn(LightHandle, Vec3) -> Vec3 + Sync,
    ) {
        self.local.update_positions(|details| &details.handle, update);
    }

    /// Turns every spot to `update(tag, direction)`, with the same help as [`Self::update_positions`].
    /// A spot that is given a zero or non-finite direction stays as it was.
    pub fn update_spot_directions(&mut self, update: impl Fn(u32, Vec3) -> Vec3 + Sync) {
        self.revise();
        self.local.update_directions(update);
    }

    /// Every light, directional ones first.
    pub fn iter(&self) -> impl Iterator<Item = (LightHandle, Light)> {
        let directional = self.directional.iter().map(|entry| (entry.handle, entry.light));
        let local = self.local.details.handle.iter().enumerate();
        directional.chain(local.map(|(row, &handle)| (handle, self.local.light(row))))
    }

    /// The first enabled directional light that casts shadows, else the first enabled one, in order
    /// of addition.
    pub fn main_directional(&self) -> Option<(LightHandle, Light)> {
        let enabled = self.directional.iter().filter(|entry| entry.light.enabled);
        let main = enabled.min_by_key(|entry| (!entry.light.casts_shadow, entry.added))?;
        Some((main.handle, main.light))
    }

    /// The enabled directional lights other than the main one.
    pub fn extra_directionals(&self) -> impl Iterator<Item = (LightHandle, Light)> {
        let main = self.main_directional().map(|(handle, _)| handle);
        let lights = self.directional.iter().map(|entry| (entry.handle, entry.light));
        lights.filter(move |(handle, light)| light.enabled && Some(*handle) != main)
    }

    /// The enabled local lights that cast shadows.
    pub fn shadow_casters(&self) -> impl Iterator<Item = (LightHandle, Light)> {
        let casts = |light: &Light| light.is_local() && light.enabled && light.casts_shadow;
        self.iter().filter(move |(_, light)| casts(light) && light.position.is_finite())
    }

    /// The records of [`Self::extra_directionals`].
    pub(crate) fn global_records(&self) -> impl Iterator<Item = GpuLight> {
        self.extra_directionals().map(|(_, light)| GpuLight::template(&light))
    }

    /// A local light's row in the columns.
    pub(crate) fn row(&self, handle: LightHandle) -> Option<u32> {
        match self.place(handle) {
            Place::Local(row) => Some(row),
            _ => None,
        }
    }

    fn place(&self, handle: LightHandle) -> Place {
        let slot = self.slots.get(handle.index());
        slot.filter(|slot| { slot.generation } == { handle.generation })
            .map_or(Place::Free, |s| s.place)
    }

    fn check_room(&self, light: &Light) -> Result<(), LightError> {
        let full = light.is_local() && self.local.len() >= MAX_LOCAL_LIGHTS;
        if full { Err(LightError::TooManyLights) } else { Ok(()) }
    }

    /// Revisions are unique across sets, since clones may be edited apart.
    fn revise(&mut self) -> NonZeroU64 {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        self.revision = NEXT.fetch_add(1, Ordering::Relaxed);
        NonZeroU64::new(self.revision).expect("the count starts at 1")
    }

    fn attach(&mut self, handle: LightHandle, light: &Light) {
        if light.is_local() {
            self.local.push(handle, light, track_rows(&mut self.slots));
        } else {
            let index = self.directional.len() as u32;
            self.slots[handle.index()].place = Place::Directional(index);
            self.directional.push(Directional { handle, light: *light, added: self.revision });
        }
    }

    fn detach(&mut self, handle: LightHandle) {
        match self.place(handle) {
            Place::Local(row) => self.local.remove(row as usize, track_rows(&mut self.slots)),
            Place::Directional(index) => {
                self.directional.swap_remove(index as usize);
                if let Some(moved) = self.directional.get(index as usize) {
                    self.slots[moved.handle.index()].place = Place::Directional(index);
                }
            }
            Place::Free => {}
        }
        self.slots[handle.index()].place = Place::Free;
    }
}

fn track_rows(slots: &mut [LightSlot]) -> impl FnMut(LightHandle, usize) {
    |handle, row| slots[handle.index()].place = Place::Local(row as u32)
}

impl Clone for LightSet {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        if self.revision == source.revision {
            self.local.copy_positions_from(&source.local);
        } else {
            self.local.copy_from(&source.local);
            self.directional.clone_from(&source.directional);
            self.slots.clone_from(&source.slots);
            self.free.clone_from(&source.free);
            self.revision = source.revision;
        }
    }
}
