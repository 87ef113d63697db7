//! The deferred lighting pass: from the G-buffer to radiance.

use super::geometry::Surfaces;
use crate::gpu::{DeviceInfo, FilledBy, Format, GpuError};
use crate::render::error::RenderError;
use crate::render::graph::{Bindings, Defines, Graph, TextureRef, built_in};
use crate::render::settings::Shading;
use crate::render::view::PreparedView;

/// What a shader needs, beyond its view's bindings, to light a surface.
#[derive(Clone)]
pub(in crate::render) struct Lights {
    pub shadows: Bindings,
    /// The lights that brute force shades.
    pub all_lights: Bindings,
    /// How a pixel on its own finds its lights.
    pub defines: Defines,
}

impl Lights {
    pub fn new(view: &PreparedView, device: &DeviceInfo, shadows: Bindings) -> Self {
        let light_loop = match view.shading() {
            Shading::Forward => Defines::LIGHT_BLOCK,
            // Only the scan stays under a software driver's limit on loops.
            Shading::BruteForce if device.cuts_loops_short => Defines::SCAN_ALL,
            Shading::BruteForce => Defines::SHADE_ALL,
            Shading::Deferred | Shading::PlainLoop => Defines::NONE,
        };
        let rays = view.traced.as_ref().map_or(Defines::NONE, |traced| {
            Defines::LOCAL_SHADOWS | Defines::SHORT_LOOPS.when(traced.rounds.is_some())
        });
        Self { shadows, all_lights: view.kept_lights.clone(), defines: light_loop | rays }
    }

    /// The same lights, with no shadows but the main light's.
    pub fn without_rays(&self) -> Self {
        let kept = Defines::LIGHT_BLOCK | Defines::SCAN_ALL | Defines::SHADE_ALL;
        Self { defines: self.defines & kept, ..self.clone() }
    }

    /// For a pass that takes each list whole.
    pub(super) fn bindings(
        &self,
        graph: &mut Graph,
        view: &PreparedView,
    ) -> Result<Bindings, RenderError> {
        self.bindings_in_round(graph, view, 0, 1)
    }

    fn bindings_in_round(
        &self,
        graph: &mut Graph,
        view: &PreparedView,
        index: u32,
        count: u32,
    ) -> Result<Bindings, RenderError> {
        let bindings = view.bindings().with(&self.shadows).with(&self.all_lights);
        let Some(rounds) = view.traced.as_ref().and_then(|traced| traced.rounds) else {
            return Ok(bindings);
        };
        let round = graph.upload("lighting_round", &[index, count])?;
        Ok(bindings.bind("lighting_round", round).bind("loops_ran_out", rounds.flags))
    }
}

/// The lit scene.
#[derive(Clone)]
pub(in crate::render) struct Lit {
    /// Linear light after exposure.
    pub radiance: TextureRef,
    pub surfaces: Surfaces,
}

/// A texture for radiance, and the define with which `radiance_target.wgsl` declares it.
pub(super) fn radiance_target(
    graph: &mut Graph,
    view: &PreparedView,
) -> Result<(TextureRef, Defines), GpuError> {
    let radiance =
        graph.transient(view.size(), view.shot.radiance_format, FilledBy::DrawAndCompute)?;
    Ok((radiance, precision_of(radiance)))
}

pub(super) fn precision_of(radiance: TextureRef) -> Defines {
    Defines::FULL_PRECISION.when(radiance.format() == Format::Rgba32Float)
}

pub(in crate::render) fn lighting(
    graph: &mut Graph,
    view: &PreparedView,
    lights: &Lights,
    surfaces: Surfaces,
) -> Result<Lit, RenderError> {
    let (radiance, precision) = radiance_target(graph, view)?;
    let (device, traces) = (graph.gpu.device.info(), lights.defines.has(Defines::LOCAL_SHADOWS));
    // A beam takes a node's eight children at once.
    let narrows = view.shading() == Shading::Deferred
        && device.subgroups
        && if traces { device.subgroup_size >= 8 } else { view.can_share_lists };
    let defines = view.features
        | lights.defines
        | surfaces.defines
        | precision
        | Defines::NARROW.when(narrows)
        | Defines::RAY_BUDGET.when(narrows && traces && view.shot.settings.shadows.rays.is_some());
    let rounds = view.traced.as_ref().and_then(|traced| traced.rounds).filter(|_| traces);
    let mut sum = || rounds.map(|_| graph.texture(view.size(), Format::Rgba32Float)).transpose();
    let (mut earlier, mut latest, count) =
        (sum()?, sum()?, rounds.map_or(1, |rounds| rounds.count));
    for round in 0..count {
        let bindings = lights.bindings_in_round(graph, view, round, count)?;
        graph
            .pass("lighting", built_in::LIGHTING)
            .defines(defines)
            .with(&bindings)
            .with(&surfaces.bindings())
            .bind_some("earlier_rounds", earlier)
            .bind_some("rounds_out", latest)
            .bind("radiance_out", radiance)
            .dispatch(view.size())?;
        std::mem::swap(&mut earlier, &mut latest);
    }
    Ok(Lit { radiance, surfaces })
}
