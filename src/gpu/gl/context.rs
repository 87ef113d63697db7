//! The context: EGL without a display server when headless, else the platform's for the window.

use std::{ffi::c_void, num::NonZeroU32, sync::Arc};

use glam::UVec2;
use glow::HasContext;
use glutin::{
    config::{Api, Config, ConfigSurfaceTypes, ConfigTemplateBuilder},
    context::{
        ContextApi, ContextAttributesBuilder, GlProfile, PossiblyCurrentContext, Robustness,
        Version,
    },
    display::{Display, DisplayApiPreference, GetGlDisplay},
    prelude::*,
    surface::{Surface, SurfaceAttributesBuilder, SwapInterval, WindowSurface},
};
use raw_window_handle::RawWindowHandle;

use crate::gpu::{Backend, DeviceDesc, DeviceInfo, GpuError, ValidationLog, Window};

pub(super) struct Context {
    pub gl: glow::Context,
    pub info: DeviceInfo,
    /// 1 where anisotropic filtering is off.
    pub max_anisotropy: f32,
    /// Draws and reads go through this, with attachments set for each pass.
    pub framebuffer: glow::Framebuffer,
    /// What the renderer asked for, which only some window systems let it choose.
    asked_size: UVec2,
    vsync: Option<bool>,
    native: Native,
}

struct Native {
    context: PossiblyCurrentContext,
    surface: Option<Surface<WindowSurface>>,
    is_wayland: bool,
    _window: Option<Arc<dyn Window>>,
}

fn unusable(cause: impl std::fmt::Display) -> GpuError {
    GpuError::no_device(Backend::Gl, cause)
}

impl Native {
    fn headless(debug: bool) -> Result<Self, GpuError> {
        use glutin::api::egl;
        let mut devices: Vec<_> = egl::device::Device::query_devices().map_err(unusable)?.collect();
        devices.sort_by_key(|device| device.extensions().contains("EGL_MESA_device_software"));
        let mut opened = Err(unusable("EGL lists no device"));
        for device in &devices {
            opened = (|| {
                // SAFETY: the device comes from EGL, and no native display is involved.
                let display = Display::Egl(
                    unsafe { egl::display::Display::with_device(device, None) }
                        .map_err(unusable)?,
                );
                let template =
                    ConfigTemplateBuilder::new().with_surface_type(ConfigSurfaceTypes::empty());
                let context = create_context(&choose_config(&display, template)?, None, debug)?;
                Ok(Self { context, surface: None, is_wayland: false, _window: None })
            })();
            if opened.is_ok() {
                break;
            }
        }
        opened
    }

    fn windowed(window: &Arc<dyn Window>, debug: bool) -> Result<Self, GpuError> {
        let handle = window.window_handle().map_err(unusable)?.as_raw();
        #[cfg(windows)]
        let api = DisplayApiPreference::WglThenEgl(Some(handle));
        #[cfg(not(windows))]
        let api = DisplayApiPreference::Egl;
        let display = window.display_handle().map_err(unusable)?.as_raw();
        // SAFETY: the window, and so its display, is kept alive beside the context.
        let display = unsafe { Display::new(display, api) }.map_err(unusable)?;
        let template = ConfigTemplateBuilder::new().compatible_with_native_window(handle);
        let config = choose_config(&display, template)?;
        let attributes = SurfaceAttributesBuilder::<WindowSurface>::new().build(
            handle,
            NonZeroU32::MIN,
            NonZeroU32::MIN,
        );
        // SAFETY: as above.
        let surface =
            unsafe { display.create_window_surface(&config, &attributes) }.map_err(unusable)?;
        let context = create_context(&config, Some(handle), debug)?;
        Ok(Self {
            context,
            surface: Some(surface),
            is_wayland: matches!(handle, RawWindowHandle::Wayland(_)),
            _window: Some(window.clone()),
        })
    }

    fn make_current(&self) -> glutin::error::Result<()> {
        match (&self.surface, &self.context) {
            (_, context) if context.is_current() => Ok(()),
            (Some(surface), context) => context.make_current(surface),
            (None, PossiblyCurrentContext::Egl(context)) => context.make_current_surfaceless(),
            (None, _) => Err(glutin::error::ErrorKind::NotSupported("only EGL is headless").into()),
        }
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        // A context that is still current would be kept, with all its objects.
        self.context.make_not_current_in_place().ok();
    }
}

