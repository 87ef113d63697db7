// From radiance to the display.
#include frame.wgsl
#include picture_target.wgsl

@group(1) @binding(0) var radiance: texture_2d<f32>;
@group(1) @binding(1) var bloom: texture_2d<f32>;

// Stephen Hill's fit of the ACES reference and sRGB output transforms, brightened by 1 / 0.6 as
// glTF's viewers do.
fn aces(color: vec3f) -> vec3f {
    let into = mat3x3f(0.59719, 0.07600, 0.02840, 0.35458, 0.90834, 0.13383, 0.04823, 0.01566, 0.83777);
    let back = mat3x3f(1.60475, -0.10208, -0.00327, -0.53108, 1.10813, -0.07276, -0.07367, -0.00605, 1.07602);
    let x = into * color / 0.6;
    return back * ((x * (x + 0.0245786) - 0.000090537) / (x * (0.983729 * x + 0.432951) + 0.238081));
}

// Troy Sobotka's AgX: a sigmoid over 16.5 stops, between primaries that are moved toward white.
fn agx(color: vec3f) -> vec3f {
    let inset = mat3x3f(0.842479, 0.042328, 0.042376, 0.078434, 0.878469, 0.078434, 0.079224, 0.079166, 0.879143);
    let outset = mat3x3f(1.196879, -0.052897, -0.052972, -0.098021, 1.151903, -0.098043, -0.099030, -0.098961, 1.151074);
    // From middle grey, in shares of the range, of which 10 stops lie below it.
    let x = (clamp(log2(max(inset * color, vec3f(1e-10)) / 0.18), vec3f(-10.0), vec3f(6.5))) / 16.5;
    let is_toe = x < vec3f(0.0);
    // Each arm leaves grey at a slope of 2, and is scaled to end at black or white.
    let power = select(vec3f(3.25), vec3f(3.0), is_toe);
    let scale = select(vec3f(0.541464), vec3f(0.512277), is_toe);
    let along = 2.0 * x / scale;
    let encoded = 0.5 + scale * along / pow(1.0 + pow(max(abs(along), vec3f(1e-6)), power), 1.0 / power);
    return pow(max(outset * encoded, vec3f(1e-10)), vec3f(2.2));
}

// Khronos PBR Neutral. It takes off what a dielectric's surface reflects, leaves the rest as it is
// up to a knee, and above that scales all three channels alike and mixes in white.
fn pbr_neutral(color: vec3f) -> vec3f {
    const FRESNEL = 0.04;
    const KNEE = 0.8 - FRESNEL;
    const WHITENING = 0.15;
    let toe = min(-brightest(-color), 2.0 * FRESNEL);
    let body = color - (toe - toe * toe / (4.0 * FRESNEL));
    let peak = max(brightest(body), KNEE);
    let shown_peak = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    return mix(vec3f(shown_peak), body * (shown_peak / peak), 1.0 / (1.0 + WHITENING * (peak - shown_peak)));
}

fn tone_map(color: vec3f) -> vec3f {
#if AGX
    return agx(color);
#else
#if PBR_NEUTRAL
    return pbr_neutral(color);
#else
    return aces(color);
#endif
#endif
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= frame.output_size) {
        return;
    }
    let sharp = textureLoad(radiance, id.xy, 0);
    var color = sharp.rgb;
#if BLOOM
    color = mix(color, textureSampleLevel(bloom, smooth_sampler, (vec2f(id.xy) + 0.5) / vec2f(frame.output_size), 0.0).rgb, frame.bloom);
#endif
    // Just under a step of noise hides the bands in dark gradients, and leaves black black.
    let dither = (noise(id) - 0.5) * (0.98 / 255.0);
    let shown = encode_srgb(mix(sharp.rgb, tone_map(color), sharp.a)) + dither;
    textureStore(picture_out, id.xy, vec4f(shown, 1.0));
}
