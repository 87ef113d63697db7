//! What shows a renderer off: the town, scattered lights and instances, and a framing camera.

mod courtyard;
mod framing;
mod orbit;
mod scatter;
mod scattered_instances;
mod scattered_lights;
mod surfaces;
mod town;

pub use framing::framing_camera;
pub use scatter::Scatter;
pub use town::Town;
