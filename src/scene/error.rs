use crate::raster::Topology;

pub(super) const MAX_TEXTURE_SIZE: u32 = 16_384;
pub(crate) const MAX_SCATTERED_INSTANCES: usize = 1 << 20;

/// Why a scene, mesh or texture refused its input. The refused call changes nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SceneError {
    /// The handle's object was removed, or is another scene's.
    #[error("the {0} handle is stale: its {0} was removed, or belongs to another scene")]
    Stale(&'static str),
    /// An asset cannot be removed while something refers to it.
    #[error("the {asset} cannot be removed while {user} still uses it")]
    InUse {
        /// What was to be removed.
        asset: &'static str,
        /// What refers to it.
        user: &'static str,
    },
    /// A value is NaN or infinite.
    #[error("{0} is not finite")]
    NonFinite(&'static str),
    /// A mesh index names a vertex that does not exist.
    #[error("index {index} is out of range for {vertices} vertices")]
    IndexOutOfRange {
        /// The offending index.
        index: u32,
        /// How many vertices the mesh has.
        vertices: usize,
    },
    /// The indices end in the middle of a triangle or line.
    #[error("{count} indices do not make whole {topology:?}")]
    IndexCount {
        /// How many indices there are.
        count: usize,
        /// What they should have formed.
        topology: Topology,
    },
    /// A texture has no pixels, or is too large.
    #[error("a {width}x{height} texture is outside the limit of 1 to {MAX_TEXTURE_SIZE} a side")]
    TextureSize {
        /// The width asked for.
        width: u32,
        /// The height asked for.
        height: u32,
    },
    /// A texture's bytes do not match its size.
    #[error("the texture needs {expected} bytes of RGBA, but has {found}")]
    TextureBytes {
        /// Four bytes a pixel.
        expected: usize,
        /// What was given.
        found: usize,
    },
    /// A texture slot names a UV set that vertices do not have.
    #[error("UV set {0} does not exist: vertices have sets 0 and 1")]
    UvSet(u8),
    /// More scattered instances were asked for than `Stage::MAX_SCATTERED_INSTANCES`.
    #[error("{0} scattered instances are past the limit of {MAX_SCATTERED_INSTANCES}")]
    TooManyInstances(usize),
}

pub(super) fn ensure_finite(is_finite: bool, what: &'static str) -> Result<(), SceneError> {
    if is_finite { Ok(()) } else { Err(SceneError::NonFinite(what)) }
}
