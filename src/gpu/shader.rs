//! WGSL in; what each back end needs out: reflection, SPIR-V, GLSL and HLSL.

use std::error::Error;

use naga::{
    AddressSpace, GlobalVariable, Handle, ImageClass, ImageDimension, ResourceBinding, ShaderStage,
    StorageAccess, TypeInner,
    back::{glsl, hlsl, spv},
    valid::{Capabilities, ModuleInfo, ValidationFlags, Validator},
};

use super::error::GpuError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SlotKind {
    Uniform,
    Storage { writes: bool },
    Texture,
    StorageTexture,
    Sampler,
}

impl SlotKind {
    pub fn writes(self) -> bool {
        matches!(self, Self::Storage { writes: true } | Self::StorageTexture)
    }
}

/// What a variable's type asks of its resource.
#[derive(Clone, Copy, Debug)]
pub(super) enum Needs {
    Bytes(u32),
    Texels(ImageClass),
    Sampler,
    Unknown,
}

/// A resource that the shader's entry points use.
#[derive(Debug)]
pub(crate) struct Slot {
    pub name: String,
    pub kind: SlotKind,
    pub binding: ResourceBinding,
    /// Its number among the slots of its kind, for an API without groups.
    pub unit: u8,
    pub(super) needs: Needs,
    variable: Handle<GlobalVariable>,
}

impl Slot {
    /// The least size of a buffer's variable.
    pub(super) fn bytes(&self) -> u32 {
        if let Needs::Bytes(bytes) = self.needs { bytes } else { 0 }
    }
}

/// Why a source does not compile.
#[derive(Debug)]
pub(crate) struct ShaderFault {
    /// Counted from 1.
    pub line: Option<usize>,
    pub message: String,
}

/// A language that shaders can be translated to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShadingLanguage {
    /// The source as it is.
    Wgsl,
    /// GLSL 4.50 for OpenGL.
    Glsl,
    /// HLSL for shader model 5.1 and later.
    Hlsl,
}

/// A valid module with at most one entry point a stage.
pub(crate) struct ShaderModule {
    pub name: String,
    /// In order of group, then binding.
    pub slots: Vec<Slot>,
    pub vertex_inputs: Vec<u32>,
    pub module: naga::Module,
    info: ModuleInfo,
}

/// One stage in GLSL, where a texture and its sampler share a unit.
pub(super) struct GlslStage {
    pub source: String,
    /// Positions in `slots`: a texture, and the sampler that it is read through.
    pub samplers: Vec<(usize, usize)>,
    pub clip_distances: u32,
}

impl ShaderModule {
    /// `fixed_units` gives variables, by name, a unit that no other slot of their kind takes.
    pub fn new(name: &str, wgsl: &str, fixed_units: &[(&str, u8)]) -> Result<Self, ShaderFault> {
        let line = |at: naga::SourceLocation| at.line_number as usize;
        let module = naga::front::wgsl::parse_str(wgsl).map_err(|error| ShaderFault {
            line: error.location(wgsl).map(line),
            message: error.message().to_owned(),
        })?;
        let info = validator().validate(&module).map_err(|error| {
            let first: &dyn Error = error.as_inner();
            let causes = std::iter::successors(Some(first), |&cause| cause.source());
            ShaderFault {
                // Spans run from the outermost item to the expression at fault.
                line: error.spans().last().map(|(span, _)| line(span.location(wgsl))),
                message: causes.map(ToString::to_string).collect::<Vec<_>>().join(": "),
            }
        })?;
        let entries = 0..module.entry_points.len();
        let used = |variable: Handle<GlobalVariable>| {
            entries.clone().any(|entry| !info.get_entry_point(entry)[variable].is_empty())
        };
        let slots = reflect_slots(&module, used, fixed_units);
        let vertex_inputs = reflect_vertex_inputs(&module);
        Ok(Self { name: name.to_owned(), slots, vertex_inputs, module, info })
    }

