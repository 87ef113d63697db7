//! The renderer that a game holds.

use std::{path::PathBuf, sync::Arc, time::Instant};

use glam::UVec2;
use image::RgbaImage;

use super::{
    Backend, DeviceInfo, Exposure, FrameReport, PassTime, RenderError, Settings, ValidationLog,
    Window,
    context::Gpu,
    frame::{Frames, Outcome},
    graph::Readback,
    pipelines::Pipelines,
    report::{merge_by_name, profile_gpu},
    request::{Goal, Request},
    shaders::Sources,
};
use crate::{
    Camera, ClusterError, View,
    cluster::ThreadPool,
    gpu::{self, DeviceDesc},
    scene::Scene,
};

/// What is fixed when a renderer is made.
#[derive(Clone, Debug, Default)]
pub struct RendererOptions {
    /// `None` takes Vulkan, else OpenGL, and a real GPU before a software one.
    pub backend: Option<Backend>,
    /// Turns on Vulkan's validation layer, with synchronization checks, or OpenGL's debug output.
    pub validation: Option<ValidationLog>,
    /// A folder whose `.wgsl` files replace the built-in shaders of the same names.
    pub shader_overrides: Option<PathBuf>,
}

/// Draws scenes, into a window or headless. It stays on the thread that made it.
pub struct Renderer {
    /// How the next frame is drawn.
    pub settings: Settings,
    // These hold resources, and so come before the device.
    pub(super) frames: Frames,
    captures: Vec<Readback>,
    pub(super) gpu: Gpu,
    pub(super) size: UVec2,
    has_window: bool,
    shader_overrides: Option<PathBuf>,
    capture_next: bool,
    last_frame: Instant,
    gpu_passes: Vec<PassTime>,
}

impl Renderer {
    /// A renderer with no window. Its pictures are read with [`Self::render_still`] or
    /// [`Self::capture_next_frame`].
    pub fn headless(
        width: u32,
        height: u32,
        options: &RendererOptions,
    ) -> Result<Self, RenderError> {
        Self::new(None, UVec2::new(width, height), options)
    }

    /// A renderer that shows each frame in a window, whose size is given in physical pixels.
    pub fn with_window(
        window: Arc<impl Window + 'static>,
        width: u32,
        height: u32,
        options: &RendererOptions,
    ) -> Result<Self, RenderError> {
        Self::new(Some(window), UVec2::new(width, height), options)
    }

    fn new(
        window: Option<Arc<dyn Window>>,
        size: UVec2,
        options: &RendererOptions,
    ) -> Result<Self, RenderError> {
        puffin::profile_scope!("open device");
        let pipelines = Pipelines::new(Sources::load(options.shader_overrides.as_deref())?);
        let desc = DeviceDesc { window, validation: options.validation.clone() };
        Ok(Self {
            settings: Settings::default(),
            frames: Frames::new(),
            captures: Vec::new(),
            gpu: Gpu::new(gpu::open(options.backend, &desc)?, pipelines),
            size,
            has_window: desc.window.is_some(),
            shader_overrides: options.shader_overrides.clone(),
            capture_next: false,
            last_frame: Instant::now(),
            gpu_passes: Vec::new(),
        })
    }

    /// The device in use.
    pub fn device(&self) -> &DeviceInfo {
        self.gpu.device.info()
    }

    /// Bytes in the GPU buffers and textures that the renderer holds.
    pub fn gpu_memory_in_use(&self) -> u64 {
        self.gpu.device.memory_in_use()
    }

    /// The picture's width and height.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// Sets the picture's size. While it has no area, frames are skipped.
    pub fn resize(&mut self, width: u32, height: u32) {
        self.size = UVec2::new(width, height);
    }

    /// Sets the pool that builds clusters and culls instances. `None` is rayon's current one.
    pub fn set_pool(&mut self, pool: Option<Arc<ThreadPool>>) {
        self.frames.builder.set_pool(pool.clone());
        self.frames.pool = pool;
    }

    /// Whether frames read clustered lights. Clusters are built only if they do.
    pub fn reads_clusters(&self) -> bool {
        self.settings.reads_clusters()
    }

    /// Reads the override folder again. If a shader is broken, the last good ones stay in use; a
    /// fault that only drawing finds is returned by the next frame, which also goes back to them.
    pub fn reload_shaders(&mut self) -> Result<(), RenderError> {
        self.gpu
            .pipelines
            .reload(&mut *self.gpu.device, Sources::load(self.shader_overrides.as_deref())?)?;
        self.frames.carried = Default::default();
        Ok(())
    }

    /// Says that the next frame does not follow from the last, as after a cut or in a new scene:
    /// exposure, shadows and anti-aliasing start afresh instead of adapting.
    pub fn cut(&mut self) {
        self.frames.cut();
    }

    /// Draws the next frame of a moving scene, and shows it if there is a window. It returns once
    /// the frame is submitted; up to three are in flight.
    pub fn render(&mut self, scene: &Scene, camera: &Camera) -> Result<FrameReport, RenderError> {
        if self.size.min_element() == 0 {
            return Ok(FrameReport::default());
        }
        self.gpu.device.resize(self.size, self.settings.vsync);
        let goal = Goal::Live { present: self.has_window, capture: self.capture_next };
        let outcome = self.draw(scene, camera, goal)?;
        self.capture_next = false;
        self.captures.extend(outcome.picture);
        Ok(outcome.report)
    }