fn choose_config(display: &Display, template: ConfigTemplateBuilder) -> Result<Config, GpuError> {
    let template =
        template.with_api(Api::OPENGL).with_alpha_size(0).with_depth_size(0).with_stencil_size(0);
    // SAFETY: any window in the template is alive.
    let configs = unsafe { display.find_configs(template.build()) }.map_err(unusable)?;
    let eight_bits = Some(glutin::config::ColorBufferType::Rgb { r_size: 8, g_size: 8, b_size: 8 });
    configs
        .min_by_key(|config| {
            (config.color_buffer_type() != eight_bits, config.num_samples(), config.alpha_size())
        })
        .ok_or_else(|| unusable("no pixel format fits"))
}

fn create_context(
    config: &Config,
    window: Option<RawWindowHandle>,
    debug: bool,
) -> Result<PossiblyCurrentContext, GpuError> {
    let create = |robustness| {
        let attributes = ContextAttributesBuilder::new()
            .with_context_api(ContextApi::OpenGl(Some(Version::new(4, 5))))
            .with_profile(GlProfile::Core)
            .with_debug(debug)
            .with_robustness(robustness)
            .build(window);
        // SAFETY: any window in the attributes is alive.
        unsafe { config.display().create_context(config, &attributes) }
    };
    // Only a robust context is told that it was lost.
    let context =
        create(Robustness::RobustLoseContextOnReset).or_else(|_| create(Robustness::NotRobust));
    Ok(context
        .map_err(|error| unusable(format!("no version 4.5 core context: {error}")))?
        .treat_as_possibly_current())
}

impl Context {
    pub fn new(desc: &DeviceDesc) -> Result<Self, GpuError> {
        let debug = desc.validation.is_some();
        let native = match &desc.window {
            Some(window) => Native::windowed(window, debug)?,
            None => Native::headless(debug)?,
        };
        native.make_current().map_err(unusable)?;
        let display = native.context.display();
        let clip_control = display.get_proc_address(c"glClipControl");
        if clip_control.is_null() {
            return Err(unusable("glClipControl is missing"));
        }
        // SAFETY: the context is current, and that is glClipControl's signature.
        unsafe {
            let mut gl =
                glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name));
            let clip_control = std::mem::transmute::<
                *const c_void,
                unsafe extern "system" fn(u32, u32),
            >(clip_control);
            clip_control(glow::UPPER_LEFT, glow::ZERO_TO_ONE);
            gl.enable(glow::SCISSOR_TEST);
            if let Some(log) = &desc.validation {
                report_debug_output(&mut gl, log.clone())?;
            }
            let info = describe(&gl).with(desc.forced);
            let anisotropic =
                gl.supported_extensions().contains("GL_EXT_texture_filter_anisotropic");
            let max_anisotropy = match anisotropic && !info.software {
                true => gl.get_parameter_f32(glow::MAX_TEXTURE_MAX_ANISOTROPY),
                false => 1.0,
            };
            let framebuffer = gl.create_named_framebuffer().map_err(GpuError::Driver)?;
            Ok(Self {
                gl,
                info,
                max_anisotropy,
                framebuffer,
                asked_size: UVec2::ZERO,
                vsync: None,
                native,
            })
        }
    }

    pub fn current(&self) -> Result<&glow::Context, GpuError> {
        self.native.make_current().map_err(native_error)?;
        Ok(&self.gl)
    }

    /// The error that GL has raised since the last call, if any.
    pub fn take_error(&self) -> Result<(), GpuError> {
        // GL keeps a flag for each kind of error, and one left set would fail a later, valid call.
        // SAFETY: callers have made the context current.
        let flags = (0..8).map(|_| unsafe { self.gl.get_error() });
        // The gravest errors have the highest codes.
        match flags.take_while(|&flag| flag != glow::NO_ERROR).max().unwrap_or(glow::NO_ERROR) {
            glow::NO_ERROR => Ok(()),
            glow::OUT_OF_MEMORY => Err(GpuError::OutOfMemory),
            glow::CONTEXT_LOST => Err(GpuError::DeviceLost),
            other => Err(GpuError::Driver(format!("OpenGL error {other:#06x}"))),
        }
    }

    pub fn resize(&mut self, size: UVec2, vsync: bool) {
        let Native { context, surface: Some(surface), .. } = &self.native else { return };
        let (Some(width), Some(height)) = (NonZeroU32::new(size.x), NonZeroU32::new(size.y)) else {
            return;
        };
        if std::mem::replace(&mut self.asked_size, size) != size {
            surface.resize(context, width, height);
        }
        if self.vsync.replace(vsync) != Some(vsync) {
            let interval =
                if vsync { SwapInterval::Wait(NonZeroU32::MIN) } else { SwapInterval::DontWait };
            if let Err(error) = self
                .native
                .make_current()
                .and_then(|()| surface.set_swap_interval(context, interval))
            {
                log::warn!("cannot switch vsync: {error}");
            }
        }
    }

    pub fn window_size(&self) -> UVec2 {
        let size = |surface: &Surface<_>| Some(UVec2::new(surface.width()?, surface.height()?));
        // On Wayland a surface takes the size that was asked for only once it is drawn to.
        let queried =
            self.native.surface.as_ref().filter(|_| !self.native.is_wayland).and_then(size);
        queried.unwrap_or(self.asked_size)
    }

    pub fn swap_buffers(&self) -> Result<(), GpuError> {
        let swap =
            |surface: &Surface<_>| surface.swap_buffers(&self.native.context).map_err(native_error);
        self.native.surface.as_ref().map_or(Ok(()), swap)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // glow takes its debug callback off whichever context is current.
        self.native.make_current().ok();
    }
}

