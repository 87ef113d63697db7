//! Buffers, textures and samplers, and the tables that hold them.

use std::sync::Arc;

use ash::vk;
use gpu_allocator::{
    AllocationError, AllocationSizes, MemoryLocation,
    vulkan::{Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc},
};
use slotmap::SlotMap;

use super::{
    context::Context,
    convert::{extent, format},
    pipeline::{DRAW_GROUP, Pipeline, SetLayouts},
    usage::Usage,
};
use crate::{
    gpu::*,
    raster::{Filter, Wrap},
};

impl From<AllocationError> for GpuError {
    fn from(error: AllocationError) -> Self {
        match error {
            AllocationError::OutOfMemory => Self::OutOfMemory,
            other => Self::driver(other),
        }
    }
}

pub(super) struct Buffer {
    pub raw: vk::Buffer,
    pub size: u64,
    pub usage: Usage,
    pub mapping: Option<Mapping>,
    allocation: Allocation,
}

pub(super) struct Texture {
    pub raw: vk::Image,
    pub desc: TextureDesc,
    pub usage: Usage,
    pub view: vk::ImageView,
    /// For storage, which takes one level at a time.
    pub level_views: Vec<vk::ImageView>,
    allocation: Allocation,
}

impl Texture {
    pub fn levels(&self, first: u32, count: u32) -> vk::ImageSubresourceRange {
        let aspect = match self.desc.format {
            Format::Depth32 => vk::ImageAspectFlags::DEPTH,
            _ => vk::ImageAspectFlags::COLOR,
        };
        let range = vk::ImageSubresourceRange::default().aspect_mask(aspect).layer_count(1);
        range.base_mip_level(first).level_count(count)
    }
}

pub(super) struct Resources {
    pub buffers: SlotMap<BufferId, Buffer>,
    pub textures: SlotMap<TextureId, Texture>,
    pub samplers: SlotMap<SamplerId, vk::Sampler>,
    pub pipelines: SlotMap<PipelineId, Pipeline>,
    set_layouts: SetLayouts,
    allocator: Allocator,
    context: Arc<Context>,
}

