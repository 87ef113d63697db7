//! Output files that appear whole or not at all.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use froxel::image::{DynamicImage, ImageFormat};
use same_file::is_same_file;
use tempfile::NamedTempFile;

use crate::{interrupt, progress, usage::WrongUsage};

pub struct OutputFile {
    path: PathBuf,
}

impl OutputFile {
    /// Finds out before any work is done whether the file can be written, and is none of the inputs.
    pub fn new(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        // Through a link to its target, so that the link stays.
        let this = Self { path: fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()) };
        if let Some(input) = inputs.iter().find(|input| this.is(input)) {
            let (path, input) = (path.display(), input.display());
            bail!(WrongUsage(format!(
                "writing {path} would replace the input {input}; name another file"
            )));
        }
        interrupt::held_back(|| this.draft().map(drop))?
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(this)
    }

    fn is(&self, other: &Path) -> bool {
        // Comparing opens both, and opening a pipe blocks.
        self.path.is_file()
            && other.is_file()
            && is_same_file(&self.path, other)
                .unwrap_or_else(|_| other.canonicalize().is_ok_and(|it| it == self.path))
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
        let _spinner = progress::spinner("saving");
        interrupt::held_back(write)?
            .with_context(|| format!("cannot write {}", self.path.display()))?;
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

#[cfg(all(test, unix))]
mod tests {
    use std::{os::unix::process::ExitStatusExt, process::Command};

    use signal_hook::{consts::SIGINT, low_level::raise};

    use super::*;

    #[test]
    fn ctrl_c_stops_the_program_and_leaves_no_draft() {
        if let Ok(moment) = std::env::var("INTERRUPT") {
            let interrupt = |now| if moment == now { raise(SIGINT) } else { Ok(()) };
            let file = OutputFile::new(Path::new("out"), &[]).unwrap();
            interrupt("before").unwrap();
            return file
                .write(|writer| Ok(interrupt("during").and(writer.write_all(b"new"))?))
                .unwrap();
        }
        for (moment, content) in [("before", "old"), ("during", "new")] {
            let folder = tempfile::tempdir().unwrap();
            fs::write(folder.path().join("out"), "old").unwrap();
            let mut child = Command::new(std::env::current_exe().unwrap());
            let child = child.arg("ctrl_c_stops").env("INTERRUPT", moment).current_dir(&folder);
            assert_eq!(child.output().unwrap().status.signal(), Some(SIGINT));
            assert_eq!(folder.path().read_dir().unwrap().count(), 1);
            assert_eq!(fs::read_to_string(folder.path().join("out")).unwrap(), content);
        }
    }
}
