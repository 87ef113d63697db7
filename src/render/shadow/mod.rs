//! Shadow maps: cascades for the main light and an atlas for local lights, both cached.
//!
//! A light sees what a camera in its place would, so the back of a one-sided surface casts nothing.
//! That lets light out of a closed lamp, and into a mesh that is inside out.

mod atlas;
mod cascades;
mod local;

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec2, Vec2, Vec3};

pub(super) use self::{cascades::CascadeSplits, local::ShadowFlags};
use self::{cascades::Cascades, local::LocalShadows};
use super::{
    RenderError, Shadows,
    context::Gpu,
    culling::{Run, Runs, Volume},
    draws::{DrawItem, DrawLists, Style},
    graph::Graph,
    instances::Instances,
    pipelines::Variant,
    request::Request,
    shaders::Defines,
};
use crate::{gpu::*, jobs::Workers, scene::Topology};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ShadowView {
    pub clip_from_offset: Mat4,
    pub origin: Vec3,
    pub texel: f32,
    pub corner: Vec2,
    pub width: f32,
    pub strength: f32,
}

/// A square of an atlas, and the view that is drawn in it.
#[derive(Clone, Copy)]
struct Map {
    view: ShadowView,
    volume: Volume,
    area: Rect,
}

impl Map {
    /// `half_width` is that of the view where clip W is 1.
    fn new(
        clip_from_offset: Mat4,
        origin: Vec3,
        half_width: f32,
        area: Rect,
        atlas_size: UVec2,
    ) -> Self {
        let view = ShadowView {
            clip_from_offset,
            origin,
            texel: 2.0 * half_width / area.size.x as f32,
            corner: area.origin.as_vec2() / atlas_size.as_vec2(),
            width: area.size.x as f32 / atlas_size.x as f32,
            strength: 1.0,
        };
        Self { view, volume: Volume::new(clip_from_offset, origin), area }
    }
}

/// A map that is out of date, and the casters that it now holds.
struct Redraw {
    /// Its place among the frame's shadow views.
    view: u32,
    casters: Runs,
}

impl Redraw {
    fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        self.casters.iter().map(|run| Run { shadow_view: self.view, ..run })
    }
}

/// What one atlas gives a frame.
#[derive(Default)]
struct AtlasPlan {
    size: UVec2,
    views: Vec<ShadowView>,
    redraws: Vec<Redraw>,
}

impl AtlasPlan {
    /// Whether nothing in the atlas is kept, so that one clear serves all its maps.
    fn starts_afresh(&self) -> bool {
        self.redraws.len() == self.views.len()
    }

    fn draws(&self, gpu: &mut Gpu, lists: &mut DrawLists) -> Result<Vec<Draw>, RenderError> {
        let (mut draws, area) = (Vec::new(), Rect::whole(self.size));
        if !self.starts_afresh() && !self.redraws.is_empty() {
            let raster = RasterState {
                vertices: VertexLayout::NONE,
                topology: Topology::Triangles,
                colors: Vec::new(),
                blend: Blend::None,
                depth: Depth::Overwrite,
            };
            let clear = gpu.pipeline(Variant {
                file: "shadow_clear.wgsl",
                defines: Defines::NONE,
                raster: Some(raster),
            })?;
            let first = lists.items.len() as u32;
            let item = |redraw: &Redraw| DrawItem { instance: 0, shadow_view: redraw.view };
            lists.items.extend(self.redraws.iter().map(item));
            let instances = first..lists.items.len() as u32;
            draws.push(Draw { instances, ..Draw::plain(clear, 0..6, area) });
        }
        let mut casters: Vec<_> = self.redraws.iter().flat_map(Redraw::runs).collect();
        casters.sort_by_key(|run| run.rank);
        let style = Style {
            file: "shadow_caster.wgsl",
            defines: Defines::NONE,
            colors: Vec::new(),
            area,
            mirrored: false,
        };
        draws.extend(lists.draws(gpu, casters, &style)?);
        Ok(draws)
    }
}

/// What a frame draws into the two atlases, and the views that it reads them through.
#[derive(Default)]
pub(super) struct ShadowPlan {
    /// The cascades', then the local lights'.
    atlases: [AtlasPlan; 2],
    pub lights_redrawn: usize,
    pub flags: ShadowFlags,
}

