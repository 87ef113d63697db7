//! Chooses a back end.

use super::backend::Backend;
use super::device::{Device, DeviceDesc};
use super::error::GpuError;

/// Opens the named back end. With none named, a real GPU comes before the order of preference.
pub(crate) fn open(
    backend: Option<Backend>,
    desc: &DeviceDesc,
) -> Result<Box<dyn Device>, GpuError> {
    if let Some(backend) = backend {
        return open_backend(backend, desc);
    }
    let vulkan = match open_backend(Backend::Vulkan, desc) {
        Ok(device) if !device.info().software => return Ok(device),
        Err(error @ GpuError::ValidationUnavailable(_)) => return Err(error),
        other => other,
    };
    match (vulkan, open_backend(Backend::Gl, desc)) {
        (Ok(vulkan), Ok(gl)) if gl.info().software => Ok(vulkan),
        (_, Ok(device)) | (Ok(device), _) => Ok(device),
        (Err(GpuError::NoDevice(vulkan)), Err(GpuError::NoDevice(gl))) => {
            Err(GpuError::NoDevice(format!("{vulkan}; {gl}")))
        }
        (Err(GpuError::NoDevice(_)), Err(error)) | (Err(error), Err(_)) => Err(error),
    }
}

fn open_backend(backend: Backend, desc: &DeviceDesc) -> Result<Box<dyn Device>, GpuError> {
    match backend {
        #[cfg(feature = "vulkan")]
        Backend::Vulkan => Ok(Box::new(super::vulkan::VulkanDevice::new(desc)?)),
        #[cfg(feature = "gl")]
        Backend::Gl => Ok(Box::new(super::gl::GlDevice::new(desc)?)),
        #[cfg(not(all(feature = "vulkan", feature = "gl")))]
        _ => Err(GpuError::no_device(backend, "its cargo feature is off")),
    }
}
