//! `froxel view`, the default command.

use anyhow::{Context, Result};
use froxel::viewer::{Exhibit, Viewer, ViewerOptions, save_new_png};

use crate::{
    interrupt,
    options::{Options, within},
    progress,
    setup::Setup,
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Exits after N frames
    #[arg(long, value_name = "N", value_parser = within(1..=u64::MAX))]
    frames: Option<u64>,
    /// Starts with the flame graph open
    #[arg(long)]
    flame_graph: bool,
    /// Serves the profile to puffin_viewer [default: 127.0.0.1:8585]
    #[arg(long, value_name = "ADDRESS:PORT", num_args = 0..=1, require_equals = true, default_missing_value = "127.0.0.1:8585")]
    profile_server: Option<std::net::SocketAddr>,
    #[command(flatten)]
    pub options: Options,
}

impl Args {
    pub fn run(&self, setup: Setup) -> Result<()> {
        let viewer = match Viewer::connect() {
            Ok(viewer) => viewer,
            Err(error) => {
                log::info!("{error}, so rendering a picture instead");
                return save_picture(&setup, self.options.samples);
            }
        };
        let _server = self.profile_server.map(serve_profile).transpose()?;
        let Setup { stage, camera, settings, size, renderer_options: renderer, .. } = setup;
        let (file, recipe) = (self.options.scene.clone(), self.options.recipe());
        let (frames, flame_graph, import) = (self.frames, self.flame_graph, self.options.import());
        let mut spinner = Some(progress::spinner("drawing the first frame"));
        viewer.run_with(
            Exhibit { stage, camera, settings, file, recipe, ..Exhibit::default() },
            ViewerOptions { size, renderer, frames, flame_graph, import, ..Default::default() },
            || drop(spinner.take()),
        )?;
        Ok(())
    }
}

fn save_picture(setup: &Setup, samples: Option<u32>) -> Result<()> {
    let _spinner = progress::spinner("rendering");
    let mut renderer = setup.renderer()?;
    if renderer.device().software && samples.is_none() {
        log::info!("a software driver is slow, so this takes one sample; --samples 8 is smoother");
        renderer.settings.still_samples = 1;
    }
    let picture = renderer.render_still(&setup.stage.scene, &setup.camera)?;
    renderer.finish()?;
    log::info!("saved {}", interrupt::held_back(|| save_new_png(&picture))??.display());
    Ok(())
}

fn serve_profile(address: std::net::SocketAddr) -> Result<puffin_http::Server> {
    let server = puffin_http::Server::new(&address.to_string())
        .with_context(|| format!("cannot serve the profile on {address}"))?;
    puffin::set_scopes_on(true);
    log::info!("serving the profile: puffin_viewer --url {address}");
    Ok(server)
}
