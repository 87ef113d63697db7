//! The textures of ambient light.

use std::sync::{Arc, Weak};

use glam::UVec2;

use crate::gpu::*;
use crate::raster::{Sampler, Wrap};
use crate::render::environment::EnvironmentMap;
use crate::render::error::RenderError;
use crate::render::graph::{Bindable, Bindings, Gpu, PassBuilder, built_in};

const SPLIT_SUM_SIZE: UVec2 = UVec2::splat(32);

struct Uploaded {
    map: Weak<EnvironmentMap>,
    textures: Vec<(&'static str, Owned<TextureId>)>,
}

/// Each is made in the first frame that needs it, and a map's are kept for as long as it exists.
#[derive(Default)]
pub(super) struct Environments {
    split_sum: Option<Owned<TextureId>>,
    uploaded: Vec<Uploaded>,
}

impl Environments {
    pub fn bindings(
        &mut self,
        gpu: &mut Gpu,
        map: Option<&Arc<EnvironmentMap>>,
    ) -> Result<Bindings, RenderError> {
        let table = self.split_sum.take().map_or_else(|| split_sum(gpu), Ok)?;
        let sampler = Sampler { wrap: [Wrap::Repeat, Wrap::Clamp], ..Sampler::default() };
        let bindings = Bindings::default()
            .bind("split_sum", Bindable::owned(&*self.split_sum.insert(table)))
            .bind("equirect_sampler", gpu.bindable_sampler(sampler)?);
        let Some(map) = map else { return Ok(bindings) };
        let is_of_map = |uploaded: &&Uploaded| uploaded.map.as_ptr() == Arc::as_ptr(map);
        if !self.uploaded.iter().any(|uploaded| is_of_map(&uploaded)) {
            self.uploaded.push(Uploaded::new(gpu, map)?);
        }
        let textures =
            self.uploaded.iter().filter(is_of_map).flat_map(|uploaded| &uploaded.textures);
        Ok(textures.fold(bindings, |all, (name, texture)| all.bind(name, Bindable::owned(texture))))
    }

    pub fn collect(&mut self) {
        self.uploaded.retain(|uploaded| uploaded.map.strong_count() > 0);
    }
}

impl Uploaded {
    fn new(gpu: &mut Gpu, map: &Arc<EnvironmentMap>) -> Result<Self, GpuError> {
        let tables = [
            ("environment", std::slice::from_ref(&map.radiance)),
            ("prefiltered", &map.prefiltered),
            ("irradiance", std::slice::from_ref(&map.irradiance)),
        ];
        let mut textures = Vec::new();
        for (name, levels) in tables {
            // Full floats, since a sun is brighter than a half float can hold.
            let desc = TextureDesc::new(
                "the environment map",
                levels[0].size,
                Format::Rgba32Float,
                FilledBy::Copy,
            );
            let texture =
                gpu.device.create_texture(&TextureDesc { levels: levels.len() as u32, ..desc })?;
            for (level, table) in (0..).zip(levels) {
                let texels = bytemuck::cast_slice(&table.texels);
                gpu.write_texture(texture.id(), level, Rect::whole(table.size))?
                    .copy_from_slice(texels);
            }
            textures.push((name, texture));
        }
        Ok(Self { map: Arc::downgrade(map), textures })
    }
}

fn split_sum(gpu: &mut Gpu) -> Result<Owned<TextureId>, RenderError> {
    let desc =
        TextureDesc::new("split sum", SPLIT_SUM_SIZE, Format::Rgba16Float, FilledBy::Compute);
    let table = gpu.device.create_texture(&desc)?;
    let pass = PassBuilder::new(gpu, "split sum", built_in::SPLIT_SUM);
    pass.bind("table_out", Bindable::owned(&table)).dispatch(desc.size)?;
    Ok(table)
}
