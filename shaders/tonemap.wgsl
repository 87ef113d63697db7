// From radiance to the display.
#include frame.wgsl
#include picture_target.wgsl

@group(1) @binding(0) var radiance: texture_2d<f32>;
@group(1) @binding(1) var bloom: texture_2d<f32>;
@group(1) @binding(2) var probe: texture_2d<f32>;

// Stephen Hill's fit of the ACES reference and sRGB output transforms, brightened by 1 / 0.6 as
// glTF's viewers do.
fn aces(color: vec3f) -> vec3f {
    let into = mat3x3f(0.59719, 0.07600, 0.02840, 0.35458, 0.90834, 0.13383, 0.04823, 0.01566, 0.83777);
    let back = mat3x3f(1.60475, -0.10208, -0.00327, -0.53108, 1.10813, -0.07276, -0.07367, -0.00605, 1.07602);
    let x = into * color / 0.6;
    return back * ((x * (x + 0.0245786) - 0.000090537) / (x * (0.983729 * x + 0.432951) + 0.238081));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= frame.size) {
        return;
    }
    let sharp = textureLoad(radiance, id.xy, 0);
    var color = sharp.rgb;
#if BLOOM
    color = mix(color, textureSampleLevel(bloom, smooth_sampler, uv_of_pixel(id.xy), 0.0).rgb, frame.bloom);
#endif
    // Just under a step of noise hides the bands in dark gradients, and leaves black black.
    let dither = (noise(id) - 0.5) * (0.98 / 255.0);
    var shown = encode_srgb(mix(sharp.rgb, aces(color), sharp.a)) + dither;
#if VERIFY
    // No other pixel is left at full red, so that the picture can be searched.
    shown = select(vec3f(min(shown.r, 254.0 / 255.0), shown.gb), vec3f(1.0, 0.0, 0.0), textureLoad(probe, id.xy, 0).x > 0.0);
#endif
    textureStore(picture_out, id.xy, vec4f(shown, 1.0));
}
