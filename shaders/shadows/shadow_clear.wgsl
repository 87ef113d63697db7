// Empties maps of an atlas: each instance is a square on the far plane, over one map.
#include shadow_views.wgsl

@group(2) @binding(4) var<storage, read> cleared_views: array<u32>;

@vertex
fn vertex(@builtin(vertex_index) vertex: u32, @builtin(instance_index) index: u32) -> @builtin(position) vec4f {
    let corner = vertex % 3u + vertex / 3u;
    let clip = vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 2.0 - 1.0, 0.0, 1.0);
    return onto_atlas(shadow_views[cleared_views[index]], clip);
}