impl ShadowPlan {
    pub fn views(&self) -> Vec<ShadowView> {
        [&self.atlases[0].views[..], &self.atlases[1].views].concat()
    }

    pub fn cascades_redrawn(&self) -> usize {
        self.atlases[0].redraws.len()
    }

    pub fn draws(
        &self,
        gpu: &mut Gpu,
        lists: &mut DrawLists,
    ) -> Result<[Vec<Draw>; 2], RenderError> {
        puffin::profile_scope!("shadow draw lists");
        Ok([self.atlases[0].draws(gpu, lists)?, self.atlases[1].draws(gpu, lists)?])
    }
}

/// What the atlases hold, from frame to frame.
#[derive(Default)]
pub(super) struct ShadowMaps {
    pub splits: CascadeSplits,
    cascades: Cascades,
    local: LocalShadows,
    /// Whether any local light asks for a shadow, in view or not, so that turning compiles nothing.
    uses_local: bool,
}

impl ShadowMaps {
    /// Decides which lights have shadows.
    fn choose(&mut self, request: &Request, instances: &Instances) {
        let (lights, settings) = (&request.scene.lights, &request.settings.shadows);
        let main_casts = lights.main_directional().is_some_and(|(_, light)| light.casts_shadow);
        let scene = instances.extent.filter(|_| main_casts);
        self.splits = scene
            .map(|scene| CascadeSplits::new(&request.view.camera, settings, &scene))
            .unwrap_or_default();
        self.uses_local = settings.local_lights > 0 && lights.shadow_casters().next().is_some();
        match self.uses_local {
            true => self.local.choose(request),
            false => self.local = LocalShadows::default(),
        }
    }

    pub fn skip_fades(&mut self) {
        self.local.cut = true;
    }

    pub fn defines(&self) -> Defines {
        Defines::CASCADES.when(self.splits.count > 0) | Defines::LOCAL_SHADOWS.when(self.uses_local)
    }

    pub fn has_much_to_cull(&self, instances: &Instances) -> bool {
        self.splits.count as usize + self.local.lights_to_cull_for(instances)
            >= 2 * instances.casters.lists_per_job()
    }

    pub fn plan(
        &mut self,
        request: &Request,
        instances: &Instances,
        workers: Workers,
    ) -> ShadowPlan {
        self.choose(request, instances);
        let direction = request
            .scene
            .lights
            .main_directional()
            .map_or(Vec3::NEG_Y, |(_, light)| light.direction);
        let (camera, workers) =
            (&request.view.camera, workers.when(self.has_much_to_cull(instances)));
        let cascades = || {
            self.cascades.plan(
                camera,
                direction,
                &self.splits,
                &request.settings.shadows,
                instances,
                workers,
            )
        };
        let local = || self.local.plan(instances, self.splits.count, workers);
        let (cascades, (local, lights_redrawn)) = workers.beside(cascades, local);
        ShadowPlan {
            atlases: [cascades, local],
            lights_redrawn,
            flags: self.local.flags(self.splits.count),
        }
    }

    pub fn add_passes(
        &self,
        graph: &mut Graph,
        plan: &ShadowPlan,
        draws: [Vec<Draw>; 2],
        settings: &Shadows,
    ) -> Result<(), RenderError> {
        let atlases = [
            ("cascades", "cascade_atlas", Cascades::atlas_size(settings), self.splits.count > 0),
            ("local shadows", "local_atlas", UVec2::splat(settings.atlas_size), self.uses_local),
        ];
        for (((pass, name, size, used), plan), draws) in
            atlases.into_iter().zip(&plan.atlases).zip(draws)
        {
            if used {
                let atlas = graph.target(name, size, Format::Depth32, FilledBy::Draw)?;
                if !plan.redraws.is_empty() {
                    graph.raster(
                        pass,
                        Vec::new(),
                        Some(if plan.starts_afresh() { atlas.cleared() } else { atlas.kept() }),
                        draws,
                    );
                }
                graph.bindings.push(atlas.named(name));
            }
        }
        let sampler = graph.gpu.sampler(Gpu::SMOOTH, true)?;
        graph.bindings.push(("shadow_sampler", sampler));
        Ok(())
    }
}
