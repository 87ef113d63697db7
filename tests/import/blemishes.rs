//! Files as exporters really write them. A blemish costs only the thing that has it.

use froxel::Stage;
use image::ImageFormat;
use serde_json::{Value, json};

use crate::bad_input::with;
use crate::file::*;
use crate::{animation, materials, nodes};

#[track_caller]
fn assert_warns(stage: &Stage, cause: &str) {
    let warnings = stage.warnings();
    assert!(warnings.iter().any(|warning| warning.contains(cause)), "no `{cause}` in {warnings:?}");
}

#[test]
fn extras_may_be_anything_anywhere() {
    fn decorate(value: &mut Value, extras: &Value) {
        if let Some(items) = value.as_array_mut() {
            items.iter_mut().for_each(|item| decorate(item, extras));
        } else if let Some(members) = value.as_object_mut() {
            members.values_mut().for_each(|member| decorate(member, extras));
            members.insert("extras".into(), extras.clone());
        }
    }
    for extras in [json!("note"), json!(3), json!([1, {}]), json!(true), json!(null)] {
        let mut file = materials::textured();
        decorate(&mut file.json, &extras);
        let stage = file.load();
        assert!(stage.warnings().is_empty() && first_material(&stage).normal_texture.is_some());
    }
}

#[test]
fn unknown_chunks_and_zero_padding_are_skipped() {
    let file = File::triangle();
    let glb = file.glb();
    let text = &glb[20..glb.len() - file.buffer.len() - 8];
    let chunk =
        |kind: &[u8], data: &[u8]| [&(data.len() as u32).to_le_bytes(), kind, data].concat();
    let (json, binary) = (chunk(b"JSON", &[text, &[0; 4]].concat()), chunk(b"BIN\0", &file.buffer));
    let other = chunk(b"ACME", &[7; 12]);
    for chunks in [[&json[..], &other, &binary].concat(), [&json[..], &binary, &other].concat()] {
        let glb = [&glb[..8], &(12 + chunks.len() as u32).to_le_bytes(), &chunks].concat();
        assert_eq!(corners(&load_files(&[("a.glb", &glb)]).unwrap(), 0), corners(&file.load(), 0));
    }
}

#[test]
fn a_flat_webp_loads_at_any_size_but_many_are_past_the_limit() {
    // Lossless, with one symbol in each of its five codes, so that a pixel takes no bits.
    let flat = |side: u128| {
        let bits = 0x2f | (side - 1) << 8 | (side - 1) << 22 | 0x1_1111 << 43;
        [b"RIFF\x1c\0\0\0WEBPVP8L\x10\0\0\0", &bits.to_le_bytes()[..]].concat()
    };
    let mut file = File::triangle();
    file.texture(&flat(8192));
    file.material(json!({"emissiveTexture": {"index": 0}}));
    let stage = file.load();
    assert_eq!(pixels(&stage, first_material(&stage).emissive_texture).len(), 8192 * 8192);

    // Cut short, so that none is decoded.
    let cut = [b"RIFF\x12\0\0\0WEBPVP8L\x05\0\0\0", &flat(12_000)[20..25], &[0]].concat();
    let [first, second, third] = [(); 3].map(|()| json!({"index": file.texture(&cut)}));
    file.material(
        json!({"emissiveTexture": first, "normalTexture": second, "occlusionTexture": third}),
    );
    assert!(file.try_load().unwrap_err().cause.contains("past the limit"));
}

#[test]
fn a_broken_texture_costs_only_itself() {
    let file = || {
        let mut file = materials::textured();
        let index = file.texture(&image(ImageFormat::Png, &[[9; 4]]));
        file.json["materials"][0]["emissiveTexture"] = json!({"index": index});
        file
    };
    for (pointer, value, cause) in [
        ("/materials/0/emissiveTexture/index", json!(7), "material 0: texture 7 is out of range"),
        ("/materials/0/emissiveTexture/index", json!(-1), "material 0: emissiveTexture.index"),
        ("/textures/1/source", json!(7), "image 7 is out of range"),
        ("/bufferViews/4/byteLength", json!(50), "image 1"),
        ("/images", json!([{"bufferView": 3}, {"uri": "gone.png"}]), "gone.png"),
        ("/images", json!([{"bufferView": 3}, {"uri": "C:\\art\\wood.png"}]), "wood.png"),
        ("/images", json!([{"bufferView": 3}, 5]), "image 1"),
    ] {
        let stage = with(file(), pointer, value).unwrap();
        assert_warns(&stage, cause);
        let material = first_material(&stage);
        assert!(material.emissive_texture.is_none() && material.base_color_texture.is_some());
        assert_eq!(material.roughness, 0.6);
    }
}

