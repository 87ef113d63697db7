//! Pipelines, with layouts reflected from their shaders.

use std::{cell::LazyCell, collections::HashMap, ffi::CString, sync::Arc, thread};

use ash::vk;
use naga::ShaderStage;

use super::{context::Context, convert::format};
use crate::{
    gpu::{shader::Slot, *},
    raster::Topology,
};

type Compiled = Result<vk::Pipeline, GpuError>;

pub(super) struct Pipeline {
    pub shader: Arc<ShaderModule>,
    pub set_layouts: Vec<vk::DescriptorSetLayout>,
    pub layout: vk::PipelineLayout,
    pub is_raster: bool,
    /// Compiled on a thread of its own, so that a first frame's pipelines compile side by side.
    compiled: LazyCell<Compiled, Box<dyn FnOnce() -> Compiled>>,
    context: Arc<Context>,
}

impl Pipeline {
    pub fn new(
        context: Arc<Context>,
        layouts: &mut SetLayouts,
        desc: &PipelineDesc,
    ) -> Result<Self, GpuError> {
        let groups =
            desc.shader.slots.last().map_or(0, |slot| slot.binding.group.saturating_add(1));
        let limit = context.limits.max_bound_descriptor_sets;
        if groups > limit {
            let (needed, limit) = (groups.into(), limit.into());
            return Err(GpuError::Limit { what: "a shader", unit: "groups", needed, limit });
        }
        let set_layouts =
            (0..groups).map(|group| layouts.get(desc, group)).collect::<Result<Vec<_>, _>>()?;
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
        // SAFETY: the set layouts are alive, and within the limit.
        let layout = unsafe { context.device.create_pipeline_layout(&info, None)? };
        let job = thread::spawn({
            let (context, shader, raster) =
                (context.clone(), desc.shader.clone(), desc.raster.clone());
            move || compile(&context.device, layout, &shader, raster.as_ref())
        });
        let join =
            || job.join().unwrap_or_else(|_| Err(GpuError::driver("a shader compiler panicked")));
        let compiled = LazyCell::new(Box::new(join) as Box<dyn FnOnce() -> Compiled>);
        Ok(Self {
            shader: desc.shader.clone(),
            set_layouts,
            layout,
            is_raster: desc.raster.is_some(),
            compiled,
            context,
        })
    }

    pub fn compiled(&self) -> Compiled {
        (*self.compiled).clone()
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        // SAFETY: pipelines are dropped only once no frame uses them, and the compiler has finished.
        unsafe {
            self.context.device.destroy_pipeline(self.compiled().unwrap_or_default(), None);
            self.context.device.destroy_pipeline_layout(self.layout, None);
        }
    }
}

fn compile(
    device: &ash::Device,
    layout: vk::PipelineLayout,
    shader: &ShaderModule,
    raster: Option<&RasterState>,
) -> Compiled {
    let wanted: &[_] = match raster {
        Some(_) => &[
            (ShaderStage::Vertex, vk::ShaderStageFlags::VERTEX),
            (ShaderStage::Fragment, vk::ShaderStageFlags::FRAGMENT),
        ],
        None => &[(ShaderStage::Compute, vk::ShaderStageFlags::COMPUTE)],
    };
    let mut modules = Vec::new();
    let made = wanted.iter().try_for_each(|&(stage, flag)| {
        let Some(entry) = shader.entry_point(stage) else { return Ok(()) };
        let (code, name) =
            (shader.to_spirv(entry)?, CString::new(&*entry.name).map_err(GpuError::driver)?);
        let info = vk::ShaderModuleCreateInfo::default().code(&code);
        // SAFETY: naga validated the module that the code comes from.
        modules.push((unsafe { device.create_shader_module(&info, None)? }, flag, name));
        Ok::<_, GpuError>(())
    });
    let stages: Vec<_> = (modules.iter())
        .map(|(module, flag, name)| {
            vk::PipelineShaderStageCreateInfo::default().module(*module).stage(*flag).name(name)
        })
        .collect();
    let pipeline = made.and_then(|()| {
        let created = match raster {
            Some(raster) => create_raster(device, layout, &stages, shader, raster),
            None => {
                let info = vk::ComputePipelineCreateInfo::default().stage(stages[0]).layout(layout);
                // SAFETY: the layout was reflected from this shader.
                unsafe { device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) }
            }
        };
        Ok(created.map_err(|(_, error)| error)?[0])
    });
    for (module, ..) in &modules {
        // SAFETY: a pipeline does not need its modules once it is made.
        unsafe { device.destroy_shader_module(*module, None) };
    }
    pipeline
}

