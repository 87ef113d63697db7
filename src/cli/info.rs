//! `froxel info`.

use std::io::{Write, stdout};

use anyhow::Result;
use froxel::{
    Budget, Renderer, RendererOptions,
    cluster::{MAX_CLUSTERS, MAX_INDICES, SimdLevel},
    light::MAX_LOCAL_LIGHTS,
    render::Backend,
};

use crate::{
    progress,
    words::{BACKENDS, one_of},
};

#[derive(clap::Args)]
pub struct Args {
    /// Asks only this back end
    #[arg(long, value_parser = one_of(BACKENDS))]
    backend: Option<Backend>,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        let mut out = stdout().lock();
        let levels: Vec<_> = SimdLevel::available().into_iter().map(SimdLevel::name).collect();
        writeln!(out, "froxel {}", env!("CARGO_PKG_VERSION"))?;
        writeln!(out, "SIMD: {} (available: {})", SimdLevel::default().name(), levels.join(", "))?;
        writeln!(out, "Threads: {}", rayon::current_num_threads())?;
        writeln!(
            out,
            "Limits: {MAX_LOCAL_LIGHTS} local lights, {MAX_INDICES} indices, {MAX_CLUSTERS} clusters"
        )?;
        writeln!(
            out,
            "Preset budget: {} lights, {} indices",
            Budget::PRESET.max_lights,
            Budget::PRESET.max_indices
        )?;
        for backend in Backend::ALL
            .into_iter()
            .filter(|&backend| self.backend.is_none_or(|asked| asked == backend))
        {
            let spinner = progress::spinner("opening the device");
            let options = RendererOptions { backend: Some(backend), ..Default::default() };
            let renderer = Renderer::headless(1, 1, &options);
            drop(spinner);
            match renderer {
                Err(error) => writeln!(out, "{backend}: {error}")?,
                Ok(renderer) => {
                    let device = renderer.device();
                    writeln!(
                        out,
                        "{backend}: {}{}",
                        device.name,
                        if device.software { " (software)" } else { "" }
                    )?;
                    writeln!(out, "  driver: {}", device.driver)?;
                    writeln!(out, "  largest texture: {} pixels a side", device.max_texture_size)?;
                    writeln!(
                        out,
                        "  largest buffer: {} MiB",
                        device.max_storage_buffer_size >> 20
                    )?;
                    writeln!(
                        out,
                        "  light loop: {}",
                        if device.subgroups { "narrowed by subgroups" } else { "plain" }
                    )?;
                }
            }
        }
        Ok(())
    }
}
