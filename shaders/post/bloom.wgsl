// One step down or up a pyramid of blurs (Bjørge's dual filter, 2015).
#include frame.wgsl

@group(1) @binding(0) var source: texture_2d<f32>;
// On the way up: the downward step of this size.
@group(1) @binding(1) var detail: texture_2d<f32>;
@group(1) @binding(2) var bloom_out: texture_storage_2d<rgba16float, write>;

// Alpha counts the levels summed, so that the mean can be kept.
fn tap(uv: vec2f, offset: vec2f) -> vec4f {
    return textureSampleLevel(source, smooth_sampler, uv + offset / vec2f(textureDimensions(source)), 0.0);
}

fn corners(uv: vec2f, reach: f32) -> vec4f {
    let offset = vec2f(reach, -reach);
    return tap(uv, offset.xx) + tap(uv, offset.xy) + tap(uv, offset.yx) + tap(uv, offset.yy);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(bloom_out);
    if any(id.xy >= size) {
        return;
    }
    let uv = (vec2f(id.xy) + 0.5) / vec2f(size);
#if UP
    let wide = corners(uv, 0.6) / 4.0;
    let color = vec4f(mix(wide.rgb, textureLoad(detail, id.xy, 0).rgb, 1.0 / (wide.a + 1.0)), wide.a + 1.0);
#else
    let mean = (4.0 * tap(uv, vec2f(0.0)).rgb + corners(uv, 1.0).rgb) / 8.0;
    // Capped, or a glint of one pixel would flash across the picture.
    let color = vec4f(mean * min(1.0, 64.0 / max(brightest(mean), 1e-6)), 1.0);
#endif
    textureStore(bloom_out, id.xy, color);
}
