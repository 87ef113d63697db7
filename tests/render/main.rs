//! The renderer through its public API, on both back ends, with validation on.

mod agreement;
mod area_lights;
mod busy_pool;
mod cascades;
mod common;
mod custom_passes;
mod environment;
mod exposure;
mod filtering;
mod forced_paths;
mod frames;
mod gltf_folder;
mod hard_cases;
mod materials;
mod overrides;
mod radiance;
mod tone_maps;
mod verification;
mod views;
mod world;
