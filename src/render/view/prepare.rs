//! The CPU's part of a frame: the world's update, and each view's lights, instances and shadow maps.

use std::sync::Arc;
use std::time::Duration;

use glam::UVec2;
use rayon::ThreadPool;

use super::lights::Gathered;
use super::shadow::ShadowPlan;
use super::shot::Shot;
use super::state::ViewState;
use super::uniform::FrameUniform;
use super::visible::Visible;
use crate::ClusterBuilder;
use crate::jobs::Workers;
use crate::render::error::RenderError;
use crate::render::graph::{Bindings, BufferRef, Defines, Gpu, Graph};
use crate::render::report::FrameReport;
use crate::render::settings::Shading;
use crate::render::world::{World, Worlds};
use crate::scene::Scene;

/// Fewer instances than this are not worth waking a thread for.
const FEW_INSTANCES: usize = 1024;
/// A worker that helps with the build keeps its instance jobs waiting. From this many instances on,
/// those jobs take about as long as a build, and only a longer build gets help.
const MANY_INSTANCES: usize = 8 * FEW_INSTANCES;
const LONGEST_BUILD_BESIDE_INSTANCES: Duration = Duration::from_millis(1);

/// A view whose passes can be recorded.
#[derive(Clone)]
pub(in crate::render) struct PreparedView<'a> {
    pub shot: Shot<'a>,
    /// What the scene uses. The rest is compiled out.
    pub features: Defines,
    pub visible: Arc<Visible>,
    pub shadows: Arc<ShadowPlan>,
    /// The block that `frame.wgsl` declares.
    pub uniform: BufferRef,
    /// The lights that the view kept, as brute force reads them.
    pub kept_lights: Bindings,
    pub report: FrameReport,
    /// The world's buffers, the lights, ambient light and a sampler.
    shared: Bindings,
}

impl<'a> PreparedView<'a> {
    /// What every pass of the view is offered.
    pub fn bindings(&self) -> Bindings {
        self.shared.clone().bind("frame", self.uniform)
    }

    pub fn shading(&self) -> Shading {
        // A debug view needs the G-buffer and the clusters.
        match self.shot.settings.shading {
            Shading::Forward if self.shot.settings.reads_clusters() => Shading::Deferred,
            shading => shading,
        }
    }

    pub fn size(&self) -> UVec2 {
        self.shot.size
    }

    /// The same lights, instances and shadow maps, for a shot that differs only in its sampling.
    pub fn resampled(&self, graph: &mut Graph, shot: Shot<'a>) -> Result<Self, RenderError> {
        let uniform = graph.upload("frame", &[FrameUniform::new(&shot, &self.shadows.splits)])?;
        Ok(Self { shot, uniform, ..self.clone() })
    }
}

/// Brings the scene's world up to date, and prepares each view of it.
pub(in crate::render) fn prepare<'w, 'a>(
    gpu: &mut Gpu,
    worlds: &'w mut Worlds,
    pool: Option<&Arc<ThreadPool>>,
    scene: &'a Scene,
    shots: &[Shot<'a>],
    states: &mut [&mut ViewState],
) -> Result<(&'w World, Vec<PreparedView<'a>>), RenderError> {
    let mut syncing =
        worlds.sync(gpu, scene, shots.iter().map(|shot| shot.settings.environment.as_ref()))?;
    let ambient = std::mem::take(&mut syncing.ambient);
    let instances = syncing.instance_count();
    let workers =
        Workers::of(pool.map(Arc::as_ref)).when(instances > FEW_INSTANCES || shots.len() > 1);
    let threshold = match instances >= MANY_INSTANCES {
        true => LONGEST_BUILD_BESIDE_INSTANCES,
        false => ClusterBuilder::DEFAULT_PARALLEL_THRESHOLD,
    };
    let (mut builders, mut culling, mut kept) = (Vec::new(), Vec::new(), Vec::new());
    for (ViewState { builder, shadows, visible, kept: own, .. }, shot) in
        states.iter_mut().map(|state| &mut **state).zip(shots)
    {
        builder.set_pool(pool.cloned());
        builder.set_parallel_threshold(threshold);
        builders.push((builder, shot));
        culling.push((shadows, visible, shot));
        kept.push(own);
    }

    // Lights and instances have nothing to do with each other until both are culled.
    let update_instances = syncing.rest(gpu, scene, workers);
    let (lights, (world, culled)) = workers.beside(
        || {
            builders
                .into_iter()
                .map(|(builder, shot)| Gathered::new(builder, shot))
                .collect::<Vec<_>>()
        },
        || {
            let world = update_instances();
            let culled = workers.map(culling.into_iter(), |(shadows, visible, shot)| {
                let cull = || {
                    if !visible.is_current(world, &shot.view.camera) {
                        *visible = Arc::new(Visible::cull(world, &shot.view.camera));
                    }
                    visible.clone()
                };
                let workers = workers.when(instances > FEW_INSTANCES);
                workers.beside(|| shadows.plan(shot, world, workers), cull)
            });
            (world, culled)
        },
    );

    let mut prepared = Vec::new();
    let parts = (lights.into_iter().zip(culled)).zip(kept.into_iter().zip(ambient));
    for (&shot, ((lights, (shadows, visible)), (kept, ambient))) in shots.iter().zip(parts) {
        let graph = &mut Graph::new(gpu, kept);
        let sent = lights?.send(graph, &shadows.flags, &shot)?;
        let shared = (world.bindings().with(&sent.bindings).with(&ambient))
            .bind("smooth_sampler", graph.sampler(Gpu::SMOOTH)?)
            .bind("shadow_views", graph.upload("shadow_views", &shadows.views())?);
        let features = shadows.defines
            | Defines::AREA_LIGHTS.when(scene.lights.has_area_lights())
            | Defines::ENVIRONMENT_MAP.when(shot.settings.environment.is_some())
            | Defines::FOG.when(shot.settings.fog.is_some());
        let report = FrameReport {
            drawn: true,
            build: sent.build,
            exposure: shot.view.exposure,
            visible_instances: visible.solid.items.len() + visible.blended.items.len(),
            local_shadows: shadows.flags.len(),
            local_shadows_redrawn: shadows.lights_redrawn,
            cascades_redrawn: shadows.cascades.redrawn.len(),
            ..FrameReport::default()
        };
        let uniform = graph.upload("frame", &[FrameUniform::new(&shot, &shadows.splits)])?;
        let (shadows, kept_lights) = (Arc::new(shadows), sent.kept);
        prepared.push(PreparedView {
            shot,
            features,
            visible,
            shadows,
            uniform,
            kept_lights,
            report,
            shared,
        });
    }
    Ok((world, prepared))
}
