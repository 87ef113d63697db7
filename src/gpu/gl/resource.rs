//! Buffers, textures and samplers, and the tables that hold them.
//!
//! Every function here takes the `glow::Context` that `Context::current` has just returned.

use std::ptr::NonNull;

use glow::HasContext;
use slotmap::SlotMap;

use super::pipeline::Pipeline;
use crate::{
    gpu::*,
    raster::{Filter, Wrap},
};

pub(super) struct Buffer {
    pub raw: glow::Buffer,
    pub mapping: Option<Mapping>,
    pub size: u64,
}

pub(super) struct Texture {
    pub raw: glow::Texture,
    pub desc: TextureDesc,
}

#[derive(Default)]
pub(super) struct Resources {
    pub buffers: SlotMap<BufferId, Buffer>,
    pub textures: SlotMap<TextureId, Texture>,
    pub samplers: SlotMap<SamplerId, glow::Sampler>,
    pub pipelines: SlotMap<PipelineId, Pipeline>,
}

impl Resources {
    pub fn memory_in_use(&self) -> u64 {
        let texture = |Texture { desc, .. }: &Texture| {
            (0..desc.levels).map(|l| desc.level_bytes(l)).sum::<u64>()
        };
        self.buffers
            .values()
            .map(|buffer| buffer.size)
            .chain(self.textures.values().map(texture))
            .sum()
    }

    pub fn create_buffer(
        &mut self,
        gl: &glow::Context,
        desc: &BufferDesc,
    ) -> Result<BufferId, GpuError> {
        let size = i32::try_from(desc.size).map_err(|_| GpuError::Limit {
            what: desc.name,
            unit: "bytes",
            needed: desc.size,
            limit: i32::MAX as u64,
        })?;
        let persistent = glow::MAP_PERSISTENT_BIT | glow::MAP_COHERENT_BIT;
        let access = match desc.memory {
            Memory::Device => 0,
            Memory::Upload => glow::MAP_WRITE_BIT | persistent,
            Memory::Host => glow::MAP_READ_BIT | glow::MAP_WRITE_BIT | persistent,
        };
        // SAFETY: the context is current, and the mapping asks for what the storage allows.
        unsafe {
            let raw = gl.create_named_buffer().map_err(GpuError::Driver)?;
            gl.bind_buffer(glow::COPY_WRITE_BUFFER, Some(raw));
            gl.buffer_storage(glow::COPY_WRITE_BUFFER, size, None, access);
            let start = (access != 0)
                .then(|| gl.map_buffer_range(glow::COPY_WRITE_BUFFER, 0, size, access));
            let mapping =
                start.and_then(NonNull::new).map(|start| Mapping { start, len: size as usize });
            Ok(self.buffers.insert(Buffer { raw, mapping, size: desc.size }))
        }
    }

    pub fn create_texture(
        &mut self,
        gl: &glow::Context,
        desc: &TextureDesc,
    ) -> Result<TextureId, GpuError> {
        let size = desc.size.as_ivec2();
        // SAFETY: the context is current, and the size is within the device's limit.
        unsafe {
            let raw = gl.create_named_texture(glow::TEXTURE_2D).map_err(GpuError::Driver)?;
            gl.texture_storage_2d(
                raw,
                desc.levels as i32,
                format(desc.format).internal,
                size.x,
                size.y,
            );
            // With the default filters an integer texture is incomplete, even to `texelFetch`.
            gl.texture_parameter_i32(raw, glow::TEXTURE_MIN_FILTER, glow::NEAREST as i32);
            gl.texture_parameter_i32(raw, glow::TEXTURE_MAG_FILTER, glow::NEAREST as i32);
            Ok(self.textures.insert(Texture { raw, desc: *desc }))
        }
    }

