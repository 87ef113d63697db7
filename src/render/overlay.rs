//! egui, drawn over the finished picture as one more pass.

use std::{collections::HashMap, mem::offset_of};

use egui::epaint::{ClippedPrimitive, ImageData, ImageDelta, Primitive, Vertex};
use glam::{UVec2, Vec2};

use super::{
    RenderError, Renderer,
    context::Gpu,
    graph::{Graph, Target},
    pipelines::Variant,
    shaders::Defines,
    stream::Stream,
};
use crate::{
    gpu::*,
    scene::{Filter, Sampler, Topology},
};

const VERTEX_LAYOUT: VertexLayout = VertexLayout {
    stride: size_of::<Vertex>() as u32,
    attributes: &[
        (offset_of!(Vertex, pos) as u32, Attribute::Float2),
        (offset_of!(Vertex, uv) as u32, Attribute::Float2),
        (offset_of!(Vertex, color) as u32, Attribute::Unorm8x4),
    ],
};

pub(super) struct Overlay {
    primitives: Vec<ClippedPrimitive>,
    pixels_per_point: f32,
    textures: HashMap<egui::TextureId, (Owned<TextureId>, Resource)>,
    /// egui frees a texture only after the primitives that came with that news have been drawn.
    to_free: Vec<egui::TextureId>,
    geometry: Stream,
    size: Stream,
}

impl Renderer {
    /// Draws egui's output over each frame from now on, until it is replaced. Pass every
    /// `textures` delta that egui gives, even while the window has no area.
    pub fn set_overlay(
        &mut self,
        primitives: Vec<ClippedPrimitive>,
        textures: &egui::TexturesDelta,
        pixels_per_point: f32,
    ) -> Result<(), RenderError> {
        let overlay = &mut self.frames.overlay;
        for id in std::mem::replace(&mut overlay.to_free, textures.free.clone()) {
            overlay.textures.remove(&id);
        }
        (overlay.primitives, overlay.pixels_per_point) = (primitives, pixels_per_point);
        Ok(textures
            .set
            .iter()
            .try_for_each(|(id, delta)| overlay.set_texture(&mut self.gpu, *id, delta))?)
    }
}

impl Overlay {
    pub fn new() -> Self {
        Self {
            primitives: Vec::new(),
            pixels_per_point: 1.0,
            textures: HashMap::new(),
            to_free: Vec::new(),
            geometry: Stream::new("overlay geometry"),
            size: Stream::new("overlay_size"),
        }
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
            return gpu.write_texture(
                texture.id(),
                0,
                Rect { origin: vector(origin), size },
                texels,
            );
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

    pub fn draw(&mut self, graph: &mut Graph, picture: Target) -> Result<(), RenderError> {
        let size = picture.desc.size;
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
            colors: vec![picture.desc.format],
            blend: Blend::Over,
            depth: Depth::None,
        };
        let pipeline = graph.gpu.pipeline(Variant {
            file: "overlay.wgsl",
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
        let geometry = self.geometry.reserve(graph.gpu, size_of_val(&words[..]))?;
        graph.gpu.mapped(geometry.mapped, words.len()).copy_from_slice(&words);
        draws.iter_mut().for_each(|draw| draw.geometry = Some(geometry.bound));
        let points = [size.as_vec2() / self.pixels_per_point, Vec2::ZERO];
        let binding = self.size.write(graph.gpu, &points)?;
        graph.bindings.push(binding);
        graph.raster("overlay", vec![picture.kept()], None, draws);
        Ok(())
    }
}
