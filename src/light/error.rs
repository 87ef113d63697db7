/// The most point, spot and area lights that a [`LightSet`](super::LightSet) holds.
pub const MAX_LOCAL_LIGHTS: usize = 1 << 20;

/// Why a light or an edit was refused. The set is left as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LightError {
    /// The named value is NaN or infinite.
    #[error("the light's {0} is not finite")]
    NotFinite(&'static str),
    /// The named value is below zero.
    #[error("the light's {0} is negative")]
    Negative(&'static str),
    /// A directional, spot or area light points nowhere.
    #[error("the light's direction has no length")]
    NoDirection,
    /// An area light's `right` does not lie across its direction.
    #[error("the area light's right axis is zero or parallel to its direction")]
    NoRightAxis,
    /// A spot's half-angle is more than half a turn.
    #[error("the spot's half-angle is above pi (angles are in radians)")]
    ConeTooWide,
    /// The set already holds [`MAX_LOCAL_LIGHTS`].
    #[error("the limit of {MAX_LOCAL_LIGHTS} local lights is reached")]
    TooManyLights,
    /// The handle's light has been removed, or belongs to another set.
    #[error("the handle is stale, or from another set: its light is not in this one")]
    StaleHandle,
}
