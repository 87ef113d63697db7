//! Turns paths and URIs into bytes, and keeps reads under the asset root.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use data_url::DataUrl;
use image::ImageFormat;
use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use super::error::{Context, Fault, ImportErrorKind, Result};
use super::limits::{Allowance, MAX_FILE_BYTES, MAX_TOTAL_BYTES, check_size};

/// A folder's entries, by their names in lower case and composed form.
type Listing = HashMap<String, Vec<String>>;

pub struct Files {
    /// This and `root` are canonical.
    folder: PathBuf,
    root: PathBuf,
    listings: Mutex<HashMap<PathBuf, Listing>>,
    read: Allowance,
}

impl Files {
    pub fn beside(path: &Path, asset_root: Option<&Path>) -> Result<Self> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path).canonicalize()?;
        let root = match asset_root {
            Some(root) => root.canonicalize().at("the asset root", root.display())?,
            None => folder.parent().unwrap_or(&folder).to_owned(),
        };
        let read = Allowance::new("all files together", MAX_TOTAL_BYTES);
        Ok(Self { folder, root, listings: Mutex::default(), read })
    }

    pub fn bytes_read(&self) -> u64 {
        self.read.spent()
    }

    /// Up to `wanted` bytes from the start of a regular file.
    pub fn read(&self, path: &Path, wanted: u64) -> Result<Vec<u8>> {
        // Asked before opening, because opening a pipe blocks.
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file").into());
        }
        let length = metadata.len().min(wanted);
        check_size("the file", length, MAX_FILE_BYTES)?;
        self.read.spend(length, 1)?;
        let mut bytes = Vec::with_capacity(length as usize);
        File::open(path)?.take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// The content of a data URI, or up to `wanted` bytes of the file that a path names.
    pub fn read_uri(&self, uri: &str, wanted: u64) -> Result<Vec<u8>> {
        if let Ok(data) = DataUrl::process(uri) {
            let decoded = data.decode_to_vec().map_err(Fault::invalid);
            return Ok(decoded.at("data", "URI")?.0);
        }
        let path = self.locate(uri)?;
        self.permit(&path).and_then(|()| self.read(&path, wanted)).at("cannot read", shown(uri))
    }

    /// The canonical path of the file that a URI names.
    pub fn locate(&self, uri: &str) -> Result<PathBuf> {
        let not_local = || {
            Fault::unsupported(format!(
                "{} is not a relative path or a data URI, and only local files are read",
                shown(uri)
            ))
        };
        if uri.split('/').next().is_some_and(|first| first.contains(':')) {
            return Err(not_local());
        }
        let decoded =
            percent_decode_str(uri).decode_utf8().map_err(Fault::invalid).at("URI", shown(uri))?;
        // Exporters on Windows write its separator.
        let path = decoded.replace('\\', "/");
        if path.starts_with("//") {
            return Err(not_local());
        }
        let mut steps = Path::new(&path).components();
        let found = steps.try_fold(self.folder.clone(), |folder, step| self.enter(&folder, step));
        found.at("cannot read", shown(uri))
    }

    /// Windows and macOS ignore letter case, and macOS Unicode form too, so files made there may
    /// spell a name otherwise than the disk does.
    fn enter(&self, folder: &Path, step: Component) -> Result<PathBuf> {
        let missing = match folder.join(step).canonicalize() {
            Err(error) if folder.starts_with(&self.root) => error,
            found => return Ok(found?),
        };
        let name = step.as_os_str().to_string_lossy();
        let mut listings = self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        let listing = listings.entry(folder.to_owned()).or_insert_with(|| list(folder));
        let alike = listing.get(&fold(&name)).ok_or(missing)?;
        let same_case = alike.iter().find(|other| other.nfc().eq(name.nfc()));
        match (same_case, &alike[..]) {
            (Some(found), _) | (None, [found]) => Ok(folder.join(found).canonicalize()?),
            (None, _) => Err(Fault::invalid(format!("{name} may mean {}", alike.join(" or ")))),
        }
    }

    fn permit(&self, path: &Path) -> Result<()> {
        let is_asset = path.extension().is_some_and(|extension| {
            ["bin", "ktx2"].iter().any(|known| extension.eq_ignore_ascii_case(known))
                || ImageFormat::from_extension(extension).is_some()
        });
        let cause = if !path.starts_with(&self.root) {
            format!(
                "it leads out of the asset root, {}; name a folder that holds it with \
                 --asset-root or `ImportOptions::asset_root`",
                self.root.display()
            )
        } else if !path.starts_with(&self.folder) && !is_asset {
            "outside the file's own folder only images and .bin files are read, \
             whatever --asset-root names"
                .into()
        } else {
            return Ok(());
        };
        Err(Fault::new(ImportErrorKind::Io(io::ErrorKind::PermissionDenied), cause))
    }
}

fn shown(uri: &str) -> String {
    uri.chars().take(200).collect()
}

fn fold(name: &str) -> String {
    name.to_lowercase().nfc().collect()
}

fn list(folder: &Path) -> Listing {
    let mut listing = Listing::new();
    let entries = folder.read_dir().into_iter().flatten().flatten();
    for name in entries.filter_map(|entry| entry.file_name().into_string().ok()) {
        listing.entry(fold(&name)).or_default().push(name);
    }
    listing
}
