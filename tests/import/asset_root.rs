//! Which files a file may name, and how it may spell them.

use std::io::ErrorKind::PermissionDenied;
use std::{fs, path::PathBuf};

use froxel::import::{Gltf, ImportError, ImportErrorKind, ImportOptions, load_gltf};

use crate::file::*;

/// A fresh folder, in which the model is `game/models/a.gltf`.
struct Disk(tempfile::TempDir);

impl Disk {
    /// Each of these files holds the triangle's buffer.
    fn with(buffers: &[&str]) -> Self {
        let disk = Self(tempfile::tempdir().unwrap());
        for name in buffers.iter().chain(&["game/models/a.gltf"]) {
            fs::create_dir_all(disk.path(name).parent().unwrap()).unwrap();
            fs::write(disk.path(name), File::triangle().buffer).unwrap();
        }
        disk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn load(&self, uri: &str, root: Option<&str>) -> Result<Gltf, ImportError> {
        let model = self.path("game/models/a.gltf");
        fs::write(&model, File::triangle().gltf(uri)).unwrap();
        let asset_root = root.map(|root| self.path(root));
        load_gltf(model, &ImportOptions { asset_root, ..Default::default() })
    }

    #[track_caller]
    fn assert_reads(&self, uri: &str, root: Option<&str>, name: &str) {
        let gltf = self.load(uri, root).unwrap();
        assert_eq!(gltf.files, [self.path("game/models/a.gltf"), self.path(name)]);
        assert!(gltf.warnings.is_empty() && gltf.scene.instances().1.len() == 1);
    }

    #[track_caller]
    fn assert_refuses(&self, uri: &str, root: Option<&str>) {
        let error = self.load(uri, root).unwrap_err();
        assert_eq!(error.kind, ImportErrorKind::Io(PermissionDenied), "{error}");
        assert!(error.cause.contains("--asset-root"), "{error}");
    }
}

#[test]
fn reads_stay_under_the_asset_root() {
    let disk =
        Disk::with(&["far.bin", "game/data/near.BIN", "game/notes.txt", "game/models/own/data"]);
    disk.assert_reads("own/data", None, "game/models/own/data");
    disk.assert_reads("../data/near.BIN", None, "game/data/near.BIN");
    disk.assert_reads("../../far.bin", Some(""), "far.bin");
    for uri in ["../../far.bin", "%2e%2e/%2e%2e/far.bin", "..\\..\\far.bin", "../notes.txt"] {
        disk.assert_refuses(uri, None);
    }
    disk.assert_refuses("../notes.txt", Some(""));
    disk.assert_refuses("../data/near.BIN", Some("game/models"));
    assert!(disk.load("own/data", Some("nowhere")).unwrap_err().cause.contains("the asset root"));
}

#[cfg(unix)]
#[test]
fn neither_links_nor_absolute_paths_lead_out() {
    let disk = Disk::with(&["far.bin", "game/near.bin", "game/notes.txt"]);
    for (link, target) in
        [("a.bin", "far.bin"), ("up", ""), ("b.bin", "game/notes.txt"), ("c.bin", "game/near.bin")]
    {
        std::os::unix::fs::symlink(disk.path(target), disk.path("game/models").join(link)).unwrap();
    }
    for uri in ["a.bin", "A.BIN", "up/far.bin", "b.bin", disk.path("far.bin").to_str().unwrap()] {
        disk.assert_refuses(uri, None);
    }
    disk.assert_reads("c.bin", None, "game/near.bin");
}

#[cfg(target_os = "linux")]
#[test]
fn letter_case_and_unicode_form_do_not_matter_unless_two_files_fit() {
    let (composed, apart) = ("game/models/\u{c9}t\u{e9}.bin", "game/Data/Cafe\u{301}.bin");
    let disk = Disk::with(&[composed, apart, "game/models/b.bin", "game/models/B.bin"]);
    disk.assert_reads("e\u{301}te\u{301}.BIN", None, composed);
    disk.assert_reads("../DATA/caf%C3%A9.bin", None, apart);
    disk.assert_reads("B.bin", None, "game/models/B.bin");
    let error = disk.load("b.BIN", None).unwrap_err();
    assert!(error.cause.contains("b.bin") && error.cause.contains("B.bin"), "{error}");
}
