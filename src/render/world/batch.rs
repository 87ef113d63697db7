//! What instances must have in common to share a draw.

use crate::scene::Topology;

/// What a material's alpha does, in the order in which materials are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::render) enum Coverage {
    Opaque,
    Mask,
    Blend,
}

/// Instances with equal batches share a draw. Its order keeps changes of pipeline rare.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::render) struct Batch {
    pub coverage: Coverage,
    pub topology: Topology,
    /// The material's slot. `None` for a shadow caster that hides all behind it.
    pub material: Option<u32>,
    /// The mesh's slot.
    pub mesh: u32,
    pub two_sided: bool,
    pub mirrored: bool,
}

impl Batch {
    /// The same instances as a light sees them, which is from both sides and in fewer batches.
    pub fn as_caster(self) -> Self {
        Self {
            material: self.material.filter(|_| self.coverage == Coverage::Mask),
            two_sided: true,
            mirrored: false,
            ..self
        }
    }
}
