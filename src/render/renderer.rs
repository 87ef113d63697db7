//! The renderer that a game holds.

use std::{path::PathBuf, sync::Arc};

use glam::UVec2;
use image::{Rgb32FImage, RgbaImage};
use rayon::ThreadPool;

use super::context::Context;
use super::error::RenderError;
use super::graph::{Gpu, Graph, Pipelines, Sources};
use super::inspect::{self, LightCounts, Verification};
use super::live::Live;
use super::options::RendererOptions;
use super::passes::{PassHandle, PassInputs, PassPoint};
use super::report::{FrameReport, merge_by_name, profile_gpu};
use super::settings::Settings;
use super::view::{Region, SceneView, Shot, ViewState, ViewTarget};
use crate::gpu::{self, DeviceDesc, DeviceInfo, PassTime, Window};
use crate::{Camera, scene::Scene};

/// Draws scenes, into a window or headless. It stays on the thread that made it.
pub struct Renderer {
    /// How the next frame is drawn.
    pub settings: Settings,
    // This holds resources, and so comes before the device.
    live: Live,
    context: Context,
    /// The view that [`Self::render`] draws.
    main_view: Option<SceneView>,
    shader_overrides: Option<PathBuf>,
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
        let desc = DeviceDesc {
            window,
            validation: options.validation.clone(),
            forced: options.forced_paths,
        };
        Ok(Self {
            settings: Settings::default(),
            live: Live::new(size, desc.window.is_some()),
            context: Context::new(Gpu::new(gpu::open(options.backend, &desc)?, pipelines)),
            main_view: None,
            shader_overrides: options.shader_overrides.clone(),
            gpu_passes: Vec::new(),
        })
    }

    /// The device in use.
    pub fn device(&self) -> &DeviceInfo {
        self.context.gpu.device.info()
    }

    /// Bytes in the GPU buffers and textures that the renderer holds.
    pub fn gpu_memory_in_use(&self) -> u64 {
        self.context.gpu.device.memory_in_use()
    }

    /// The picture's width and height.
    pub fn size(&self) -> UVec2 {
        self.live.size
    }

    /// Sets the picture's size. While it has no area, frames are skipped.
    pub fn resize(&mut self, width: u32, height: u32) {
        self.live.size = UVec2::new(width, height);
    }

    /// Sets the pool that helps with all of a frame's work. `None` is rayon's current one. With a
    /// pool of one thread the caller does everything, and a busy pool never holds a frame up.
    pub fn set_pool(&mut self, pool: Option<Arc<ThreadPool>>) {
        self.context.pool = pool;
    }

    /// Whether frames read clustered lights. Clusters are built only if they do.
    pub fn reads_clusters(&self) -> bool {
        self.settings.reads_clusters()
    }

    /// Reads the override folder again. If a shader is broken, the last good ones stay in use; a
    /// fault that only drawing finds is returned by the next frame, which also goes back to them.
    pub fn reload_shaders(&mut self) -> Result<(), RenderError> {
        let Gpu { pipelines, device, .. } = &mut self.context.gpu;
        pipelines.reload(&mut **device, Sources::load(self.shader_overrides.as_deref())?)?;
        self.context.worlds.forget_tables();
        self.live.states.all().for_each(ViewState::forget_pictures);
        Ok(())
    }

    /// Says that the next frame does not follow from the last, as after a cut or in a new scene:
    /// every view's exposure and anti-aliasing start afresh instead of adapting.
    pub fn cut(&mut self) {
        self.live.states.all().for_each(ViewState::cut);
    }

    /// Draws the next frame of a moving scene, and shows it if there is a window. It returns once
    /// the frame is submitted; up to three are in flight.
    pub fn render(&mut self, scene: &Scene, camera: &Camera) -> Result<FrameReport, RenderError> {
        let mut view = self
            .main_view
            .take()
            .unwrap_or_else(|| SceneView::new(*camera, ViewTarget::Screen(Region::WHOLE)));
        view.camera = *camera;
        let reports = self.render_views(scene, &[&view]);
        self.main_view = Some(view);
        Ok(reports?.remove(0))
    }

    /// As [`Self::render`], through any number of views, with a report for each.
    ///
    /// Views into textures are drawn first, so the screen shows this frame's; otherwise they go in
    /// order, and a later one covers an earlier one. What no view covers is black.
    pub fn render_views(
        &mut self,
        scene: &Scene,
        views: &[&SceneView],
    ) -> Result<Vec<FrameReport>, RenderError> {
        let mut reports = self.live.draw(&mut self.context, scene, views, &self.settings)?;
        let passes = self.latest_gpu_passes();
        reports
            .iter_mut()
            .filter(|report| report.drawn)
            .for_each(|report| report.gpu_passes.clone_from(&passes));
        Ok(reports)
    }

    /// Calls `record` at that point of each view of each frame from now on, stills included, to add
    /// the game's own passes. An error fails the frame.
    pub fn add_pass(
        &mut self,
        point: PassPoint,
        record: impl FnMut(&mut Graph, &mut PassInputs) -> Result<(), RenderError> + 'static,
    ) -> PassHandle {
        self.context.custom.add(point, Box::new(record))
    }

    /// Returns whether the renderer had that pass.
    pub fn remove_pass(&mut self, pass: PassHandle) -> bool {
        self.context.custom.remove(pass)
    }

    /// Frees the GPU's copy of a scene that will not be drawn for a while. Dropping the scene and its
    /// clones does the same.
    pub fn release(&mut self, scene: &Scene) {
        self.context.worlds.release(scene);
    }

    /// Draws egui's output over each frame from now on, until it is replaced. Pass every
    /// `textures` delta that egui gives, even while the window has no area.
    #[cfg(feature = "overlay")]
    pub fn set_overlay(
        &mut self,
        primitives: Vec<egui::ClippedPrimitive>,
        textures: &egui::TexturesDelta,
        pixels_per_point: f32,
    ) -> Result<(), RenderError> {
        for (_, delta) in &textures.set {
            let size = delta.image.size().map(|side| u32::try_from(side).unwrap_or(u32::MAX));
            self.device().check_size("an overlay texture", size.into())?;
        }
        self.live.overlay.set(primitives, textures, pixels_per_point);
        Ok(())
    }

    /// Keeps the next picture that [`Self::render`] draws, overlay included, without waiting for it.
    pub fn capture_next_frame(&mut self) {
        self.live.capture_next = true;
    }

    /// The captured pictures, oldest first. It waits for the GPU if there are any.
    pub fn take_captures(&mut self) -> Result<Vec<RgbaImage>, RenderError> {
        Ok(self
            .live
            .captures
            .drain(..)
            .map(|capture| capture.picture(&mut self.context.gpu))
            .collect::<Result<_, _>>()?)
    }

    /// Waits for every frame in flight, and returns the pass times of the last.
    pub fn finish(&mut self) -> Result<Vec<PassTime>, RenderError> {
        self.context.gpu.device.wait_idle()?;
        Ok(self.latest_gpu_passes())
    }

    fn latest_gpu_passes(&mut self) -> Vec<PassTime> {
        let finished = self.context.gpu.device.take_timings();
        profile_gpu(&finished);
        if let Some(last) = finished.last() {
            self.gpu_passes = merge_by_name(last);
        }
        self.gpu_passes.clone()
    }
}

