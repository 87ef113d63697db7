//! `froxel render`.

use anyhow::{Result, bail};
use froxel::image::ImageFormat;

use crate::{
    options::{Options, Setup, WrongUsage},
    output::{ImagePath, OutputFile},
};

#[derive(clap::Args)]
pub struct Args {
    /// A .png of the finished picture, or an .exr of linear radiance in cd/m²
    #[arg(short, long, value_name = "FILE", value_parser = ImagePath::parser(&[ImageFormat::Png, ImageFormat::OpenExr]))]
    output: ImagePath,
    #[command(flatten)]
    pub options: Options,
}

impl Args {
    pub fn run(&self, setup: Setup) -> Result<()> {
        if self.output.format == ImageFormat::OpenExr && setup.settings.debug_view.is_some() {
            bail!(WrongUsage("an .exr holds radiance, so --debug-view needs a .png".into()));
        }
        save(&setup, &self.output)
    }
}

pub fn save(setup: &Setup, ImagePath { path, format }: &ImagePath) -> Result<()> {
    let file = OutputFile::new(path)?;
    let mut renderer = setup.renderer()?;
    let (scene, camera) = (&setup.stage.scene, &setup.camera);
    match format {
        ImageFormat::OpenExr => {
            file.save_image(renderer.render_radiance(scene, camera)?, *format)?
        }
        _ => file.save_image(renderer.render_still(scene, camera)?, *format)?,
    }
    // So that a profile has the last frames' GPU passes.
    renderer.finish()?;
    Ok(())
}
