use froxel::glam::Vec3;
use image::ImageFormat;
use meshoptimizer_rs::{Workspace, codec};
use serde_json::json;

use crate::file::*;

const COLOR: [u8; 4] = [200, 100, 50, 255];

/// A rectangle of 2 by 1 that faces +Z, with byte colours of (255, 51, 0).
pub fn draco() -> File {
    let mut file = File::triangle();
    let view = file.view(include_bytes!("rectangle.drc"));
    file.json["accessors"] = json!([
        {"componentType": F32, "type": "VEC3", "count": 4},
        {"componentType": U8, "normalized": true, "type": "VEC3", "count": 4},
    ]);
    let attributes = json!({"POSITION": 0, "COLOR_0": 1});
    let extension = json!({"bufferView": view, "attributes": attributes});
    *file.primitive() =
        json!({"attributes": attributes, "extensions": {"KHR_draco_mesh_compression": extension}});
    file.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    file
}

#[test]
fn draco_is_decoded() {
    let stage = draco().load();
    let areas = corners(&stage, 0);
    let areas = areas.chunks(3).map(|t| (t[1] - t[0]).cross(t[2] - t[0]) / 2.0);
    assert!(areas.sum::<Vec3>().abs_diff_eq(Vec3::Z * 2.0, 0.01));
    assert!(
        first_mesh(&stage).vertices().iter().all(|vertex| vertex.color == [1.0, 0.2, 0.0, 1.0])
    );
}

pub fn meshopt(extension: &str) -> File {
    let mut file = File::triangle();
    let workspace = &mut Workspace::default();
    let vertices = codec::encode_vertex_buffer(
        bytemuck::bytes_of(&TRIANGLE),
        3,
        12,
        Default::default(),
        workspace,
    );
    let indices = codec::encode_index_buffer(&[0, 1, 2], Default::default(), workspace);
    file.primitive()["indices"] = file.accessor(U16, &[[0u16]; 3]).into();
    for (view, (packed, mode, stride)) in
        [(vertices, "ATTRIBUTES", 12), (indices, "TRIANGLES", 2)].into_iter().enumerate()
    {
        let source = file.view(&packed.unwrap());
        let mut packed = file.json["bufferViews"][source].clone();
        (packed["mode"], packed["byteStride"], packed["count"]) =
            (mode.into(), stride.into(), 3.into());
        file.json["bufferViews"][view] =
            json!({"buffer": 1, "byteLength": 3 * stride, "extensions": {extension: packed}});
    }
    file.push("buffers", json!({"byteLength": 36, "uri": "absent.bin", "extensions": {extension: {"fallback": true}}}));
    file
}

#[test]
fn meshopt_is_decoded_without_its_fallback() {
    for extension in ["EXT_meshopt_compression", "KHR_meshopt_compression"] {
        assert_eq!(corners(&meshopt(extension).load(), 0), TRIANGLE.map(Vec3::from));
    }
}

/// A 4 by 4 KTX2 image: one UASTC block in its solid-colour mode.
fn ktx2() -> Vec<u8> {
    let header: [u32; 17] = [0, 1, 4, 4, 0, 0, 1, 1, 0, 104, 44, 0, 0, 0, 0, 0, 0];
    let level: [u32; 6] = [160, 0, 16, 0, 16, 0];
    let format: [u32; 14] = [
        44,
        0,
        40 << 16 | 2,
        2 << 16 | 1 << 8 | 166,
        0x0303,
        16,
        0,
        3 << 24 | 127 << 16,
        0,
        0,
        !0,
        0,
        0,
        0,
    ];
    let block = u128::from(u32::from_le_bytes(COLOR)) << 5 | 0x17;
    let words = [&header[..], &level, &format].concat();
    [b"\xabKTX 20\xbb\r\n\x1a\n", bytemuck::cast_slice(&words), &block.to_le_bytes()[..]].concat()
}

/// A file for each image format.
pub fn image_formats() -> [File; 4] {
    [
        (image(ImageFormat::Png, &[COLOR; 8]), None),
        (image(ImageFormat::Jpeg, &[COLOR; 8]), None),
        (image(ImageFormat::WebP, &[COLOR; 8]), Some("EXT_texture_webp")),
        (ktx2(), Some("KHR_texture_basisu")),
    ]
    .map(|(encoded, extension)| {
        let mut file = File::triangle();
        file.texture(&encoded);
        if let Some(extension) = extension {
            file.json["textures"][0] = json!({"extensions": {extension: {"source": 0}}});
            file.json["extensionsRequired"] = json!([extension]);
        }
        file.material(json!({"emissiveTexture": {"index": 0}}));
        file
    })
}

#[test]
fn a_ktx2_header_cannot_claim_a_huge_level() {
    for (field, cause) in [(80, "first level"), (88, "first level"), (96, "bytes for 4x4 pixels")] {
        let mut encoded = ktx2();
        encoded[field..field + 8].fill(0xff);
        let mut file = File::triangle();
        file.texture(&encoded);
        file.material(json!({"emissiveTexture": {"index": 0}}));
        let stage = file.load();
        assert!(stage.scene.textures().len() == 0 && stage.warnings()[0].contains(cause));
    }
}

#[test]
fn png_jpeg_webp_and_ktx2_are_decoded() {
    for file in image_formats() {
        let stage = file.load();
        let pixel = pixels(&stage, first_material(&stage).emissive_texture)[5];
        assert!(
            pixel.iter().zip(COLOR).all(|(found, wanted)| found.abs_diff(wanted) <= 3),
            "{pixel:?}"
        );
    }
}
