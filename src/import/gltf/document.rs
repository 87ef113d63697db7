//! The JSON of a file, and checked ways to follow its references.

use gltf::json::extensions::scene::khr_lights_punctual::Light;
use gltf::json::validation::Checked;
use gltf::json::{self, Index, Root};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::error::{Context, Fault, Result, ensure};
use super::glb;
use super::limits::{MAX_JSON_BYTES, check_size};
use super::warnings::Warnings;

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
    /// The file's structure: everything but the lists below, without which a scene can still be shown.
    pub root: Root,
    pub materials: List<json::Material>,
    pub textures: List<json::Texture>,
    pub samplers: List<json::texture::Sampler>,
    pub images: List<json::Image>,
    pub cameras: List<json::Camera>,
    pub lights: List<Light>,
    /// Plain JSON, because the `gltf` crate cannot parse a channel that targets a pointer.
    pub animations: Vec<Value>,
    pub warnings: Warnings,
}

/// Objects of which a broken one is a fault only for what uses it.
pub struct List<T> {
    what: &'static str,
    items: Vec<Result<T>>,
}

impl<T: DeserializeOwned> List<T> {
    fn new(what: &'static str, json: Option<Value>, warnings: &Warnings) -> Result<Self> {
        let salvage = |(index, item)| warnings.salvage(item, &format!("{what} {index}"));
        Ok(Self { what, items: array(json, what)?.into_iter().enumerate().map(salvage).collect() })
    }

    pub fn get(&self, index: Index<T>) -> Result<&T> {
        follow(&self.items, index, self.what)?.as_ref().map_err(Fault::clone)
    }

    pub fn indices(&self) -> impl Iterator<Item = Index<T>> {
        (0..self.items.len() as u32).map(Index::new)
    }
}

fn array(json: Option<Value>, what: &str) -> Result<Vec<Value>> {
    match json {
        Some(Value::Array(items)) => Ok(items),
        None | Some(Value::Null) => Ok(Vec::new()),
        Some(_) => Err(Fault::invalid(format!("`{what}s` is not an array"))),
    }
}

impl Document {
    /// Parses a `.gltf` or a `.glb`, and returns the latter's binary chunk too.
    pub fn parse(bytes: &[u8]) -> Result<(Self, Option<&[u8]>)> {
        puffin::profile_function!();
        ensure!(!bytes.is_empty(), "the file is empty");
        let (text, binary_chunk) =
            if bytes.starts_with(b"glTF") { glb::split(bytes)? } else { (bytes, None) };
        check_size("the JSON", text.len() as u64, MAX_JSON_BYTES)?;
        let mut text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        // Some exporters pad the chunk with zeros, where glTF asks for spaces.
        while let [rest @ .., b'\0' | b' '] = text {
            text = rest;
        }
        let mut value: Value = serde_json::from_slice(text).map_err(|error| {
            Fault::invalid(format!("neither GLB nor valid UTF-8 JSON: {error}"))
        })?;
        check_version(&value)?;
        tidy(&mut value);
        // glTF allows a scene without `nodes`, but the `gltf` crate does not.
        let scenes = value.get_mut("scenes").and_then(Value::as_array_mut).into_iter().flatten();
        for scene in scenes.filter_map(Value::as_object_mut) {
            scene.entry("nodes").or_insert(Value::Array(Vec::new()));
        }
        let mut take = |parent, key| value.pointer_mut(parent)?.as_object_mut()?.remove(key);
        let lights = take("/extensions", "KHR_lights_punctual");
        let lights = lights.and_then(|mut all| all.get_mut("lights").map(Value::take));
        let warnings = Warnings::default();
        let document = Self {
            materials: List::new("material", take("", "materials"), &warnings)?,
            textures: List::new("texture", take("", "textures"), &warnings)?,
            samplers: List::new("sampler", take("", "samplers"), &warnings)?,
            images: List::new("image", take("", "images"), &warnings)?,
            cameras: List::new("camera", take("", "cameras"), &warnings)?,
            lights: List::new("light", lights, &warnings)?,
            animations: array(take("", "animations"), "animation")?,
            root: typed(value)?,
            warnings,
        };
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
            self.warnings.add(format!("the extension {name} is not drawn"));
        }
        Ok(())
    }

    /// Those of all buffers and images.
    pub fn uris(&self) -> impl Iterator<Item = &str> {
        let of_buffers = self.root.buffers.iter().map(|buffer| &buffer.uri);
        let of_images = self.images.items.iter().flatten().map(|image| &image.uri);
        of_buffers.chain(of_images).flatten().map(String::as_str)
    }
}

fn check_version(root: &Value) -> Result<()> {
    match &root["asset"]["version"] {
        Value::String(version) if version.split('.').next() == Some("2") => Ok(()),
        Value::String(version) => Err(Fault::other_version(version)),
        // glTF 1 need not state its version. It names its objects, where glTF 2 numbers them.
        _ if root["nodes"].is_object() || root["meshes"].is_object() => {
            Err(Fault::other_version(1))
        }
        version if version.as_f64() == Some(1.0) => Err(Fault::other_version(1)),
        _ => Err(Fault::invalid("not a glTF file: it has no `asset.version` string")),
    }
}

/// glTF lets an integer be written as `3.0` or `3e0`, and `extras` be anything, but the `gltf` crate
/// does not. The parser has already bounded the depth.
fn tidy(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Object(members) => {
            members.remove("extras");
            members.values_mut().for_each(tidy);
        }
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|&x| x == f64::from(x as u32)) {
                *value = (whole as u32).into();
            }
        }
        _ => {}
    }
}

/// Deserializes with errors that name the offending property.
pub fn typed<'de, T: Deserialize<'de>>(json: impl serde::Deserializer<'de>) -> Result<T> {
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
