//! The renderer through its public API, on both back ends, with validation on.

mod agreement;
mod area_lights;
mod cascades;
mod common;
mod environment;
mod frames;
mod gltf_folder;
mod hard_cases;
mod local_shadows;
mod materials;
mod overrides;
mod radiance;
mod verification;
