//! From radiance to the finished picture.

use glam::{UVec2, Vec2};

use super::{
    DebugView, RenderError,
    graph::{Graph, Target},
    lighting::Lit,
    request::{Goal, Request},
    shaders::Defines,
};
use crate::gpu::{FilledBy, Format};

/// The share of a new frame in a moving picture.
pub(super) const TEMPORAL_WEIGHT: f32 = 0.1;
/// The widest glow spans about this share of the picture, whatever its size.
const SMALLEST_BLOOM_HEIGHT: u32 = 12;

/// A frame's offset from the pixel centres, in pixels. It stays inside the pixel, so a sample never
/// leaves the frustum that the clusters cover, and it is the sample's own position that is looked up.
pub(super) fn jitter(index: u32) -> Vec2 {
    let halton = |base: u32| {
        let digits = std::iter::successors(Some(index + 1), |rest| {
            Some(rest / base).filter(|&rest| rest > 0)
        });
        digits
            .zip(1..)
            .map(|(rest, place)| (rest % base) as f32 / (base as f32).powi(place))
            .sum::<f32>()
    };
    Vec2::new(halton(2), halton(3)) - 0.5
}

/// Adds the passes after lighting, and returns the picture if the frame's goal has one.
pub(super) fn picture_for(
    graph: &mut Graph,
    request: &Request,
    lit: &Lit,
    frame: u32,
) -> Result<Option<Target>, RenderError> {
    let radiance = match request.goal {
        Goal::Meter | Goal::Radiance | Goal::Probe { verify: false } => return Ok(None),
        Goal::Probe { verify: true } => {
            return tone_map(graph, lit.radiance, None, lit.probe).map(Some);
        }
        _ if request.anti_aliases() => anti_alias(graph, lit.radiance, lit.motion, frame % 2 == 1)?,
        _ => lit.radiance,
    };
    match (request.goal, request.settings.debug_view) {
        (Goal::Sample { last: false, .. }, _) => Ok(None),
        (_, Some(view)) => debug_view(graph, view, request.size).map(Some),
        (_, None) => {
            let glow =
                (request.settings.bloom > 0.0).then(|| bloom(graph, radiance)).transpose()?;
            tone_map(graph, radiance, glow, None).map(Some)
        }
    }
}

/// Blends a frame into the history. Without `motion`, nothing has moved since the last one.
fn anti_alias(
    graph: &mut Graph,
    radiance: Target,
    motion: Option<Target>,
    odd_frame: bool,
) -> Result<Target, RenderError> {
    let mut history =
        |name| graph.target(name, radiance.desc.size, Format::Rgba16Float, FilledBy::Compute);
    let pair = (history("even history")?, history("odd history")?);
    let (before, after) = if odd_frame { pair } else { (pair.1, pair.0) };
    let mut bindings =
        vec![radiance.named("radiance"), before.named("history"), after.named("history_out")];
    bindings.extend(motion.map(|motion| motion.named("motion")));
    graph.compute(
        "anti-aliasing",
        ("taa.wgsl", Defines::STILL.when(motion.is_none())),
        radiance.desc.size,
        &bindings,
    )?;
    Ok(after)
}

fn bloom(graph: &mut Graph, radiance: Target) -> Result<Target, RenderError> {
    let mut step = |source: Target, size: UVec2, detail: Option<Target>| {
        let name = if detail.is_some() { "bloom up" } else { "bloom down" };
        let target = graph.target(name, size, Format::Rgba16Float, FilledBy::Compute)?;
        let mut bindings = vec![source.named("source"), target.named("bloom_out")];
        bindings.extend(detail.map(|detail| detail.named("detail")));
        graph.compute(
            "bloom",
            ("bloom.wgsl", Defines::UP.when(detail.is_some())),
            size,
            &bindings,
        )?;
        Ok::<_, RenderError>(target)
    };
    let half = |target: Target| target.desc.size.map(|side| side.div_ceil(2));
    let mut blurred = step(radiance, half(radiance), None)?;
    let mut details = Vec::new();
    while half(blurred).min_element() >= SMALLEST_BLOOM_HEIGHT {
        details.push(blurred);
        blurred = step(blurred, half(blurred), None)?;
    }
    details
        .into_iter()
        .rev()
        .try_fold(blurred, |blurred, detail| step(blurred, detail.desc.size, Some(detail)))
}

fn picture(graph: &mut Graph, size: UVec2) -> Result<Target, RenderError> {
    Ok(graph.target("the picture", size, Format::Rgba8, FilledBy::DrawAndCompute)?)
}

/// Pixels that `mismatches` marks are painted red.
fn tone_map(
    graph: &mut Graph,
    radiance: Target,
    bloom: Option<Target>,
    mismatches: Option<Target>,
) -> Result<Target, RenderError> {
    let picture = picture(graph, radiance.desc.size)?;
    let mut bindings = vec![radiance.named("radiance"), picture.named("picture_out")];
    bindings.extend(bloom.map(|bloom| bloom.named("bloom")));
    bindings.extend(mismatches.map(|probe| probe.named("probe")));
    let defines = Defines::BLOOM.when(bloom.is_some()) | Defines::VERIFY.when(mismatches.is_some());
    graph.compute("tone mapping", ("tonemap.wgsl", defines), radiance.desc.size, &bindings)?;
    Ok(picture)
}

fn debug_view(graph: &mut Graph, view: DebugView, size: UVec2) -> Result<Target, RenderError> {
    let defines = match view {
        DebugView::LightCount => Defines::VIEW_LIGHT_COUNT,
        DebugView::Slices => Defines::VIEW_SLICES,
        DebugView::Cascades => Defines::VIEW_CASCADES,
        DebugView::Albedo => Defines::VIEW_ALBEDO,
        DebugView::Normals => Defines::VIEW_NORMALS,
        DebugView::Material => Defines::VIEW_MATERIAL,
        DebugView::Emission => Defines::VIEW_EMISSION,
        DebugView::Depth => Defines::VIEW_DEPTH,
    };
    let picture = picture(graph, size)?;
    graph.compute("debug view", ("debug.wgsl", defines), size, &[picture.named("picture_out")])?;
    Ok(picture)
}

#[cfg(test)]
mod tests {
    #[test]
    fn jitter_stays_inside_the_pixel() {
        assert!((0..256).all(|index| super::jitter(index).abs().max_element() < 0.5));
    }
}
