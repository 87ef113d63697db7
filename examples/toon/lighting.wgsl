// Replaces the lighting pass: light in flat bands, and ink along depth edges.
#include gbuffer.wgsl
#include environment.wgsl
#include radiance_target.wgsl

// Rounds brightness to a power of two, and keeps the hue.
fn banded(exposed: vec3f) -> vec3f {
    let level = max(brightest(exposed), 1e-6);
    return exposed / level * select(0.0, exp2(min(round(log2(level)), 2.0)), level > 0.04);
}

fn illuminance(surface: Surface) -> vec3f {
    var lux = frame.main_light.color * saturate(dot(surface.normal, -frame.main_light.direction));
    let cell = cluster_cell(cluster_coords(surface.position));
    for (var entry = cell.x; entry < cell.x + cell.y; entry++) {
        let light = cluster_lights[cluster_light_index(entry)];
        if light_kind(light) != LIGHT_AREA {
            let offset = light.position - surface.position;
            let to_light = normalize(offset);
            let strength = light_falloff(light, dot(offset, offset)) * light_spot_ramp(light, to_light);
            lux += light.color * strength * saturate(dot(surface.normal, to_light));
        }
    }
    return lux;
}

// Depth is linear across a plane on screen, so any bend in it is an edge.
fn is_edge(pixel: vec2u, depth: f32) -> bool {
    let at = clamp(pixel, vec2u(1u), max(frame.size, vec2u(3u)) - 2u);
    let around = depth_at(at + vec2u(1u, 0u)) + depth_at(at - vec2u(1u, 0u))
        + depth_at(at + vec2u(0u, 1u)) + depth_at(at - vec2u(0u, 1u));
    return abs(around - 4.0 * depth_at(at)) > 0.02 * depth;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= frame.size) {
        return;
    }
    let depth = depth_at(id.xy);
    var color = sky(uv_of_pixel(id.xy));
    if depth > 0.0 {
        let surface = surface_at(id.xy, depth);
        let light = banded(illuminance(surface) / PI * frame.exposure);
        let fill = surface.albedo * light + ambient_light(surface) * frame.exposure + surface.emission;
        color = vec4f(select(fill, vec3f(0.0), is_edge(id.xy, depth)), 1.0);
    }
    textureStore(radiance_out, id.xy, color);
}
