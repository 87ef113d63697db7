//! Draws the solid surfaces into the G-buffer.

use super::draws::{Style, draws};
use crate::gpu::{FilledBy, Format, GpuError};
use crate::render::error::RenderError;
use crate::render::graph::{Bindings, Defines, Graph, TextureRef, built_in};
use crate::render::view::PreparedView;
use crate::render::world::World;

/// What is known of the nearest solid surface at each pixel.
#[derive(Clone)]
pub(in crate::render) struct Surfaces {
    pub depth: TextureRef,
    pub motion: Option<TextureRef>,
    /// The G-buffer's textures, of which a forward frame has none, and the define that reads them.
    pub gbuffer: Bindings,
    pub defines: Defines,
}

impl Surfaces {
    pub(super) fn without_gbuffer(
        graph: &mut Graph,
        view: &PreparedView,
    ) -> Result<Self, GpuError> {
        let mut target = |format| graph.transient(view.size(), format, FilledBy::Draw);
        Ok(Self {
            depth: target(Format::Depth32)?,
            motion: view.shot.previous.map(|_| target(Format::Rg16Float)).transpose()?,
            gbuffer: Bindings::default(),
            defines: Defines::NONE,
        })
    }

    /// What `gbuffer.wgsl` declares.
    pub fn bindings(&self) -> Bindings {
        self.gbuffer.clone().bind("depth_buffer", self.depth)
    }
}

pub(in crate::render) fn geometry(
    graph: &mut Graph,
    world: &World,
    view: &PreparedView,
) -> Result<Surfaces, RenderError> {
    let mut surfaces = Surfaces::without_gbuffer(graph, view)?;
    let gbuffer = graph.transient(view.size(), Format::Rgba32Uint, FilledBy::Draw)?;
    let mut colors: Vec<_> = [gbuffer].into_iter().chain(surfaces.motion).collect();
    surfaces.gbuffer = surfaces.gbuffer.bind("gbuffer", gbuffer);
    if world.has_tinted_materials() || view.traced.is_some() {
        let extra = graph.transient(view.size(), Format::R32Uint, FilledBy::Draw)?;
        colors.push(extra);
        surfaces.gbuffer = surfaces.gbuffer.bind("gbuffer_extra", extra);
        surfaces.defines = Defines::GBUFFER_EXTRA;
    }
    let style = Style {
        shader: built_in::GEOMETRY,
        defines: surfaces.defines | Defines::MOTION.when(surfaces.motion.is_some()),
        colors: &colors,
        depth: surfaces.depth,
        mirrored: view.shot.view.camera.is_mirrored(),
    };
    let (draws, items) = draws(graph, world, &view.visible.solid, &style)?;
    let colors = colors.into_iter().map(TextureRef::cleared).collect();
    graph.raster(
        "geometry",
        colors,
        Some(surfaces.depth.cleared()),
        &view.bindings().with(&items),
        draws,
    )?;
    Ok(surfaces)
}
