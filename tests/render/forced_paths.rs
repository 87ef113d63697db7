//! The paths that only some devices take.

use crate::common::*;

#[test]
fn every_path_gives_the_same_frames() {
    let mut scene = floor(30.0, lambert(0.8));
    put(
        &mut scene,
        Mesh::sphere(1.0),
        Material { alpha: AlphaMode::Blend, base_color: Vec4::splat(0.5), ..lambert(1.0) },
        Vec3::Y,
    );
    put(&mut scene, Mesh::cuboid(Vec3::ONE), lambert(0.5), vec3(2.0, 0.5, 0.0));
    scene
        .lights
        .add(Light::point(Vec3::Y * 3.0, Vec3::ONE, 9.0).with_range(9.0).with_shadow(true))
        .unwrap();
    let moments: Vec<_> = (0..5)
        .map(|step| {
            scatter(&mut scene, 20 << step, 8.0, 2.0);
            (scene.clone(), look(vec3(step as f32 / 2.0, 5.0, 7.0), Vec3::ZERO))
        })
        .collect();
    let frames = |forced_paths: ForcedPaths, shading| {
        with_options([64, 64], RendererOptions { forced_paths, ..Default::default() }, |renderer| {
            let device = renderer.device();
            assert!(!(forced_paths.staged_streams && device.mapped_memory_is_local));
            assert!(
                !(forced_paths.no_subgroups && device.subgroups
                    || forced_paths.whole_loops && device.cuts_loops_short)
            );
            renderer.settings =
                Settings { shading, exposure: Settings::default().exposure, ..plain_settings() };
            // The last one is drawn twice, so that its lists are used without being sent again.
            for (scene, camera) in moments.iter().chain(moments.last()) {
                renderer.capture_next_frame();
                renderer.render(scene, camera).unwrap();
            }
            renderer.take_captures().unwrap()
        })
    };
    let none = ForcedPaths::default();
    let usual = frames(none, Shading::Deferred);
    assert!(lit_share(&usual[0][5]) > 0.3);
    for (forced, shading) in [
        (ForcedPaths { staged_streams: true, ..none }, Shading::Deferred),
        (ForcedPaths { no_subgroups: true, ..none }, Shading::Deferred),
        (ForcedPaths { whole_loops: true, ..none }, Shading::BruteForce),
    ] {
        let forced_frames = frames(forced, shading);
        let mut pairs = forced_frames.iter().flatten().zip(usual.iter().flatten());
        assert!(pairs.all(|(a, b)| agreement(a, b, 0.005) > 0.999), "{forced:?}");
    }
}
