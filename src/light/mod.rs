//! Lights: their description, the set that holds them, and the records that shaders read.

mod columns;
mod description;
mod error;
mod forward;
mod handle;
mod queue;
mod record;
mod set;

pub(crate) use columns::Bounds;
pub use description::{Light, LightKind, MAX_RANGE};
pub use error::{LightError, MAX_LOCAL_LIGHTS};
pub use forward::ForwardLightBlock;
pub use handle::LightHandle;
pub use queue::{LightQueue, QueuedLight};
pub use record::GpuLight;
pub use set::LightSet;
