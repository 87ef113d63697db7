//! Each kind of light, in each pass that shades.

use fastrand::Rng;

use crate::case::{Accuracy, Case, with_lights};
use crate::{common::*, props::*};

fn lit_rubble(seed: u64, lights: usize, range: f32) -> Scene {
    let random = &mut Rng::with_seed(seed);
    lit(rubble(random, 30, 0.8).0, lamps(random, lights, range))
}

pub fn seeded() -> Vec<Case> {
    vec![
        Case::new("rubble", lit_rubble(1, 6, 12.0), overview()),
        Case::new(
            "rubble from low down",
            lit_rubble(2, 24, 6.0),
            look(vec3(5.0, 1.0, 4.0), Vec3::ZERO),
        ),
        Case::new("rubble from above", lit_rubble(3, 40, 5.0), from_above(4.0)),
    ]
}

/// Slats under a source that is wider than their gaps, so that most of the floor is penumbra.
pub fn soft() -> Vec<Case> {
    let mut slats = ground();
    for x in [-1.5, 0.0, 1.5] {
        block(&mut slats, vec3(0.7, 0.05, 5.0), vec3(x, 2.0, 0.0));
    }
    let above = vec3(0.2, 4.0, 0.1);
    let panel = |direction| {
        Light::area(above, direction, Vec3::X, vec2(1.2, 0.6), Vec3::ONE, 30.0).with_range(15.0)
    };
    let globe = lamp(above).with_source_radius(0.6);
    let spot = LightKind::Spot { inner: 0.5, outer: 1.1 };
    let mut ceiling = slats.clone();
    block(&mut ceiling, vec3(8.0, 0.1, 8.0), above + Vec3::Y * 0.35);
    [
        ("a source radius", &slats, globe),
        ("a spot's source radius", &slats, Light { kind: spot, direction: Vec3::NEG_Y, ..globe }),
        ("a source wider than its gap to the ceiling", &ceiling, globe.with_source_radius(1.0)),
        ("an area light", &slats, panel(vec3(0.0, -1.0, 0.3))),
        ("the back of an area light", &slats, panel(Vec3::Y).with_two_sided(true)),
    ]
    .map(|(name, scene, light)| {
        Case::new(name, lit(scene.clone(), [light]), floor_only()).with(Accuracy::SOFT)
    })
    .into()
}

pub fn opting_out() -> Vec<Case> {
    let mut scene = ground();
    block(&mut scene, Vec3::ONE, vec3(-1.0, 0.5, 0.0));
    let camera = overview();
    // Added farthest first, and the farther the brighter.
    let lights = [(-3.0, 80.0), (-1.5, 40.0), (1.5, 20.0), (3.0, 10.0)]
        .map(|(z, intensity)| Light { intensity, ..lamp(vec3(1.0, 3.0, z)) });
    let scene = lit(scene, lights);
    let casting_from =
        |z: f32| with_lights(&scene, |light| light.with_shadow(light.position.z > z));
    let capped = |name, cap| {
        let mut case = Case::new(name, scene.clone(), camera);
        case.settings.shadows.local_lights = cap;
        case
    };

    let mut ghosts = scene.clone();
    let solid = block(&mut ghosts, vec3(2.0, 0.1, 2.0), vec3(1.0, 2.0, 0.0));
    let ghost = Instance { casts_shadow: false, ..ghosts.remove_instance(solid).unwrap() };
    ghosts.add_instance(ghost).unwrap();
    let hidden = block(&mut ghosts, vec3(9.0, 0.1, 9.0), Vec3::Y * 2.5);
    ghosts.set_visible(hidden, false).unwrap();
    vec![
        Case::new("lights that opt out", casting_from(-2.0), camera),
        Case::new("instances that opt out or are hidden", ghosts, camera),
        capped("a cap of two", 2).looking_like(casting_from(0.0)),
        capped("a cap of none", 0).all_lit(),
    ]
}

pub fn suns() -> Vec<Case> {
    let mut scene = ground();
    block(&mut scene, vec3(2.0, 0.2, 1.5), vec3(0.0, 1.5, 0.0));
    let main = sun(vec3(0.3, -1.0, 0.2));
    let extras = [(vec3(-0.8, -1.0, 0.1), Vec3::X), (vec3(0.1, -1.0, -0.9), Vec3::Z)]
        .map(|(direction, color)| Light { color, ..sun(direction) });
    let shadowless = sun(vec3(0.7, -1.0, -0.7)).with_shadow(false);
    let faint = Light { intensity: 1e-4, ..main };
    let mut far_roof = ground();
    block(&mut far_roof, vec3(3.0, 1.0, 2.0), extras[0].direction * -2000.0);
    vec![
        Case::new("the main light", lit(scene.clone(), [main]), overview())
            .with(Accuracy::CASCADED),
        Case::new("extra suns", lit(scene, [faint, extras[0], extras[1], shadowless]), overview()),
        Case::new(
            "an extra sun behind a far caster",
            lit(far_roof, [faint, extras[0]]),
            overview(),
        ),
    ]
}

pub fn other_passes() -> Vec<Case> {
    let mut glazed = lit_rubble(4, 4, 12.0);
    let glass =
        Material { base_color: vec4(0.64, 0.64, 0.64, 0.7), alpha: AlphaMode::Blend, ..grey() };
    put(&mut glazed, Mesh::plane(Vec2::splat(6.0)), glass, Vec3::Y * 0.3);
    let mut forward = Case::new("forward shading", lit_rubble(5, 8, 12.0), overview());
    forward.settings.shading = Shading::Forward;
    vec![Case::new("a transparent receiver", glazed, overview()), forward]
}

pub fn cheaper_level() -> Vec<Case> {
    let (size, center) = (vec3(4.0, 2.5, 4.0), Vec3::Y * 1.3);
    let mut room = Scene::default();
    slabs(&mut room, size, center);
    let random = &mut Rng::with_seed(6);
    let outside = (0..96).map(|_| {
        let toward = between(random, -Vec3::ONE, Vec3::ONE);
        let at = center + toward / toward.abs().max_element() * (size / 2.0 + 0.1 + random.f32());
        Light { color: Vec3::Z, source_radius: 0.01, ..lamp(at) }
    });
    let room = lit(room, outside);
    let red_lamps = [-1.0, 1.0].map(|x| Light { color: Vec3::X, ..lamp(center + Vec3::X * x) });
    let inside = look(vec3(1.5, 1.6, 1.7), vec3(-1.0, 1.0, -2.0));
    let crowded = lit(rubble(random, 100, 0.7).0, lamps(random, 32, 7.0));
    let mut cases = vec![
        Case::new("few rays in a sealed room", room.clone(), inside).with(Accuracy::NoLeak),
        Case::new("few rays in a lit, sealed room", lit(room, red_lamps), inside)
            .with(Accuracy::NoLeak),
        Case::new("few rays on rubble", crowded, overview())
            .with(Accuracy::Blocks { side: 1, error: 0.05 }),
    ];
    for case in &mut cases {
        case.settings.shadows.rays = froxel::render::Shadows::FEW_RAYS;
    }
    cases
}