fn create_raster(
    device: &ash::Device,
    layout: vk::PipelineLayout,
    stages: &[vk::PipelineShaderStageCreateInfo],
    shader: &ShaderModule,
    state: &RasterState,
) -> Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)> {
    let attributes: Vec<_> = (state.vertices.read_by(shader))
        .map(|(location, offset, kind)| {
            let format = match kind {
                Attribute::Float2 => vk::Format::R32G32_SFLOAT,
                Attribute::Float3 => vk::Format::R32G32B32_SFLOAT,
                Attribute::Float4 => vk::Format::R32G32B32A32_SFLOAT,
                Attribute::Unorm8x4 => vk::Format::R8G8B8A8_UNORM,
            };
            vk::VertexInputAttributeDescription { location, binding: 0, format, offset }
        })
        .collect();
    let buffer = [vk::VertexInputBindingDescription::default().stride(state.vertices.stride)];
    let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(if attributes.is_empty() { &[] } else { &buffer })
        .vertex_attribute_descriptions(&attributes);
    let assembly =
        vk::PipelineInputAssemblyStateCreateInfo::default().topology(match state.topology {
            Topology::Triangles => vk::PrimitiveTopology::TRIANGLE_LIST,
            Topology::Lines => vk::PrimitiveTopology::LINE_LIST,
            Topology::Points => vk::PrimitiveTopology::POINT_LIST,
        });
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
        .line_width(1.0)
        .depth_clamp_enable(state.depth == Depth::TestAndWriteClamped);
    let multisample = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(state.depth != Depth::None)
        .depth_write_enable(matches!(
            state.depth,
            Depth::TestAndWrite | Depth::TestAndWriteClamped | Depth::Overwrite
        ))
        .depth_compare_op(match state.depth {
            Depth::Overwrite => vk::CompareOp::ALWAYS,
            _ => vk::CompareOp::GREATER_OR_EQUAL,
        });
    let target = vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::RGBA)
        .blend_enable(state.blend != Blend::None)
        .src_color_blend_factor(vk::BlendFactor::ONE)
        .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
        .src_alpha_blend_factor(match state.blend {
            Blend::OverWithoutAlpha => vk::BlendFactor::ZERO,
            _ => vk::BlendFactor::ONE,
        })
        .dst_alpha_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA);
    let targets = vec![target; state.colors.len()];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&[
        vk::DynamicState::VIEWPORT,
        vk::DynamicState::SCISSOR,
        vk::DynamicState::CULL_MODE,
        vk::DynamicState::FRONT_FACE,
    ]);
    let colors: Vec<_> = state.colors.iter().copied().map(format).collect();
    let mut rendering =
        vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&colors);
    if state.depth != Depth::None {
        rendering.depth_attachment_format = format(Format::Depth32);
    }
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(stages)
        .vertex_input_state(&vertex_input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&multisample)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .dynamic_state(&dynamic)
        .layout(layout)
        .push_next(&mut rendering);
    // SAFETY: everything that `info` points at outlives the call.
    unsafe { device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) }
}

/// One layout for each distinct group, so that pipelines share descriptor sets.
pub(super) struct SetLayouts {
    layouts: HashMap<Vec<(u32, vk::DescriptorType)>, vk::DescriptorSetLayout>,
    context: Arc<Context>,
}

impl SetLayouts {
    pub fn new(context: Arc<Context>) -> Self {
        Self { layouts: HashMap::new(), context }
    }

    fn get(
        &mut self,
        desc: &PipelineDesc,
        group: u32,
    ) -> Result<vk::DescriptorSetLayout, GpuError> {
        let slots = desc.shader.slots.iter().filter(|slot| slot.binding.group == group);
        let key: Vec<_> = slots
            .map(|slot| (slot.binding.binding, descriptor_type(slot, desc.raster.is_some())))
            .collect();
        if let Some(&layout) = self.layouts.get(&key) {
            return Ok(layout);
        }
        let stages = vk::ShaderStageFlags::VERTEX
            | vk::ShaderStageFlags::FRAGMENT
            | vk::ShaderStageFlags::COMPUTE;
        let one = vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(stages);
        let bindings: Vec<_> =
            key.iter().map(|&(at, kind)| one.binding(at).descriptor_type(kind)).collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        // SAFETY: the create info is complete.
        let layout = unsafe { self.context.device.create_descriptor_set_layout(&info, None)? };
        self.layouts.insert(key, layout);
        Ok(layout)
    }
}

impl Drop for SetLayouts {
    fn drop(&mut self) {
        for &layout in self.layouts.values() {
            // SAFETY: the device is idle, and no more sets are written.
            unsafe { self.context.device.destroy_descriptor_set_layout(layout, None) };
        }
    }
}

/// The group that changes from draw to draw.
pub(super) const DRAW_GROUP: u32 = 1;

pub(super) fn descriptor_type(slot: &Slot, is_raster: bool) -> vk::DescriptorType {
    match slot.kind {
        // So that materials with the same textures share a set.
        SlotKind::Uniform if is_raster && slot.binding.group == DRAW_GROUP => {
            vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC
        }
        SlotKind::Uniform => vk::DescriptorType::UNIFORM_BUFFER,
        SlotKind::Storage { .. } => vk::DescriptorType::STORAGE_BUFFER,
        SlotKind::Texture => vk::DescriptorType::SAMPLED_IMAGE,
        SlotKind::StorageTexture => vk::DescriptorType::STORAGE_IMAGE,
        SlotKind::Sampler => vk::DescriptorType::SAMPLER,
    }
}
