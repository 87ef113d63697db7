use glam::{Mat4, Vec3, Vec4};

/// The six planes around what a camera sees. Its test never rejects something that is inside, but
/// may accept something just outside a corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frustum {
    /// Left, right, bottom, top, then the planes at clip depth 1 and 0 (near and far with
    /// reverse-Z). A point is inside where `plane.dot(point.extend(1.0))` is not negative. Normals
    /// have unit length; a plane at infinity is [`Vec4::W`].
    pub planes: [Vec4; 6],
}

impl Frustum {
    /// The frustum of a matrix whose clip depth runs between 0 and 1, either way round.
    pub fn from_clip_from_world(clip_from_world: Mat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_world.row(row));
        let planes = [w + x, w - x, w + y, w - y, w - z, z].map(|plane| {
            let unit = plane / plane.truncate().length();
            if unit.is_finite() { unit } else { Vec4::W }
        });
        Self { planes }
    }

    /// Whether a sphere may be inside.
    #[inline]
    pub fn intersects_sphere(&self, center: Vec3, radius: f32) -> bool {
        let center = center.extend(1.0);
        self.planes.iter().all(|plane| plane.dot(center) >= -radius)
    }
}
