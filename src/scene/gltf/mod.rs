//! glTF 2.0 import. `docs/gltf.md` lists what is supported, and the limits.
//!
//! The `gltf` crate supplies the schema. Data is read here, since that crate's readers panic on bad
//! files and know no quantized or compressed data.

mod accessor;
mod animation;
mod assemble;
mod buffers;
mod deform;
mod document;
mod draco;
mod error;
mod files;
mod glass;
mod hierarchy;
mod images;
mod limits;
mod material;
mod optics;
mod primitive;
mod rig;

use std::path::Path;

pub use error::{ImportError, ImportErrorKind};
pub(super) use rig::Rig;

use self::buffers::Buffers;
use self::document::Document;
use self::error::Result;
use self::files::Files;
use self::limits::Allowance;
use super::Stage;

impl Stage {
    /// Loads a `.gltf` or `.glb` file, posed at time 0. Only local regular files are read.
    ///
    /// The file's lights all ask for shadows, and the renderer's budget decides which get them.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ImportError> {
        Self::load_with_progress(path, |_| {})
    }

    /// Like [`Self::load`], and tells `progress` the share that is done, rising from 0 to 1. The
    /// calls come from any thread, one at a time.
    pub fn load_with_progress(
        path: impl AsRef<Path>,
        progress: impl Fn(f32) + Sync,
    ) -> Result<Self, ImportError> {
        puffin::profile_function!();
        let path = path.as_ref();
        progress(0.0);
        let stage = import(path, &progress).map_err(|fault| fault.in_file(path))?;
        for warning in stage.warnings() {
            log::warn!("{}: {warning}", path.display());
        }
        progress(1.0);
        Ok(stage)
    }
}

/// An opened file: what every step of an import reads from.
struct Source<'a> {
    document: &'a Document,
    files: &'a Files,
    views: Vec<std::borrow::Cow<'a, [u8]>>,
    allowance: &'a Allowance,
}

fn import(path: &Path, progress: &(dyn Fn(f32) + Sync)) -> Result<Stage> {
    let files = Files::beside(path);
    let bytes = files.read(path, u64::MAX)?;
    let (document, binary_chunk) = Document::parse(&bytes)?;
    let buffers = Buffers::load(&document, &files, binary_chunk)?;
    let allowance = Allowance::for_geometry(files.bytes_read());
    let views = buffers.views(&document, &allowance)?;
    let source = Source { document: &document, files: &files, views, allowance: &allowance };
    assemble::assemble(&source, progress)
}
