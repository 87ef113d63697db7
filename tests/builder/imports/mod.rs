//! The direction of imports under `src/`: down the list of modules, and never in a circle.

mod resolve;
mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// A top-level module imports only from those before it.
const ORDER: &[&str] = &[
    "non_exhaustive",
    "jobs",
    "ranges",
    "camera",
    "light",
    "cluster",
    "raster",
    "scene",
    "import",
    "trace",
    "gpu",
    "render",
    "demo",
    "stage",
    "viewer",
    "cli",
];

/// The modules that are held to the rules.
const CHECKED: &[&str] = &[
    "camera", "light", "cluster", "scene", "import", "trace", "gpu", "render", "demo", "stage",
    "viewer", "cli",
];

/// For each file, the files that define what it names.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn top_level(file: &str) -> &str {
    file.split(['/', '.']).next().unwrap()
}

/// The files that `start` leads to without leaving its top-level module.
fn reachable<'a>(imports: &'a Imports, start: &'a str) -> BTreeSet<&'a str> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(file) = pending.pop() {
        let inside = imports[file].iter().filter(|other| top_level(other) == top_level(start));
        pending.extend(inside.map(String::as_str).filter(|&other| found.insert(other)));
    }
    found
}

/// `files` has each file's path under `src/`, and its text.
fn faults(files: &[(String, String)]) -> BTreeSet<String> {
    let imports = resolve::imports(files);
    let rank = |file: &str| ORDER.iter().position(|&name| name == top_level(file));
    let mut faults = BTreeSet::new();
    for (file, targets) in imports.iter().filter(|(file, _)| CHECKED.contains(&top_level(file))) {
        let below =
            targets.iter().filter(|target| rank(target).is_none() || rank(target) > rank(file));
        faults.extend(
            below.map(|target| format!("{file} imports from {target}, which is not above it")),
        );
        let mut circle = reachable(&imports, file);
        circle.retain(|other| reachable(&imports, other).contains(file.as_str()));
        if !circle.is_empty() {
            faults.insert(format!("a circle: {}", Vec::from_iter(circle).join(" ")));
        }
    }
    faults
}

fn read_folder(folder: &Path, prefix: &str, files: &mut Vec<(String, String)>) {
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            read_folder(&entry.path(), &format!("{name}/"), files);
        } else if name.ends_with(".rs") {
            files.push((name, std::fs::read_to_string(entry.path()).unwrap()));
        }
    }
}

#[test]
fn imports_go_one_way() {
    let mut files = Vec::new();
    read_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "", &mut files);
    for module in CHECKED {
        assert!(files.iter().any(|(file, _)| top_level(file) == *module), "{module} is missing");
    }
    let faults = Vec::from_iter(faults(&files));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_wrong_import_is_found_however_it_is_spelled() {
    // `b.rs` imports from `a.rs`, and each case adds to `a.rs`.
    let check = |addition: &str| {
        let files = [
            ("lib.rs", "pub use cluster::Grid; pub use camera::*;"),
            ("camera/mod.rs", "pub struct View;"),
            ("cluster/mod.rs", "pub struct Grid;"),
            (
                "light/mod.rs",
                "mod a; mod b; pub use b::{B as Bee, make}; pub enum Error { Bad(a::A) }",
            ),
            ("light/a.rs", &format!("use crate::View; pub struct A; {addition}")),
            ("light/b.rs", "use super::a::A; pub struct B(A); pub fn make() {}"),
        ];
        Vec::from_iter(faults(&files.map(|(file, text)| (file.to_owned(), text.to_owned()))))
    };
    for harmless in [
        "// use super::b::B;",
        r##"const TEXT: [&str; 2] = ["\" super::b::B", r#"" super::b::B"#];"##,
        "use super::*; pub(super) fn own(b: A) { b.make() }",
        "#[cfg(test)] mod tests { use crate::Grid; }",
    ] {
        assert_eq!(check(harmless), [""; 0], "{harmless}");
    }
    for circle in [
        "use super::b::B;",
        "use super::Bee;",
        "use crate::{camera::View as Eye, light::{self, b::{B}}};",
        "use super::b; fn own() { b::make() }",
        "use super::*; fn own<'a>(_: &'a A) { let _ = '\"'; make() }",
        "mod inner { type Own = super::super::Bee; }",
        "#[cfg(test)] mod tests { fn any() {} } type Own = crate::light::Bee;",
    ] {
        assert_eq!(check(circle), ["a circle: light/a.rs light/b.rs"], "{circle}");
    }
    assert_eq!(check("use super::Error;"), ["a circle: light/a.rs light/b.rs light/mod.rs"]);
    let upward = "light/a.rs imports from cluster/mod.rs, which is not above it";
    for spelling in ["use crate::Grid;", "type Own = crate::cluster::Grid;"] {
        assert_eq!(check(spelling), [upward]);
    }
}