    pub fn create_sampler(
        &mut self,
        gl: &glow::Context,
        desc: &SamplerDesc,
        anisotropy: f32,
    ) -> Result<SamplerId, GpuError> {
        let sampler = desc.sampler;
        let filter = |texel, level| match (texel, level) {
            (Filter::Nearest, None) => glow::NEAREST,
            (Filter::Linear, None) => glow::LINEAR,
            (Filter::Nearest, Some(Filter::Nearest)) => glow::NEAREST_MIPMAP_NEAREST,
            (Filter::Linear, Some(Filter::Nearest)) => glow::LINEAR_MIPMAP_NEAREST,
            (Filter::Nearest, Some(Filter::Linear)) => glow::NEAREST_MIPMAP_LINEAR,
            (Filter::Linear, Some(Filter::Linear)) => glow::LINEAR_MIPMAP_LINEAR,
        };
        let [wrap_s, wrap_t] = sampler.wrap.map(|wrap| match wrap {
            Wrap::Repeat => glow::REPEAT,
            Wrap::Mirror => glow::MIRRORED_REPEAT,
            Wrap::Clamp => glow::CLAMP_TO_EDGE,
        });
        let parameters = [
            (glow::TEXTURE_MAG_FILTER, filter(sampler.mag, None)),
            (glow::TEXTURE_MIN_FILTER, filter(sampler.min, sampler.mip)),
            (glow::TEXTURE_WRAP_S, wrap_s),
            (glow::TEXTURE_WRAP_T, wrap_t),
            (
                glow::TEXTURE_COMPARE_MODE,
                if desc.compare { glow::COMPARE_REF_TO_TEXTURE } else { glow::NONE },
            ),
            (glow::TEXTURE_COMPARE_FUNC, glow::GEQUAL),
        ];
        // SAFETY: the context is current, and anisotropy is over 1 only where it is supported.
        unsafe {
            let raw = gl.create_sampler().map_err(GpuError::Driver)?;
            for (name, value) in parameters {
                gl.sampler_parameter_i32(raw, name, value as i32);
            }
            if anisotropy > 1.0 {
                gl.sampler_parameter_f32(raw, glow::TEXTURE_MAX_ANISOTROPY, anisotropy);
            }
            Ok(self.samplers.insert(raw))
        }
    }

    pub fn destroy(&mut self, gl: &glow::Context, resource: ResourceId) {
        // SAFETY: the context is current, and leaving the table keeps the object from further use.
        unsafe {
            match resource {
                ResourceId::Buffer(id) => {
                    self.buffers.remove(id).map(|buffer| gl.delete_buffer(buffer.raw))
                }
                ResourceId::Texture(id) => {
                    self.textures.remove(id).map(|texture| gl.delete_texture(texture.raw))
                }
                ResourceId::Sampler(id) => {
                    self.samplers.remove(id).map(|sampler| gl.delete_sampler(sampler))
                }
                ResourceId::Pipeline(id) => {
                    self.pipelines.remove(id).map(|pipeline| pipeline.destroy(gl))
                }
            };
        }
    }
}

pub(super) struct GlFormat {
    pub internal: u32,
    pub channels: u32,
    pub scalar: u32,
}

pub(super) fn format(format: Format) -> GlFormat {
    let (internal, channels, scalar) = match format {
        Format::Rgba8 => (glow::RGBA8, glow::RGBA, glow::UNSIGNED_BYTE),
        Format::Rgba8Srgb => (glow::SRGB8_ALPHA8, glow::RGBA, glow::UNSIGNED_BYTE),
        Format::Rg16Float => (glow::RG16F, glow::RG, glow::HALF_FLOAT),
        Format::Rgba16Float => (glow::RGBA16F, glow::RGBA, glow::HALF_FLOAT),
        Format::Rgba32Float => (glow::RGBA32F, glow::RGBA, glow::FLOAT),
        Format::R32Uint => (glow::R32UI, glow::RED_INTEGER, glow::UNSIGNED_INT),
        Format::Rgba32Uint => (glow::RGBA32UI, glow::RGBA_INTEGER, glow::UNSIGNED_INT),
        Format::Depth32 => (glow::DEPTH_COMPONENT32F, glow::DEPTH_COMPONENT, glow::FLOAT),
    };
    GlFormat { internal, channels, scalar }
}
