//! Scenes, stages and glTF import. The tests write their own files.
#![cfg(all(feature = "gltf", feature = "demo"))]

mod animation;
mod asset_root;
mod bad_input;
mod baking;
mod blemishes;
mod busy_pool;
mod compression;
mod file;
mod geometry;
mod materials;
mod mutation;
mod nodes;
mod scene;
mod stage;
mod tangents;
