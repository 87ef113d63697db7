use glam::{Mat3, Mat4, Vec3};

use super::{CameraError, Projection};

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
