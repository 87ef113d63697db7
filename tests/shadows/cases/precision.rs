//! Where leaks, acne and gaps would show.

use crate::case::{Accuracy, Case, with_lights};
use crate::{common::*, props::*};

const FAR_OUT: Vec3 = vec3(10_000.0, 300.0, -10_000.0);

/// The same picture, from a scene of another size in another place.
fn moved(case: &Case, how: &str, scale: f32, offset: Vec3) -> Case {
    let change = Affine3A::from_translation(offset) * Affine3A::from_scale(Vec3::splat(scale));
    let mut scene = with_lights(&case.scene, |light| Light {
        position: change.transform_point3(light.position),
        intensity: light.intensity * scale * scale,
        range: light.range * scale,
        source_radius: light.source_radius * scale,
        ..light
    });
    scene.update_transforms(|_, place| *place = change * *place).unwrap();
    let mut camera = case.camera;
    let lens = camera.projection;
    camera.world_from_view.w_axis = change.transform_point3(camera.position()).extend(1.0);
    camera.projection = lens.with_depth_range(lens.near() * scale, lens.far() * scale);
    let moved = Case::new(format!("{}, {how}", case.name), scene, camera).with(case.accuracy);
    if case.has_shadows { moved } else { moved.all_lit() }
}

/// With its distance from the origin in the vertices, as a level's exporter may leave it.
fn baked(mut case: Case) -> Case {
    for instance in case.scene.instances().1.to_vec() {
        let place = |position| instance.world_from_mesh.transform_point3(position);
        let mesh = reshaped(case.scene.mesh(instance.mesh).unwrap(), place);
        case.scene.set_mesh(instance.mesh, mesh).unwrap();
    }
    case.scene.update_transforms(|_, place| *place = Affine3A::IDENTITY).unwrap();
    case
}

pub fn at_every_scale() -> Vec<Case> {
    let mut wall = ground();
    block(&mut wall, vec3(0.02, 3.0, 12.0), Vec3::Y * 1.5);
    let beside = lamp(vec3(0.02, 1.0, 0.0));
    let along = look(vec3(0.8, 5.0, 3.0), Vec3::Y * 0.5);
    let behind = look(vec3(-0.6, 0.4, 0.5), vec3(0.0, 0.1, 0.0));

    let mut step = ground();
    block(&mut step, vec3(0.3, 0.02, 0.3), Vec3::Y * 0.01);
    let step = lit(step, [lamp(vec3(1.5, 0.3, 0.2))]);

    let mut slope = Scene::default();
    let tilt = Affine3A::from_quat(Quat::from_scaled_axis(vec3(0.2, 0.5, 0.3)));
    let tiles = sheet(12, |uv| (vec3(uv.x - 0.5, 0.0, uv.y - 0.5) * 12.0, Vec3::Y));
    place(&mut slope, tiles, grey(), tilt);
    let on_slope = |x, y, z| tilt.transform_point3(vec3(x, y, z));
    let low_lamp = lit(slope.clone(), [lamp(on_slope(-7.0, 0.15, 0.0))]);
    let high_lamp = lit(slope, [lamp(on_slope(0.0, 3.0, 0.0))]);

    let cases = [
        Case::new("a lamp 1 cm from a 2 cm wall", lit(wall.clone(), [beside]), along),
        Case::new("behind that wall", lit(wall, [beside.with_source_radius(0.3)]), behind),
        Case::new("a step of 2 cm", step, look(vec3(-0.3, 0.4, 0.4), vec3(-0.15, 0.0, 0.0))),
        Case::new("grazing light", low_lamp, overview()).all_lit(),
        Case::new("a grazing view", high_lamp, look(on_slope(0.0, 0.3, 5.5), Vec3::ZERO)).all_lit(),
    ];
    let mut all = vec![baked(moved(&cases[0], "10 km out in its vertices", 1.0, FAR_OUT))];
    for case in cases {
        all.push(moved(&case, "at 0.01 times the scale", 0.01, Vec3::ZERO));
        all.push(moved(&case, "at 100 times the scale", 100.0, Vec3::ZERO));
        all.push(moved(&case, "10 km out", 1.0, FAR_OUT));
        all.push(case);
    }
    all
}

