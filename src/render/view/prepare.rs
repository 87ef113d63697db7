//! The CPU's part of a frame: the world's update, and each view's lights, instances and shadow maps.

use std::sync::Arc;
use std::time::Duration;

use glam::UVec2;
use rayon::ThreadPool;

use super::lights::{Gathered, TracedLights};
use super::loop_limit;
use super::shadow::CascadePlan;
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
use crate::scene::{Aabb, Scene};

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
    pub cascades: Arc<CascadePlan>,
    /// `None` if no light asks for rays.
    pub traced: Option<TracedLights>,
    /// False if the tuned loop, without rays, could pass a software driver's limit.
    pub can_share_lists: bool,
    /// The block that `frame.wgsl` declares.
    pub uniform: BufferRef,
    /// The lights that the view kept, as brute force reads them.
    pub kept_lights: Bindings,
    pub report: FrameReport,
    /// The world's buffers, the lights, ambient light and a sampler.
    shared: Bindings,
    extent: Option<Aabb>,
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
        let uniform = graph
            .upload("frame", &[FrameUniform::new(&shot, &self.cascades.splits, self.extent)])?;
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
    let all_workers = Workers::of(pool.map(Arc::as_ref));
    let workers = all_workers.when(instances > FEW_INSTANCES || shots.len() > 1);
    let threshold = match instances >= MANY_INSTANCES {
        true => LONGEST_BUILD_BESIDE_INSTANCES,
        false => ClusterBuilder::DEFAULT_PARALLEL_THRESHOLD,
    };
    let (mut builders, mut culling, mut kept) = (Vec::new(), Vec::new(), Vec::new());
    for (ViewState { builder, cascades, visible, kept: own, loop_watch, .. }, shot) in
        states.iter_mut().map(|state| &mut **state).zip(shots)
    {
        builder.set_pool(pool.cloned());
        builder.set_parallel_threshold(threshold);
        builders.push((builder, shot));
        culling.push((cascades, visible, shot));
        kept.push((own, loop_watch));
    }

    // Lights and instances have nothing to do with each other until both are culled.
    let (update_instances, tree) = syncing.rest(gpu, scene, workers);
    let traces = shots.iter().any(Shot::traces);
    let (lights, (world, culled)) = workers.beside(
        || {
            builders
                .into_iter()
                .map(|(builder, shot)| Gathered::new(builder, shot))
                .collect::<Vec<_>>()
        },
        || {
            let update_tree = || traces.then(|| tree.update(scene, all_workers));
            let cull = || {
                let world = update_instances();
                let culled = workers.map(culling.into_iter(), |(cascades, visible, shot)| {
                    let cull = || {
                        if !visible.is_current(world, &shot.view.camera) {
                            *visible = Arc::new(Visible::cull(world, &shot.view.camera));
                        }
                        visible.clone()
                    };
                    let workers = workers.when(instances > FEW_INSTANCES);
                    workers.beside(|| cascades.plan(shot, world, workers), cull)
                });
                (world, culled)
            };
            workers.when(traces).beside(cull, update_tree).0
        },
    );

    let tree = if traces { tree.upload(gpu)? } else { Bindings::default() };

    let mut prepared = Vec::new();
    let parts = (lights.into_iter().zip(culled)).zip(kept.into_iter().zip(ambient));
    for (&shot, ((lights, (cascades, visible)), ((kept, loop_watch), ambient))) in
        shots.iter().zip(parts)
    {
        let graph = &mut Graph::new(gpu, kept);
        let sent = lights?.send(graph, &shot)?;
        let mut traced = shot.traces().then_some(sent.traced);
        if let Some(traced) = traced.as_mut().filter(|_| graph.gpu.device.info().cuts_loops_short) {
            traced.rounds = Some(loop_watch.rounds(graph.gpu, sent.longest_list)?);
        }
        let shared = (world.bindings().with(&tree).with(&sent.bindings).with(&ambient))
            .bind("smooth_sampler", graph.sampler(Gpu::SMOOTH)?)
            .bind("shadow_views", graph.upload("shadow_views", &cascades.views)?);
        let features = Defines::CASCADES.when(cascades.splits.count > 0)
            | Defines::AREA_LIGHTS.when(scene.lights.has_area_lights())
            | Defines::ENVIRONMENT_MAP.when(shot.settings.environment.is_some())
            | Defines::FOG.when(shot.settings.fog.is_some());
        let report = FrameReport {
            drawn: true,
            build: sent.build,
            exposure: shot.view.exposure,
            visible_instances: visible.solid.items.len() + visible.blended.items.len(),
            local_shadows: traced.as_ref().map_or(0, |traced| traced.casting),
            cascades_redrawn: cascades.redrawn.len(),
            ..FrameReport::default()
        };
        let extent = world.instances.extent;
        let uniform =
            graph.upload("frame", &[FrameUniform::new(&shot, &cascades.splits, extent)])?;
        let (cascades, kept_lights) = (Arc::new(cascades), sent.kept);
        prepared.push(PreparedView {
            shot,
            features,
            visible,
            cascades,
            traced,
            can_share_lists: loop_limit::can_share_lists(
                sent.longest_list,
                graph.gpu.device.info().subgroup_size,
            ),
            uniform,
            kept_lights,
            report,
            shared,
            extent,
        });
    }
    Ok((world, prepared))
}
