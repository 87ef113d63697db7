//! Shader sources: the built-in ones, a game's overrides, and `#include` and `#if`.

use std::{
    collections::HashMap,
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};

use super::{defines::Defines, shader::Shader};
use crate::gpu::{ShaderModule, ShadingLanguage};
use crate::render::error::{RenderError, ShaderError};

/// The OpenGL bindings of the cluster data.
pub(in crate::render) const CLUSTER_UNITS: &[(&str, u8)] =
    &[("cluster_params", 7), ("cluster_lights", 0), ("cluster_cells", 1), ("cluster_indices", 2)];

/// Folders only sort the files: shaders name each other, and overrides name them, without one.
macro_rules! embed {
    ($($folder:literal: $($name:ident)*;)*) => {
        &[$($((
            concat!(stringify!($name), ".wgsl"),
            include_str!(concat!("../../../shaders/", $folder, "/", stringify!($name), ".wgsl")),
        ),)*)*]
    };
}

const BUILT_IN: &[(&str, &str)] = embed!(
    ".": clusters;
    "common": frame surface full_screen picture_target radiance_target;
    "world": instances material normal_levels split_sum;
    "geometry": gbuffer geometry mesh;
    "shadows": shadow_caster shadow_clear shadow_views shadows;
    "rays": beams cuts housing loop_limit ray_budget rays shadow_ray sources tree;
    "lighting": area_light environment equirect forward light_loops lighting narrowing shading sky;
    "exposure": adapt meter readings;
    "post": bloom debug overlay taa tonemap;
);

/// The name and source of each shader that a game can override.
pub fn built_in_shaders() -> impl Iterator<Item = (&'static str, &'static str)> {
    BUILT_IN.iter().copied()
}

/// The cluster lookup and the falloff, for another engine's shaders to include.
pub fn cluster_module(language: ShadingLanguage) -> Result<String, RenderError> {
    let source = crate::cluster::WGSL;
    Ok(match language {
        ShadingLanguage::Wgsl => source.to_owned(),
        ShadingLanguage::Glsl => ShaderModule::library_to_glsl(source, CLUSTER_UNITS)?,
        ShadingLanguage::Hlsl => ShaderModule::library_to_hlsl(source)?,
    })
}

struct File {
    path: PathBuf,
    text: String,
    is_override: bool,
}

/// Every shader file, by name.
pub(in crate::render) struct Sources(HashMap<String, File>);

/// Plain WGSL, and the file and line that each of its lines came from.
#[derive(Default)]
struct Expanded<'a> {
    text: String,
    origins: Vec<(&'a Path, usize)>,
    included: Vec<&'a Path>,
}

impl Sources {
    /// The built-in files, with the `.wgsl` files of a folder in their place or beside them.
    pub fn load(overrides: Option<&Path>) -> Result<Self, RenderError> {
        let built_in = |(name, text): (&str, &str)| {
            (name.to_owned(), File { path: name.into(), text: text.to_owned(), is_override: false })
        };
        let mut files: HashMap<_, _> = built_in_shaders().map(built_in).collect();
        let Some(folder) = overrides else { return Ok(Self(files)) };
        let (mut replaced, mut extras) = (false, Vec::new());
        for entry in fs::read_dir(folder).map_err(|error| RenderError::read(folder, error))? {
            let entry = entry.map_err(|error| RenderError::read(folder, error))?;
            let path = entry.path();
            // macOS leaves a binary `._name` beside each file that it copies to a foreign disk.
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            if path.extension() == Some(OsStr::new("wgsl")) && path.is_file() && !is_hidden {
                let text =
                    fs::read_to_string(&path).map_err(|error| RenderError::read(&path, error))?;
                let text = text.trim_start_matches('\u{feff}').to_owned();
                let name = entry.file_name().to_string_lossy().into_owned();
                match files.insert(name.clone(), File { path, text, is_override: true }) {
                    Some(_) => replaced = true,
                    None => extras.push(name),
                }
            }
        }
        if !replaced {
            log::warn!("no file in {} has the name of a built-in shader", folder.display());
        }
        for name in extras {
            if !files.iter().any(|(other, file)| *other != name && file.text.contains(&name)) {
                let path = files[&name].path.display();
                log::warn!(
                    "{path} may be unused: it replaces no built-in shader, and none includes it"
                );
            }
        }
        Ok(Self(files))
    }

    /// `stage` is the entry point that the shader must have, if any.
    pub fn compile(
        &self,
        shader: Shader,
        defines: Defines,
        stage: Option<naga::ShaderStage>,
    ) -> Result<ShaderModule, ShaderError> {
        let name = shader.name;
        let own = shader.source.map(|text| File {
            path: name.into(),
            text: text.into(),
            is_override: false,
        });
        let replacement = self.0.get(name).filter(|file| file.is_override);
        let file = replacement.or(own.as_ref()).unwrap_or_else(|| &self.0[name]);
        let mut expanded = Expanded::default();
        self.expand(file, defines, &mut expanded)?;
        let error = |line: Option<usize>, message| {
            let origin =
                line.and_then(|line| expanded.origins.get(line - 1).or(expanded.origins.last()));
            let (file, line) = origin.copied().unwrap_or((&file.path, 1));
            ShaderError { file: file.into(), line, message }
        };
        let shader = ShaderModule::new(name, &expanded.text, CLUSTER_UNITS)
            .map_err(|fault| error(fault.line, fault.message))?;
        match stage.filter(|&stage| shader.entry_point(stage).is_none()) {
            Some(stage) => {
                Err(error(None, format!("there is no @{stage:?} entry point").to_lowercase()))
            }
            None => Ok(shader),
        }
    }

    /// A file is included once, however often it is named.
    fn expand<'a>(
        &'a self,
        file: &'a File,
        defines: Defines,
        out: &mut Expanded<'a>,
    ) -> Result<(), ShaderError> {
        if out.included.contains(&&*file.path) {
            return Ok(());
        }
        out.included.push(&file.path);
        let error = |line, message| ShaderError { file: file.path.clone(), line, message };
        // The line of each open `#if`, and whether its current branch is taken.
        let mut open: Vec<(usize, bool)> = Vec::new();
        for (line, text) in (1..).zip(file.text.lines()) {
            let taken = open.iter().all(|&(_, taken)| taken);
            let mut words = text.split_whitespace();
            match (words.next().unwrap_or_default(), words.next().unwrap_or_default()) {
                ("#if", first) => {
                    let mut any_set = false;
                    for name in
                        [first].into_iter().chain(words.take_while(|word| !word.starts_with("//")))
                    {
                        let unknown = || error(line, format!("`{name}` is not a define"));
                        any_set |= defines.has(Defines::named(name).ok_or_else(unknown)?);
                    }
                    open.push((line, any_set));
                }
                (word @ ("#else" | "#endif"), _) => {
                    let (start, taken) =
                        open.pop().ok_or_else(|| error(line, format!("{word} without #if")))?;
                    open.extend((word == "#else").then_some((start, !taken)));
                }
                _ if !taken => {}
                ("#include", name) => {
                    let name = name.trim_matches('"');
                    let file = self
                        .0
                        .get(name)
                        .ok_or_else(|| error(line, format!("there is no shader `{name}`")))?;
                    self.expand(file, defines, out)?;
                }
                _ => {
                    out.text.extend([text, "\n"]);
                    out.origins.push((&file.path, line));
                }
            }
        }
        open.pop().map_or(Ok(()), |(line, _)| Err(error(line, "#if without #endif".to_owned())))
    }
}
