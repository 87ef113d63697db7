use std::io::ErrorKind::{InvalidInput, NotFound};

use froxel::Stage;
use froxel::scene::ImportErrorKind::{Invalid, Io, TooLarge, Unsupported};
use froxel::scene::{ImportError, ImportErrorKind};
use image::ImageFormat;
use serde_json::{Value, json};

use crate::file::*;
use crate::{animation, geometry};

#[track_caller]
fn assert_refused(result: Result<Stage, ImportError>, kind: ImportErrorKind, cause: &str) {
    let error = result.expect_err(cause);
    let message = error.to_string();
    assert!(
        error.kind == kind && message.contains(cause),
        "expected {kind:?} `{cause}`, got {error:?}"
    );
    assert!(message.starts_with(error.path.to_str().unwrap()), "{message}");
}

/// Loads a file with one property set.
pub fn with(mut file: File, pointer: &str, value: Value) -> Result<Stage, ImportError> {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    file.json.pointer_mut(parent).unwrap()[key] = value;
    file.try_load()
}

#[test]
fn every_truncation_is_refused() {
    let glb = File::triangle().glb();
    for length in 0..glb.len() {
        let cause = match length {
            0 => "empty",
            1..4 => "neither GLB nor",
            _ => "truncated",
        };
        assert_refused(load_files(&[("a.glb", &glb[..length])]), Invalid, cause);
    }
}

#[test]
fn missing_and_short_files_are_named() {
    let file = File::triangle();
    let gltf = file.gltf("data.bin");
    assert_refused(load_files(&[("a.gltf", &gltf)]), Io(NotFound), "data.bin");
    assert_refused(
        load_files(&[("a.gltf", &gltf), ("data.bin", &[0; 9])]),
        Invalid,
        "9 of its 36 bytes",
    );
    let folder = tempfile::tempdir().unwrap();
    assert_refused(Stage::load(folder.path().join("nothing.glb")), Io(NotFound), "nothing.glb");
}

#[test]
fn only_local_regular_files_are_read() {
    let file = File::triangle();
    let folder = [("a.gltf", &file.gltf("folder")[..]), ("folder/b", &[])];
    assert_refused(load_files(&folder), Io(InvalidInput), "not a regular file");

    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let address = server.local_addr().unwrap();
    for uri in [format!("http://{address}/a.bin"), format!("//{address}/a.bin")] {
        assert_refused(
            load_files(&[("a.gltf", &file.gltf(&uri))]),
            Unsupported,
            "only local files",
        );
    }
    assert!(server.accept().is_err(), "the importer connected");
}

#[test]
fn broken_references_and_values_are_named() {
    let triangle = File::triangle;
    for (file, pointer, value, cause) in [
        (triangle(), "/nodes/0/mesh", json!(4), "node 0: mesh 4 is out of range"),
        (triangle(), "/nodes/0/children", json!([0]), "cycle"),
        (
            triangle(),
            "/nodes",
            json!([{"children": [1]}, {"children": [2]}, {"children": [1]}]),
            "cycle",
        ),
        (triangle(), "/nodes/0/scale", json!([1e39, 1, 1]), "node 0: its transform is not finite"),
        (triangle(), "/nodes/0/scale", json!("big"), "nodes[0].scale"),
        (triangle(), "/accessors/0/count", json!(u64::MAX), "accessor 0: with count"),
        (
            triangle(),
            "/accessors/0/type",
            json!("VEC2"),
            "POSITION: accessor 0: its elements have 2",
        ),
        (triangle(), "/bufferViews/0/byteOffset", json!(u64::MAX), "buffer view 0"),
        (geometry::sparse(), "/accessors/0/count", json!(2), "index 2 is out of range"),
        (animation::skinned(), "/skins/0/joints", json!([1]), "joint 1 is out of range"),
    ] {
        assert_refused(with(file, pointer, value), Invalid, cause);
    }
}

#[test]
fn bad_vertex_data_is_named() {
    let mut file = File::triangle();
    file.primitive()["indices"] = file.accessor(U8, &[[0u8], [1], [3]]).into();
    assert_refused(
        file.try_load(),
        Invalid,
        "mesh 0: primitive 0: index 3 is out of range for 3 vertices",
    );
    assert_refused(
        File::with_positions(&[[f32::NAN; 3]; 3]).try_load(),
        Invalid,
        "a vertex is not finite",
    );
}

#[test]
fn other_versions_and_unknown_required_extensions_are_named() {
    assert_refused(with(File::triangle(), "/asset/version", json!("1.0")), Unsupported, "glTF 1.0");
    let mut glb = File::triangle().glb();
    glb[4] = 1;
    for old in [&glb[..], br#"{"asset": {"version": 1}}"#, br#"{"nodes": {"root": {}}}"#] {
        assert_refused(load_files(&[("a.glb", old)]), Unsupported, "this is glTF 1");
    }
    assert_refused(
        with(File::triangle(), "/extensionsRequired", json!(["ACME_voxels"])),
        Unsupported,
        "ACME_voxels",
    );
}

#[test]
fn huge_declared_counts_and_images_are_past_the_limits() {
    for count in [30_000_000, u64::MAX] {
        let zeros = json!([{"componentType": F32, "type": "VEC3", "count": count}]);
        assert_refused(with(File::triangle(), "/accessors", zeros), TooLarge, "past the limit");
    }
    for side in [16_000u16, 60_000] {
        let mut jpeg = image(ImageFormat::Jpeg, &[[0; 4]]);
        let frame = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
        jpeg[frame + 5..frame + 9].copy_from_slice([side.to_be_bytes(); 2].as_flattened());
        let mut file = File::triangle();
        file.texture(&jpeg);
        file.material(json!({"emissiveTexture": {"index": 0}}));
        assert_refused(file.try_load(), TooLarge, &format!("{side}x{side}"));
    }
}
