//! Rectangles against a Monte Carlo integral.

use crate::{common::*, radiance::brdf};

const RANGE: f32 = 40.0;

fn panels() -> [Light; 3] {
    let panel = |at, direction, right, size| {
        Light::area(at, direction, right, size, Vec3::ONE, 5.0).with_range(RANGE)
    };
    [
        panel(vec3(0.0, 1.5, -1.0), vec3(0.0, -1.0, 0.4), Vec3::X, vec2(2.0, 1.0)),
        // Half of it is below the floor's horizon.
        panel(vec3(0.0, 0.4, -3.2), Vec3::Z, Vec3::X, vec2(3.0, 2.0)),
        panel(vec3(0.5, 1.5, 0.0), Vec3::X, vec3(0.0, 0.3, 1.0), vec2(1.5, 1.0))
            .with_two_sided(true),
    ]
}

/// Stratified samples over the rectangle.
fn integrate(light: &Light, at: Vec3, brdf: impl Fn(Vec3) -> f32) -> f32 {
    const SIDE: usize = 48;
    let LightKind::Area { right, size, two_sided } = light.kind else { unreachable!() };
    let (normal, right) = (light.direction.normalize(), right.normalize());
    let mut random = fastrand::Rng::with_seed(1);
    let sample = |index: usize| {
        let place =
            (vec2((index % SIDE) as f32 + random.f32(), (index / SIDE) as f32 + random.f32())
                / SIDE as f32
                - 0.5)
                * size;
        let offset = light.position + right * place.x + normal.cross(right) * place.y - at;
        let (to_light, facing) = (offset.normalize(), -offset.normalize().dot(normal));
        let facing = if two_sided { facing.abs() } else { facing.max(0.0) };
        if to_light.y > 0.0 {
            brdf(to_light) * to_light.y * facing / offset.length_squared()
        } else {
            0.0
        }
    };
    light.intensity * size.element_product() * (0..SIDE * SIDE).map(sample).sum::<f32>()
        / (SIDE * SIDE) as f32
}

fn check(
    renderer: &mut Renderer,
    material: Material,
    tolerance: f32,
    brdf: impl Fn(Vec3, Vec3) -> f32,
) {
    let camera = look(vec3(1.0, 3.5, 3.0), Vec3::ZERO);
    for light in panels() {
        let mut scene = floor(6.0, material);
        scene.lights.add(light).unwrap();
        let image = renderer.render_radiance(&scene, &camera).unwrap();
        let pixels: Vec<_> = (floor_points(&camera, &image)
            .filter(|(_, at)| at.abs().max_element() < 2.8))
        .map(|(found, at)| {
            (
                found.x,
                at,
                integrate(&light, at, |to_light| {
                    brdf(to_light, (camera.position() - at).normalize())
                }),
            )
        })
        .collect();
        let brightest = pixels.iter().map(|pixel| pixel.2).fold(0.0, f32::max);
        assert!(pixels.len() > 100 && brightest > 0.005);
        for (found, at, expected) in pixels {
            assert!(
                (found - expected).abs() <= tolerance * expected + 1e-4 * brightest,
                "{found} for {expected} at {at}: {material:?}"
            );
        }
    }
}

#[test]
fn diffuse_light_is_within_3_percent() {
    on_both([20, 20], |renderer| check(renderer, lambert(1.0), 0.03, |_, _| 1.0 / PI));
}

#[test]
fn specular_light_is_within_15_percent_from_roughness_0_3() {
    on_both([20, 20], |renderer| {
        for (base, metallic, roughness) in
            [(1.0, 1.0, 0.3), (1.0, 1.0, 0.6), (0.5, 1.0, 1.0), (0.0, 0.0, 0.3), (0.0, 0.0, 0.7)]
        {
            let base = Vec3::splat(base);
            let material = Material {
                base_color: base.extend(1.0),
                metallic,
                roughness,
                ..Material::default()
            };
            check(renderer, material, 0.15, |to_light, to_eye| {
                brdf(base, metallic, roughness, to_light, to_eye).x
            });
        }
    });
}
