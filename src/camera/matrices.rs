//! Recovers a [`Camera`] from another engine's matrices.

use glam::{DVec2, DVec3, Mat4};

use super::{Camera, CameraError, Projection};

/// The clip depths to which a projection matrix sends its near and far planes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepthConvention {
    /// Near 0, far 1: Direct3D, Vulkan, Metal, WebGPU.
    ZeroToOne,
    /// Near 1, far 0: reverse-Z.
    OneToZero,
    /// Near -1, far 1: OpenGL.
    NegativeOneToOne,
}

impl Camera {
    /// The camera that sees what an engine's view and projection matrices see.
    ///
    /// Right- and left-handed, off-centre, infinite and orthographic projections all work. Row 0 of
    /// the cluster grid lies toward the matrix's clip +Y, and column 0 toward its clip -X.
    pub fn from_matrices(
        view_from_world: Mat4,
        clip_from_view: Mat4,
        convention: DepthConvention,
    ) -> Result<Self, CameraError> {
        let (at_near, at_far) = match convention {
            DepthConvention::ZeroToOne => (0.0, 1.0),
            DepthConvention::OneToZero => (1.0, 0.0),
            DepthConvention::NegativeOneToOne => (-1.0, 1.0),
        };
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_view.row(row).as_dvec4());
        let orthographic = w.z == 0.0;
        let foreign = if orthographic { [x.z, y.z, 0.0] } else { [x.w, y.w, w.w] };
        let mut unused = [x.y, y.x, z.x, z.y, w.x, w.y].into_iter().chain(foreign);
        if !clip_from_view.is_finite() || unused.any(|entry| entry.abs() > 1e-7) {
            return Err(CameraError::Matrix);
        }

        // +1 if the engine's camera looks down +Z, -1 if down -Z.
        let ahead = if orthographic { z.z * w.w * (at_far - at_near) } else { w.z }.signum();
        let depth_at = |clip: f64| ahead * (clip * w.w - z.w) / (z.z - clip * w.z);
        let (near, mut far) = (depth_at(at_near), depth_at(at_far));
        // An infinite projection puts its far plane at either infinity, or, if it keeps a rounding
        // allowance, a long way behind the eye.
        if !orthographic && far < -1e3 * near.abs() {
            far = f64::INFINITY;
        }

        let (shift, divisor) = match orthographic {
            true => (DVec2::new(x.w, y.w), w.w),
            false => (DVec2::new(x.z, y.z) * ahead, w.z.abs()),
        };
        let scale = DVec2::new(x.x, y.y) / divisor;
        let [min, max] = [-1.0, 1.0].map(|edge| ((edge - shift / divisor) / scale.abs()).as_vec2());
        let projection = match orthographic {
            true => Projection::orthographic_off_center(min, max, near as f32, far as f32),
            false => Projection::perspective_off_center(min, max, near as f32, far as f32),
        };
        projection.validate().map_err(|_| CameraError::Matrix)?;

        // Flipped axes move from the projection into the transform.
        let flips = glam::DMat4::from_scale(DVec3::from((scale.signum(), -ahead)));
        let view_from_world = (flips * view_from_world.as_dmat4()).try_inverse();
        let world_from_view = view_from_world.ok_or(CameraError::Transform)?.as_mat4();
        let camera = Self { world_from_view, projection };
        camera.validate().map(|()| camera)
    }
}
