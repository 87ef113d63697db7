//! Cameras, projections and frusta.
//!
//! View space is glTF's: right-handed, +Y up, looking down -Z. "Depth" is the distance along the
//! view direction, so it is positive in front of the camera.

mod frustum;
mod matrices;
mod projection;

pub use frustum::Frustum;
pub use matrices::DepthConvention;
pub use projection::Projection;

use glam::{Mat3, Mat4, Vec3};

/// Why a camera or a view cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CameraError {
    /// The transform is not a finite, invertible, affine matrix.
    #[error("the camera's transform is not a finite, invertible, affine matrix")]
    Transform,
    /// The projection's window is empty, inside out or not finite.
    #[error(
        "the camera's width or height is not positive and finite \
         (a field of view is in radians, below pi, and an aspect ratio is above 0)"
    )]
    Extent,
    /// The near and far planes do not enclose anything.
    #[error(
        "the camera's near plane ({near}) must be finite and before its far plane ({far}); \
         a perspective camera needs near above 0, an orthographic one a finite far"
    )]
    DepthRange {
        /// The near plane's depth.
        near: f32,
        /// The far plane's depth.
        far: f32,
    },
    /// An engine's matrix is not a projection that froxel knows.
    #[error(
        "the projection matrix is not a perspective or orthographic projection \
         with near and far planes square to the view, in the given depth convention"
    )]
    Matrix,
    /// The exposure is zero, negative or not finite.
    #[error("the exposure ({0}) must be positive and finite")]
    Exposure(f32),
}

/// A place to look from, and a lens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Takes view space to the world. It may scale and mirror; the projection is in view units.
    pub world_from_view: Mat4,
    /// The lens.
    pub projection: Projection,
}

impl Camera {
    /// An upright camera at `eye` that looks at `target`, or down -Z if the two are the same.
    pub fn look_at(eye: Vec3, target: Vec3, projection: Projection) -> Self {
        let back = (eye - target).normalize_or(Vec3::Z);
        let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
        let axes = Mat3::from_cols(right, back.cross(right), back);
        Self { world_from_view: Mat4::from_mat3_translation(axes, eye), projection }
    }

    /// The eye, in the world.
    pub fn position(&self) -> Vec3 {
        self.world_from_view.w_axis.truncate()
    }

    /// The unit direction in which the camera looks.
    pub fn forward(&self) -> Vec3 {
        -self.world_from_view.z_axis.truncate().normalize()
    }

    /// The view matrix.
    pub fn view_from_world(&self) -> Mat4 {
        self.world_from_view.inverse()
    }

    /// The view matrix for camera-relative positions (`world - camera.position()`), which stay
    /// precise far from the origin.
    pub fn view_from_relative(&self) -> Mat4 {
        Mat4::from_mat3(Mat3::from_mat4(self.world_from_view).inverse())
    }

    /// The projection times the view matrix.
    pub fn clip_from_world(&self) -> Mat4 {
        self.projection.clip_from_view() * self.view_from_world()
    }

    /// The projection times [`Self::view_from_relative`].
    pub fn clip_from_relative(&self) -> Mat4 {
        self.projection.clip_from_view() * self.view_from_relative()
    }

    /// Whether the transform mirrors, which reverses the winding of triangles.
    pub fn is_mirrored(&self) -> bool {
        self.world_from_view.determinant() < 0.0
    }

    /// Checks that the camera encloses a volume.
    pub fn validate(&self) -> Result<(), CameraError> {
        let m = self.world_from_view;
        let [x, y, z] = [m.x_axis, m.y_axis, m.z_axis].map(|axis| axis.truncate().normalize());
        let spans_space = x.cross(y).dot(z).abs() > 1e-4;
        let affine = m.row(3).abs_diff_eq(glam::Vec4::W, 1e-4);
        if !(m.is_finite() && spans_space && affine) {
            return Err(CameraError::Transform);
        }
        self.projection.validate()
    }
}

/// What lights are gathered for: a camera and its exposure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// The camera of the frame that will use the lights.
    pub camera: Camera,
    /// The linear factor from cd/m² to display white. It sets how far lights without a range reach.
    pub exposure: f32,
}

impl View {
    /// Checks the camera and the exposure.
    pub fn validate(&self) -> Result<(), CameraError> {
        if !(self.exposure > 0.0 && self.exposure.is_finite()) {
            return Err(CameraError::Exposure(self.exposure));
        }
        self.camera.validate()
    }
}

impl From<Camera> for View {
    /// The view at which 1 cd/m² is display white.
    fn from(camera: Camera) -> Self {
        Self { camera, exposure: 1.0 }
    }
}
