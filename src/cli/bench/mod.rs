//! `froxel bench`.

mod results;

use std::{
    io::{Write, stdout},
    time::{Duration, Instant},
};

use anyhow::Result;
use froxel::{
    BuildStats, Camera, Renderer, Scene, View,
    cluster::SimdLevel,
    glam::Mat4,
    render::{Exposure, Shading},
    viewer::end_profile_frame,
};

use self::results::{Comparison, GpuResults, Results, Samples};
use crate::options::{Options, Setup, within};

const FRAME_INTERVAL: Duration = Duration::from_micros(16_667);
/// Enough to fill the frames in flight, and to compile every shader.
const WARM_UP_FRAMES: u32 = 6;

#[derive(clap::Args)]
pub struct Args {
    /// Frames to time
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = within(1..=1_000_000u32))]
    frames: u32,
    /// Times the cluster build alone, which needs no GPU
    #[arg(long)]
    cpu_only: bool,
    /// Forces an instruction set that `froxel info` lists
    #[arg(long, value_name = "LEVEL", requires = "cpu_only", value_parser = parse_simd)]
    simd: Option<SimdLevel>,
    /// Skips the comparison with brute force and the plain loop
    #[arg(long)]
    no_compare: bool,
    /// Prints JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub options: Options,
}

impl Args {
    pub fn run(&self, mut setup: Setup) -> Result<()> {
        let results = if self.cpu_only {
            self.time_builds(&mut setup)?
        } else {
            self.time_frames(&mut setup)?
        };
        let text =
            if self.json { serde_json::to_string_pretty(&results)? } else { results.to_string() };
        Ok(writeln!(stdout(), "{}", text.trim_end())?)
    }

    /// Calls `frame` for the warm-up and then for each timed frame, with the stage posed.
    fn sample(
        &self,
        setup: &mut Setup,
        mut frame: impl FnMut(&Setup, Camera, &mut Samples) -> Result<()>,
    ) -> Result<Samples> {
        let start = setup.stage.time();
        let mut samples = Samples::default();
        for index in 0..WARM_UP_FRAMES + self.frames {
            if index == WARM_UP_FRAMES {
                samples = Samples::default();
            }
            let seconds = FRAME_INTERVAL.as_secs_f64() * f64::from(index);
            let began = Instant::now();
            setup.stage.set_time(start + seconds);
            samples.animation.push(began.elapsed());
            let sway = Mat4::from_rotation_y(0.15 * (seconds * 1.9).sin() as f32)
                * Mat4::from_rotation_x(0.04 * (seconds * 2.7).sin() as f32);
            frame(
                setup,
                Camera { world_from_view: setup.camera.world_from_view * sway, ..setup.camera },
                &mut samples,
            )?;
            samples.frames.push(began.elapsed());
            end_profile_frame();
        }
        setup.stage.set_time(start);
        Ok(samples)
    }

    fn time_builds(&self, setup: &mut Setup) -> Result<Results> {
        let mut builder = setup.builder()?;
        let exposure = setup.exposure_without_gpu();
        builder.set_simd_level(self.simd.unwrap_or_default());
        let samples = self.sample(setup, |setup, camera, samples| {
            samples.builds.push(
                builder.build(&setup.stage.scene.lights, &View { camera, exposure })?.stats(),
            );
            Ok(())
        })?;
        Ok(Results::new(&samples, builder.grid(), builder.simd_level(), None))
    }

    fn time_frames(&self, setup: &mut Setup) -> Result<Results> {
        let mut renderer = setup.renderer()?;
        renderer.settings.frame_interval = Some(FRAME_INTERVAL);
        let samples = self.sample(setup, |setup, camera, samples| {
            let report = renderer.render(&setup.stage.scene, &camera)?;
            let mut unbuilt = BuildStats::default();
            unbuilt.lights = setup.stage.scene.lights.len();
            samples.builds.push(report.build.unwrap_or(unbuilt));
            samples.reports.push(report);
            Ok(())
        })?;
        renderer.finish()?;
        let last = &samples.reports[samples.reports.len() - 1];
        let mut gpu = GpuResults::new(&samples, &renderer);
        if renderer.settings.shading != Shading::Forward {
            // The profile is of the timed frames alone.
            end_profile_frame();
            puffin::set_scopes_on(false);
            renderer.settings.exposure = Exposure::Ev100(Exposure::ev100_of_factor(last.exposure));
            let counts = renderer.count_lights(&setup.stage.scene, &setup.camera)?;
            (gpu.lights_shaded_per_pixel, gpu.lights_reaching_per_pixel) =
                (Some(counts.shaded), Some(counts.reaching));
            if !self.no_compare {
                gpu.lighting = Some(self.compare(
                    &mut renderer,
                    setup,
                    counts.pixels as f64,
                    counts.reaching,
                )?);
            }
        }
        Ok(Results::new(&samples, renderer.settings.grid, SimdLevel::default(), Some(gpu)))
    }

    /// Lights the first frame in each way.
    fn compare(
        &self,
        renderer: &mut Renderer,
        setup: &Setup,
        pixels: f64,
        reaching: f64,
    ) -> Result<Comparison> {
        // Brute force gets fewer lights if all of them would keep the device busy for long.
        let most_pairs = if renderer.device().software { 1e9 } else { 5e10 };
        let most_frames = if renderer.device().software { 1 } else { 15 };
        let mut time = |scene: &Scene, shading, frames: u32| {
            renderer.settings.shading = shading;
            let (mut times, mut kept) = (Vec::new(), 0);
            for _ in 0..=frames.min(self.frames).min(most_frames) {
                kept = renderer.render(scene, &setup.camera)?.build.map_or(0, |build| build.kept);
                times.extend(
                    renderer
                        .finish()?
                        .iter()
                        .filter(|pass| pass.name == "lighting")
                        .map(|pass| pass.duration),
                );
            }
            anyhow::Ok((results::median_ms(times.into_iter().skip(1)), kept as f64))
        };
        let scene = &setup.stage.scene;
        let (tuned_ms, kept) = time(scene, Shading::Deferred, u32::MAX)?;
        let (plain_loop_ms, _) = time(scene, Shading::PlainLoop, u32::MAX)?;
        let share = (most_pairs / (pixels * kept)).min(1.0);
        let (brute_force_ms, brute_force_lights) =
            time(&with_share_of_lights(scene, share)?, Shading::BruteForce, 3)?;
        let (no_local_lights_ms, _) =
            time(&with_share_of_lights(scene, 0.0)?, Shading::Deferred, u32::MAX)?;
        let ms_per_light =
            (brute_force_ms - no_local_lights_ms).max(0.0) / brute_force_lights.max(1.0);
        let floor_ms = no_local_lights_ms + ms_per_light * reaching;
        Ok(Comparison {
            tuned_ms,
            plain_loop_ms,
            brute_force_ms,
            brute_force_lights: brute_force_lights as usize,
            no_local_lights_ms,
            floor_ms,
        })
    }
}

fn parse_simd(name: &str) -> Result<SimdLevel, &'static str> {
    SimdLevel::from_name(name).ok_or("this processor has no such level")
}

/// A copy with an even share of the local lights.
fn with_share_of_lights(scene: &Scene, share: f64) -> Result<Scene> {
    let mut copy = scene.clone();
    let mut owed = 0.0;
    for (handle, _) in scene.lights.iter().filter(|(_, light)| light.is_local()) {
        owed += share;
        if owed >= 1.0 {
            owed -= 1.0;
        } else {
            copy.lights.remove(handle)?;
        }
    }
    Ok(copy)
}
