//! Scenes, stages and glTF import. The tests write their own files.
#![cfg(feature = "gltf")]

mod animation;
mod bad_input;
mod compression;
mod file;
mod geometry;
mod materials;
mod mutation;
mod nodes;
mod scene;
mod stage;
