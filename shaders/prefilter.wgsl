// The tables of split-sum ambient light (Karis, 2013), each made once.
#include surface.wgsl
#include equirect.wgsl

const SAMPLES = 512u;

#if SPLIT_SUM
@group(1) @binding(0) var table_out: texture_storage_2d<rgba16float, write>;
#else
@group(1) @binding(0) var table_out: texture_storage_2d<rgba32float, write>;
#endif

// A GGX half vector around +Z, from a Hammersley point. At alpha 1 it is cosine-distributed.
fn sample_ggx(index: u32, alpha: f32) -> vec3f {
    let share = (f32(index) + 0.5) / f32(SAMPLES);
    let around = 2.0 * PI * f32(reverseBits(index)) / 4294967296.0;
    return normalize(vec3f(vec2f(cos(around), sin(around)) * alpha * sqrt(share), sqrt(1.0 - share)));
}

fn split_sum_weights(cos_eye: f32, alpha: f32) -> vec3f {
    let to_eye = vec3f(sqrt(1.0 - cos_eye * cos_eye), 0.0, cos_eye);
    var sum = vec3f(0.0);
    for (var index = 0u; index < SAMPLES; index++) {
        let half_vector = sample_ggx(index, alpha);
        let cos_half = saturate(dot(half_vector, to_eye));
        let cos_light = saturate(reflect(-to_eye, half_vector).z);
        let weight = 4.0 * cos_half * cos_light / (occultation(alpha * alpha, cos_light, cos_eye) * half_vector.z);
        sum += weight * vec3f(1.0 - grazing(cos_half), grazing(cos_half), 0.0);
    }
    return sum / max(f32(SAMPLES), sum.x + sum.y);
}

// Reads the level whose texels are as large as the gaps between samples, so a sun makes no speckle.
fn incoming(direction: vec3f, density: f32) -> vec3f {
    let size = vec2f(textureDimensions(environment));
    let texel = 2.0 * PI * PI / (size.x * size.y);
    let level = 0.5 * log2(1.0 / (f32(SAMPLES) * density * texel)) + 0.5;
    return textureSampleLevel(environment, equirect_sampler, equirect_uv(direction), max(level, 0.0)).rgb;
}

fn blurred(normal: vec3f, alpha: f32) -> vec3f {
    let tangent = normalize(cross(normal, vec3f(0.0, 1.0, 0.0)));
    let axes = mat3x3f(tangent, cross(normal, tangent), normal);
    var sum = vec4f(0.0);
    for (var index = 0u; index < SAMPLES; index++) {
        let drawn = sample_ggx(index, alpha);
#if IRRADIANCE
        sum += vec4f(incoming(axes * drawn, drawn.z / PI), 1.0);
#else
        let to_light = reflect(vec3f(0.0, 0.0, -1.0), drawn);
        let spread = dot(drawn.xy, drawn.xy) / alpha + alpha * drawn.z * drawn.z;
        sum += vec4f(incoming(axes * to_light, 0.25 / (PI * spread * spread)), 1.0) * saturate(to_light.z);
#endif
    }
    return sum.rgb / sum.a;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(table_out);
    let uv = (vec2f(id.xy) + 0.5) / vec2f(size);
#if SPLIT_SUM
    let value = split_sum_weights(uv.x, alpha_of(uv.y));
#else
    // The level's width gives its roughness: 0 at 512 texels, and 1 at 16, as for irradiance.
    let roughness = 1.0 - log2(f32(size.x) / 16.0) / 5.0;
#if IRRADIANCE
    let value = blurred(equirect_direction(uv), 1.0);
#else
    var value = incoming(equirect_direction(uv), f32(size.x * size.y) / (PI * PI * f32(SAMPLES)));
    if roughness > 0.01 {
        value = blurred(equirect_direction(uv), alpha_of(roughness));
    }
#endif
#endif
    if all(id.xy < size) {
        textureStore(table_out, id.xy, vec4f(value, 1.0));
    }
}
