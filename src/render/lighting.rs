//! The passes from geometry to radiance: deferred or forward, then transparent surfaces.

use glam::UVec2;

use super::{
    RenderError, Shading,
    context::Gpu,
    culling::{Runs, Volume},
    draws::{DrawLists, Style},
    graph::{Graph, Target},
    instances::Instances,
    request::{Goal, Request},
    shaders::Defines,
};
use crate::{
    Camera,
    gpu::{DeviceInfo, Draw, FilledBy, Format, Rect},
};

const GBUFFER: Format = Format::Rgba32Uint;
const MOTION: Format = Format::Rg16Float;
const PROBE: Format = Format::Rgba32Float;

/// The instances in view, in the order in which they are drawn.
#[derive(Default)]
pub(super) struct Visible {
    pub solid: Runs,
    pub blended: Runs,
}

impl Visible {
    pub fn cull(instances: &Instances, camera: &Camera) -> Self {
        puffin::profile_scope!("cull instances");
        let volume = Volume::new(camera.clip_from_relative(), camera.position());
        let [solid, blended] = [&instances.solid, &instances.blended]
            .map(|all| all.select(&instances.bounds, |bounds| volume.touches(bounds)));
        Self { solid, blended: blended.back_to_front(&instances.bounds, camera.forward()) }
    }
}

/// The lit scene.
pub(super) struct Lit {
    pub radiance: Target,
    pub motion: Option<Target>,
    /// For each pixel: whether brute force disagreed, lights shaded, lights reaching, and 1 if lit.
    pub probe: Option<Target>,
}

/// How a frame is lit.
pub(super) struct Method {
    shading: Shading,
    /// What the scene uses. The rest is compiled out.
    pub features: Defines,
    pub motion: bool,
    goal: Goal,
}

impl Method {
    pub fn new(request: &Request, shadows: Defines) -> Self {
        let &Request { scene, settings, goal, .. } = request;
        // A debug view needs the G-buffer and the clusters.
        let must_defer = settings.shading == Shading::Forward && settings.reads_clusters();
        Self {
            shading: if must_defer { Shading::Deferred } else { settings.shading },
            features: shadows
                | Defines::AREA_LIGHTS.when(scene.lights.has_area_lights())
                | Defines::ENVIRONMENT_MAP.when(settings.environment.is_some())
                | Defines::FOG.when(settings.fog.is_some()),
            motion: matches!(goal, Goal::Live { .. }) && request.anti_aliases(),
            goal,
        }
    }

    fn verifies(&self) -> bool {
        self.goal == Goal::Probe { verify: true }
    }

    fn radiance_format(&self) -> Format {
        if self.goal == Goal::Radiance { Format::Rgba32Float } else { Format::Rgba16Float }
    }

    /// For a shader in which each pixel finds its own lights.
    fn shading_defines(&self, device: &DeviceInfo) -> Defines {
        let light_loop = match self.shading {
            Shading::Forward => Defines::LIGHT_BLOCK,
            // Only the scan stays under a software driver's limit on loops.
            Shading::BruteForce if device.software => Defines::SCAN_ALL,
            Shading::BruteForce => Defines::SHADE_ALL,
            Shading::Deferred | Shading::PlainLoop => Defines::NONE,
        };
        self.features | light_loop | Defines::VERIFY.when(self.verifies())
    }

    /// The solid draws, then the blended ones.
    pub fn draws(
        &self,
        gpu: &mut Gpu,
        lists: &mut DrawLists,
        visible: &Visible,
        request: &Request,
    ) -> Result<[Vec<Draw>; 2], RenderError> {
        puffin::profile_scope!("draw lists");
        let style = |file, defines, formats: [Option<Format>; 2]| Style {
            file,
            defines: defines | Defines::MOTION.when(self.motion),
            colors: formats.into_iter().flatten().chain(self.motion.then_some(MOTION)).collect(),
            area: Rect::whole(request.size),
            mirrored: request.view.camera.is_mirrored(),
        };
        let formats = [Some(self.radiance_format()), self.verifies().then_some(PROBE)];
        let forward = style("forward.wgsl", self.shading_defines(gpu.device.info()), formats);
        let deferred = style("geometry.wgsl", Defines::NONE, [Some(GBUFFER), None]);
        let solid = if self.shading == Shading::Forward { &forward } else { &deferred };
        Ok([
            lists.draws(gpu, visible.solid.iter(), solid)?,
            lists.draws(gpu, visible.blended.iter(), &forward)?,
        ])
    }

    pub fn add_passes(
        &self,
        graph: &mut Graph,
        size: UVec2,
        [solid, blended]: [Vec<Draw>; 2],
    ) -> Result<Lit, RenderError> {
        let depth = graph.target("the depth buffer", size, Format::Depth32, FilledBy::Draw)?;
        let radiance =
            graph.target("radiance", size, self.radiance_format(), FilledBy::DrawAndCompute)?;
        let motion = self
            .motion
            .then(|| graph.target("motion", size, MOTION, FilledBy::Draw))
            .transpose()?;
        let probes = matches!(self.goal, Goal::Probe { .. });
        let probe = probes
            .then(|| graph.target("the probe", size, PROBE, FilledBy::DrawAndCompute))
            .transpose()?;
        let precision = Defines::FULL_PRECISION.when(self.goal == Goal::Radiance);
        let with_motion =
            |first| [Some(first), motion.map(Target::cleared)].into_iter().flatten().collect();

        if self.shading == Shading::Forward {
            graph.compute(
                "sky",
                ("sky.wgsl", self.features | precision),
                size,
                &[radiance.named("radiance_out")],
            )?;
            graph.raster("forward", with_motion(radiance.kept()), Some(depth.cleared()), solid);
        } else {
            let gbuffer = graph.target("the G-buffer", size, GBUFFER, FilledBy::Draw)?;
            graph.raster("geometry", with_motion(gbuffer.cleared()), Some(depth.cleared()), solid);
            graph.bindings.push(gbuffer.named("gbuffer"));
            let device = graph.gpu.device.info();
            let narrow =
                Defines::NARROW.when(self.shading == Shading::Deferred && device.subgroups);
            let defines =
                self.shading_defines(device) | narrow | precision | Defines::PROBE.when(probes);
            let mut bindings = vec![depth.named("depth_buffer"), radiance.named("radiance_out")];
            bindings.extend(probe.map(|probe| probe.named("probe_out")));
            graph.compute("lighting", ("lighting.wgsl", defines), size, &bindings)?;
        }
        if !blended.is_empty() {
            let colors = [Some(radiance), probe.filter(|_| self.verifies()), motion];
            graph.raster(
                "transparent",
                colors.into_iter().flatten().map(Target::kept).collect(),
                Some(depth.kept()),
                blended,
            );
        }
        graph.bindings.push(depth.named("depth_buffer"));
        Ok(Lit { radiance, motion, probe })
    }
}