    /// The same shader, reading its uniform blocks from storage buffers of the same layout.
    /// Those of the `spared` group stay as they are.
    pub(super) fn without_uniform_buffers(&self, spared: Option<u32>) -> Result<Self, GpuError> {
        let mut module = self.module.clone();
        for (_, global) in module.global_variables.iter_mut() {
            if global.space == AddressSpace::Uniform && global.binding.map(|at| at.group) != spared
            {
                global.space = AddressSpace::Storage { access: StorageAccess::LOAD };
            }
        }
        let info = validator().validate(&module).map_err(|error| self.untranslatable(error))?;
        let used = |variable| self.slots.iter().any(|slot| slot.variable == variable);
        let (slots, vertex_inputs) =
            (reflect_slots(&module, used, &[]), self.vertex_inputs.clone());
        Ok(Self { name: self.name.clone(), slots, vertex_inputs, module, info })
    }

    pub fn entry_point(&self, stage: ShaderStage) -> Option<&naga::EntryPoint> {
        self.module.entry_points.iter().find(|entry| entry.stage == stage)
    }

    /// The size that the compute entry point declares for a workgroup.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.entry_point(ShaderStage::Compute).map_or([1; 3], |entry| entry.workgroup_size)
    }

    /// Runs both back ends' translations, which need no device, and returns the GLSL.
    #[cfg(test)]
    pub fn translate(&self) -> Result<String, GpuError> {
        self.module
            .entry_points
            .iter()
            .map(|entry| Ok(self.to_spirv(entry).and(self.to_glsl(entry))?.source))
            .collect()
    }

    pub(super) fn to_spirv(&self, entry: &naga::EntryPoint) -> Result<Vec<u32>, GpuError> {
        let options = spv::Options {
            lang_version: (1, 3),
            // Vulkan's one Y flip.
            flags: spv::WriterFlags::ADJUST_COORDINATE_SPACE | spv::WriterFlags::FORCE_POINT_SIZE,
            zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
            force_loop_bounding: false,
            emit_int_div_checks: false,
            ..Default::default()
        };
        let stage =
            spv::PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone() };
        spv::write_vec(&self.module, &self.info, &options, Some(&stage))
            .map_err(|error| self.untranslatable(error))
    }

    pub(super) fn to_glsl(&self, entry: &naga::EntryPoint) -> Result<GlslStage, GpuError> {
        self.write_glsl(entry, glsl::WriterFlags::empty())
    }

    fn write_glsl(
        &self,
        entry: &naga::EntryPoint,
        writer_flags: glsl::WriterFlags,
    ) -> Result<GlslStage, GpuError> {
        let options = glsl::Options {
            version: glsl::Version::Desktop(450),
            writer_flags,
            binding_map: self.slots.iter().map(|slot| (slot.binding, slot.unit)).collect(),
            zero_initialize_workgroup_memory: false,
        };
        let stage = glsl::PipelineOptions {
            shader_stage: entry.stage,
            entry_point: entry.name.clone(),
            multiview: None,
        };
        let mut source = String::new();
        let unchecked = naga::proc::BoundsCheckPolicies::default();
        let reflection =
            glsl::Writer::new(&mut source, &self.module, &self.info, &options, &stage, unchecked)
                .and_then(|mut writer| writer.write())
                .map_err(|error| self.untranslatable(error))?;
        let slot = |variable| self.slots.iter().position(|slot| slot.variable == variable);
        let pairs = reflection.texture_mapping.values();
        let samplers =
            pairs.filter_map(|pair| slot(pair.texture).zip(slot(pair.sampler?))).collect();
        Ok(GlslStage { source, samplers, clip_distances: reflection.clip_distance_count })
    }

    /// A module of functions, with no entry point, as GLSL to be pasted after a `#version` line.
    pub fn library_to_glsl(wgsl: &str, fixed_units: &[(&str, u8)]) -> Result<String, GpuError> {
        // The writer needs an entry point, and puts it last.
        let mut shader = Self::library(&format!("{wgsl}\n@fragment fn unused() {{}}"))?;
        shader.slots = reflect_slots(&shader.module, |_| true, fixed_units);
        let entry = &shader.module.entry_points[0];
        let source = shader.write_glsl(entry, glsl::WriterFlags::INCLUDE_UNUSED_ITEMS)?.source;
        let lines = source.lines().filter(|line| !line.starts_with("#version"));
        Ok(lines
            .take_while(|line| !line.starts_with("void main()"))
            .flat_map(|line| [line, "\n"])
            .collect())
    }

    /// The same as HLSL. Groups become register spaces, and bindings registers.
    pub fn library_to_hlsl(wgsl: &str) -> Result<String, GpuError> {
        let shader = Self::library(wgsl)?;
        let (options, stage) = Default::default();
        let mut source = String::new();
        hlsl::Writer::new(&mut source, &options, &stage)
            .write(&shader.module, &shader.info, None)
            .map_err(|error| shader.untranslatable(error))?;
        Ok(source)
    }

    fn library(wgsl: &str) -> Result<Self, GpuError> {
        Self::new("the module", wgsl, &[]).map_err(|fault| GpuError::Driver(fault.message))
    }

    fn untranslatable(&self, error: impl Error) -> GpuError {
        GpuError::Driver(format!("{} cannot be translated: {error}", self.name))
    }
}

