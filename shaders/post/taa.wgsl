// Temporal anti-aliasing: blends the jittered frame into those before it. With RESAMPLE the frame
// is of another size than the picture, whose pixels the jitter fills in over time.
#include gbuffer.wgsl

@group(1) @binding(2) var radiance: texture_2d<f32>;
@group(1) @binding(3) var history: texture_2d<f32>;
@group(1) @binding(4) var motion: texture_2d<f32>;
@group(1) @binding(5) var history_out: texture_storage_2d<rgba16float, write>;

// How far jitter can move a neighbourhood's mean, as a share of its contrast.
#if RESAMPLE
const JITTER_SWING = 0.4;
#else
const JITTER_SWING = 0.2;
#endif

// Blending happens between 0 and 1, or one bright sample would swamp an edge, and in YCoCg, where
// a box around grey neighbours lets no tint through.
fn compress(color: vec4f) -> vec4f {
    let rgb = color.rgb / (1.0 + brightest(color.rgb));
    return vec4f(dot(rgb, vec3f(0.25, 0.5, 0.25)), 0.5 * (rgb.r - rgb.b), dot(rgb, vec3f(-0.25, 0.5, -0.25)), color.a);
}

fn expand(color: vec4f) -> vec4f {
    let rgb = saturate(color.x + vec3f(color.y - color.z, color.z, -color.y - color.z));
    return vec4f(rgb / max(1.0 - brightest(rgb), 1.0 / BRIGHTEST), color.a);
}

fn past(texel: vec2f) -> vec4f {
    let color = textureSampleLevel(history, smooth_sampler, texel / vec2f(frame.output_size), 0.0);
    return compress(vec4f(color.rgb * frame.exposure_change, color.a));
}

// `pixel` is the frame's nearest to `uv`, and `trust` scales its weight.
fn resolve(uv: vec2f, pixel: vec2u, current: vec4f, trust: f32) -> vec4f {
    var low = current;
    var high = current;
    var mean = vec4f(0.0);
    var nearest = pixel;
    var nearest_depth = 0.0;
    for (var index = 0; index < 9; index++) {
        let neighbor = vec2u(clamp(vec2i(pixel) + vec2i(index % 3, index / 3) - 1, vec2i(0), vec2i(frame.size) - 1));
        let color = compress(textureLoad(radiance, neighbor, 0));
        low = min(low, color);
        high = max(high, color);
        mean += color / 9.0;
        let depth = depth_at(neighbor);
        nearest = select(nearest, neighbor, depth > nearest_depth);
        nearest_depth = max(depth, nearest_depth);
    }

    // An edge moves with its nearer side. The sky has no motion of its own.
    var moved = textureLoad(motion, nearest, 0).xy;
    if nearest_depth == 0.0 && all(moved == vec2f(0.0)) {
        let far = unproject(uv, 0.0);
        moved = screen_motion(frame.previous_clip_from_relative * far, frame.clip_from_relative * far);
    }
    if any(abs(uv - moved - 0.5) > vec2f(0.5)) {
        return current;
    }

    // Catmull-Rom from five bilinear taps, since a plain tap blurs a little more every frame.
    let texel = (uv - moved) * vec2f(frame.output_size);
    let base = floor(texel - 0.5) + 0.5;
    let t = texel - base;
    let before = -0.5 * t * (1.0 - t) * (1.0 - t);
    let after = -0.5 * t * t * (1.0 - t);
    let inner = 1.0 - before - after;
    let middle = base + t * (0.5 + t * (2.0 - 1.5 * t)) / inner;
    let weights = vec4f(before.x * inner.y, after.x * inner.y, inner.x * before.y, inner.x * after.y);
    let center = past(middle);
    let around = mat4x4f(
        past(vec2f(base.x - 1.0, middle.y)),
        past(vec2f(base.x + 2.0, middle.y)),
        past(vec2f(middle.x, base.y - 1.0)),
        past(vec2f(middle.x, base.y + 2.0)),
    );
    let sharp = (center * inner.x * inner.y + around * weights) / (inner.x * inner.y + dot(weights, vec4f(1.0)));

    // A light that moves changes a whole neighbourhood. Jitter moves its mean too, but only by a
    // part of its contrast.
    let diagonal = vec2f(0.667, -0.667) * f32(frame.output_size.x) / f32(frame.size.x);
    let past_mean = 0.25 * (past(texel + diagonal.xx) + past(texel + diagonal.xy) + past(texel + diagonal.yx) + past(texel + diagonal.yy));
    let change = brightest((abs(mean - past_mean) - JITTER_SWING * (high - low)).xyz) / (0.02 + max(mean.x, past_mean.x));
    let weight = max(frame.frame_weight * trust, smoothstep(0.02, 0.2, change));
    return mix(clamp(sharp, low, high), current, weight);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= frame.output_size) {
        return;
    }
    let uv = (vec2f(id.xy) + 0.5) / vec2f(frame.output_size);
#if RESAMPLE
    let place = uv + frame.jitter * vec2f(0.5, -0.5);
    let pixel = min(vec2u(max(place, vec2f(0.0)) * vec2f(frame.size)), frame.size - 1u);
    // A sample that fell within this pixel is the truth about it. Others only stand in.
    let miss = (uv_of_pixel(pixel) - place) * vec2f(frame.output_size);
    let nearness = select(exp2(-6.0 * dot(miss, miss)), 0.0, frame.frame_weight == 1.0);
    let between = compress(textureSampleLevel(radiance, smooth_sampler, place, 0.0));
    let is_enlarged = frame.size.x < frame.output_size.x;
    var color = select(between, mix(between, compress(textureLoad(radiance, pixel, 0)), nearness / (nearness + 0.02)), is_enlarged);
    let trust = select(1.0, 0.06 + 3.0 * nearness, is_enlarged);
#else
    let pixel = id.xy;
    var color = compress(textureLoad(radiance, pixel, 0));
    let trust = 1.0;
#endif
    if frame.frame_weight < 1.0 {
#if STILL
        color = mix(compress(textureLoad(history, id.xy, 0)), color, frame.frame_weight);
#else
        color = resolve(uv, pixel, color, trust);
#endif
    }
    textureStore(history_out, id.xy, expand(color));
}
