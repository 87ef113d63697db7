//! One frame, top to bottom.

use std::sync::Arc;

use glam::{UVec2, Vec2};

use super::{
    FrameReport, RenderError, Settings, Shading,
    assets::Assets,
    context::Gpu,
    culling::Volume,
    draws::{DrawItem, DrawLists},
    environment::Ambient,
    exposure::Meter,
    graph::{Graph, Readback, Target, Targets},
    instances::{INSTANCES_PER_JOB, InstanceRecord, Instances},
    lighting::{Lit, Method, Visible},
    lights::{Gathered, LightStreams},
    post,
    shaders::Defines,
    shadow::ShadowMaps,
    stream::Stream,
    uniform::{FrameUniform, Sampling},
};
use crate::{ClusterBuilder, GpuLight, View, cluster::ThreadPool, gpu::Work, scene::Scene};

/// What a frame is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    /// The next picture of a moving scene.
    Live { present: bool, capture: bool },
    /// One of the samples that make a still.
    Sample { index: u32, last: bool },
    /// A reading for automatic exposure, and no picture.
    Meter,
    /// Radiance in full floats, and no picture.
    Radiance,
    /// Counts of lights for each pixel, and with `verify` the check against brute force.
    Probe { verify: bool },
}

pub(super) struct Request<'a> {
    pub scene: &'a Scene,
    pub view: View,
    pub settings: &'a Settings,
    pub size: UVec2,
    /// The picture's height, which a metering frame is smaller than.
    pub full_height: u32,
    /// Since the frame before.
    pub seconds: f32,
    pub goal: Goal,
}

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
    #[cfg(feature = "viewer")]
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
            #[cfg(feature = "viewer")]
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

        let count = scene.instances().1.len();
        let reserved =
            self.instance_stream.reserve(graph.gpu, count * size_of::<InstanceRecord>())?;
        graph.bindings.push(reserved.binding());
        let records = graph.gpu.mapped(reserved.mapped, count);
        let (instances, pool) = (&mut self.instances, self.pool.as_deref());
        let (gathered, ()) = beside_caller(
            pool,
            count > INSTANCES_PER_JOB,
            || Gathered::new(&mut self.builder, &scene.lights, &view, settings),
            || instances.update(scene, &self.assets, records),
        );
        let (gathered, instances) = (gathered?, &self.instances);

        shadows.choose(request, |light| gathered.shows(light), instances);
        let flags = shadows.flags();
        let (sent, (shadow_plan, visible)) = {
            let volume = Volume::new(view.camera.clip_from_relative(), view.camera.position());
            let is_large = count > INSTANCES_PER_JOB || shadows.has_much_to_cull(instances);
            let mut plan = || shadows.plan(request, instances);
            let cull = || Visible::cull(instances, &volume, &view.camera);
            beside_caller(
                pool,
                is_large,
                || self.light_streams.send(&mut graph, gathered, &flags),
                || if is_large { rayon::join(plan, cull) } else { (plan(), cull()) },
            )
        };
        let mut sent = sent?;
        let verify = goal == Goal::Probe { verify: true };
        if verify && settings.budget == crate::cluster::Budget::UNLIMITED {
            sent.reference = self.light_streams.send_unculled(&mut graph, &scene.lights, &view)?;
        }

        let main_light = scene
            .lights
            .main_directional()
            .map(|(_, light)| GpuLight::new(&light, view.camera.position(), view.exposure));
        let uniform = FrameUniform {
            main_light: main_light.unwrap_or_default(),
            reference_first: sent.reference.start,
            reference_count: sent.reference.len() as u32,
            ..FrameUniform::new(&view, &sampling, settings, &shadows.splits)
        };
        let shared = [
            self.uniform_stream.write(graph.gpu, &[uniform])?,
            self.shadow_view_stream.write(graph.gpu, &shadow_plan.views())?,
            ("smooth_sampler", graph.gpu.sampler(Gpu::SMOOTH, false)?),
        ];
        graph.bindings.extend(shared);
        ambient.bind(&mut graph, settings.environment.as_ref())?;

        let method = Method {
            shading: if settings.reads_clusters() && settings.shading == Shading::Forward {
                Shading::Deferred
            } else {
                settings.shading
            },
            features: shadows.defines()
                | Defines::AREA_LIGHTS.when(scene.lights.has_area_lights())
                | Defines::ENVIRONMENT_MAP.when(settings.environment.is_some())
                | Defines::FOG.when(settings.fog.is_some()),
            motion: matches!(goal, Goal::Live { .. }) && request.anti_aliases(),
            goal,
        };
        self.items.clear();
        let mut lists = DrawLists { assets: &self.assets, items: &mut self.items };
        let (shadow_draws, camera_draws) = {
            puffin::profile_scope!("draw lists");
            (
                shadow_plan.draws(graph.gpu, &mut lists)?,
                method.draws(graph.gpu, &mut lists, &visible, request)?,
            )
        };
        let report = FrameReport {
            drawn: true,
            build: sent.build,
            exposure: view.exposure,
            visible_instances: visible.solid.members.len() + visible.blended.members.len(),
            draws: shadow_draws.iter().chain(&camera_draws).map(Vec::len).sum(),
            local_shadows: flags.len(),
            local_shadows_redrawn: shadow_plan.lights_redrawn,
            cascades_redrawn: shadow_plan.cascades_redrawn(),
            ..FrameReport::default()
        };
        let items = self.item_stream.write(graph.gpu, &self.items)?;
        graph.bindings.push(items);

        shadows.add_passes(&mut graph, &shadow_plan, shadow_draws, &settings.shadows)?;
        let lit = method.add_passes(&mut graph, size, camera_draws)?;
        let mut outcome = Outcome { report, ..Outcome::default() };
        let is_automatic = matches!(settings.exposure, super::Exposure::Automatic { .. });
        if is_automatic && matches!(goal, Goal::Live { .. } | Goal::Meter) {
            self.meter.measure(&mut graph, lit.radiance, view.exposure)?;
        }
        match goal {
            Goal::Meter => {}
            Goal::Radiance => outcome.floats = Some(graph.read_back(lit.radiance)?),
            Goal::Probe { verify } => {
                outcome.floats = lit.probe.map(|probe| graph.read_back(probe)).transpose()?;
                if verify {
                    let picture = post::tone_map(&mut graph, lit.radiance, None, lit.probe)?;
                    outcome.picture = Some(graph.read_back(picture)?);
                }
            }
            Goal::Sample { last, .. } => {
                let radiance = request.resolve(&mut graph, &lit, self.count)?;
                if last {
                    let picture = request.finish(&mut graph, radiance)?;
                    outcome.picture = Some(graph.read_back(picture)?);
                }
            }
            Goal::Live { present, capture } => {
                let radiance = request.resolve(&mut graph, &lit, self.count)?;
                let picture = request.finish(&mut graph, radiance)?;
                #[cfg(feature = "viewer")]
                self.overlay.draw(&mut graph, picture)?;
                outcome.picture = capture.then(|| graph.read_back(picture)).transpose()?;
                if present {
                    graph.add("present", Work::Present(picture.id));
                }
            }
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
        Sampling {
            size: request.size,
            jitter: phase.map_or(Vec2::ZERO, post::jitter),
            previous,
            weight,
        }
    }
}

