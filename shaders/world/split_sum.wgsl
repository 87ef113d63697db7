// The reflectance table of split-sum ambient light (Karis, 2013), made once.
#include surface.wgsl

const SAMPLES = 512u;

@group(1) @binding(0) var table_out: texture_storage_2d<rgba16float, write>;

// A GGX half vector around +Z, from a Hammersley point.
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

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(table_out);
    let uv = (vec2f(id.xy) + 0.5) / vec2f(size);
    let value = split_sum_weights(uv.x, alpha_of(uv.y));
    if all(id.xy < size) {
        textureStore(table_out, id.xy, vec4f(value, 1.0));
    }
}
