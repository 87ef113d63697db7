//! Materials whose textures the importer combines.

use froxel::Stage;
use froxel::glam::{Vec2, Vec3, Vec4, vec2, vec3};
use froxel::scene::{AlphaMode, TextureSlot};
use image::ImageFormat;
use serde_json::{Value, json};

use crate::file::*;

const METAL: [u8; 4] = [0, 255, 255, 255];
const DIELECTRIC: [u8; 4] = [0, 255, 0, 255];
const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];

/// A triangle whose first UV set is its position, and whose second is that with the axes swapped.
fn triangle() -> File {
    let mut file = File::triangle();
    file.attribute("TEXCOORD_0", &TRIANGLE.map(|[x, y, _]| [x, y]));
    file.attribute("TEXCOORD_1", &TRIANGLE.map(|[x, y, _]| [y, x]));
    file.push("samplers", json!({"magFilter": 9728}));
    file
}

/// A use of a new texture of one row, which is not smoothed.
fn stripes(file: &mut File, pixels: &[[u8; 4]]) -> Value {
    let index = file.texture(&image(ImageFormat::Png, pixels));
    file.json["textures"][index]["sampler"] = 0.into();
    json!({"index": index})
}

/// The texel that a slot shows at a point of the triangle, from 0 to 1 as it is stored.
fn texel(stage: &Stage, slot: Option<TextureSlot>, at: Vec2) -> Vec4 {
    let slot = slot.unwrap();
    let uv = |corner: usize| {
        Vec2::from(first_mesh(stage).vertices()[corner].uv[usize::from(slot.uv_set)])
    };
    let uv = uv(0) * (1.0 - at.x - at.y) + uv(1) * at.x + uv(2) * at.y;
    let texture = stage.scene.texture(slot.texture).unwrap();
    let size = vec2(texture.width() as f32, texture.height() as f32);
    let at = (slot.transform.transform_point2(uv).rem_euclid(Vec2::ONE) * size).as_uvec2();
    Vec4::from(pixels(stage, Some(slot))[(at.y * texture.width() + at.x) as usize].map(f32::from))
        / 255.0
}

