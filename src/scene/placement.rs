use glam::Affine3A;

use crate::light::{Light, LightKind};

impl Light {
    /// Moves and turns a light. Scale changes neither its range nor its brightness.
    pub(crate) fn placed(&self, world_from_local: &Affine3A) -> Light {
        let turned = |axis| world_from_local.transform_vector3(axis).normalize_or(axis);
        let mut placed = *self;
        placed.position = world_from_local.transform_point3(self.position);
        placed.direction = turned(self.direction);
        if let LightKind::Area { right, .. } = &mut placed.kind {
            *right = turned(*right);
        }
        placed
    }
}