/// Single pictures and measurements. Each waits for the GPU, owes nothing to earlier frames, and is
/// drawn at the picture's full size, whatever the render scale.
impl Renderer {
    /// A finished picture, with exposure settled and anti-aliasing converged. The same inputs give
    /// the same bytes on the same device.
    pub fn render_still(
        &mut self,
        scene: &Scene,
        camera: &Camera,
    ) -> Result<RgbaImage, RenderError> {
        self.inspect(scene, camera, inspect::still)
    }

    /// Linear radiance in cd/m² at each pixel's centre, before exposure, bloom and tone mapping.
    /// It is capped at 65,504 times display white. An unlit surface gives its colour.
    pub fn render_radiance(
        &mut self,
        scene: &Scene,
        camera: &Camera,
    ) -> Result<Rgb32FImage, RenderError> {
        self.inspect(scene, camera, inspect::radiance)
    }

    /// Sums the local lights twice at every opaque and transparent pixel: as the frame does, and by
    /// brute force over all enabled lights (under a budget, the kept ones).
    pub fn verify(&mut self, scene: &Scene, camera: &Camera) -> Result<Verification, RenderError> {
        self.inspect(scene, camera, inspect::verify)
    }

    /// Counts the work that the lighting pass does, and the work that it has to do.
    pub fn count_lights(
        &mut self,
        scene: &Scene,
        camera: &Camera,
    ) -> Result<LightCounts, RenderError> {
        self.inspect(scene, camera, inspect::count_lights)
    }

    fn inspect<T>(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        how: fn(&mut Context, Shot) -> Result<T, RenderError>,
    ) -> Result<T, RenderError> {
        let outcome =
            how(&mut self.context, Shot::new(scene, &self.settings, *camera, self.live.size)?);
        self.latest_gpu_passes();
        outcome
    }
}
