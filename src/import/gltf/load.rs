//! The steps of an import, in order.

use std::path::{Path, PathBuf};

use super::assemble::{Gltf, assemble};
use super::buffers::Buffers;
use super::document::Document;
use super::error::{ImportError, Result};
use super::files::Files;
use super::limits::Allowance;
use super::source::Source;
use crate::non_exhaustive::NonExhaustive;

/// What an import may read.
#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    /// The folder that a file's buffers and images must lie under, once links are followed. By
    /// default it is the parent of the file's folder, so that `../textures/wood.png` loads.
    pub asset_root: Option<PathBuf>,
    #[doc(hidden)]
    pub _non_exhaustive: NonExhaustive,
}

/// Loads a `.gltf` or `.glb` file, posed at time 0.
///
/// ```no_run
/// use froxel::import::{ImportOptions, load_gltf};
///
/// let options = ImportOptions { asset_root: Some("assets".into()), ..Default::default() };
/// let mut level = load_gltf("assets/levels/one/level.gltf", &options)?;
/// level.animation.play(1.5, &mut level.scene, &mut level.cameras);
/// # Ok::<(), froxel::import::ImportError>(())
/// ```
pub fn load_gltf(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Gltf, ImportError> {
    load_gltf_with_progress(path, options, |_| {})
}

/// Like [`load_gltf`], and tells `progress` the share that is done, rising from 0 to 1. The calls
/// come from any thread, one at a time.
pub fn load_gltf_with_progress(
    path: impl AsRef<Path>,
    options: &ImportOptions,
    progress: impl Fn(f32) + Sync,
) -> Result<Gltf, ImportError> {
    puffin::profile_function!();
    let path = path.as_ref();
    progress(0.0);
    let gltf = import(path, options, &progress).map_err(|fault| fault.in_file(path))?;
    for warning in &gltf.warnings {
        log::warn!("{}: {warning}", path.display());
    }
    progress(1.0);
    Ok(gltf)
}

fn import(path: &Path, options: &ImportOptions, progress: &(dyn Fn(f32) + Sync)) -> Result<Gltf> {
    let files = Files::beside(path, options.asset_root.as_deref())?;
    let bytes = files.read(path, u64::MAX)?;
    let (document, binary_chunk) = Document::parse(&bytes)?;
    let buffers = Buffers::load(&document, &files, binary_chunk)?;
    let allowance = Allowance::for_geometry(files.bytes_read());
    let views = buffers.views(&document, &allowance)?;
    let source = Source { document: &document, files: &files, views, allowance: &allowance };
    let mut gltf = assemble(&source, progress)?;
    let named = document.uris().filter_map(|uri| files.locate(uri).ok());
    gltf.files = [path.to_owned()].into_iter().chain(named).collect();
    Ok(gltf)
}
