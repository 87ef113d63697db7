//! The instance, the choice of device, and validation.

use std::{
    ffi::{CStr, c_void},
    sync::Arc,
};

use ash::{ext, khr, vk};

use crate::gpu::{Backend, DeviceDesc, DeviceInfo, GpuError, ValidationLog, Window};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// One more than Vulkan guarantees: shaders may use groups 0 to 4.
const DESCRIPTOR_SETS: u32 = 5;

pub(super) struct Context {
    pub device: ash::Device,
    pub physical: vk::PhysicalDevice,
    pub family: u32,
    pub queue: vk::Queue,
    pub limits: vk::PhysicalDeviceLimits,
    pub info: DeviceInfo,
    /// 1 where anisotropic filtering is off.
    pub max_anisotropy: f32,
    pub instance: Instance,
}

pub(super) struct Instance {
    pub raw: ash::Instance,
    pub surfaces: khr::surface::Instance,
    /// Null when headless.
    pub surface: vk::SurfaceKHR,
    messenger: vk::DebugUtilsMessengerEXT,
    entry: ash::Entry,
    /// The messenger points at this.
    _log: Option<Box<ValidationLog>>,
    _window: Option<Arc<dyn Window>>,
}

// SAFETY: other threads only create pipelines, which Vulkan allows. They never touch the window,
// and are joined before the device's own thread drops the last reference.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

fn unusable(cause: impl std::fmt::Display) -> GpuError {
    GpuError::no_device(Backend::Vulkan, cause)
}

impl Instance {
    fn new(desc: &DeviceDesc) -> Result<Self, GpuError> {
        // SAFETY: the system's Vulkan loader is trusted to be one.
        let entry = unsafe { ash::Entry::load() }.map_err(unusable)?;
        let handles = match &desc.window {
            Some(window) => Some((
                window.display_handle().map_err(unusable)?.as_raw(),
                window.window_handle().map_err(unusable)?.as_raw(),
            )),
            None => None,
        };
        let mut extensions = match handles {
            Some((display, _)) => {
                ash_window::enumerate_required_extensions(display).map_err(unusable)?.to_vec()
            }
            None => Vec::new(),
        };
        let log = desc.validation.clone().map(Box::new);
        let layers = [VALIDATION_LAYER.as_ptr()];
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        let mut during_creation = log.as_deref().map(messenger_info);
        let app =
            vk::ApplicationInfo::default().engine_name(c"froxel").api_version(vk::API_VERSION_1_3);
        let mut info = vk::InstanceCreateInfo::default().application_info(&app);
        if let Some(messenger) = &mut during_creation {
            extensions
                .extend([ext::debug_utils::NAME.as_ptr(), ext::validation_features::NAME.as_ptr()]);
            info = info.enabled_layer_names(&layers).push_next(&mut checks).push_next(messenger);
        }
        // SAFETY: everything that `info` points at outlives the call.
        let raw =
            unsafe { entry.create_instance(&info.enabled_extension_names(&extensions), None) }
                .map_err(|error| match error {
                    vk::Result::ERROR_LAYER_NOT_PRESENT => GpuError::ValidationUnavailable(
                        "the Khronos validation layer is missing (Debian: vulkan-validationlayers)",
                    ),
                    other => unusable(other),
                })?;
        let mut this = Self {
            surfaces: khr::surface::Instance::new(&entry, &raw),
            surface: vk::SurfaceKHR::null(),
            messenger: vk::DebugUtilsMessengerEXT::null(),
            raw,
            entry,
            _log: log,
            _window: desc.window.clone(),
        };
        // SAFETY: `this` keeps the log and the window alive for as long as their users.
        unsafe {
            if let Some(log) = &this._log {
                this.messenger = ext::debug_utils::Instance::new(&this.entry, &this.raw)
                    .create_debug_utils_messenger(&messenger_info(log), None)?;
            }
            if let Some((display, window)) = handles {
                this.surface =
                    ash_window::create_surface(&this.entry, &this.raw, display, window, None)
                        .map_err(unusable)?;
            }
        }
        Ok(this)
    }

    /// A queue family that draws, computes, keeps time and, with a window, presents.
    fn queue_family(&self, physical: vk::PhysicalDevice) -> Option<u32> {
        let needed = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        // SAFETY: `physical` and the surface belong to this instance.
        unsafe {
            let families = self.raw.get_physical_device_queue_family_properties(physical);
            let presents = |family| {
                self.surface == vk::SurfaceKHR::null()
                    || self.surfaces.get_physical_device_surface_support(
                        physical,
                        family,
                        self.surface,
                    ) == Ok(true)
            };
            let mut families = (0..).zip(families);
            let found = families.find(|(index, family)| {
                family.queue_flags.contains(needed)
                    && family.timestamp_valid_bits > 0
                    && presents(*index)
            });
            found.map(|(index, _)| index)
        }
    }

    fn choose_device(&self) -> Result<(vk::PhysicalDevice, u32), GpuError> {
        // SAFETY: the instance is alive.
        let devices = unsafe { self.raw.enumerate_physical_devices() }.map_err(unusable)?;
        let ranked = devices.into_iter().filter_map(|physical| {
            // SAFETY: `physical` belongs to this instance.
            let (properties, features) = unsafe {
                let raw = &self.raw;
                (
                    raw.get_physical_device_properties(physical),
                    raw.get_physical_device_features(physical),
                )
            };
            let rank = match properties.device_type {
                vk::PhysicalDeviceType::DISCRETE_GPU => 0,
                vk::PhysicalDeviceType::CPU => 2,
                _ => 1,
            };
            let capable = properties.api_version >= vk::API_VERSION_1_3
                && features.depth_clamp == vk::TRUE
                && features.shader_clip_distance == vk::TRUE
                && properties.limits.max_bound_descriptor_sets >= DESCRIPTOR_SETS;
            capable.then_some((rank, physical, self.queue_family(physical)?))
        });
        let (_, physical, family) = ranked.min_by_key(|&(rank, ..)| rank).ok_or_else(|| {
            unusable(format!(
                "no device has version 1.3, clip distances, depth clamping and {DESCRIPTOR_SETS} descriptor sets"
            ))
        })?;
        Ok((physical, family))
    }

