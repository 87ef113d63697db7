//! `froxel verify`.

use std::io::{Write, stdout};

use anyhow::{Result, bail, ensure};
use froxel::image::ImageFormat;

use crate::{options::Options, output::ImagePath, progress, setup::Setup, usage::WrongUsage};

#[derive(clap::Args)]
pub struct Args {
    /// Saves the picture as a .png, with the pixels that disagree in solid red
    #[arg(short, long, value_name = "FILE", value_parser = ImagePath::parser(&[ImageFormat::Png]))]
    output: Option<ImagePath>,
    #[command(flatten)]
    pub options: Options,
}

impl Args {
    pub fn run(&self, setup: Setup) -> Result<()> {
        if setup.settings.shading == froxel::render::Shading::Forward {
            bail!(WrongUsage(
                "--shading forward uses no clusters, so there is nothing to verify".into()
            ));
        }
        let file = self.output.as_ref().map(|output| setup.output(&output.path)).transpose()?;
        let spinner = progress::spinner("verifying");
        let verification = setup.renderer()?.verify(&setup.stage.scene, &setup.camera)?;
        drop(spinner);
        file.map(|file| file.save_image(verification.picture, ImageFormat::Png)).transpose()?;
        let printed = writeln!(stdout(), "{} red pixels", verification.red_pixels);
        ensure!(verification.red_pixels == 0, "the tuned lighting and its references disagree");
        Ok(printed?)
    }
}
