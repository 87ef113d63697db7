//! The scene and settings that the options add up to.

use std::path::{Path, PathBuf};

use anyhow::Result;
use froxel::{
    Camera, ClusterBuilder, Renderer, RendererOptions, Settings, Stage, glam::UVec2,
    render::Exposure,
};

use crate::output::OutputFile;

/// What a command works on.
pub struct Setup {
    pub stage: Stage,
    pub camera: Camera,
    pub settings: Settings,
    pub size: UVec2,
    pub renderer_options: RendererOptions,
    /// Every file that the command reads, or that its scene names.
    pub inputs: Vec<PathBuf>,
}

impl Setup {
    pub fn output(&self, path: &Path) -> Result<OutputFile> {
        OutputFile::new(path, &self.inputs)
    }

    pub fn renderer(&self) -> Result<Renderer> {
        let mut renderer = Renderer::headless(self.size.x, self.size.y, &self.renderer_options)?;
        renderer.settings = self.settings.clone();
        log::info!("{} on {}", renderer.device().backend, renderer.device().name);
        Ok(renderer)
    }

    /// For the commands that need no GPU.
    pub fn builder(&self) -> Result<ClusterBuilder> {
        let mut builder = ClusterBuilder::new();
        builder.set_grid(self.settings.grid)?;
        builder.set_budget(self.settings.budget);
        Ok(builder)
    }

    /// With no picture to measure, automatic exposure is estimated from the lights.
    pub fn exposure_without_gpu(&self) -> f32 {
        match self.settings.exposure {
            Exposure::Ev100(ev100) => Exposure::factor_of_ev100(ev100),
            Exposure::Automatic { .. } => Exposure::estimate_factor(&self.stage.scene),
        }
    }
}
