//! The options, and the timed frames.

use std::{
    io::{Write, stdout},
    time::{Duration, Instant},
};

use anyhow::Result;
use froxel::{
    BuildStats, Camera, View,
    cluster::SimdLevel,
    glam::Mat4,
    render::{Exposure, Shading},
    viewer::end_profile_frame,
};

use super::{
    comparison::compare,
    length::Length,
    results::{GpuResults, Results, Samples},
};
use crate::{
    options::{Options, within},
    progress,
    setup::Setup,
};

const FRAME_INTERVAL: Duration = Duration::from_micros(16_667);
/// Enough to fill the frames in flight, and to compile every shader.
const WARM_UP: Length = Length { least: 3, most: 6, time: Duration::from_secs(3) };
const DEFAULT_LENGTH: Length = Length { least: 3, most: 200, time: Duration::from_secs(10) };

#[derive(clap::Args)]
pub struct Args {
    /// Frames to time [default: 200, or as many as take 10 seconds]
    #[arg(long, value_name = "N", value_parser = within(1..=1_000_000u32))]
    frames: Option<u32>,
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
        let (mut samples, mut index) = (Samples::default(), 0);
        let timed = self.frames.map_or(DEFAULT_LENGTH, Length::exactly);
        for (doing, length) in [("warming up", WARM_UP), ("timing", timed)] {
            samples = Samples::default();
            let progress = progress::bar(doing);
            for share in length.frames() {
                progress(share);
                let seconds = FRAME_INTERVAL.as_secs_f64() * f64::from(index);
                index += 1;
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
        let spinner = progress::spinner("opening the device");
        let mut renderer = setup.renderer()?;
        drop(spinner);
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
            let spinner = progress::spinner("counting lights");
            let counts = renderer.count_lights(&setup.stage.scene, &setup.camera)?;
            drop(spinner);
            (gpu.lights_shaded_per_pixel, gpu.lights_reaching_per_pixel) =
                (Some(counts.shaded), Some(counts.reaching));
            let shadows = renderer.settings.shadows;
            let kept = last.build.map_or(0, |build| build.kept);
            let traces_all = shadows.rays.is_none() && !(1..kept).contains(&shadows.local_lights);
            gpu.rays = traces_all.then(|| gpu.rays(counts));
            if !self.no_compare {
                gpu.lighting =
                    Some(compare(&mut renderer, setup, counts, self.frames.unwrap_or(u32::MAX))?);
            }
        }
        Ok(Results::new(&samples, renderer.settings.grid, SimdLevel::default(), Some(gpu)))
    }
}

fn parse_simd(name: &str) -> Result<SimdLevel, &'static str> {
    SimdLevel::from_name(name).ok_or("this processor has no such level")
}