    fn describe(&self, physical: vk::PhysicalDevice) -> (DeviceInfo, vk::PhysicalDeviceLimits) {
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut subgroup = vk::PhysicalDeviceSubgroupProperties::default();
        let mut all = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut driver)
            .push_next(&mut subgroup);
        // SAFETY: `physical` belongs to this instance, and has Vulkan 1.3.
        let memory = unsafe {
            self.raw.get_physical_device_properties2(physical, &mut all);
            self.raw.get_physical_device_memory_properties(physical)
        };
        let properties = all.properties;
        let text = |text: Result<&CStr, _>| text.unwrap_or_default().to_string_lossy().into_owned();
        let operations = vk::SubgroupFeatureFlags::VOTE
            | vk::SubgroupFeatureFlags::BALLOT
            | vk::SubgroupFeatureFlags::ARITHMETIC
            | vk::SubgroupFeatureFlags::SHUFFLE;
        let local = vk::MemoryPropertyFlags::DEVICE_LOCAL | vk::MemoryPropertyFlags::HOST_VISIBLE;
        let info = DeviceInfo {
            backend: Backend::Vulkan,
            name: text(properties.device_name_as_c_str()),
            driver: [text(driver.driver_name_as_c_str()), text(driver.driver_info_as_c_str())]
                .join(" "),
            cuts_loops_short: properties.device_type == vk::PhysicalDeviceType::CPU,
            software: properties.device_type == vk::PhysicalDeviceType::CPU,
            subgroups: subgroup.supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
                && subgroup.supported_operations.contains(operations),
            subgroup_size: subgroup.subgroup_size,
            mapped_memory_is_local: (memory.memory_types_as_slice().iter())
                .any(|kind| kind.property_flags.contains(local)),
            max_texture_size: properties.limits.max_image_dimension2_d,
            max_storage_buffer_size: properties.limits.max_storage_buffer_range.into(),
        };
        (info, properties.limits)
    }
}

impl Context {
    pub fn new(desc: &DeviceDesc) -> Result<Self, GpuError> {
        let instance = Instance::new(desc)?;
        let (physical, family) = instance.choose_device()?;
        let (info, limits) = instance.describe(physical);
        let info = info.with(desc.forced);
        // SAFETY: `physical` belongs to this instance.
        let offered = unsafe { instance.raw.get_physical_device_features(physical) };
        // Software drivers emulate anisotropy slowly, each in its own way.
        let anisotropy = offered.sampler_anisotropy == vk::TRUE && !info.software;
        let features = vk::PhysicalDeviceFeatures::default()
            .sampler_anisotropy(anisotropy)
            .depth_clamp(true)
            .fragment_stores_and_atomics(info.software)
            .shader_clip_distance(true);
        let mut features13 = vk::PhysicalDeviceVulkan13Features::default()
            .dynamic_rendering(true)
            .synchronization2(true);
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];
        let extensions: Vec<_> =
            desc.window.iter().map(|_| khr::swapchain::NAME.as_ptr()).collect();
        let create = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&features)
            .push_next(&mut features13);
        // SAFETY: the device has these features, and the queue was asked for.
        let (queue, device) = unsafe {
            let device = instance.raw.create_device(physical, &create, None)?;
            (device.get_device_queue(family, 0), device)
        };
        let max_anisotropy = if anisotropy { limits.max_sampler_anisotropy } else { 1.0 };
        Ok(Self { device, physical, family, queue, limits, info, max_anisotropy, instance })
    }

    /// Before Mesa 23.1, lavapipe folds a uniform buffer's values into a new copy of the shader at
    /// every bind, and never frees the copies: megabytes a frame.
    pub fn recompiles_for_uniforms(&self) -> bool {
        ["llvmpipe Mesa 22.", "llvmpipe Mesa 23.0."]
            .iter()
            .any(|old| self.info.driver.starts_with(old))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: each owner of a child object holds the context, so all of them are gone.
        unsafe { self.device.destroy_device(None) };
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the device and its swapchain are gone, and each handle is destroyed once.
        unsafe {
            if self.surface != vk::SurfaceKHR::null() {
                self.surfaces.destroy_surface(self.surface, None);
            }
            if self.messenger != vk::DebugUtilsMessengerEXT::null() {
                ext::debug_utils::Instance::new(&self.entry, &self.raw)
                    .destroy_debug_utils_messenger(self.messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

fn messenger_info(log: &ValidationLog) -> vk::DebugUtilsMessengerCreateInfoEXT<'static> {
    use vk::{
        DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind,
    };

    unsafe extern "system" fn report(
        _: Severity,
        _: Kind,
        data: *const vk::DebugUtilsMessengerCallbackDataEXT,
        log: *mut c_void,
    ) -> vk::Bool32 {
        // SAFETY: the layer passes valid data, and `log` outlives the instance.
        let (message, log) = unsafe { ((*data).message_as_c_str(), &*log.cast::<ValidationLog>()) };
        log.report(&message.unwrap_or_default().to_string_lossy());
        vk::FALSE
    }

    vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::WARNING | Severity::ERROR)
        .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
        .pfn_user_callback(Some(report))
        .user_data(std::ptr::from_ref(log).cast_mut().cast())
}
