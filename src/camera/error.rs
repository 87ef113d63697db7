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
