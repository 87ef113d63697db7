//! The curves from radiance to the display.

use crate::common::*;

/// In sRGB, from 0 to 1.
fn shown(renderer: &mut Renderer, exposed: Vec3) -> Vec3 {
    let scene = floor(9.0, Material { emissive: exposed * 1.2, ..lambert(0.0) });
    let [r, g, b, _] = renderer.render_still(&scene, &from_above(1.0)).unwrap()[(0, 0)].0;
    vec3(r.into(), g.into(), b.into()) / 255.0
}

#[test]
fn agx_and_pbr_neutral_keep_the_hue_of_bright_primaries_and_aces_is_the_default() {
    assert_eq!(Settings::default().tone_map, ToneMap::Aces);
    on_both([1, 1], |renderer| {
        for curve in ToneMap::ALL {
            renderer.settings.tone_map = curve;
            let (red, blue) = (shown(renderer, Vec3::X * 6.0), shown(renderer, Vec3::Z * 6.0));
            // A primary's hue is kept if the other two channels stay equal.
            let degrees = |main: f32, a: f32, b: f32| 60.0 * (a - b).abs() / (main - a.min(b));
            let turned = [degrees(red.x, red.y, red.z), degrees(blue.z, blue.x, blue.y)];
            assert!(
                turned.iter().all(|&angle| (angle < 2.0) == (curve != ToneMap::Aces)),
                "{curve:?}: {turned:?}"
            );
        }
    });
}

#[test]
fn the_curves_meet_their_definitions() {
    on_both([1, 1], |renderer| {
        renderer.settings.tone_map = ToneMap::PbrNeutral;
        // A base colour under even white light, plus the surface's 4%, shows as itself.
        assert!(
            shown(renderer, vec3(0.5, 0.216, 0.05) + 0.04)
                .abs_diff_eq(vec3(0.735, 0.502, 0.248), 0.008)
        );
        assert!(shown(renderer, Vec3::splat(1.04)).abs_diff_eq(Vec3::splat(0.945), 0.008));
        renderer.settings.tone_map = ToneMap::Agx;
        // Middle grey is half of the display's 2.2 power, and 6.5 stops above it is white.
        assert!(shown(renderer, Vec3::splat(0.18)).abs_diff_eq(Vec3::splat(0.504), 0.008));
        assert!(
            shown(renderer, Vec3::splat(16.3)).min_element() > 0.995
                && shown(renderer, Vec3::ZERO) == Vec3::ZERO
        );
    });
}