fn glass(pbr: Value) -> Value {
    json!({"pbrMetallicRoughness": pbr, "extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}}})
}

#[test]
fn glass_that_is_metal_all_over_is_opaque() {
    let mut file = triangle();
    let metal = stripes(&mut file, &[METAL]);
    file.material(glass(json!({"metallicRoughnessTexture": metal})));
    assert_eq!(first_material(&file.load()).alpha, AlphaMode::Opaque);
    file.material(glass(json!({"metallicRoughnessTexture": metal, "metallicFactor": 0.5})));
    assert_eq!(first_material(&file.load()).base_color.w, 0.65);
}

#[test]
fn metal_in_glass_is_opaque_however_its_texture_is_mapped() {
    // Each mapping, with the U that it gives a point.
    type Mapping = (Value, fn(Vec2) -> f32);
    let mappings: [Mapping; 5] = [
        (json!({}), |at| at.x),
        (json!({"scale": [2.5, 1], "offset": [-0.25, 0]}), |at| 2.5 * at.x - 0.25),
        (json!({"rotation": std::f32::consts::FRAC_PI_2}), |at| at.y),
        (json!({"texCoord": 1}), |at| at.y),
        (json!({"texCoord": 1, "scale": [2, 2]}), |at| 2.0 * at.y),
    ];
    for (transform, u) in mappings {
        let mut file = triangle();
        let base = stripes(&mut file, &[RED, GREEN]);
        let mut metal = stripes(&mut file, &[DIELECTRIC, METAL, DIELECTRIC]);
        metal["extensions"] = json!({"KHR_texture_transform": transform});
        file.material(glass(json!({"baseColorTexture": base, "metallicRoughnessTexture": metal})));
        let stage = file.load();
        assert!(stage.warnings().is_empty() && first_material(&stage).alpha == AlphaMode::Blend);
        for at in
            [vec2(0.05, 0.05), vec2(0.45, 0.25), vec2(0.3, 0.55), vec2(0.7, 0.1), vec2(0.6, 0.38)]
        {
            let is_metal = (u(at).rem_euclid(1.0) * 3.0) as u32 == 1;
            let expected =
                if at.x < 0.5 { Vec3::X } else { Vec3::Y }.extend(if is_metal { 1.0 } else { 0.3 });
            let found = texel(&stage, first_material(&stage).base_color_texture, at);
            assert!(found.abs_diff_eq(expected, 0.01), "{transform} at {at}: {found}");
        }
    }
}

#[test]
fn two_uv_sets_are_combined_over_the_one_that_does_not_overlap() {
    let mut file = File::with_positions(&TRIANGLE.repeat(2));
    file.attribute("TEXCOORD_0", &TRIANGLE.map(|[x, y, _]| [x, y]).repeat(2));
    let halves = [0.55, 0.05].map(|start| TRIANGLE.map(|[x, y, _]| [start + 0.4 * x, y]));
    file.attribute("TEXCOORD_1", halves.as_flattened());
    file.push("samplers", json!({"magFilter": 9728}));
    let (base, mut metal) =
        (stripes(&mut file, &[RED, GREEN]), stripes(&mut file, &[DIELECTRIC, METAL]));
    metal["texCoord"] = 1.into();
    file.material(glass(json!({"baseColorTexture": base, "metallicRoughnessTexture": metal})));
    let stage = file.load();
    let slot = first_material(&stage).base_color_texture;
    assert_eq!((slot.unwrap().uv_set, stage.warnings().len()), (1, 0));
    assert_eq!(texel(&stage, slot, vec2(0.7, 0.1)), Vec3::Y.extend(1.0));
}

#[test]
fn specular_colour_and_strength_share_a_texture() {
    let mut file = triangle();
    let color = stripes(&mut file, &[[200, 100, 0, 7], [0, 50, 255, 7]]);
    let mut strength = stripes(&mut file, &[[9, 9, 9, 51], [9, 9, 9, 255]]);
    strength["texCoord"] = 1.into();
    let mut load = |specular: Value| {
        file.material(json!({"extensions": {"KHR_materials_specular": specular}}));
        file.load()
    };
    assert_eq!(
        first_material(&load(json!({"specularColorFactor": [0, 0, 2]}))).specular_color,
        Vec3::Z * 2.0
    );
    for (specular, expected) in [
        (json!({"specularColorTexture": color}), [0, 50, 255, 255]),
        (json!({"specularTexture": strength}), [255, 255, 255, 51]),
        (json!({"specularColorTexture": color, "specularTexture": strength}), [0, 50, 255, 51]),
        (json!({"specularColorTexture": color, "specularTexture": color}), [0, 50, 255, 7]),
    ] {
        let stage = load(specular);
        let found = texel(&stage, first_material(&stage).specular_texture, vec2(0.7, 0.1));
        assert_eq!(found, Vec4::from(expected.map(|byte: u8| f32::from(byte))) / 255.0);
    }
}

fn glossy(properties: Value) -> Value {
    json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": properties}})
}

#[test]
fn specular_glossiness_factors_give_the_metallic_material_that_reflects_the_same() {
    for (base, metallic) in [(vec3(1.0, 0.77, 0.34), 1.0), (Vec3::X, 0.0), (Vec3::splat(0.6), 0.4)]
    {
        let specular = Vec3::splat(0.04).lerp(base, metallic);
        let diffuse = base * 0.96 * (1.0 - metallic) / (1.0 - specular.max_element()).max(1e-6);
        let mut file = File::triangle();
        file.material(glossy(json!({
            "diffuseFactor": diffuse.extend(0.5).to_array(), "specularFactor": specular.to_array(), "glossinessFactor": 0.75,
        })));
        let stage = file.load();
        let material = first_material(&stage);
        assert!(material.base_color.abs_diff_eq(base.extend(0.5), 1e-3), "{material:?}");
        assert!((material.metallic - metallic).abs() < 1e-3 && material.roughness == 0.25);
        assert!(stage.warnings().is_empty() && material.specular_color == Vec3::ONE);
    }
}

#[test]
fn specular_glossiness_textures_are_converted_texel_by_texel() {
    let mut file = triangle();
    let diffuse = stripes(&mut file, &[[0, 0, 0, 255], [200, 30, 30, 255]]);
    let shine = stripes(&mut file, &[[255, 226, 155, 204], [56, 56, 56, 51]]);
    file.material(glossy(json!({"diffuseTexture": diffuse, "specularGlossinessTexture": shine})));
    let stage = file.load();
    let material = first_material(&stage);
    assert_eq!((material.base_color, material.metallic, material.roughness), (Vec4::ONE, 1.0, 1.0));
    assert_eq!(
        pixels(&stage, material.base_color_texture),
        [[255, 226, 155, 255], [200, 30, 30, 255]]
    );
    assert_eq!(
        pixels(&stage, material.metallic_roughness_texture),
        [[255, 51, 255, 255], [255, 204, 0, 255]]
    );

    file.material(glossy(json!({"diffuseTexture": diffuse, "specularFactor": [0, 0, 0]})));
    let stage = file.load();
    let matte = first_material(&stage);
    assert_eq!((matte.metallic, matte.specular_color), (0.0, Vec3::ZERO));
    assert_eq!(pixels(&stage, matte.base_color_texture)[1], [200, 30, 30, 255]);
}
