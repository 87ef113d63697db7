//! Thousands of moving lights over the demo town, capped at the nearest 1024.
//!
//! In the window, `+` and `-` change the number of lights, `.` and `,` the cap, and `L` switches
//! the cap off and on. With or without a window, it ends by printing the time of each stage.

use std::{
    fs,
    io::Write,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use clap::{
    Parser,
    builder::{PossibleValuesParser, TypedValueParser},
};
use froxel::{
    Budget, Renderer, RendererOptions, Stage,
    glam::UVec2,
    render::Backend,
    scene::Simulation,
    viewer::{Exhibit, History, Recording, Viewer, ViewerOptions, end_profile_frame},
};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use indicatif_log_bridge::LogWrapper;

const FRAME_INTERVAL: Duration = Duration::from_micros(16_667);
/// The first frames compile shaders and grow buffers.
const WARM_UP_FRAMES: u64 = 8;

/// Thousands of moving lights over the demo town, and the time of each stage.
#[derive(Parser)]
struct Args {
    /// Moving lights, beside the town's own
    #[arg(long, value_name = "N", default_value_t = 4096)]
    lights: usize,
    /// Keeps the N nearest visible lights, and 256 list entries for each
    #[arg(long, value_name = "N", default_value_t = Budget::PRESET.max_lights)]
    cap: usize,
    /// Keeps every light
    #[arg(long, conflicts_with = "cap")]
    uncapped: bool,
    /// Draws without a window, as happens anyway when there is no display
    #[arg(long)]
    headless: bool,
    /// Exits after N frames [default: 240 when headless]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    /// The picture's width
    #[arg(long, default_value_t = 1280, value_parser = clap::value_parser!(u32).range(1..))]
    width: u32,
    /// The picture's height
    #[arg(long, default_value_t = 720, value_parser = clap::value_parser!(u32).range(1..))]
    height: u32,
    /// Worker threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// [default: Vulkan, else OpenGL]
    #[arg(long, value_parser = backend_parser())]
    backend: Option<Backend>,
    /// Saves a puffin capture
    #[arg(long, value_name = "FILE.puffin")]
    profile: Option<PathBuf>,
}

fn backend_parser() -> impl TypedValueParser<Value = Backend> {
    PossibleValuesParser::new(["vulkan", "gl"])
        .map(|word| if word == "gl" { Backend::Gl } else { Backend::Vulkan })
}

fn main() -> Result<()> {
    let args = Args::parse();
    let logger =
        env_logger::Builder::from_env(env_logger::Env::default().default_filter_or("froxel=info"))
            .build();
    let bars = MultiProgress::new();
    LogWrapper::new(bars.clone(), logger).try_init()?;
    let progress = bars.add(ProgressBar::new_spinner().with_message("starting"));
    progress.enable_steady_tick(Duration::from_millis(100));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(args.threads.unwrap_or(0));
    pool.thread_name(|index| format!("worker {index}")).build_global()?;

    let mut exhibit = Exhibit::demo();
    exhibit.stage.scatter_lights(args.lights, exhibit.recipe.seed)?;
    if !args.uncapped {
        let max_indices = args.cap.saturating_mul(256);
        exhibit.settings.budget = Budget { max_lights: args.cap, max_indices, ..Budget::PRESET };
    }
    let options = ViewerOptions {
        size: UVec2::new(args.width, args.height),
        renderer: RendererOptions { backend: args.backend, ..Default::default() },
        frames: args.frames,
        flame_graph: true,
        ..Default::default()
    };

    let mut recording = None;
    let mut record = || recording = args.profile.is_some().then(Recording::start);
    let history = match (!args.headless).then(Viewer::connect) {
        Some(Ok(viewer)) => {
            record();
            viewer.run_with(exhibit, options, || progress.finish_and_clear())?
        }
        Some(Err(error)) => {
            progress.suspend(|| eprintln!("{error}, so running headless"));
            run_headless(exhibit, &options, &progress, record)?
        }
        None => run_headless(exhibit, &options, &progress, record)?,
    };
    if let Some((path, recording)) = args.profile.zip(recording) {
        let mut capture = Vec::new();
        recording.finish(&mut capture)?;
        fs::write(&path, capture).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(std::io::stdout().write_all(format!("{history}\n").as_bytes())?)
}

/// A game's loop without its window: each frame is drawn while the next is simulated.
fn run_headless(
    Exhibit { stage, mut camera, settings, .. }: Exhibit,
    ViewerOptions { size, renderer, frames, .. }: &ViewerOptions,
    progress: &ProgressBar,
    mut once_warm: impl FnMut(),
) -> Result<History> {
    let mut renderer = Renderer::headless(size.x, size.y, renderer)?;
    progress.suspend(|| eprintln!("{} on {}", renderer.device().backend, renderer.device().name));
    renderer.settings = settings;
    renderer.settings.frame_interval = Some(FRAME_INTERVAL);
    camera.projection = camera.projection.with_aspect(size.x as f32 / size.y as f32);
    let mut simulation = Simulation::start(stage, Stage::set_time)?;
    let mut history = History::default();
    let frames = frames.unwrap_or(History::FRAMES as u64).saturating_add(WARM_UP_FRAMES);
    progress.set_length(frames);
    progress.set_style(ProgressStyle::with_template(
        "{spinner} frame {pos} of {len} {wide_bar} {eta}",
    )?);
    for frame in 0..frames {
        progress.set_position(frame);
        if frame == WARM_UP_FRAMES {
            history = History::default();
            once_warm();
        }
        let start = Instant::now();
        let snapshot = simulation.advance(frame as f64 * FRAME_INTERVAL.as_secs_f64());
        let report = renderer.render(&snapshot.scene, &camera)?;
        history.record(start.elapsed(), snapshot.duration, report);
        end_profile_frame();
    }
    renderer.finish()?;
    progress.finish_and_clear();
    Ok(history)
}
