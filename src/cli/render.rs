//! `froxel render`.

use anyhow::{Result, bail};
use froxel::image::{DynamicImage, ImageFormat};

use crate::{options::Options, output::ImagePath, progress, setup::Setup, usage::WrongUsage};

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

fn save(setup: &Setup, ImagePath { path, format }: &ImagePath) -> Result<()> {
    let file = setup.output(path)?;
    let spinner = progress::spinner("rendering");
    let mut renderer = setup.renderer()?;
    let (scene, camera) = (&setup.stage.scene, &setup.camera);
    let image: DynamicImage = match format {
        ImageFormat::OpenExr => renderer.render_radiance(scene, camera)?.into(),
        _ => renderer.render_still(scene, camera)?.into(),
    };
    // So that a profile has the last frames' GPU passes.
    renderer.finish()?;
    drop(spinner);
    file.save_image(image, *format)
}
