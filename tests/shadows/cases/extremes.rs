//! Scenes that could hang a shader, or run past a software driver's limit on loops.

use fastrand::Rng;

use crate::case::Case;
use crate::{common::*, props::*};

pub fn triangles() -> Vec<Case> {
    let mut usual = lit(ground(), [lamp(vec3(0.5, 3.0, 0.3))]);
    block(&mut usual, Vec3::splat(0.8), vec3(1.0, 1.5, 1.0));
    let with = |mesh, at| {
        let mut scene = usual.clone();
        place(&mut scene, mesh, grey(), at);
        scene
    };
    let case = |name, scene| Case::new(name, scene, floor_only());
    let lifted = |y| Affine3A::from_translation(Vec3::Y * y);
    let flat = |size: f32| {
        [vec3(-1.0, 0.0, -1.0), vec3(0.0, 0.0, 1.0), vec3(1.0, 0.0, -1.0)].map(|c| c * size)
    };

    let (a, b) = (vec3(-1.0, 0.0, 0.5), vec3(1.0, 0.0, -0.5));
    let degenerate = soup([[a; 3], [a, a, b], [a, Vec3::ZERO, b], flat(1e-30), flat(0.4)]);
    let shrunk = lifted(2.0) * Affine3A::from_scale(Vec3::ZERO);
    let under_roof = |size| lit(with(soup([flat(size)]), lifted(4.0)), [lamp(Vec3::Y * 5.0)]);
    let overflowing = with(
        soup([flat(1e30).map(|corner| corner - Vec3::Y * 1e30)]),
        Affine3A::from_scale(Vec3::splat(1e30)),
    );
    let random = &mut Rng::with_seed(9);
    let mut shaken = |corner| corner + between(random, -Vec3::ONE, Vec3::ONE) * 1e-4;
    let pile = with(soup((0..100_000).map(|_| flat(0.15).map(&mut shaken))), lifted(2.0));
    let pile = Case { side: 16, is_heavy: true, ..case("100,000 triangles in one spot", pile) };

    let mut emptied = ground();
    put(&mut emptied, soup([]), grey(), Vec3::Y);
    vec![
        case("degenerate triangles", with(degenerate, lifted(2.0))),
        case("a caster scaled to nothing", with(Mesh::cuboid(Vec3::ONE), shrunk)),
        case("a roof 1e30 m wide", under_roof(1e30)).looking_like(under_roof(30.0)),
        case("a triangle that overflows", overflowing).looking_like(usual.clone()),
        pile.looking_like(with(soup([flat(0.15)]), lifted(2.0))),
        case("an empty scene", lit(Scene::default(), [lamp(Vec3::Y)])).all_lit(),
        case("an empty mesh", lit(emptied, [lamp(Vec3::Y * 2.0)])).all_lit(),
    ]
}

/// Every light reaches every pixel.
pub fn crowd_of_lights() -> Vec<Case> {
    let case = |count| {
        let random = &mut Rng::with_seed(10);
        let scene = lit(rubble(random, 300, 0.3).0, lamps(random, count, 20.0));
        let case = Case::new(format!("{count} lights on each pixel"), scene, from_above(1.0));
        Case { side: 4, is_heavy: true, ..case }
    };
    [500, 2000, 8000].map(case).into()
}
