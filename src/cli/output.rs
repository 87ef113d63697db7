//! Output files that appear whole or not at all.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use froxel::image::{DynamicImage, ImageFormat};
use tempfile::NamedTempFile;

pub struct OutputFile {
    path: PathBuf,
}

impl OutputFile {
    /// Finds out before any work is done whether the file can be written.
    pub fn new(path: &Path) -> Result<Self> {
        // Through a link to its target, so that the link stays.
        let this = Self { path: fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()) };
        this.draft().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(this)
    }

    /// A file beside the output, which a rename can put in its place.
    fn draft(&self) -> Result<NamedTempFile> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        let draft = tempfile::Builder::new()
            .prefix(".froxel")
            .make_in(folder, |path| File::create_new(path))?;
        if let Ok(existing) = fs::metadata(&self.path) {
            ensure!(existing.is_file(), "it is not a regular file");
            ensure!(!existing.permissions().readonly(), "it is read-only");
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok(draft)
    }

    pub fn write(&self, contents: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
        let write = || {
            let draft = self.draft()?;
            let mut writer = BufWriter::new(draft.as_file());
            contents(&mut writer)?;
            writer.flush()?;
            drop(writer);
            draft.persist(&self.path)?;
            anyhow::Ok(())
        };
        write().with_context(|| format!("cannot write {}", self.path.display()))?;
        log::info!("saved {}", self.path.display());
        Ok(())
    }

    pub fn save_image(&self, image: impl Into<DynamicImage>, format: ImageFormat) -> Result<()> {
        self.write(|writer| Ok(image.into().write_to(writer, format)?))
    }
}

/// A path to an image file, and the format that its extension names.
#[derive(Clone)]
pub struct ImagePath {
    pub path: PathBuf,
    pub format: ImageFormat,
}

impl ImagePath {
    pub fn parser(
        formats: &'static [ImageFormat],
    ) -> impl clap::builder::TypedValueParser<Value = Self> {
        use clap::builder::TypedValueParser;
        clap::builder::PathBufValueParser::new().try_map(move |path| {
            let format =
                ImageFormat::from_path(&path).ok().filter(|format| formats.contains(format));
            let extensions: Vec<_> =
                formats.iter().map(|format| format.extensions_str()[0]).collect();
            format
                .map(|format| Self { path, format })
                .ok_or_else(|| format!("the name must end in .{}", extensions.join(" or .")))
        })
    }
}
