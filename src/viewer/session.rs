//! One frame of the viewer: input, the overlay, the simulation's hand-over, and drawing.

use std::{path::PathBuf, sync::Arc, time::Instant};

use winit::{event::WindowEvent, window::Window};

use super::{
    error::ViewerError,
    exhibit::Exhibit,
    history::History,
    input::Action,
    loader::Loader,
    navigator::fit_to_window,
    options::ViewerOptions,
    overlay::{Overlay, Status},
    recipe::Recipe,
    screenshot::save_new_png,
    shader_watch::ShaderWatch,
    show::Show,
};
use crate::{
    Budget, Renderer,
    cluster::thread_pool,
    import::ImportOptions,
    render::{GpuError, RenderError},
};

/// A longer gap between frames is a stall, which neither the scene nor the camera jumps across.
const LONGEST_STEP_SECONDS: f32 = 0.25;
/// The pixels that the viewer lights at first on a software driver, so that the camera can be steered.
const SOFTWARE_PIXELS: f32 = 192.0 * 108.0;

pub struct Session {
    pub frames_drawn: u64,
    pub wants_to_quit: bool,
    renderer: Renderer,
    show: Show,
    /// The show before a newly loaded one, until that one has been drawn.
    previous: Option<Show>,
    failures_in_a_row: u32,
    overlay: Overlay,
    history: History,
    loader: Option<Loader>,
    import: ImportOptions,
    shaders: Option<ShaderWatch>,
    /// Whether no frame has been drawn since the shaders were reloaded.
    has_new_shaders: bool,
    threads: usize,
    last_frame: Instant,
    window: Arc<Window>,
}

impl Session {
    pub fn new(
        window: Arc<Window>,
        renderer: Renderer,
        exhibit: Exhibit,
        options: &ViewerOptions,
    ) -> Result<Self, ViewerError> {
        let mut show = Show::new(exhibit)?;
        if renderer.device().software {
            let share = SOFTWARE_PIXELS / renderer.size().as_vec2().element_product();
            let scale = &mut show.knobs.settings.render_scale;
            *scale = scale.min(share.sqrt().max(0.1));
        }
        window.set_title(&show.title());
        Ok(Self {
            frames_drawn: 0,
            wants_to_quit: false,
            overlay: Overlay::new(window.clone(), renderer.device(), options.flame_graph),
            renderer,
            threads: show.knobs.threads,
            show,
            previous: None,
            failures_in_a_row: 0,
            history: History::default(),
            loader: None,
            import: options.import.clone(),
            has_new_shaders: false,
            shaders: options.renderer.shader_overrides.clone().map(ShaderWatch::new),
            last_frame: Instant::now(),
            window,
        })
    }

    pub fn take_event(&mut self, event: &WindowEvent) {
        self.overlay.take_event(event);
    }

    /// Whether frames fail, and will until a shader is saved again.
    pub fn awaits_shader(&self) -> bool {
        self.has_new_shaders && self.failures_in_a_row > 0
    }

