// Draws egui's meshes over the finished picture. Colours stay sRGB-encoded, as egui expects.

// The picture's size in points is in `xy`.
@group(0) @binding(0) var<uniform> overlay_size: vec4f;
@group(1) @binding(0) var overlay_texture: texture_2d<f32>;
@group(1) @binding(1) var overlay_sampler: sampler;

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
}

@vertex
fn vertex(@location(0) point: vec2f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Fragment {
    return Fragment(vec4f((point / overlay_size.xy - 0.5) * vec2f(2.0, -2.0), 0.0, 1.0), uv, color);
}

@fragment
fn fragment(fragment: Fragment) -> @location(0) vec4f {
    return fragment.color * textureSample(overlay_texture, overlay_sampler, fragment.uv);
}
