//! Turns paths and URIs into bytes.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use data_url::DataUrl;
use percent_encoding::percent_decode_str;

use super::error::{Context, Fault, Result};
use super::limits::{Allowance, MAX_FILE_BYTES, MAX_TOTAL_BYTES, check_size};

pub struct Files {
    folder: PathBuf,
    read: Allowance,
}

impl Files {
    pub fn beside(path: &Path) -> Self {
        let folder = path.parent().unwrap_or(path).to_owned();
        Self { folder, read: Allowance::new("all files together", MAX_TOTAL_BYTES) }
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
        let shown: String = uri.chars().take(200).collect();
        let decoded =
            percent_decode_str(uri).decode_utf8().map_err(Fault::invalid).at("URI", &shown)?;
        // Exporters on Windows write its separator.
        let path = decoded.replace('\\', "/");
        let has_scheme = uri.split('/').next().is_some_and(|first| first.contains(':'));
        if has_scheme || path.starts_with("//") {
            return Err(Fault::unsupported(format!(
                "{shown} is not a relative path or a data URI, and only local files are read"
            )));
        }
        let path = self.folder.join(path);
        self.read(&path, wanted).at("cannot read", path.display())
    }
}
