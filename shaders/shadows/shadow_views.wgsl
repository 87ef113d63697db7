// The frame's shadow maps: the main light's cascades.

struct ShadowView {
    // Takes positions relative to `origin`.
    clip_from_offset: mat4x4f,
    origin: vec3f,
    // The width of a texel where clip W is 1.
    texel: f32,
    // The map's corner and width in its atlas, in UV units.
    corner: vec2f,
    width: f32,
}

@group(2) @binding(0) var<storage, read> shadow_views: array<ShadowView>;

// From a map's own clip space to that of the whole atlas.
fn onto_atlas(view: ShadowView, clip: vec4f) -> vec4f {
    let center = (2.0 * view.corner + view.width - 1.0) * vec2f(1.0, -1.0);
    return vec4f(clip.xy * view.width + center * clip.w, clip.zw);
}
