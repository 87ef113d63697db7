//! egui, drawn over the finished picture as one more pass.

use std::{collections::HashMap, mem::offset_of};

use egui::epaint::{ClippedPrimitive, ImageData, ImageDelta, Primitive, Vertex};
use glam::{UVec2, Vec2};

use crate::gpu::*;
use crate::raster::{Filter, Sampler, Topology};
use crate::render::error::RenderError;
use crate::render::graph::{Bindings, Defines, Gpu, Graph, TextureRef, Variant, built_in};

const VERTEX_LAYOUT: VertexLayout = VertexLayout {
    stride: size_of::<Vertex>() as u32,
    attributes: &[
        (offset_of!(Vertex, pos) as u32, Attribute::Float2),
        (offset_of!(Vertex, uv) as u32, Attribute::Float2),
        (offset_of!(Vertex, color) as u32, Attribute::Unorm8x4),
    ],
};

#[derive(Default)]
pub(in crate::render) struct Overlay {
    primitives: Vec<ClippedPrimitive>,
    pixels_per_point: f32,
    textures: HashMap<egui::TextureId, (Owned<TextureId>, Resource)>,
    /// What the next frame does to the textures, in order. `None` frees one.
    pending: Vec<(egui::TextureId, Option<ImageDelta>)>,
    /// egui frees a texture only after the primitives that came with that news have been drawn.
    to_free: Vec<egui::TextureId>,
}

impl Overlay {
    pub fn set(
        &mut self,
        primitives: Vec<ClippedPrimitive>,
        textures: &egui::TexturesDelta,
        pixels_per_point: f32,
    ) {
        for id in std::mem::replace(&mut self.to_free, textures.free.clone()) {
            self.pending.retain(|(pending, _)| *pending != id);
            self.pending.push((id, None));
        }
        for (id, delta) in &textures.set {
            self.pending.retain(|(pending, _)| pending != id || !delta.is_whole());
            self.pending.push((*id, Some(delta.clone())));
        }
        (self.primitives, self.pixels_per_point) = (primitives, pixels_per_point);
    }

    /// Brings the textures up to date, even if the frame fails later.
    pub fn upload(&mut self, gpu: &mut Gpu) -> Result<(), GpuError> {
        let mut outcome = Ok(());
        for (id, delta) in std::mem::take(&mut self.pending) {
            match delta {
                Some(delta) => outcome = outcome.and(self.set_texture(gpu, id, &delta)),
                None => _ = self.textures.remove(&id),
            }
        }
        gpu.commit();
        outcome
    }

    fn set_texture(
        &mut self,
        gpu: &mut Gpu,
        id: egui::TextureId,
        delta: &ImageDelta,
    ) -> Result<(), GpuError> {
        let ImageData::Color(image) = &delta.image;
        let vector = |pair: [usize; 2]| UVec2::from(pair.map(|value| value as u32));
        let (size, texels) = (vector(image.size), bytemuck::cast_slice(&image.pixels));
        if let Some((origin, (texture, _))) = delta.pos.zip(self.textures.get(&id)) {
            let area = Rect { origin: vector(origin), size };
            return gpu.write_texture(texture.id(), 0, area).map(|to| to.copy_from_slice(texels));
        }
        let filter = match delta.options.magnification {
            egui::TextureFilter::Nearest => Filter::Nearest,
            egui::TextureFilter::Linear => Filter::Linear,
        };
        let sampler = gpu.sampler(Sampler { mag: filter, ..Gpu::SMOOTH }, false)?;
        let desc = TextureDesc::new("an overlay texture", size, Format::Rgba8, FilledBy::Copy);
        self.textures.insert(id, (gpu.texture_of(&desc, texels)?, sampler));
        Ok(())
    }

    pub fn draw(&mut self, graph: &mut Graph, picture: TextureRef) -> Result<(), RenderError> {
        let size = picture.size();
        let meshes: Vec<_> = (self.primitives.iter())
            .filter_map(|clipped| match &clipped.primitive {
                Primitive::Mesh(mesh) => {
                    Some((clipped.clip_rect, mesh, self.textures.get(&mesh.texture_id)?))
                }
                Primitive::Callback(_) => None,
            })
            .collect();
        if meshes.is_empty() {
            return Ok(());
        }
        let mut words: Vec<u32> = Vec::new();
        meshes
            .iter()
            .for_each(|(_, mesh, _)| words.extend_from_slice(bytemuck::cast_slice(&mesh.vertices)));
        let state = RasterState {
            vertices: VERTEX_LAYOUT,
            topology: Topology::Triangles,
            colors: vec![picture.format()],
            blend: Blend::Over,
            depth: Depth::None,
        };
        let pipeline = graph.gpu.pipeline(Variant {
            shader: built_in::OVERLAY,
            defines: Defines::NONE,
            raster: Some(state),
        })?;
        let pixel = |point: egui::Pos2| {
            (Vec2::new(point.x, point.y) * self.pixels_per_point).round().as_uvec2().min(size)
        };
        let mut first_vertex = 0;
        let mut draws = Vec::new();
        for (clip, mesh, (texture, sampler)) in meshes {
            let first = words.len() as u32;
            words.extend(mesh.indices.iter().map(|index| first_vertex + index));
            first_vertex += mesh.vertices.len() as u32;
            draws.push(Draw {
                bindings: Some(
                    [("overlay_texture", texture.into()), ("overlay_sampler", *sampler)].into(),
                ),
                scissor: Rect {
                    origin: pixel(clip.min),
                    size: pixel(clip.max).saturating_sub(pixel(clip.min)),
                },
                ..Draw::plain(pipeline, first..words.len() as u32, Rect::whole(size))
            });
        }
        let geometry = graph.upload("overlay geometry", &words)?;
        draws.iter_mut().for_each(|draw| draw.geometry = Some(geometry.id));
        let points = [size.as_vec2() / self.pixels_per_point, Vec2::ZERO];
        let bindings =
            Bindings::default().bind("overlay_size", graph.upload("overlay_size", &points)?);
        graph.raster("overlay", vec![picture.kept()], None, &bindings, draws)
    }
}