#[test]
fn a_broken_property_of_a_material_costs_only_itself() {
    let clean = materials::textured().load();
    for (pointer, value, cause) in [
        ("/materials/0/pbrMetallicRoughness/baseColorTexture/texCoord", json!(-1), "texCoord"),
        (
            "/materials/0/extensions/KHR_materials_specular/specularColorFactor",
            json!([1]),
            "specularColorFactor",
        ),
        ("/materials/0/name", json!(5), "material 0: name"),
        ("/samplers/0/wrapS", json!(0), "sampler 0"),
        ("/accessors/1/count", json!(2), "TEXCOORD_0: it has 2 elements for 3"),
    ] {
        let stage = with(materials::textured(), pointer, value).unwrap();
        assert_warns(&stage, cause);
        let (material, expected) = (first_material(&stage), first_material(&clean));
        assert_eq!((material.base_color, material.specular), (expected.base_color, 0.25));
        assert_eq!(material.base_color_texture.unwrap().uv_set, 0);
    }
    let stage = with(File::triangle(), "/meshes/0/primitives/0/material", json!(0)).unwrap();
    assert_warns(&stage, "material 0 is out of range");
    assert_eq!(corners(&stage, 0).len(), 3);
}

#[test]
fn a_stray_number_costs_only_its_vertex_or_its_triangle() {
    let mut file = File::triangle();
    file.attribute("TEXCOORD_0", &[[0.5, 0.5], [f32::NAN, 0.5], [0.25, 0.25]]);
    let stage = file.load();
    assert_warns(&stage, "mesh 0: primitive 0: TEXCOORD_0");
    let uvs: Vec<_> = first_mesh(&stage).vertices().iter().map(|vertex| vertex.uv[0]).collect();
    assert_eq!(uvs, [[0.5; 2], [0.0; 2], [0.25; 2]]);

    let stray = [[0.0; 3], [f32::INFINITY; 3], [0.0, 1.0, 0.0]];
    let stage = File::with_positions(&[stray, TRIANGLE].concat()).load();
    assert_warns(&stage, "POSITION");
    assert_eq!(corners(&stage, 0), corners(&File::triangle().load(), 0));

    let mut file = File::triangle();
    let broken = json!({"attributes": {"POSITION": file.floats(&[[f32::NAN; 3]; 3])}});
    file.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(broken);
    let stage = file.load();
    assert_warns(&stage, "mesh 0: primitive 1");
    assert_eq!(stage.scene.instances().1.len(), 1);
}

#[test]
fn a_camera_with_a_broken_lens_keeps_its_place() {
    let clean = nodes::lit().load();
    for (property, value) in
        [("znear", json!(0)), ("zfar", json!(0)), ("yfov", json!(0)), ("yfov", json!("wide"))]
    {
        let stage =
            with(nodes::lit(), &format!("/cameras/0/perspective/{property}"), value).unwrap();
        assert_warns(&stage, "camera 0");
        let (camera, expected) = (stage.cameras[0], clean.cameras[0]);
        assert!(stage.cameras.len() == clean.cameras.len() && camera.validate().is_ok());
        assert_eq!(camera.world_from_view, expected.world_from_view);
        assert!(
            property == "yfov"
                || camera.projection.window_at(1.0) == expected.projection.window_at(1.0)
        );
    }
}

#[test]
fn a_broken_light_or_channel_costs_only_itself() {
    let pointer = "/extensions/KHR_lights_punctual/lights/1/intensity";
    let stage = with(nodes::lit(), pointer, json!(-1)).unwrap();
    assert_warns(&stage, "light 1");
    assert_eq!(stage.scene.lights.len(), nodes::lit().load().scene.lights.len() - 1);

    let stage =
        with(animation::skinned(), "/animations/0/channels/0/target/node", json!(9)).unwrap();
    assert_warns(&stage, "/nodes/9/rotation");
    assert_eq!(corners(&stage, 0).len(), 3);
}
