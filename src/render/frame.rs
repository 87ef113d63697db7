//! One frame, top to bottom.

use std::{sync::Arc, time::Duration};

use glam::{UVec2, Vec2};

use super::{
    Exposure, FrameReport, RenderError,
    assets::Assets,
    context::Gpu,
    draws::{DrawItem, DrawLists},
    environment::Ambient,
    exposure::Meter,
    graph::{Graph, Readback, Targets},
    instances::{INSTANCES_PER_JOB, InstanceRecord, Instances},
    lighting::{Method, Visible},
    lights::{Gathered, LightStreams},
    post,
    request::{Goal, Request},
    shadow::ShadowMaps,
    stream::Stream,
    uniform::{FrameUniform, Sampling},
};
use crate::{ClusterBuilder, View, cluster::ThreadPool, gpu::Work, jobs::Workers};

/// A worker that helps with the build keeps its instance jobs waiting. From this many instances on,
/// those jobs take about as long as a build, and only a longer build gets help.
const MANY_INSTANCES: usize = 8 * INSTANCES_PER_JOB;
const LONGEST_BUILD_BESIDE_INSTANCES: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(super) struct Outcome {
    pub report: FrameReport,
    pub picture: Option<Readback>,
    /// The radiance or the probe, if that was the goal.
    pub floats: Option<Readback>,
}

/// What frames leave on the GPU for later ones. A failed frame voids it all.
#[derive(Default)]
pub(super) struct Carried {
    targets: Targets,
    shadows: ShadowMaps,
    ambient: Ambient,
    /// The view and the size of the frame that the anti-aliasing history ends with.
    history: Option<(View, UVec2)>,
}

pub(super) struct Frames {
    pub carried: Carried,
    pub meter: Meter,
    pub builder: ClusterBuilder,
    pub pool: Option<Arc<ThreadPool>>,
    #[cfg(feature = "overlay")]
    pub overlay: super::overlay::Overlay,
    assets: Assets,
    instances: Instances,
    items: Vec<DrawItem>,
    light_streams: LightStreams,
    uniform_stream: Stream,
    instance_stream: Stream,
    item_stream: Stream,
    shadow_view_stream: Stream,
    count: u32,
}

impl Frames {
    pub fn new() -> Self {
        Self {
            carried: Carried::default(),
            meter: Meter::default(),
            builder: ClusterBuilder::new(),
            pool: None,
            #[cfg(feature = "overlay")]
            overlay: super::overlay::Overlay::new(),
            assets: Assets::default(),
            instances: Instances::default(),
            items: Vec::new(),
            light_streams: LightStreams::new(),
            uniform_stream: Stream::new("frame"),
            instance_stream: Stream::new("instances"),
            item_stream: Stream::new("draw_items"),
            shadow_view_stream: Stream::new("shadow_views"),
            count: 0,
        }
    }

    /// Keeps the shadow maps, which are still right, but none of their fades.
    pub fn cut(&mut self) {
        self.carried.history = None;
        self.carried.shadows.skip_fades();
        self.meter.factor = None;
        self.meter.discard_readings();
    }

