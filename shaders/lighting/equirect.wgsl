// From directions to an equirectangular image whose top is +Y and whose middle is +X.
#include frame.wgsl

fn equirect_uv(direction: vec3f) -> vec2f {
    let around = atan2(direction.z, select(direction.x, 1e-20, direction.x == 0.0));
    return vec2f(around / (2.0 * PI) + 0.5, atan2(length(direction.xz), direction.y + 1e-20) / PI);
}

// From a map's coordinates to those of a table whose first and last rows lie on the poles.
fn pole_to_pole(uv: vec2f, rows: u32) -> vec2f {
    return vec2f(uv.x, (uv.y * f32(rows - 1u) + 0.5) / f32(rows));
}

// Repeats sideways, and stops at the poles.
@group(3) @binding(0) var equirect_sampler: sampler;
@group(3) @binding(1) var environment: texture_2d<f32>;