    pub fn frame(&mut self, width: u32, height: u32) -> Result<(), ViewerError> {
        let start = Instant::now();
        let elapsed = start - std::mem::replace(&mut self.last_frame, start);
        let seconds = elapsed.as_secs_f32().min(LONGEST_STEP_SECONDS);
        self.renderer.resize(width, height);
        self.take_loaded_file()?;
        self.reload_changed_shaders();

        let status = Status {
            history: &self.history,
            gpu_memory: self.renderer.gpu_memory_in_use(),
            loading: self.loader.as_ref(),
        };
        let requests = self.overlay.run(&mut self.show, &status, &mut self.renderer)?;
        requests.actions.into_iter().for_each(|action| self.perform(action));
        if let Some(file) = requests.dropped_file {
            self.load(file);
        }
        self.follow_thread_count();

        self.show.advance(seconds);
        let snapshot = self.show.simulation.current();
        let camera = self.show.navigator.steer(&snapshot.cameras, &requests.motion, seconds);
        let camera = fit_to_window(camera, width as f32 / height as f32, self.overlay.middle);
        self.renderer.settings.clone_from(&self.show.knobs.settings);
        // No `pre_present_notify`: on Wayland, winit would then hold back every redraw until this
        // frame is shown, which a failed or skipped one never is. Vsync paces the frames instead.
        match self.renderer.render(&snapshot.scene, &camera) {
            Ok(report) => self.history.record(elapsed, snapshot.duration, report),
            Err(error) => return self.recover(error),
        }
        self.frames_drawn += 1;
        (self.previous, self.failures_in_a_row, self.has_new_shaders) = (None, 0, false);
        self.show.mark_drawn();
        for picture in self.renderer.take_captures()? {
            match save_new_png(&picture) {
                Ok(path) => self.overlay.notices.tell(format!("saved {}", path.display())),
                Err(error) => self.overlay.notices.complain(error),
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<History, ViewerError> {
        self.renderer.finish()?;
        Ok(self.history)
    }

    fn perform(&mut self, action: Action) {
        let knobs = &mut self.show.knobs;
        match action {
            Action::MoreLights => knobs.double_lights(),
            Action::FewerLights => knobs.lights /= 2,
            Action::ToggleCap => knobs.set_capped(!knobs.is_capped()),
            Action::RaiseCap => knobs.scale_cap(|cap| cap.saturating_mul(2)),
            Action::LowerCap => knobs.scale_cap(|cap| cap / 2),
            Action::NextShading => knobs.next_shading(),
            Action::NextDebugView => knobs.next_debug_view(),
            Action::ToggleVsync => knobs.settings.vsync ^= true,
            Action::TogglePause => knobs.playing ^= true,
            Action::NextCamera => {
                self.show.next_camera();
                self.renderer.cut();
            }
            Action::ResetCamera => {
                self.show.navigator.reset();
                self.renderer.cut();
            }
            Action::ToggleOverlay => self.overlay.visible ^= true,
            Action::ToggleFlameGraph => self.overlay.toggle_flame_graph(),
            Action::ToggleFullscreen => {
                let whole_screen = winit::window::Fullscreen::Borderless(None);
                let wanted = self.window.fullscreen().is_none().then_some(whole_screen);
                self.window.set_fullscreen(wanted);
            }
            Action::Screenshot => self.renderer.capture_next_frame(),
            Action::Reload => match self.show.file.clone() {
                Some(file) => self.load(file),
                None => self.overlay.notices.tell("this scene has no file to load again".into()),
            },
            Action::LogFigures => log::info!(
                "frame {}: {}, {} bytes of GPU memory",
                self.frames_drawn,
                self.history.counts(),
                self.renderer.gpu_memory_in_use()
            ),
            Action::LogCamera => {
                let [eye, pivot] = self
                    .show
                    .navigator
                    .eye_and_pivot()
                    .map(|at| format!("{},{},{}", at.x, at.y, at.z));
                self.overlay.notices.tell(format!("--eye {eye} --look-at {pivot}"));
            }
            Action::Quit => self.wants_to_quit = true,
        }
    }

    fn load(&mut self, file: PathBuf) {
        let size = self.renderer.size().as_vec2();
        let is_same = self.show.file.as_ref() == Some(&file);
        let recipe = if is_same { self.show.recipe } else { Recipe::default() };
        match Loader::start(
            file,
            self.import.clone(),
            recipe,
            self.show.knobs.settings.clone(),
            size.x / size.y,
        ) {
            Ok(loader) => self.loader = Some(loader),
            Err(error) => self.overlay.notices.complain(error),
        }
    }

    fn take_loaded_file(&mut self) -> Result<(), ViewerError> {
        let Some(loaded) = self.loader.as_ref().and_then(Loader::take) else { return Ok(()) };
        self.loader = None;
        match loaded {
            Ok(exhibit) => {
                let mut show = Show::new(exhibit)?;
                show.carry_on_from(&self.show);
                self.overlay.notices.tell_mended(format!("loaded {}", show.name()));
                self.previous = Some(self.switch_to(show));
            }
            Err(error) => self.overlay.notices.complain(error),
        }
        Ok(())
    }

    fn switch_to(&mut self, show: Show) -> Show {
        self.window.set_title(&show.title());
        self.renderer.cut();
        std::mem::replace(&mut self.show, show)
    }

    fn reload_changed_shaders(&mut self) {
        if self.shaders.as_mut().is_some_and(ShaderWatch::has_changed) {
            match self.renderer.reload_shaders() {
                Ok(()) => {
                    (self.has_new_shaders, self.failures_in_a_row) = (true, 0);
                    self.overlay.notices.tell_mended("reloaded the shaders".into());
                }
                Err(error) => self.overlay.notices.complain(error),
            }
        }
    }

    fn follow_thread_count(&mut self) {
        let wanted = self.show.knobs.threads;
        if std::mem::replace(&mut self.threads, wanted) != wanted {
            match thread_pool(wanted) {
                Ok(pool) => self.renderer.set_pool(Some(pool)),
                Err(error) => self.overlay.notices.complain(error),
            }
        }
    }

    /// A failed frame has no overlay to mend it with. So this goes back to what was last drawn,
    /// then tries the cap, and only then gives up.
    fn recover(&mut self, error: RenderError) -> Result<(), ViewerError> {
        self.failures_in_a_row += 1;
        let lost = matches!(error, RenderError::Gpu(GpuError::DeviceLost));
        if self.has_new_shaders && !lost {
            if self.failures_in_a_row == 1 {
                self.overlay.notices.complain(error);
            }
            return Ok(());
        }
        if lost || self.frames_drawn == 0 || self.failures_in_a_row > 3 {
            return Err(error.into());
        }
        match self.previous.take() {
            Some(previous) => drop(self.switch_to(previous)),
            None if self.failures_in_a_row == 1 => self.show.go_back(),
            None => self.show.knobs.settings.budget = Budget::PRESET,
        }
        self.overlay.notices.complain(error);
        Ok(())
    }
}