impl Request<'_> {
    fn anti_aliases(&self) -> bool {
        self.settings.anti_aliasing && self.settings.debug_view.is_none()
    }

    fn resolve(&self, graph: &mut Graph, lit: &Lit, frame: u32) -> Result<Target, RenderError> {
        match self.anti_aliases() {
            true => post::anti_alias(graph, lit.radiance, lit.motion, frame % 2 == 1),
            false => Ok(lit.radiance),
        }
    }

    fn finish(&self, graph: &mut Graph, radiance: Target) -> Result<Target, RenderError> {
        if let Some(view) = self.settings.debug_view {
            return post::debug_view(graph, view, self.size);
        }
        let bloom =
            (self.settings.bloom > 0.0).then(|| post::bloom(graph, radiance)).transpose()?;
        post::tone_map(graph, radiance, bloom, None)
    }
}

/// Runs `here` on this thread, and `job` meanwhile in the pool if it is worth waking a thread for.
fn beside_caller<A, B: Send + Default>(
    pool: Option<&ThreadPool>,
    is_large: bool,
    here: impl FnOnce() -> A,
    job: impl FnOnce() -> B + Send,
) -> (A, B) {
    if !is_large {
        return (here(), job());
    }
    let mut result = B::default();
    let out = &mut result;
    let first = match pool {
        Some(pool) => pool.in_place_scope(|scope| (scope.spawn(|_| *out = job()), here()).1),
        None => rayon::in_place_scope(|scope| (scope.spawn(|_| *out = job()), here()).1),
    };
    (first, result)
}
