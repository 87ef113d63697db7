//! The textures of ambient light.

use std::sync::Arc;

use glam::UVec2;

use super::map::EnvironmentMap;
use crate::{
    gpu::*,
    render::{RenderError, context::Gpu, graph::Graph, shaders::Defines},
    scene::{Sampler, Wrap},
};

const SPLIT_SUM_SIZE: UVec2 = UVec2::splat(32);

struct Uploaded {
    map: Arc<EnvironmentMap>,
    textures: Vec<(&'static str, Owned<TextureId>)>,
}

/// The tables of ambient light, each made in the first frame that needs it.
#[derive(Default)]
pub(in crate::render) struct Ambient {
    split_sum: Option<Owned<TextureId>>,
    uploaded: Option<Uploaded>,
}

impl Ambient {
    pub fn bind(
        &mut self,
        graph: &mut Graph,
        map: Option<&Arc<EnvironmentMap>>,
    ) -> Result<(), RenderError> {
        if self.split_sum.is_none() {
            self.split_sum = Some(split_sum(graph)?);
        }
        let sampler = Sampler { wrap: [Wrap::Repeat, Wrap::Clamp], ..Sampler::default() };
        let sampler = graph.gpu.sampler(sampler, false)?;
        graph.bindings.push(("equirect_sampler", sampler));
        self.uploaded.take_if(|held| map.is_none_or(|map| !Arc::ptr_eq(map, &held.map)));
        if let (Some(map), None) = (map, &self.uploaded) {
            self.uploaded = Some(Uploaded::new(graph.gpu, map)?);
        }
        graph.bindings.extend(self.split_sum.iter().map(|table| ("split_sum", table.into())));
        let textures = self.uploaded.iter().flat_map(|uploaded| &uploaded.textures);
        graph.bindings.extend(textures.map(|(name, texture)| (*name, texture.into())));
        Ok(())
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
                gpu.write_texture(texture.id(), level, Rect::whole(table.size), texels)?;
            }
            textures.push((name, texture));
        }
        Ok(Self { map: map.clone(), textures })
    }
}

fn split_sum(graph: &mut Graph) -> Result<Owned<TextureId>, RenderError> {
    let desc =
        TextureDesc::new("split sum", SPLIT_SUM_SIZE, Format::Rgba16Float, FilledBy::Compute);
    let table = graph.gpu.device.create_texture(&desc)?;
    let bindings = [("table_out", Resource::Level(table.id(), 0))];
    graph.compute("prefilter", ("prefilter.wgsl", Defines::NONE), desc.size, &bindings)?;
    Ok(table)
}
