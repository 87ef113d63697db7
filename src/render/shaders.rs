//! Shader sources: the built-in ones, a game's overrides, and `#include` and `#if`.

use std::{
    collections::HashMap,
    fs,
    ops::BitOr,
    path::{Path, PathBuf},
};

use super::{RenderError, ShaderError, ShadingLanguage, lights::CLUSTER_UNITS};
use crate::gpu::Shader;

macro_rules! embed {
    ($($name:ident)*) => {
        &[$((concat!(stringify!($name), ".wgsl"), include_str!(concat!("../../shaders/", stringify!($name), ".wgsl")))),*]
    };
}

const BUILT_IN: &[(&str, &str)] = embed!(
    area_light bloom clusters debug environment equirect forward frame
    gbuffer geometry instances light_loops lighting material mesh meter
    narrowing overlay picture_target prefilter radiance_target shading shadow_caster shadow_clear
    shadow_views shadows sky surface taa tonemap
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
        ShadingLanguage::Glsl => Shader::library_to_glsl(source, CLUSTER_UNITS)?,
        ShadingLanguage::Hlsl => Shader::library_to_hlsl(source)?,
    })
}

/// The names that `#if` finds set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Defines(u32);

macro_rules! defines {
    ($($name:ident)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($name),* }

        impl Defines {
            $(pub const $name: Self = Self(1 << Bit::$name as u32);)*
            const NAMED: &[(&str, Self)] = &[$((stringify!($name), Self::$name)),*];
        }
    };
}

defines!(
    AREA_LIGHTS CASCADES LOCAL_SHADOWS ENVIRONMENT_MAP FOG NARROW SHADE_ALL SCAN_ALL LIGHT_BLOCK
    PROBE VERIFY FULL_PRECISION TRIANGLES MASK BLEND MOTION DEFORMED STILL BLOOM UP SPLIT_SUM
    IRRADIANCE VIEW_LIGHT_COUNT VIEW_SLICES VIEW_CASCADES VIEW_ALBEDO VIEW_NORMALS VIEW_MATERIAL
    VIEW_EMISSION VIEW_DEPTH
);

impl Defines {
    pub const NONE: Self = Self(0);

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn is_set(self, name: &str) -> Option<bool> {
        Self::NAMED.iter().find(|(known, _)| *known == name).map(|&(_, bit)| self.has(bit))
    }
}

