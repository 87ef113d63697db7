use glam::{Mat4, Vec2, Vec4};

use super::CameraError;

/// A perspective or orthographic lens. Constructors take any values; [`Self::validate`] judges
/// them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Projection {
    min: Vec2,
    max: Vec2,
    near: f32,
    far: f32,
    orthographic: bool,
}

impl Projection {
    /// A centred perspective. `y_fov` is the whole vertical angle in radians, `aspect` is width
    /// over height, and `far` may be infinite.
    pub fn perspective(y_fov: f32, aspect: f32, near: f32, far: f32) -> Self {
        // The tangent repeats, so an angle given in degrees could otherwise pass for a valid one.
        let in_range = (0.0..std::f32::consts::PI).contains(&y_fov);
        let top = if in_range { (y_fov / 2.0).tan() } else { f32::NAN };
        let max = Vec2::new(top * aspect, top);
        Self::perspective_off_center(-max, max, near, far)
    }

    /// A perspective whose window runs from `min` (left, bottom) to `max` (right, top) **at depth
    /// 1**: the tangents of the four half-angles.
    pub fn perspective_off_center(min: Vec2, max: Vec2, near: f32, far: f32) -> Self {
        Self { min, max, near, far, orthographic: false }
    }

    /// A centred orthographic box. `near` may be zero or negative.
    pub fn orthographic(half_width: f32, half_height: f32, near: f32, far: f32) -> Self {
        let max = Vec2::new(half_width, half_height);
        Self::orthographic_off_center(-max, max, near, far)
    }

    /// An orthographic box from `min` (left, bottom) to `max` (right, top).
    pub fn orthographic_off_center(min: Vec2, max: Vec2, near: f32, far: f32) -> Self {
        Self { min, max, near, far, orthographic: true }
    }

    /// The same lens, stretched sideways so that width over height is `aspect`.
    #[must_use]
    pub fn with_aspect(mut self, aspect: f32) -> Self {
        let stretch = aspect / self.aspect();
        self.min.x *= stretch;
        self.max.x *= stretch;
        self
    }

    /// The same lens with other near and far planes.
    #[must_use]
    pub fn with_depth_range(self, near: f32, far: f32) -> Self {
        Self { near, far, ..self }
    }

    /// Width over height.
    pub fn aspect(&self) -> f32 {
        let size = self.max - self.min;
        size.x / size.y
    }

    /// The depth of the near plane.
    pub fn near(&self) -> f32 {
        self.near
    }

    /// The depth of the far plane, which may be infinite.
    pub fn far(&self) -> f32 {
        self.far
    }

    /// Whether the lens is orthographic.
    pub fn is_orthographic(&self) -> bool {
        self.orthographic
    }

    /// The (left, bottom) and (right, top) corners of what is seen at `depth`, in view space.
    pub fn window_at(&self, depth: f32) -> (Vec2, Vec2) {
        let scale = if self.orthographic { 1.0 } else { depth };
        (self.min * scale, self.max * scale)
    }

    /// The projection matrix: reverse-Z (1 at the near plane, 0 at the far one), clip +Y up.
    pub fn clip_from_view(&self) -> Mat4 {
        let Self { min, max, near, far, .. } = *self;
        let scale = 2.0 / (max - min);
        let center = (max + min) / (max - min);
        let (z_axis, w_axis) = if self.orthographic {
            let z = 1.0 / (far - near);
            (Vec4::Z * z, Vec4::new(-center.x, -center.y, far * z, 1.0))
        } else {
            let z = near / (far - near);
            (Vec4::new(center.x, center.y, z, -1.0), Vec4::Z * near * (1.0 + z))
        };
        Mat4::from_cols(Vec4::X * scale.x, Vec4::Y * scale.y, z_axis, w_axis)
    }

    /// Checks that the lens encloses a volume.
    pub fn validate(&self) -> Result<(), CameraError> {
        let Self { near, far, .. } = *self;
        let size = self.max - self.min;
        if !(size.is_finite() && size.cmpge(Vec2::splat(f32::MIN_POSITIVE)).all()) {
            return Err(CameraError::Extent);
        }
        let suits_lens = if self.orthographic { (far - near).is_finite() } else { near > 0.0 };
        if !(near < far && suits_lens) {
            return Err(CameraError::DepthRange { near, far });
        }
        Ok(())
    }
}
