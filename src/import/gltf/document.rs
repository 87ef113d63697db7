//! The JSON of a file, and checked ways to follow its references.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use gltf::json::validation::Checked;
use gltf::json::{Index, Root};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::animation::AnimationJson;
use super::error::{Context, Fault, Result, ensure};
use super::limits::{MAX_JSON_BYTES, check_size};

const SUPPORTED_EXTENSIONS: [&str; 16] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
];

pub struct Document {
    /// Everything but the animations.
    pub root: Root,
    /// Apart, because the `gltf` crate cannot parse a channel that targets a pointer.
    pub animations: Vec<AnimationJson>,
    warnings: Mutex<BTreeSet<String>>,
}

impl Document {
    /// Parses a `.gltf` or a `.glb`, and returns the latter's binary chunk too.
    pub fn parse(bytes: &[u8]) -> Result<(Self, Option<Cow<'_, [u8]>>)> {
        puffin::profile_function!();
        ensure!(!bytes.is_empty(), "the file is empty");
        let (json, binary_chunk) =
            if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes.into(), None) };
        check_size("the JSON", json.len() as u64, MAX_JSON_BYTES)?;
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&json);
        let mut value: Value = serde_json::from_slice(json).map_err(|error| {
            Fault::invalid(format!("neither GLB nor valid UTF-8 JSON: {error}"))
        })?;
        check_version(&value)?;
        restore_integers(&mut value);
        // glTF allows a scene without `nodes`, but the `gltf` crate does not.
        let scenes = value.get_mut("scenes").and_then(Value::as_array_mut).into_iter().flatten();
        for scene in scenes.filter_map(Value::as_object_mut) {
            scene.entry("nodes").or_insert(Value::Array(Vec::new()));
        }
        let animations = value.as_object_mut().and_then(|root| root.remove("animations"));
        let animations =
            animations.map(typed).transpose().at("in", "animations")?.unwrap_or_default();
        let document = Self { root: typed(value)?, animations, warnings: Mutex::default() };
        document.check_extensions()?;
        Ok((document, binary_chunk))
    }

    fn check_extensions(&self) -> Result<()> {
        let Root { extensions_used: used, extensions_required: required, .. } = &self.root;
        let is_unknown = |name: &&String| !SUPPORTED_EXTENSIONS.contains(&name.as_str());
        // Without a material extension, a surface is still the right shape in about the right colour.
        let is_essential = |name: &&String| !name.starts_with("KHR_materials_");
        if let Some(name) = required.iter().filter(is_unknown).find(is_essential) {
            return Err(Fault::unsupported(format!(
                "the file requires the extension {name}, which is not supported; \
                 export it again without that extension"
            )));
        }
        for name in used.iter().chain(required).filter(is_unknown) {
            self.warn(format!("the extension {name} is not drawn"));
        }
        Ok(())
    }

    /// Those of all buffers and images.
    pub fn uris(&self) -> impl Iterator<Item = &str> {
        let of_buffers = self.root.buffers.iter().map(|buffer| &buffer.uri);
        of_buffers
            .chain(self.root.images.iter().map(|image| &image.uri))
            .flatten()
            .map(String::as_str)
    }

    /// Notes something that is left out. A repeated note counts once.
    pub fn warn(&self, warning: String) {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).insert(warning);
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }
}

type Chunks<'a> = (Cow<'a, [u8]>, Option<Cow<'a, [u8]>>);

fn split_glb(bytes: &[u8]) -> Result<Chunks<'_>> {
    const HEADER: usize = 12;
    ensure!(bytes.len() >= HEADER, "the GLB header is truncated");
    let length = u32::from_le(bytemuck::pod_read_unaligned(&bytes[8..HEADER])) as usize;
    ensure!(
        (HEADER..=bytes.len()).contains(&length),
        "the file is truncated or corrupt: it has {} bytes, but its header says {length}",
        bytes.len()
    );
    let glb =
        gltf::Glb::from_slice(&bytes[..length]).map_err(Fault::invalid).at("corrupt", "GLB")?;
    Ok((glb.json, glb.bin))
}

fn check_version(root: &Value) -> Result<()> {
    match root.pointer("/asset/version").and_then(Value::as_str) {
        Some(version) if version.split('.').next() == Some("2") => Ok(()),
        Some(version) => {
            Err(Fault::unsupported(format!("this is glTF {version}, and only 2.x is read")))
        }
        None => Err(Fault::invalid("not a glTF file: it has no `asset.version` string")),
    }
}

/// glTF lets an integer be written as `3.0` or `3e0`. The parser has already bounded the depth.
fn restore_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(restore_integers),
        Value::Object(members) => members.values_mut().for_each(restore_integers),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|&x| x == f64::from(x as u32)) {
                *value = (whole as u32).into();
            }
        }
        _ => {}
    }
}

/// Deserializes with errors that name the offending property.
fn typed<'de, T: Deserialize<'de>>(json: impl serde::Deserializer<'de>) -> Result<T> {
    serde_path_to_error::deserialize(json).map_err(Fault::invalid)
}

/// An extension that the `gltf` crate keeps as plain JSON.
pub fn extension<'de, T: Deserialize<'de>>(
    extensions: Option<&'de Map<String, Value>>,
    name: &str,
) -> Result<Option<T>> {
    extensions.and_then(|all| all.get(name)).map(typed).transpose().at("extension", name)
}

/// The extensions of a glTF object, for [`extension`].
macro_rules! extensions_of {
    ($object:expr) => {
        $object.extensions.as_ref().map(|extensions| &extensions.others)
    };
}
pub(super) use extensions_of;

/// Follows a reference into a list, or into one that runs parallel to the list that it names.
pub fn follow<'a, T, U>(items: &'a [T], index: Index<U>, what: &str) -> Result<&'a T> {
    let (index, count) = (index.value(), items.len());
    ensure!(index < count, "{what} {index} is out of range: there are {count}");
    Ok(&items[index])
}

/// The value of an enumerated property.
pub fn known<T: Copy>(value: &Checked<T>, property: &str) -> Result<T> {
    match value {
        Checked::Valid(value) => Ok(*value),
        Checked::Invalid => Err(Fault::invalid(format!("`{property}` has an unknown value"))),
    }
}
