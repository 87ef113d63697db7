//! A view's automatic exposure. The GPU measures the picture and adapts, so that no frame waits for
//! a reading; the CPU hears of the result a few frames later.

use bytemuck::{Pod, Zeroable};
use glam::UVec2;

use super::shot::Shot;
use crate::gpu::{BufferId, FRAMES_IN_FLIGHT, GpuError, Memory, Owned};
use crate::render::graph::{Bindable, Bindings, Gpu};
use crate::render::illuminance::Darkness;
use crate::render::settings::{Exposure, Settings};
use crate::scene::Aabb;

/// `Metering` in `adapt.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::render) struct MeteringUniform {
    pub least_factor: f32,
    pub most_factor: f32,
    pub share_to_light: f32,
    pub share_to_dark: f32,
    pub unlit_level: f32,
    pub least_level: f32,
    pub compensation: f32,
    pub guess: f32,
}

#[derive(Default)]
pub(in crate::render) struct Meter {
    /// The factor from cd/m² to display white before compensation, as last heard or guessed.
    factor: Option<f32>,
    /// Whether the GPU holds readings of the last frame.
    is_running: bool,
    state: Option<Owned<BufferId>>,
    /// Where each frame in flight reports its factor, and whether it will.
    reports: [(Option<Owned<BufferId>>, bool); FRAMES_IN_FLIGHT],
}

impl Meter {
    /// As in `readings.wgsl`.
    pub const GRID: UVec2 = UVec2::new(96, 64);

    pub(super) fn cut(&mut self) {
        self.factor = None;
        self.discard_readings();
    }

    pub(super) fn discard_readings(&mut self) {
        self.is_running = false;
        self.reports.iter_mut().for_each(|(_, is_due)| *is_due = false);
    }

    /// Whether the next frame has no readings to adapt to, and so must take its own first.
    pub fn must_start(&self, settings: &Settings) -> bool {
        settings.exposure.compensation().is_some() && !self.is_running
    }

    /// The shot's exposure, as far as the CPU knows. The frame in `gpu.slot` must have finished.
    pub fn latest(&mut self, gpu: &mut Gpu, shot: &Shot) -> f32 {
        match shot.settings.exposure {
            Exposure::Ev100(ev100) => {
                self.cut();
                Exposure::factor_of_ev100(ev100)
            }
            Exposure::Automatic { compensation } => {
                if let (Some(report), is_due) = &mut self.reports[gpu.slot]
                    && std::mem::take(is_due)
                {
                    self.factor = Some(gpu.mapped::<f32>(report.id(), 1)[0])
                        .filter(|factor| factor.is_normal());
                }
                *self.factor.get_or_insert_with(|| Exposure::estimate_factor(shot.scene))
                    * compensation.exp2()
            }
        }
    }

    /// `extent` is the box around the scene.
    pub fn uniform(&self, shot: &Shot, extent: Option<Aabb>) -> MeteringUniform {
        let metering = shot.settings.metering;
        let share = |speed: f32| match (self.is_running, shot.clock.elapsed * speed) {
            (false, _) => 1.0,
            (_, turns) if turns > 0.0 => 1.0 - (-turns).exp(),
            _ => 0.0,
        };
        let darkness = Darkness::of(shot.scene, shot.settings, extent);
        let compensation = shot.settings.exposure.compensation().unwrap_or(0.0).exp2();
        MeteringUniform {
            least_factor: Exposure::factor_of_ev100(metering.max_ev100),
            most_factor: Exposure::factor_of_ev100(metering.min_ev100),
            share_to_light: share(metering.speed_to_light),
            share_to_dark: share(metering.speed_to_dark),
            unlit_level: darkness.unlit_level,
            least_level: darkness.least_level,
            compensation,
            guess: if self.is_running { 0.0 } else { shot.view.exposure / compensation },
        }
    }

    /// The buffers of the passes that read the picture and adapt to it.
    pub fn bindings(&mut self, gpu: &mut Gpu) -> Result<Bindings, GpuError> {
        let state_bytes = (Self::GRID.element_product() as usize + 2) * size_of::<f32>();
        let (report, is_due) = &mut self.reports[gpu.slot];
        *is_due = true;
        let mut hold = |held: &mut Option<Owned<BufferId>>, bytes, memory| {
            let buffer = held.take().map_or_else(|| gpu.buffer("exposure", bytes, memory), Ok)?;
            Ok::<_, GpuError>(Bindable::owned(&*held.insert(buffer)))
        };
        let state = hold(&mut self.state, state_bytes, Memory::Device)?;
        let report = hold(report, size_of::<f32>(), Memory::Host)?;
        Ok(Bindings::default().bind("meter", state).bind("reported_factor", report))
    }

    /// Says that this frame leaves readings for the next.
    pub fn keep_running(&mut self) {
        self.is_running = true;
    }
}