impl Resources {
    pub fn new(context: Arc<Context>) -> Result<Self, GpuError> {
        const BLOCK: u64 = 32 << 20;
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: context.instance.raw.clone(),
            device: context.device.clone(),
            physical_device: context.physical,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(2 * BLOCK, BLOCK),
        })?;
        Ok(Self {
            buffers: SlotMap::default(),
            textures: SlotMap::default(),
            samplers: SlotMap::default(),
            pipelines: SlotMap::default(),
            set_layouts: SetLayouts::new(context.clone()),
            allocator,
            context,
        })
    }

    pub fn memory_in_use(&self) -> u64 {
        let buffers = self.buffers.values().map(|buffer| buffer.allocation.size());
        buffers.chain(self.textures.values().map(|texture| texture.allocation.size())).sum()
    }

    pub fn create_buffer(&mut self, desc: &BufferDesc) -> Result<BufferId, GpuError> {
        use vk::BufferUsageFlags as Use;
        let usage =
            Use::TRANSFER_SRC | Use::TRANSFER_DST | Use::UNIFORM_BUFFER | Use::STORAGE_BUFFER;
        let info = vk::BufferCreateInfo::default()
            .size(desc.size)
            .usage(usage | Use::VERTEX_BUFFER | Use::INDEX_BUFFER);
        // SAFETY: the create info is complete.
        let raw = unsafe { self.context.device.create_buffer(&info, None)? };
        let buffer = Buffer {
            raw,
            size: desc.size,
            usage: Usage::None,
            mapping: None,
            allocation: Allocation::default(),
        };
        let id = self.buffers.insert(buffer);
        self.back_buffer(id, desc).inspect_err(|_| self.destroy(ResourceId::Buffer(id)))?;
        Ok(id)
    }

    fn back_buffer(&mut self, id: BufferId, desc: &BufferDesc) -> Result<(), GpuError> {
        let (device, buffer) = (&self.context.device, &mut self.buffers[id]);
        // SAFETY: the buffer is alive.
        let mut requirements = unsafe { device.get_buffer_memory_requirements(buffer.raw) };
        // Mapped bytes are cast to records that hold SIMD vectors.
        requirements.alignment = requirements.alignment.max(64);
        let location = match desc.memory {
            Memory::Device => MemoryLocation::GpuOnly,
            Memory::Upload => MemoryLocation::CpuToGpu,
            Memory::Host => MemoryLocation::GpuToCpu,
        };
        buffer.allocation =
            self.allocator.allocate(&request(desc.name, requirements, location, true))?;
        let memory = &buffer.allocation;
        buffer.mapping = memory
            .mapped_ptr()
            .map(|start| Mapping { start: start.cast(), len: desc.size as usize });
        // SAFETY: the allocation meets the buffer's requirements.
        unsafe { Ok(device.bind_buffer_memory(buffer.raw, memory.memory(), memory.offset())?) }
    }

    pub fn create_texture(&mut self, desc: &TextureDesc) -> Result<TextureId, GpuError> {
        use vk::ImageUsageFlags as Use;
        self.context.info.check_size(desc.name, desc.size)?;
        let attachment = match desc.format {
            Format::Depth32 => Use::DEPTH_STENCIL_ATTACHMENT,
            _ => Use::COLOR_ATTACHMENT,
        };
        let fill = match desc.filled {
            FilledBy::Copy => Use::empty(),
            FilledBy::Draw => attachment,
            FilledBy::Compute => Use::STORAGE,
            FilledBy::DrawAndCompute => attachment | Use::STORAGE,
        };
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format(desc.format))
            .extent(extent(desc.size).into())
            .mip_levels(desc.levels)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(fill | Use::SAMPLED | Use::TRANSFER_SRC | Use::TRANSFER_DST);
        // SAFETY: the create info is complete and within the device's limits.
        let raw = unsafe { self.context.device.create_image(&info, None)? };
        let id = self.textures.insert(Texture {
            raw,
            desc: *desc,
            usage: Usage::None,
            view: vk::ImageView::null(),
            level_views: Vec::new(),
            allocation: Allocation::default(),
        });
        self.back_texture(id, fill.contains(Use::STORAGE))
            .inspect_err(|_| self.destroy(ResourceId::Texture(id)))?;
        Ok(id)
    }

    fn back_texture(&mut self, id: TextureId, storage: bool) -> Result<(), GpuError> {
        let (device, texture) = (&self.context.device, &mut self.textures[id]);
        let desc = texture.desc;
        let view = vk::ImageViewCreateInfo::default()
            .image(texture.raw)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(format(desc.format));
        // SAFETY: the allocation meets the image's requirements, and is bound before any view.
        unsafe {
            let requirements = device.get_image_memory_requirements(texture.raw);
            texture.allocation = self.allocator.allocate(&request(
                desc.name,
                requirements,
                MemoryLocation::GpuOnly,
                false,
            ))?;
            device.bind_image_memory(
                texture.raw,
                texture.allocation.memory(),
                texture.allocation.offset(),
            )?;
            texture.view = device
                .create_image_view(&view.subresource_range(texture.levels(0, desc.levels)), None)?;
            for level in (0..desc.levels).filter(|_| storage) {
                let view = view.subresource_range(texture.levels(level, 1));
                texture.level_views.push(device.create_image_view(&view, None)?);
            }
        }
        Ok(())
    }

    pub fn create_sampler(&mut self, desc: &SamplerDesc) -> Result<SamplerId, GpuError> {
        let sampler = desc.sampler;
        let filter = |filter| match filter {
            Filter::Nearest => vk::Filter::NEAREST,
            Filter::Linear => vk::Filter::LINEAR,
        };
        let [wrap_u, wrap_v] = sampler.wrap.map(|wrap| match wrap {
            Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
            Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
            Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        });
        let (mipmap_mode, max_lod) = match sampler.mip {
            // The Vulkan specification's recipe for level 0 alone with both filters in play.
            None => (vk::SamplerMipmapMode::NEAREST, 0.25),
            Some(Filter::Nearest) => (vk::SamplerMipmapMode::NEAREST, vk::LOD_CLAMP_NONE),
            Some(Filter::Linear) => (vk::SamplerMipmapMode::LINEAR, vk::LOD_CLAMP_NONE),
        };
        let anisotropy = desc.anisotropy(self.context.max_anisotropy);
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter(sampler.mag))
            .min_filter(filter(sampler.min))
            .mipmap_mode(mipmap_mode)
            .max_lod(max_lod)
            .address_mode_u(wrap_u)
            .address_mode_v(wrap_v)
            .anisotropy_enable(anisotropy > 1.0)
            .max_anisotropy(anisotropy)
            .compare_enable(desc.compare)
            .compare_op(vk::CompareOp::GREATER_OR_EQUAL);
        // SAFETY: the create info is complete, with anisotropy only where it is enabled.
        Ok(self.samplers.insert(unsafe { self.context.device.create_sampler(&info, None)? }))
    }

    pub fn create_pipeline(&mut self, desc: &PipelineDesc) -> Result<PipelineId, GpuError> {
        let mut desc = PipelineDesc { shader: desc.shader.clone(), raster: desc.raster.clone() };
        if self.context.recompiles_for_uniforms() {
            // That driver's helper pixels read storage as zero, which would spoil the derivatives of
            // texture coordinates that a draw's own group transforms.
            let spared = desc.raster.as_ref().map(|_| DRAW_GROUP);
            desc.shader = Arc::new(desc.shader.without_uniform_buffers(spared)?);
        }
        let pipeline = Pipeline::new(self.context.clone(), &mut self.set_layouts, &desc)?;
        Ok(self.pipelines.insert(pipeline))
    }

    /// No frame in flight may use the resource.
    pub fn destroy(&mut self, resource: ResourceId) {
        let device = &self.context.device;
        // SAFETY: the GPU is done with it, and leaving the table keeps it from further use.
        let allocation = unsafe {
            match resource {
                ResourceId::Buffer(id) => self.buffers.remove(id).map(|buffer| {
                    device.destroy_buffer(buffer.raw, None);
                    buffer.allocation
                }),
                ResourceId::Texture(id) => self.textures.remove(id).map(|texture| {
                    for view in texture.level_views.into_iter().chain([texture.view]) {
                        device.destroy_image_view(view, None);
                    }
                    device.destroy_image(texture.raw, None);
                    texture.allocation
                }),
                ResourceId::Sampler(id) => {
                    device.destroy_sampler(self.samplers.remove(id).unwrap_or_default(), None);
                    None
                }
                ResourceId::Pipeline(id) => self.pipelines.remove(id).and(None),
            }
        };
        if let Some(Err(error)) = allocation.map(|allocation| self.allocator.free(allocation)) {
            log::error!("cannot free GPU memory: {error}");
        }
    }
}

impl Drop for Resources {
    fn drop(&mut self) {
        let live: Vec<_> = (self.buffers.keys().map(ResourceId::Buffer))
            .chain(self.textures.keys().map(ResourceId::Texture))
            .chain(self.samplers.keys().map(ResourceId::Sampler))
            .collect();
        live.into_iter().for_each(|resource| self.destroy(resource));
    }
}

fn request(
    name: &str,
    requirements: vk::MemoryRequirements,
    location: MemoryLocation,
    linear: bool,
) -> AllocationCreateDesc<'_> {
    let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
    AllocationCreateDesc { name, requirements, location, linear, allocation_scheme }
}
