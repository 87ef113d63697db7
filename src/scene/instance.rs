use glam::Affine3A;

use super::{MaterialHandle, MeshHandle};
use crate::non_exhaustive::NonExhaustive;

/// A mesh placed in the world with a material.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    /// The geometry.
    pub mesh: MeshHandle,
    /// The surface.
    pub material: MaterialHandle,
    /// The placement. It may scale, shear and mirror.
    pub world_from_mesh: Affine3A,
    /// A hidden instance is not drawn and casts no shadow.
    pub visible: bool,
    /// Whether it stops light.
    pub casts_shadow: bool,
    #[doc(hidden)]
    pub _non_exhaustive: NonExhaustive,
}

impl Instance {
    /// A visible instance that casts shadows.
    pub fn new(mesh: MeshHandle, material: MaterialHandle, world_from_mesh: Affine3A) -> Self {
        Self {
            mesh,
            material,
            world_from_mesh,
            visible: true,
            casts_shadow: true,
            _non_exhaustive: NonExhaustive::NEW,
        }
    }
}
