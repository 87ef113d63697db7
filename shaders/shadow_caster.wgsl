// Draws casters into a shadow map.
#include instances.wgsl
#include shadow_views.wgsl
#include material.wgsl

struct Fragment {
    @builtin(position) clip: vec4f,
#if MASK
    @location(0) uvs: vec4f,
    @location(1) color: vec4f,
#endif
}

@vertex
fn vertex(
    @location(0) position: vec3f,
#if MASK
    @location(3) uvs: vec4f,
    @location(4) color: vec4f,
#endif
    @builtin(instance_index) index: u32,
) -> Fragment {
    let item = draw_items[index];
    let view = shadow_views[item.shadow_view];
    var out: Fragment;
    out.clip = view.clip_from_offset * vec4f(place(instances[item.instance].world_from_mesh, position, view.origin), 1.0);
#if MASK
    out.uvs = uvs;
    out.color = color;
#endif
    return out;
}

#if MASK
@fragment
fn fragment(fragment: Fragment) {
    if base_color(fragment.uvs, fragment.color).a < material.alpha_cutoff {
        discard;
    }
}
#endif