/// Roofs over all of the floor that is seen.
pub fn shared_edges() -> Vec<Case> {
    // Over a pixel's centre, so that three rays in four cross an edge or a corner of the even roof.
    let above = lamp(vec3(0.0625, 4.0, 0.0625));
    let across = |uv: Vec2| vec3(4.0 * uv.x - 2.0, 2.0, 4.0 * uv.y - 2.0);
    let random = &mut fastrand::Rng::with_seed(8);
    let even = sheet(32, |uv| (across(uv), Vec3::Y));
    let crumpled =
        sheet(40, |uv| (across(uv) + between(random, -Vec3::ONE, Vec3::ONE) * 0.04, Vec3::ZERO));
    let rim = |at: u32| {
        Vec3::Y * 2.0 + Quat::from_rotation_y((at % 500) as f32 * PI / 250.0) * Vec3::X * 4.0
    };
    let fan = soup((0..500).map(|at| [above.position.with_y(2.0), rim(at), rim(at + 1)]));
    let mut tiled = ground();
    for at in 0..64 {
        let center = across((ivec2(at % 8, at / 8).as_vec2() + 0.5) / 8.0);
        put(&mut tiled, Mesh::plane(Vec2::splat(0.5)), grey(), center);
    }
    let roofed = |roof| {
        let mut scene = ground();
        put(&mut scene, roof, grey(), Vec3::ZERO);
        scene
    };
    [
        ("rays along shared edges", roofed(even)),
        ("a crumpled roof", roofed(crumpled)),
        ("a fan of slivers", roofed(fan)),
        ("a roof of separate tiles", tiled),
    ]
    .map(|(name, scene)| Case::new(name, lit(scene, [above]), floor_only()))
    .into()
}

/// A convex thing does not shadow itself, though its facets turn from the light before its normals.
pub fn terminator() -> Vec<Case> {
    let case = |cells| {
        let mut scene = Scene::default();
        put(&mut scene, ball(1.0, cells), grey(), Vec3::ZERO);
        let (scene, camera) =
            (lit(scene, [lamp(vec3(5.0, 2.0, 0.7))]), look(Vec3::Z * 2.4, Vec3::ZERO));
        let accuracy = Accuracy::Pixels { slack: 0.3, floor: 0.1 };
        Case::new(format!("a smooth ball of {cells} segments"), scene, camera)
            .with(accuracy)
            .all_lit()
    };
    vec![case(8), case(16)]
}

/// Scenes as files bring them: default source radii, and cascades that reach across everything.
pub fn walls_and_shadow_lengths() -> Vec<Case> {
    let point = |at| Light::point(at, Vec3::ONE, 50.0);
    let mut wall = ground();
    block(&mut wall, vec3(0.3, 3.0, 12.0), Vec3::Y * 1.5);
    let wall = lit(wall, [point(vec3(0.19, 1.5, 0.0))]);

    let mut room = Scene::default();
    put(&mut room, inside_out(&Mesh::cuboid(vec3(8.0, 3.0, 8.0))), grey(), Vec3::Y * 1.5);
    let room = lit(room, [sun(vec3(-0.33, -0.88, -0.33))]);

    let mut yard = floor(20.0, grey());
    block(&mut yard, Vec3::ONE, Vec3::Y * 0.5);
    let over_yard = look(vec3(-2.0, 3.0, 4.0), Vec3::ZERO);
    let lamp_lit = lit(yard.clone(), [point(vec3(3.0, 2.5, 0.0)).with_range(20.0)]);
    let mut with_moon = lit(yard, [sun(vec3(-0.67, -0.67, -0.33))]);
    block(&mut with_moon, Vec3::ONE, Vec3::Z * 2e7);
    let projection = over_yard.projection.with_depth_range(0.1, f32::INFINITY);

    let mut cases = vec![
        Case::new("a lamp behind a thick wall", wall, look(vec3(-4.0, 2.0, 3.0), Vec3::Y * 0.5)),
        Case::new(
            "the sun on a one-sided room",
            room,
            look(vec3(0.0, 1.6, 3.5), vec3(0.0, 1.0, -4.0)),
        ),
        Case::new("one object 20,000 km off", with_moon, Camera { projection, ..over_yard })
            .with(Accuracy::CASCADED),
        Case::new("the length of a lamp's shadow", lamp_lit, over_yard).with(Accuracy::within(0.3)),
    ];
    cases.iter_mut().for_each(|case| case.settings.shadows.distance = f32::INFINITY);
    cases
}
