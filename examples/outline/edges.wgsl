// Marks the pixels at which the surface ends or bends sharply.
#include gbuffer.wgsl

@group(1) @binding(2) var edges_out: texture_storage_2d<rgba8unorm, write>;

fn differs(here: Surface, pixel: vec2u) -> bool {
    let there = surface_at(pixel, depth_at(pixel));
    let gap = abs(dot(there.position - here.position, here.normal));
    return gap > 0.01 * length(here.position) || dot(there.normal, here.normal) < 0.8;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= frame.size) {
        return;
    }
    let depth = depth_at(id.xy);
    let here = surface_at(id.xy, depth);
    let before = max(id.xy, vec2u(1u)) - 1u;
    let after = min(id.xy + 1u, frame.size - 1u);
    let is_edge = differs(here, vec2u(before.x, id.y)) || differs(here, vec2u(after.x, id.y))
        || differs(here, vec2u(id.x, before.y)) || differs(here, vec2u(id.x, after.y));
    textureStore(edges_out, id.xy, vec4f(f32(depth > 0.0 && is_edge)));
}