fn validator() -> Validator {
    let extras = Capabilities::SUBGROUP | Capabilities::CLIP_DISTANCES;
    Validator::new(ValidationFlags::all(), Capabilities::default() | extras)
}

fn reflect_slots(
    module: &naga::Module,
    used: impl Fn(Handle<GlobalVariable>) -> bool,
    fixed: &[(&str, u8)],
) -> Vec<Slot> {
    let mut slots: Vec<Slot> = (module.global_variables.iter())
        .filter(|&(variable, _)| used(variable))
        .filter_map(|(variable, global)| {
            let kind = match (global.space, &module.types[global.ty].inner) {
                (AddressSpace::Uniform, _) => SlotKind::Uniform,
                (AddressSpace::Storage { access }, _) => {
                    SlotKind::Storage { writes: access.contains(StorageAccess::STORE) }
                }
                (_, TypeInner::Image { class: ImageClass::Storage { .. }, .. }) => {
                    SlotKind::StorageTexture
                }
                (_, TypeInner::Image { .. }) => SlotKind::Texture,
                _ => SlotKind::Sampler,
            };
            let needs = match module.types[global.ty].inner {
                TypeInner::Image { dim: ImageDimension::D2, arrayed: false, class } => {
                    Needs::Texels(class)
                }
                TypeInner::Image { .. } | TypeInner::BindingArray { .. } => Needs::Unknown,
                TypeInner::Sampler { .. } => Needs::Sampler,
                ref data => Needs::Bytes(data.size(module.to_ctx())),
            };
            Some(Slot {
                needs,
                name: global.name.clone()?,
                kind,
                binding: global.binding?,
                unit: 0,
                variable,
            })
        })
        .collect();
    slots.sort_by_key(|slot| slot.binding);

    let fixed_unit = |slot: &Slot| fixed.iter().find(|(name, _)| *name == slot.name).map(|f| f.1);
    let claim = |slot: &Slot, unit: u8| (std::mem::discriminant(&slot.kind), unit);
    let mut taken: Vec<_> =
        slots.iter().filter_map(|slot| Some(claim(slot, fixed_unit(slot)?))).collect();
    for slot in &mut slots {
        let free = (0..=u8::MAX).find(|&unit| !taken.contains(&claim(slot, unit)));
        slot.unit = fixed_unit(slot).or(free).unwrap_or(u8::MAX);
        taken.push(claim(slot, slot.unit));
    }
    slots
}

fn reflect_vertex_inputs(module: &naga::Module) -> Vec<u32> {
    let entries = module.entry_points.iter().filter(|entry| entry.stage == ShaderStage::Vertex);
    entries
        .flat_map(|entry| &entry.function.arguments)
        .flat_map(|argument| match &module.types[argument.ty].inner {
            TypeInner::Struct { members, .. } => members.iter().map(|m| &m.binding).collect(),
            _ => vec![&argument.binding],
        })
        .filter_map(|binding| match binding {
            Some(naga::Binding::Location { location, .. }) => Some(*location),
            _ => None,
        })
        .collect()
}
