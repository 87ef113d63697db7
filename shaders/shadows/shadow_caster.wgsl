// Draws casters into an atlas. Each instance names its own map, so one draw serves all the maps.
enable clip_distances;
#include instances.wgsl
#include shadow_views.wgsl
#include material.wgsl

struct Corner {
    @builtin(position) clip: vec4f,
    // From the four edges of the map.
    @builtin(clip_distances) inside: array<f32, 4>,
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
) -> Corner {
    let item = draw_items[index];
    let view = shadow_views[item.shadow_view];
    let clip = view.clip_from_offset * vec4f(place(instances[item.instance].world_from_mesh, position, view.origin), 1.0);
    var out: Corner;
    out.clip = onto_atlas(view, clip);
    out.inside = array(clip.w + clip.x, clip.w - clip.x, clip.w + clip.y, clip.w - clip.y);
#if MASK
    out.uvs = uvs;
    out.color = color;
#endif
    return out;
}

#if MASK
@fragment
fn fragment(@location(0) uvs: vec4f, @location(1) color: vec4f) {
    // Seeded by the place on the surface, so that the pattern stays as a cascade moves.
    if is_cut_away(uvs, color, vec3u(bitcast<vec2u>(uvs.xy + uvs.zw) >> vec2u(8u), 0u)) {
        discard;
    }
}
#endif
