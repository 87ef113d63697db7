//! Automatic exposure. The GPU samples the picture and the CPU decides, since the range of a light
//! without one depends on the result.

use glam::UVec2;

use super::{
    RenderError,
    context::Gpu,
    graph::{Graph, Target},
    shaders::Defines,
};
use crate::gpu::{BufferId, FRAMES_IN_FLIGHT, Memory, Owned};

/// As in `meter.wgsl`.
const GRID: UVec2 = UVec2::new(48, 32);
const SAMPLES: usize = (GRID.x * GRID.y) as usize;

/// Wide enough for a candle in a scene modelled in millimetres, and for the sun.
pub(super) const LEAST_FACTOR: f32 = 1e-12;
pub(super) const MOST_FACTOR: f32 = 1e12;

/// Where the brighter half of the picture is put, and the most that a twentieth of it may exceed.
const KEY: f32 = 0.3;
const HIGHLIGHT: f32 = 1.2;
/// Seconds in which about two thirds of a change is made up.
const ADAPTATION_TIME: f32 = 0.6;

#[derive(Default)]
pub(super) struct Meter {
    /// The factor from cd/m² to display white before compensation, once a picture has been measured.
    pub factor: Option<f32>,
    readings: [Option<Owned<BufferId>>; FRAMES_IN_FLIGHT],
    /// The exposure of each frame in flight that was measured.
    measured_at: [Option<f32>; FRAMES_IN_FLIGHT],
}

impl Meter {
    pub fn measure(
        &mut self,
        graph: &mut Graph,
        radiance: Target,
        sky: Defines,
        exposure: f32,
    ) -> Result<(), RenderError> {
        let slot = graph.gpu.slot;
        let buffer = match &mut self.readings[slot] {
            Some(buffer) => buffer,
            empty => empty.insert(graph.gpu.buffer(
                "readings",
                SAMPLES * size_of::<f32>(),
                Memory::Host,
            )?),
        };
        self.measured_at[slot] = Some(exposure);
        graph.compute(
            "meter",
            ("meter.wgsl", sky),
            GRID,
            &[radiance.named("radiance"), ("readings", (&*buffer).into())],
        )
    }

    /// The factor that suits the finished frame in `gpu.slot`, unless it was black.
    pub fn take_reading(&mut self, gpu: &mut Gpu) -> Option<f32> {
        let exposure = self.measured_at[gpu.slot].take()?;
        let buffer = self.readings[gpu.slot].as_ref()?.id();
        Some((exposure * correction(gpu.mapped(buffer, SAMPLES))?).clamp(LEAST_FACTOR, MOST_FACTOR))
    }

    pub fn adapt(&mut self, gpu: &mut Gpu, seconds: f32) {
        if let Some((factor, wanted)) = self.factor.zip(self.take_reading(gpu)) {
            self.factor =
                Some(factor * (wanted / factor).powf(1.0 - (-seconds / ADAPTATION_TIME).exp()));
        }
    }

    pub fn discard_readings(&mut self) {
        self.measured_at = Default::default();
    }
}

/// Samples of the sky are negative.
fn correction(readings: &[f32]) -> Option<f32> {
    let usable = |value: &f32| value.is_normal() && *value > 0.0;
    let mut all: Vec<_> = readings.iter().map(|value| value.abs()).filter(usable).collect();
    let mut surfaces: Vec<_> = readings.iter().copied().filter(usable).collect();
    let typical = mean_between(&mut all, 50, 95)?;
    let highlight = mean_between(&mut surfaces, 92, 98).unwrap_or(typical);
    Some((KEY / typical).min(HIGHLIGHT / highlight))
}

/// The geometric mean of the values between two percentiles.
fn mean_between(values: &mut [f32], low: usize, high: usize) -> Option<f32> {
    let last = values.len().checked_sub(1)?;
    let (low, high) = (last * low / 100, last * high / 100);
    values.select_nth_unstable_by(high, f32::total_cmp);
    values[..=high].select_nth_unstable_by(low, f32::total_cmp);
    let band = &values[low..=high];
    Some((band.iter().map(|value| value.ln()).sum::<f32>() / band.len() as f32).exp())
}