impl BitOr for Defines {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

struct File {
    path: PathBuf,
    text: String,
}

/// Every shader file, by name.
pub(super) struct Sources(HashMap<String, File>);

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
            (name.to_owned(), File { path: name.into(), text: text.to_owned() })
        };
        let mut files: HashMap<_, _> = built_in_shaders().map(built_in).collect();
        let Some(folder) = overrides else { return Ok(Self(files)) };
        let (mut replaced, mut extras) = (false, Vec::new());
        for entry in fs::read_dir(folder).map_err(|error| RenderError::read(folder, error))? {
            let entry = entry.map_err(|error| RenderError::read(folder, error))?;
            let path = entry.path();
            if path.extension().is_some_and(|extension| extension == "wgsl") && path.is_file() {
                let text =
                    fs::read_to_string(&path).map_err(|error| RenderError::read(&path, error))?;
                let text = text.trim_start_matches('\u{feff}').to_owned();
                let name = entry.file_name().to_string_lossy().into_owned();
                match files.insert(name.clone(), File { path, text }) {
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
                log::warn!("{path} is unused: it replaces no shader, and none includes it");
            }
        }
        Ok(Self(files))
    }

    /// `stage` is the entry point that the built-in file `name` must have.
    pub fn compile(
        &self,
        name: &str,
        defines: Defines,
        stage: naga::ShaderStage,
    ) -> Result<Shader, ShaderError> {
        let file = &self.0[name];
        let mut expanded = Expanded::default();
        self.expand(file, defines, &mut expanded)?;
        let error = |line: Option<usize>, message| {
            let origin =
                line.and_then(|line| expanded.origins.get(line - 1).or(expanded.origins.last()));
            let (file, line) = origin.copied().unwrap_or((&file.path, 1));
            ShaderError { file: file.into(), line, message }
        };
        let shader = Shader::new(name, &expanded.text, CLUSTER_UNITS)
            .map_err(|fault| error(fault.line, fault.message))?;
        match shader.entry_point(stage) {
            Some(_) => Ok(shader),
            None => Err(error(None, format!("there is no @{stage:?} entry point").to_lowercase())),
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
                        any_set |= defines
                            .is_set(name)
                            .ok_or_else(|| error(line, format!("`{name}` is not a define")))?;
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

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use naga::{Block, Expression, Function, Module, ShaderStage, Statement, TypeInner};

    use super::{
        super::{
            assets::MaterialRecord, draws::DrawItem, instances::InstanceRecord, shadow::ShadowView,
            uniform::FrameUniform,
        },
        *,
    };
    use crate::{ForwardLightBlock, GpuLight, cluster::ClusterParams};

    fn everything() -> Defines {
        use Defines as D;
        D::AREA_LIGHTS | D::CASCADES | D::LOCAL_SHADOWS | D::ENVIRONMENT_MAP | D::FOG | D::TRIANGLES
    }

    /// The shader's struct has the Rust struct's size, and these fields in the same places.
    macro_rules! same_layout {
        ($shader:ident, $name:literal, $type:ty, $($field:ident)*) => {
            let (_, found) = $shader.module.types.iter().find(|(_, t)| t.name.as_deref() == Some($name)).unwrap();
            let TypeInner::Struct { members, span } = &found.inner else { panic!("{} is no struct", $name) };
            assert_eq!(*span as usize, size_of::<$type>(), "the size of {}", $name);
            $(
                let member = members.iter().find(|m| m.name.as_deref() == Some(stringify!($field))).unwrap();
                assert_eq!(member.offset as usize, offset_of!($type, $field), "{}", stringify!($field));
            )*
        };
    }

    #[test]
    fn rust_and_wgsl_structs_have_one_layout() {
        let shader = Sources::load(None)
            .unwrap()
            .compile("forward.wgsl", everything(), ShaderStage::Vertex)
            .unwrap();
        same_layout!(shader, "Frame", FrameUniform,
            clip_from_relative relative_from_clip previous_clip_from_relative main_light eye exposure
            depth_axis orthographic right wrap zenith stars horizon ambient ground bloom fog_color
            fog_density jitter size height_fog_density height_fog_falloff height_fog_base
            exposure_change cascade_fades cascade_ends cascade_count frame_weight reference_first
            reference_count);
        same_layout!(shader, "Light", GpuLight, position reach color softness direction flags shape);
        same_layout!(shader, "ForwardLightBlock", ForwardLightBlock, lights directional_count local_count count);
        same_layout!(shader, "ClusterParams", ClusterParams, global_light_count);
        same_layout!(shader, "ShadowView", ShadowView, clip_from_offset origin texel corner width strength);
        same_layout!(shader, "Instance", InstanceRecord, world_from_mesh previous_world_from_mesh);
        same_layout!(shader, "DrawItem", DrawItem, instance shadow_view);
        same_layout!(shader, "Material", MaterialRecord,
            base_color emissive alpha_cutoff metallic roughness normal_scale occlusion_strength specular unlit);
    }

    #[test]
    fn clusters_are_set_4_in_vulkan_and_bindings_7_0_1_2_in_gl() {
        let defines = everything() | Defines::NARROW | Defines::PROBE | Defines::VERIFY;
        let shader = Sources::load(None)
            .unwrap()
            .compile("lighting.wgsl", defines, ShaderStage::Compute)
            .unwrap();
        let set_4: Vec<_> = shader
            .slots
            .iter()
            .filter(|slot| slot.binding.group == 4)
            .map(|slot| slot.unit)
            .collect();
        assert_eq!(set_4, [7, 0, 1, 2]);
    }

    /// The names of the functions, from `function` down, that branch on what lanes may disagree about.
    fn parting(module: &Module, function: &Function, block: &Block, found: &mut Vec<String>) {
        for statement in block {
            match statement {
                Statement::If { condition, accept, reject } => {
                    let is_vote = matches!(
                        function.expressions[*condition],
                        Expression::SubgroupOperationResult { .. }
                    );
                    let ends_loop = matches!(reject[..], [Statement::Break]);
                    found.extend(function.name.clone().filter(|_| !is_vote && !ends_loop));
                    for block in [accept, reject] {
                        parting(module, function, block, found);
                    }
                }
                Statement::Switch { .. } => found.extend(function.name.clone()),
                Statement::Block(block) => parting(module, function, block, found),
                Statement::Loop { body, continuing, .. } => {
                    for block in [body, continuing] {
                        parting(module, function, block, found);
                    }
                }
                Statement::Call { function, .. } => {
                    let called = &module.functions[*function];
                    parting(module, called, &called.body, found);
                }
                _ => {}
            }
        }
    }

    #[test]
    fn lanes_never_part_between_subgroup_operations() {
        let (sources, defines) = (Sources::load(None).unwrap(), everything() | Defines::NARROW);
        let module =
            sources.compile("lighting.wgsl", defines, ShaderStage::Compute).unwrap().module;
        let mut functions = module.functions.iter().map(|(_, function)| function);
        let walk = functions.find(|f| f.name.as_deref() == Some("walk_together")).unwrap();
        let mut found = Vec::new();
        parting(&module, walk, &walk.body, &mut found);
        // This one branches on a uniform: the width of the indices.
        assert_eq!(found, ["cluster_local_index"]);
    }

    #[test]
    fn an_unused_feature_leaves_no_code() {
        let sources = Sources::load(None).unwrap();
        let text = |defines| {
            let mut expanded = Expanded::default();
            sources.expand(&sources.0["lighting.wgsl"], defines, &mut expanded).unwrap();
            expanded.text
        };
        for call in [
            "return reflected_from_rectangle(",
            "= local_shadow(",
            "*= main_shadow(",
            "let clear = exp(",
        ] {
            assert!(
                text(everything()).contains(call) && !text(Defines::NONE).contains(call),
                "{call}"
            );
        }
    }
}