    /// The fence of `gpu.slot` must have been waited on.
    pub fn draw(&mut self, gpu: &mut Gpu, request: &Request) -> Result<Outcome, RenderError> {
        let &Request { scene, view, settings, size, goal, .. } = request;
        let sampling = self.sampling(request);
        let Carried { targets, shadows, ambient, .. } = &mut self.carried;
        let mut graph = Graph::new(gpu, targets);
        self.assets.sync(graph.gpu, scene)?;

        // Lights and instances have nothing to do with each other until both are culled.
        let count = scene.instances().1.len();
        let records =
            self.instance_stream.reserve(graph.gpu, count * size_of::<InstanceRecord>())?;
        let is_large = count > INSTANCES_PER_JOB || shadows.has_much_to_cull(&self.instances);
        self.builder.set_parallel_threshold(match count >= MANY_INSTANCES {
            true => LONGEST_BUILD_BESIDE_INSTANCES,
            false => ClusterBuilder::DEFAULT_PARALLEL_THRESHOLD,
        });
        let mapped = graph.gpu.mapped(records.mapped, count);
        let workers = Workers::of(self.pool.as_deref()).when(is_large);
        let (gathered, (shadow_plan, visible)) = workers.beside(
            || Gathered::new(&mut self.builder, &scene.lights, &view, settings),
            || {
                self.instances.update(scene, &self.assets, mapped, workers);
                let instances = &self.instances;
                workers.beside(
                    || shadows.plan(request, instances, workers),
                    || Visible::cull(instances, &view.camera),
                )
            },
        );
        let sent = self.light_streams.send(&mut graph, gathered?, &shadow_plan.flags, request)?;

        let method = Method::new(request, shadows.defines());
        self.items.clear();
        let mut lists = DrawLists { assets: &self.assets, items: &mut self.items };
        let shadow_draws = shadow_plan.draws(graph.gpu, &mut lists)?;
        let camera_draws = method.draws(graph.gpu, &mut lists, &visible, request)?;
        let report = FrameReport {
            drawn: true,
            build: sent.build,
            exposure: view.exposure,
            visible_instances: visible.solid.members.len() + visible.blended.members.len(),
            draws: shadow_draws.iter().chain(&camera_draws).map(Vec::len).sum(),
            local_shadows: shadow_plan.flags.len(),
            local_shadows_redrawn: shadow_plan.lights_redrawn,
            cascades_redrawn: shadow_plan.cascades_redrawn(),
            ..FrameReport::default()
        };

        let uniform = FrameUniform::new(request, &sampling, &shadows.splits, sent.reference);
        let shared = [
            records.binding(),
            self.uniform_stream.write(graph.gpu, &[uniform])?,
            self.item_stream.write(graph.gpu, &self.items)?,
            self.shadow_view_stream.write(graph.gpu, &shadow_plan.views())?,
            ("smooth_sampler", graph.gpu.sampler(Gpu::SMOOTH, false)?),
        ];
        graph.bindings.extend(shared);
        ambient.bind(&mut graph, settings.environment.as_ref())?;
        shadows.add_passes(&mut graph, &shadow_plan, shadow_draws, &settings.shadows)?;
        let lit = method.add_passes(&mut graph, size, camera_draws)?;
        let is_automatic = matches!(settings.exposure, Exposure::Automatic { .. });
        if is_automatic && matches!(goal, Goal::Live { .. } | Goal::Meter) {
            self.meter.measure(&mut graph, lit.radiance, method.features, view.exposure)?;
        }

        let picture = post::picture_for(&mut graph, request, &lit, self.count)?;
        #[cfg(feature = "overlay")]
        if let (Goal::Live { .. }, Some(picture)) = (goal, picture) {
            self.overlay.draw(&mut graph, picture)?;
        }
        let kept = picture.filter(|_| !matches!(goal, Goal::Live { capture: false, .. }));
        let floats = if goal == Goal::Radiance { Some(lit.radiance) } else { lit.probe };
        let [kept, floats] =
            [kept, floats].map(|target| target.map(|target| graph.read_back(target)).transpose());
        let outcome = Outcome { report, picture: kept?, floats: floats? };
        if let (Goal::Live { present: true, .. }, Some(picture)) = (goal, picture) {
            graph.add("present", Work::Present(picture.id));
        }
        graph.submit()?;
        self.count = self.count.wrapping_add(1);
        self.carried.history = method.motion.then_some((view, size));
        Ok(outcome)
    }

    fn sampling(&self, request: &Request) -> Sampling {
        /// Jitter repeats after this many frames.
        const PHASES: u32 = 16;
        let history = self.carried.history.filter(|&(_, size)| size == request.size);
        let (phase, weight) = match request.goal {
            _ if !request.anti_aliases() => (None, 1.0),
            Goal::Live { .. } if history.is_some() => {
                (Some(self.count % PHASES), post::TEMPORAL_WEIGHT)
            }
            Goal::Sample { index, .. } => (Some(index), 1.0 / (index + 1) as f32),
            Goal::Probe { verify: true } => (Some(self.count % PHASES), 1.0),
            _ => (None, 1.0),
        };
        let previous = history.map_or(request.view, |(view, _)| view);
        Sampling { jitter: phase.map_or(Vec2::ZERO, post::jitter), previous, weight }
    }
}
