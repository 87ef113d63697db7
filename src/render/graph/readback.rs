//! Textures on their way back to the CPU.

use glam::UVec2;
use image::RgbaImage;

use super::{gpu::Gpu, handles::TextureRef};
use crate::gpu::{BufferId, GpuError, Memory, Owned, Transfer};

pub(in crate::render) struct Readback {
    buffer: Owned<BufferId>,
    size: UVec2,
}

impl Readback {
    /// Copies a texture to where the CPU can read it once the frame has finished.
    pub fn new(gpu: &mut Gpu, texture: TextureRef) -> Result<Self, GpuError> {
        let buffer = gpu.buffer("readback", texture.desc.level_bytes(0) as usize, Memory::Host)?;
        gpu.copy("readback", Transfer::FromTexture { from: texture.id, to: buffer.id() });
        Ok(Self { buffer, size: texture.size() })
    }

    /// Waits for the GPU. `T` is one texel.
    pub fn texels<'a, T: bytemuck::Pod>(&self, gpu: &'a mut Gpu) -> Result<&'a [T], GpuError> {
        gpu.device.wait_idle()?;
        Ok(gpu.mapped(self.buffer.id(), self.size.element_product() as usize))
    }

    pub fn picture(&self, gpu: &mut Gpu) -> Result<RgbaImage, GpuError> {
        let mut picture = RgbaImage::new(self.size.x, self.size.y);
        picture.copy_from_slice(self.texels::<[u8; 4]>(gpu)?.as_flattened());
        Ok(picture)
    }
}