    /// Keeps the next picture that [`Self::render`] draws, overlay included, without waiting for it.
    pub fn capture_next_frame(&mut self) {
        self.capture_next = true;
    }

    /// The captured pictures, oldest first. It waits for the GPU if there are any.
    pub fn take_captures(&mut self) -> Result<Vec<RgbaImage>, RenderError> {
        Ok(self
            .captures
            .drain(..)
            .map(|capture| capture.picture(&mut self.gpu))
            .collect::<Result<_, _>>()?)
    }

    /// Waits for every frame in flight, and returns the pass times of the last.
    pub fn finish(&mut self) -> Result<Vec<PassTime>, RenderError> {
        self.gpu.device.wait_idle()?;
        Ok(self.latest_gpu_passes())
    }

    fn latest_gpu_passes(&mut self) -> Vec<PassTime> {
        let finished = self.gpu.device.take_timings();
        profile_gpu(&finished);
        if let Some(last) = finished.last() {
            self.gpu_passes = merge_by_name(last);
        }
        self.gpu_passes.clone()
    }

    pub(super) fn draw(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        goal: Goal,
    ) -> Result<Outcome, RenderError> {
        self.settings.check()?;
        camera.validate()?;
        RenderError::unless(self.size.min_element() > 0, "the picture's size", "at least 1 by 1")?;
        self.device().check_size("the picture", self.size)?;
        if matches!(self.settings.exposure, Exposure::Automatic { .. })
            && self.frames.meter.factor.is_none()
        {
            self.settle_exposure(scene, camera).inspect_err(|_| self.frames.meter.factor = None)?;
        }
        self.draw_at(scene, camera, goal, self.size)
    }

    /// Draws small frames until the exposure stops moving, so that the first picture is right. It
    /// takes more than one, since exposure sets the range of lights that have none.
    fn settle_exposure(&mut self, scene: &Scene, camera: &Camera) -> Result<(), RenderError> {
        puffin::profile_scope!("settle exposure");
        const SIZE: UVec2 = UVec2::new(192, 128);
        const MOST_TRIES: usize = 8;
        let guess = Exposure::estimate_factor(scene);
        let mut factor = guess;
        for _ in 0..MOST_TRIES {
            self.frames.meter.factor = Some(factor);
            let wanted = match self.draw_at(scene, camera, Goal::Meter, SIZE) {
                // Too bright a guess gives lights without a range far too long a one.
                Err(RenderError::Clusters(ClusterError::TooManyIndices))
                    if factor <= guess && factor > guess / 1e3 =>
                {
                    factor / 16.0
                }
                Err(error) => return Err(error),
                Ok(_) => {
                    self.gpu.device.wait_idle()?;
                    match self.frames.meter.take_reading(&mut self.gpu) {
                        Some(wanted) => wanted,
                        // A black picture may only be far too dark.
                        None if factor == guess => guess * 4096.0,
                        None => {
                            factor = guess;
                            break;
                        }
                    }
                }
            };
            if (wanted / std::mem::replace(&mut factor, wanted) - 1.0).abs() < 0.05 {
                break;
            }
        }
        self.frames.meter.factor = Some(factor);
        Ok(())
    }

    fn draw_at(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        goal: Goal,
        size: UVec2,
    ) -> Result<Outcome, RenderError> {
        puffin::profile_scope!("frame");
        self.gpu.slot = {
            puffin::profile_scope!("wait for a free frame");
            self.gpu.device.begin_frame()?
        };
        let start = Instant::now();
        let elapsed = start - std::mem::replace(&mut self.last_frame, start);
        let mut seconds = 0.0;
        if matches!(goal, Goal::Live { .. }) {
            seconds = self.settings.frame_interval.unwrap_or(elapsed).as_secs_f32();
            self.frames.meter.adapt(&mut self.gpu, seconds);
        }
        let exposure = match self.settings.exposure {
            Exposure::Ev100(ev100) => Exposure::factor_of_ev100(ev100),
            Exposure::Automatic { compensation } => {
                self.frames.meter.factor.unwrap_or(1.0) * compensation.exp2()
            }
        };
        let view = View { camera: *camera, exposure };
        let request = Request {
            scene,
            view,
            settings: &self.settings,
            size,
            full_height: self.size.y,
            seconds,
            goal,
        };
        let mut drawn = self.frames.draw(&mut self.gpu, &request);
        self.gpu.pipelines.judge_reload(drawn.is_ok());
        match &mut drawn {
            Ok(Outcome { report, .. }) => {
                (report.gpu_passes, report.cpu_time) = (self.latest_gpu_passes(), start.elapsed())
            }
            Err(_) => self.recover()?,
        }
        drawn
    }

    /// After a failed frame: forgets what it was to leave behind, runs the uploads that the caches
    /// count on, and frees what it made.
    fn recover(&mut self) -> Result<(), RenderError> {
        self.frames.carried = Default::default();
        self.frames.meter.discard_readings();
        self.gpu.slot = self.gpu.device.begin_frame()?;
        self.gpu.submit(Vec::new())?;
        Ok(self.gpu.device.wait_idle()?)
    }
}
