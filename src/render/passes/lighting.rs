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
    pub(super) fn new(view: &PreparedView, device: &DeviceInfo) -> Self {
        let defines = match view.shading() {
            Shading::Forward => Defines::LIGHT_BLOCK,
            // Only the scan stays under a software driver's limit on loops.
            Shading::BruteForce if device.cuts_loops_short => Defines::SCAN_ALL,
            Shading::BruteForce => Defines::SHADE_ALL,
            Shading::Deferred | Shading::PlainLoop => Defines::NONE,
        };
        Self { shadows: Bindings::default(), all_lights: view.kept_lights.clone(), defines }
    }

    pub(super) fn bindings(&self, view: &PreparedView) -> Bindings {
        view.bindings().with(&self.shadows).with(&self.all_lights)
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
    let narrows = view.shading() == Shading::Deferred && graph.gpu.device.info().subgroups;
    graph
        .pass("lighting", built_in::LIGHTING)
        .defines(
            view.features
                | lights.defines
                | surfaces.defines
                | precision
                | Defines::NARROW.when(narrows),
        )
        .with(&lights.bindings(view))
        .with(&surfaces.bindings())
        .bind("radiance_out", radiance)
        .dispatch(view.size())?;
    Ok(Lit { radiance, surfaces })
}
