use std::f32::consts::FRAC_PI_2;

use froxel::glam::{Vec2, vec2, vec3, vec4};
use froxel::scene::{AlphaMode, Filter, Sampler, Wrap};
use image::ImageFormat;
use serde_json::json;

use crate::file::*;

const PIXELS: [[u8; 4]; 2] = [[255, 0, 0, 255], [0, 90, 200, 40]];

pub fn textured() -> File {
    let mut file = File::triangle();
    file.attribute("TEXCOORD_0", &[[0.1, 0.1]; 3]);
    file.attribute("TEXCOORD_3", &[[0.3, 0.3]; 3]);
    file.texture(&image(ImageFormat::Png, &PIXELS));
    file.json["textures"][0]["sampler"] = file
        .push(
            "samplers",
            json!({"magFilter": 9728, "minFilter": 9729, "wrapS": 33648, "wrapT": 33071}),
        )
        .into();
    let transform =
        json!({"offset": [0.5, 0], "rotation": FRAC_PI_2, "scale": [2, 1], "texCoord": 3});
    file.material(json!({
        "pbrMetallicRoughness": {
            "baseColorFactor": [0.1, 0.2, 0.3, 0.4], "metallicFactor": 0.5, "roughnessFactor": 0.6,
            "baseColorTexture": {"index": 0},
        },
        "normalTexture": {"index": 0, "scale": 2, "extensions": {"KHR_texture_transform": transform}},
        "emissiveFactor": [1, 0.5, 0], "alphaMode": "MASK", "doubleSided": true,
        "extensions": {
            "KHR_materials_emissive_strength": {"emissiveStrength": 8},
            "KHR_materials_specular": {"specularFactor": 0.25},
            "KHR_materials_unlit": {},
        },
    }));
    file
}

#[test]
fn factors_and_their_extensions_are_read() {
    let stage = textured().load();
    let material = first_material(&stage);
    assert_eq!(material.base_color, vec4(0.1, 0.2, 0.3, 0.4));
    assert_eq!((material.metallic, material.roughness, material.specular), (0.5, 0.6, 0.25));
    assert_eq!((material.emissive, material.normal_scale), (vec3(8.0, 4.0, 0.0), 2.0));
    assert_eq!(
        (material.alpha, material.two_sided, material.unlit),
        (AlphaMode::Mask(0.5), true, true)
    );
}

#[test]
fn a_primitive_without_a_material_gets_gltfs_default() {
    let stage = File::triangle().load();
    assert_eq!((first_material(&stage).metallic, first_material(&stage).roughness), (1.0, 1.0));
}

#[test]
fn slots_carry_their_sampler_transform_and_uv_set() {
    let stage = textured().load();
    let material = first_material(&stage);
    let (color, normal) = (material.base_color_texture.unwrap(), material.normal_texture.unwrap());
    assert_eq!(pixels(&stage, Some(color)), PIXELS);
    assert_eq!(stage.scene.textures().len(), 1);
    let sampler = Sampler {
        wrap: [Wrap::Mirror, Wrap::Clamp],
        mag: Filter::Nearest,
        min: Filter::Linear,
        mip: None,
    };
    assert_eq!(color.sampler, sampler);
    let uv = first_mesh(&stage).vertices()[0].uv;
    assert_eq!([color, normal].map(|slot| uv[usize::from(slot.uv_set)]), [[0.1; 2], [0.3; 2]]);
    assert!(normal.transform.transform_point2(Vec2::X).abs_diff_eq(vec2(0.5, -2.0), 1e-6));
}

#[test]
fn images_that_nothing_shows_are_not_read() {
    let mut file = textured();
    file.push("images", json!({"uri": "missing.png"}));
    assert_eq!(file.load().scene.textures().len(), 1);
}

#[test]
fn transmission_becomes_blending() {
    let mut file = File::triangle();
    let glass = |transmission| json!({"pbrMetallicRoughness": {"metallicFactor": 0}, "extensions": {"KHR_materials_transmission": transmission}});
    file.material(glass(json!({"transmissionFactor": 1})));
    let material = *first_material(&file.load());
    assert!(material.alpha == AlphaMode::Blend && material.base_color.w < 0.5);

    let texture = file.texture(&image(ImageFormat::Png, &PIXELS));
    file.material(glass(
        json!({"transmissionFactor": 1, "transmissionTexture": {"index": texture}}),
    ));
    let stage = file.load();
    let [clear, solid] = pixels(&stage, first_material(&stage).base_color_texture) else {
        panic!()
    };
    assert!(clear[3] < 128 && *solid == [255; 4]);
}

#[test]
fn an_extension_that_is_not_drawn_is_named_once() {
    let mut file = File::triangle();
    file.json["extensionsUsed"] = json!(["KHR_materials_sheen", "KHR_texture_transform"]);
    file.json["extensionsRequired"] = file.json["extensionsUsed"].clone();
    assert_eq!(file.load().warnings(), ["the extension KHR_materials_sheen is not drawn"]);
}