fn native_error(error: glutin::error::Error) -> GpuError {
    match error.error_kind() {
        glutin::error::ErrorKind::ContextLost => GpuError::DeviceLost,
        glutin::error::ErrorKind::OutOfMemory => GpuError::OutOfMemory,
        _ => GpuError::driver(error),
    }
}

/// # Safety
/// The context must be current.
unsafe fn report_debug_output(gl: &mut glow::Context, log: ValidationLog) -> Result<(), GpuError> {
    if !gl.supports_debug() {
        return Err(GpuError::ValidationUnavailable("the OpenGL driver has no KHR_debug"));
    }
    // SAFETY: passed on to the caller.
    unsafe {
        gl.enable(glow::DEBUG_OUTPUT);
        gl.enable(glow::DEBUG_OUTPUT_SYNCHRONOUS);
        gl.debug_message_callback(move |_source, kind, _id, _severity, message| match kind {
            // Drivers chat through these two: where a buffer lives, that a shader was recompiled.
            glow::DEBUG_TYPE_OTHER | glow::DEBUG_TYPE_PERFORMANCE => {
                log::debug!("OpenGL: {message}")
            }
            _ => log.report(message),
        });
    }
    Ok(())
}

/// # Safety
/// The context must be current.
unsafe fn describe(gl: &glow::Context) -> DeviceInfo {
    const SUBGROUP_SIZE: u32 = 0x9532;
    const SUBGROUP_SUPPORTED_STAGES: u32 = 0x9533;
    const SUBGROUP_SUPPORTED_FEATURES: u32 = 0x9534;
    /// naga asks for all but the clustered operations, whichever a shader uses.
    const NEEDED_FEATURES: i32 = 0b1011_1111;
    // SAFETY: passed on to the caller.
    unsafe {
        let name = gl.get_parameter_string(glow::RENDERER);
        let software =
            ["llvmpipe", "softpipe", "Basic Render"].iter().any(|driver| name.contains(driver));
        let has_subgroups = gl.supported_extensions().contains("GL_KHR_shader_subgroup");
        DeviceInfo {
            backend: Backend::Gl,
            name,
            driver: gl.get_parameter_string(glow::VERSION),
            software,
            cuts_loops_short: software,
            subgroup_size: if has_subgroups {
                gl.get_parameter_i32(SUBGROUP_SIZE) as u32
            } else {
                0
            },
            subgroups: has_subgroups
                && gl.get_parameter_i32(SUBGROUP_SUPPORTED_STAGES) as u32
                    & glow::COMPUTE_SHADER_BIT
                    != 0
                && gl.get_parameter_i32(SUBGROUP_SUPPORTED_FEATURES) & NEEDED_FEATURES
                    == NEEDED_FEATURES,
            mapped_memory_is_local: software,
            max_texture_size: gl.get_parameter_i32(glow::MAX_TEXTURE_SIZE) as u32,
            max_storage_buffer_size: gl
                .get_parameter_i64(glow::MAX_SHADER_STORAGE_BLOCK_SIZE)
                .min(i32::MAX.into()) as u64,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn debug_output_reports_a_deliberate_error() {
        let log = ValidationLog::default();
        let context =
            Context::new(&DeviceDesc { validation: Some(log.clone()), ..Default::default() })
                .unwrap();
        // SAFETY: an unknown capability raises an error and does nothing.
        unsafe { context.gl.enable(glow::TEXTURE0) };
        assert_eq!(log.messages().len(), 1);
        assert!(context.take_error().is_err());
    }
}
