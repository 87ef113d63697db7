//! A game's own shaders.

use std::fs;

use crate::common::*;

fn flood(color: &str) -> String {
    format!(
        "#include frame.wgsl
#include radiance_target.wgsl
@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {{
    textureStore(radiance_out, id.xy, vec4f({color}, 0.0));
}}"
    )
}

#[test]
fn an_override_replaces_a_pass_and_a_broken_edit_keeps_the_last_good_one() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("lighting.wgsl");
    let options =
        RendererOptions { shader_overrides: Some(folder.path().into()), ..Default::default() };
    let (scene, camera) = (Scene::default(), look(Vec3::Z, Vec3::ZERO));
    with_options([8, 8], options, |renderer| {
        fs::write(&file, flood("0.0, 1.0, 0.0")).unwrap();
        renderer.reload_shaders().unwrap();
        assert_eq!(frame(renderer, &scene, &camera).1[(0, 0)].0, [0, 255, 0, 255]);

        let faults = [
            (flood("0.0, nonsense, 0.0"), 5),
            (flood("0.0, 1.0"), 5),
            (flood("0.0").replace("radiance_target", "missing"), 2),
            ("\n\n#if TYPO\n#endif".to_owned(), 3),
            ("\n#if FOG".to_owned(), 2),
            ("fn helper() {}".to_owned(), 1),
        ];
        for (source, line) in faults {
            fs::write(&file, source).unwrap();
            let message = renderer.reload_shaders().unwrap_err().to_string();
            assert!(message.starts_with(&format!("{}:{line}: ", file.display())), "{message}");
            assert_eq!(frame(renderer, &scene, &camera).1[(0, 0)].0, [0, 255, 0, 255]);
        }

        fs::write(&file, flood("tint.rgb") + "@group(0) @binding(9) var<uniform> tint: vec4f;")
            .unwrap();
        renderer.reload_shaders().unwrap();
        assert!(
            renderer
                .render(&scene, &camera)
                .unwrap_err()
                .to_string()
                .contains("no buffer named `tint`")
        );
        assert_eq!(frame(renderer, &scene, &camera).1[(0, 0)].0, [0, 255, 0, 255]);
    });
}

#[test]
fn the_toon_example_lights_through_the_clusters_in_flat_bands() {
    let toon = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/toon");
    let mut scene = floor(20.0, lambert(0.8));
    scene.lights.add(Light::point(Vec3::Y * 1.5, Vec3::ONE, 10.0).with_range(5.0)).unwrap();
    let options = RendererOptions { shader_overrides: Some(toon.into()), ..Default::default() };
    let [vulkan, gl] = with_options([64, 64], options, |renderer| {
        renderer.render_radiance(&scene, &look(Vec3::Y * 8.0, Vec3::ZERO)).unwrap()
    });
    let levels: std::collections::BTreeSet<_> =
        vulkan.iter().map(|value| (value * 200.0).round() as u32).collect();
    assert!((3..=10).contains(&levels.len()), "{levels:?}");
    assert!(worst_error(&gl, &vulkan, 0.01) < 0.01);
}
