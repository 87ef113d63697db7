// Shadows, one ray at a time. It needs nothing of the device, and is the reference for `beams.wgsl`.
#include shadow_ray.wgsl

// For verification: the most by which rounding can move each edge.
fn edge_rounding(ray: ShadowRay, triangle: Triangle) -> vec4f {
    let size = length(ray.origin) + length(triangle.a) + length(triangle.b) + length(triangle.c);
    let edges = vec3f(distance(triangle.b, triangle.c), distance(triangle.c, triangle.a), distance(triangle.a, triangle.b));
    return vec4f(edges * (1e-6 * size * length(ray.span)), 0.0);
}

fn trace(ray: ShadowRay, light: Light, luck: f32) -> f32 {
    let beam = beam_of(ray.origin, vec3f(0.0), ray.span, source_radius(light));
    var walk = start_walk(beam);
    var open = ray.points;
    while open != 0u {
        let leaf = next_leaf(&walk, beam);
        if leaf.x == NO_LINK {
            break;
        }
        let rows = world_from(leaf.y);
        for (var index = 0u; index < leaf_size(leaf.x); index++) {
            let triangle = leaf_triangle(leaf.x, index, rows);
            let exact = crossing_of(ray, triangle.a, triangle.b, triangle.c);
            var crossing = exact;
            if frame.edge_slack != 0.0 {
                crossing.at += frame.edge_slack * edge_rounding(ray, triangle);
            }
            if hides_any(crossing) && !is_housing(light, triangle, leaf.y)
                && (triangle.corners == 0u || mask_hides(exact, triangle.corners, triangle.image, luck)) {
                open &= ~select(hidden_points(crossing), ALL_POINTS, hides_all(crossing));
            }
        }
    }
    return visibility_of(light, ray.points, open);
}

// How much of a light other than the main one reaches a surface.
fn local_shadow(surface: Surface, light: Light) -> f32 {
    if !casts_shadow(light) {
        return 1.0;
    }
    let receiver = receiver_of(surface, 0u, 1u);
    var ray = ray_to_light(receiver, light);
    if light_kind(light) == LIGHT_DIRECTIONAL {
        ray = ray_to_sun(receiver, light);
    }
    return trace(ray, light, receiver.luck);
}
