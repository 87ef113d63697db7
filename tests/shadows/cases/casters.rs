//! Casters that are mirrored, squashed, cut out, or changed between frames.

use crate::case::{Accuracy, Case};
use crate::{common::*, props::*};

fn lit_ground() -> Scene {
    lit(
        ground(),
        [lamp(vec3(0.4, 4.0, 0.3)), Light { color: Vec3::X, ..lamp(vec3(-2.0, 3.5, 1.0)) }],
    )
}

/// Unlike its mirror image.
fn bracket() -> Mesh {
    let arm = reshaped(&Mesh::cuboid(vec3(0.3, 0.2, 0.8)), |corner| corner + vec3(0.5, 0.1, 0.5));
    joined(&[Mesh::cuboid(vec3(1.4, 0.3, 0.3)), arm])
}

pub fn transformed() -> Vec<Case> {
    let scaled = |x, y, z| Mat3::from_rotation_y(0.4) * Mat3::from_diagonal(vec3(x, y, z));
    let sheared = Mat3::from_cols(vec3(1.0, 0.4, 0.0), vec3(0.8, 1.0, 0.0), vec3(0.6, 0.0, 1.0));
    [
        ("a mirrored caster", 1.0, scaled(-1.0, 1.0, 1.0), overview()),
        ("a stretched caster", 1.0, scaled(2.5, 0.1, 0.7), overview()),
        ("a sheared caster", 1.0, sheared, overview()),
        ("a caster modelled in millimetres", 1e3, scaled(1e-3, 1e-3, 1e-3), overview()),
        ("a caster modelled in kilometres", 1e-3, scaled(1e3, 1e3, 1e3), overview()),
        ("a caster scaled flat", 1.0, scaled(1.0, 0.0, 1.0), floor_only()),
    ]
    .map(|(name, unit, matrix, camera)| {
        let mut scene = lit_ground();
        let at = Affine3A::from_mat3_translation(matrix, Vec3::Y * 1.5);
        place(&mut scene, reshaped(&bracket(), |corner| corner * unit), grey(), at);
        Case::new(name, scene, camera)
    })
    .into()
}

pub fn masked() -> Vec<Case> {
    let mut scene = lit_ground();
    let hole = |x, y| if x < 40 && y < 24 { [255, 255, 255, 0] } else { [255; 4] };
    let base_color_texture = painted(&mut scene, 64, 2.0, hole);
    let lattice = Material { base_color_texture, alpha: AlphaMode::Mask(0.5), ..grey() };
    let roof = put(&mut scene, Mesh::plane(Vec2::splat(2.5)), lattice, Vec3::Y * 2.0);
    let material = scene.instance(roof).unwrap().material;
    let mut with = |name, changed| {
        scene.set_material(material, changed).unwrap();
        Case::new(name, scene.clone(), floor_only()).with(Accuracy::within(0.3))
    };
    vec![
        with("a mask", lattice),
        with("a mask made opaque", Material { alpha: AlphaMode::Opaque, ..lattice }),
        with("a mask that fades away", Material { base_color: Vec4::splat(0.3), ..lattice })
            .all_lit(),
        with("a mask made transparent", Material { alpha: AlphaMode::Blend, ..lattice }).all_lit(),
    ]
}

pub fn edited() -> Vec<Case> {
    let mut scene = lit_ground();
    let flag = |phase: f32, cells| {
        sheet(cells, |uv| {
            let wave = (6.0 * uv.x + phase).sin();
            (vec3(2.0 * uv.x - 1.0 + 0.3 * phase, 0.3 * wave, uv.y + 0.4 * wave), Vec3::ZERO)
        })
    };
    let cloth = put(&mut scene, flag(0.0, 8), two_sided(), Vec3::Y * 1.5);
    let mesh = scene.instance(cloth).unwrap().mesh;
    let mut cases = Vec::new();
    let mut after = |name: &str, edit: &dyn Fn(&mut Scene)| {
        edit(&mut scene);
        cases.push(Case::new(format!("a caster {name}"), scene.clone(), floor_only()));
    };
    after("before any edit", &|_| ());
    after("deformed", &|scene| scene.set_mesh(mesh, flag(2.0, 8)).unwrap());
    after("deformed out of its box", &|scene| scene.set_mesh(mesh, flag(-5.0, 8)).unwrap());
    after("given more triangles", &|scene| scene.set_mesh(mesh, flag(1.0, 20)).unwrap());
    let aside = Affine3A::from_translation(vec3(0.5, 1.0, -1.5));
    after("moved", &|scene| scene.set_transform(cloth, aside).unwrap());
    after("added", &|scene| _ = put(scene, bracket(), grey(), vec3(-1.0, 2.0, 0.5)));
    after("hidden", &|scene| scene.set_visible(cloth, false).unwrap());
    after("shown again", &|scene| scene.set_visible(cloth, true).unwrap());
    after("replaced in its slots", &|scene| {
        scene.remove_instance(cloth).unwrap();
        scene.remove_mesh(mesh).unwrap();
        block(scene, Vec3::splat(0.6), vec3(1.0, 1.5, 1.0));
    });
    cases
}
