// Between directions and an equirectangular image whose top is +Y and whose middle is +X.
#include frame.wgsl

fn equirect_uv(direction: vec3f) -> vec2f {
    let around = atan2(direction.z, select(direction.x, 1e-20, direction.x == 0.0));
    return vec2f(around / (2.0 * PI) + 0.5, atan2(length(direction.xz), direction.y + 1e-20) / PI);
}

fn equirect_direction(uv: vec2f) -> vec3f {
    let around = (uv.x - 0.5) * 2.0 * PI;
    let down = uv.y * PI;
    return vec3f(cos(around) * sin(down), cos(down), sin(around) * sin(down));
}

// Repeats sideways, and stops at the poles.
@group(3) @binding(0) var equirect_sampler: sampler;
@group(3) @binding(1) var environment: texture_2d<f32>;
