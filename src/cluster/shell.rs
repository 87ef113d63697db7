//! The sort's output.

use super::counting_sort::Sorter;
use super::visible::VisibleLights;

/// Sorted lights that share one range of depths, by which a slice can pass over them.
pub(super) const GROUP: usize = 64;

/// The x, y, z and radius columns of a [`GROUP`].
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(align(64))]
pub(super) struct Group(pub [[f32; GROUP]; 4]);

/// A run of the sorted lights.
#[derive(Default)]
pub(super) struct Shell {
    /// The rank of its first light.
    pub first: usize,
    pub len: usize,
    /// Camera-relative x, y and z, and the radius.
    pub relative: Vec<[f32; 4]>,
    /// The same in the view volume's space. The radius is negative for a cone.
    pub groups: Vec<Group>,
    pub row: Vec<u32>,
    /// The least and greatest depth that each [`GROUP`] reaches.
    pub depths: Vec<[f32; 2]>,
    pub unsorted: VisibleLights,
    pub sorter: Sorter,
}

impl Shell {
    /// How many of its lights are among the `kept` nearest.
    pub fn kept(&self, kept: usize) -> usize {
        self.len.min(kept.saturating_sub(self.first))
    }
}
