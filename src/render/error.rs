//! Why a frame could not be drawn.

use std::{fmt, path::PathBuf};

use crate::{CameraError, cluster::ClusterError, gpu::GpuError, scene::SceneError};

/// A failure of the renderer. After any but [`GpuError::DeviceLost`], the next valid frame works.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RenderError {
    /// The device or its driver failed.
    #[error(transparent)]
    Gpu(#[from] GpuError),
    /// The camera encloses no volume.
    #[error(transparent)]
    Camera(#[from] CameraError),
    /// The clusters could not be built.
    #[error(transparent)]
    Clusters(#[from] ClusterError),
    /// A shader does not compile.
    #[error(transparent)]
    Shader(#[from] ShaderError),
    /// A view names a texture that the scene does not have.
    #[error(transparent)]
    Scene(#[from] SceneError),
    /// A pass's resources do not fit its shader.
    #[error("the {pass} pass: {cause}")]
    Pass {
        /// The pass's name.
        pass: &'static str,
        /// What does not fit.
        cause: String,
    },
    /// A file or folder could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// What was being read.
        path: PathBuf,
        /// What went wrong.
        cause: String,
    },
    /// A value is outside its range.
    #[error("{name} must be {expected}")]
    Invalid {
        /// The setting or argument.
        name: &'static str,
        /// What it may be.
        expected: &'static str,
    },
}

impl RenderError {
    pub(super) fn read(path: impl Into<PathBuf>, cause: impl fmt::Display) -> Self {
        Self::Read { path: path.into(), cause: cause.to_string() }
    }

    pub(super) fn unless(
        valid: bool,
        name: &'static str,
        expected: &'static str,
    ) -> Result<(), Self> {
        if valid { Ok(()) } else { Err(Self::Invalid { name, expected }) }
    }
}

/// A fault in a shader's source.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}:{line}: {message}", file.display())]
pub struct ShaderError {
    /// An override's path, or a built-in shader's name.
    pub file: PathBuf,
    /// Counted from 1.
    pub line: usize,
    /// What is wrong there.
    pub message: String,
}
