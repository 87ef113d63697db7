//! Notices when the files in the shader folder change.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant, SystemTime},
};

const INTERVAL: Duration = Duration::from_millis(200);

/// Each shader's path, time and length.
type Listing = BTreeSet<(PathBuf, SystemTime, u64)>;

pub struct ShaderWatch {
    folder: PathBuf,
    looked: Instant,
    seen: Listing,
    reported: Listing,
}

impl ShaderWatch {
    pub fn new(folder: PathBuf) -> Self {
        let seen = list(&folder);
        Self { folder, looked: Instant::now(), reported: seen.clone(), seen }
    }

    /// A change counts once it has stood for two looks, since an editor saves in several steps.
    pub fn has_changed(&mut self) -> bool {
        if self.looked.elapsed() < INTERVAL {
            return false;
        }
        self.looked = Instant::now();
        let before = std::mem::replace(&mut self.seen, list(&self.folder));
        let changed = before == self.seen && before != self.reported;
        if changed {
            self.reported = before;
        }
        changed
    }
}

fn list(folder: &Path) -> Listing {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    // macOS keeps a file's metadata in `._NAME`, and editors their locks in other hidden files.
    let is_hidden = |path: &Path| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let shaders = paths
        .filter(|path| path.extension().is_some_and(|kind| kind == "wgsl") && !is_hidden(path));
    let stamp = |path: PathBuf| {
        let metadata = fs::metadata(&path).ok()?;
        Some((path, metadata.modified().ok()?, metadata.len()))
    };
    shaders.filter_map(stamp).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_shaders_are_watched() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["sky.wgsl", "._sky.wgsl", "notes.txt"] {
            fs::write(folder.path().join(name), "").unwrap();
        }
        let paths: Vec<_> = list(folder.path()).into_iter().map(|(path, ..)| path).collect();
        assert_eq!(paths, [folder.path().join("sky.wgsl")]);
    }
}
