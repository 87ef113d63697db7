//! What can go wrong in a back end.

use std::{
    fmt::Display,
    sync::{Arc, Mutex, PoisonError},
};

use super::backend::Backend;

/// A failure of the graphics device or its driver.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// No driver offers Vulkan 1.3 or OpenGL 4.5.
    #[error(
        "no usable graphics driver ({0}). Install your GPU's driver, or Mesa's software drivers: \
         on Debian or Ubuntu, `apt install mesa-vulkan-drivers libvulkan1 libegl1 libgl1-mesa-dri`"
    )]
    NoDevice(String),
    /// Validation was asked for, and the driver or layer for it is missing.
    #[error("cannot validate: {0}")]
    ValidationUnavailable(&'static str),
    /// The device was reset or removed. Drop the renderer and make a new one.
    #[error("the graphics device was lost")]
    DeviceLost,
    /// GPU memory ran out. A frame that needs less can still be drawn.
    #[error("out of GPU memory")]
    OutOfMemory,
    /// Something is larger than the device allows.
    #[error("{what} needs {needed} {unit}, and the device's limit is {limit}")]
    Limit {
        /// The buffer or texture.
        what: &'static str,
        /// What `needed` and `limit` count.
        unit: &'static str,
        /// The size asked for.
        needed: u64,
        /// The largest size that the device takes.
        limit: u64,
    },
    /// A shader declares a resource that its pass does not supply.
    #[error("the {pass} pass has no {kind} named `{name}`")]
    Unbound {
        /// The pass.
        pass: &'static str,
        /// What the shader declared.
        kind: &'static str,
        /// The shader's name for it.
        name: String,
    },
    /// Any other failure, in the driver's words.
    #[error("graphics driver: {0}")]
    Driver(String),
}

impl GpuError {
    pub(super) fn no_device(backend: Backend, cause: impl Display) -> Self {
        Self::NoDevice(format!("{backend}: {cause}"))
    }

    pub(super) fn driver(cause: impl Display) -> Self {
        Self::Driver(cause.to_string())
    }
}

/// Collects what Vulkan's validation layer or OpenGL's debug output reports.
///
/// Clones share one log, so a clone that outlives the renderer also sees its shutdown.
#[derive(Clone, Debug, Default)]
pub struct ValidationLog(Arc<Mutex<Vec<String>>>);

impl ValidationLog {
    /// A fault that repeats every frame must not fill memory.
    const CAPACITY: usize = 100;

    /// The first hundred messages. A correct run has none.
    pub fn messages(&self) -> Vec<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(super) fn report(&self, message: &str) {
        let mut messages = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if messages.len() < Self::CAPACITY {
            log::error!("validation: {message}");
            messages.push(message.to_owned());
        }
    }
}
