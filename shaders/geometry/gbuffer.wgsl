// A surface in 16 bytes, beside its depth.
//   x  normal, octahedral, 16 + 16 bits
//   y  square root of albedo 8 + 8 + 8, occlusion 8
//   z  roughness 10, metallic 6, mesh normal 6 + 6, specular 4 (all ones: unlit)
//   w  emission after exposure, 9 + 9 + 9 bits and a shared exponent
// With GBUFFER_EXTRA, for scenes that need them, there are 4 bytes more.
//   square root of f0 8 + 8 + 8, square root of the bulge over its limit 8
#include surface.wgsl

const UNLIT = 15u;
// As a share of the distance from the eye.
const MOST_BULGE = 0.25;

@group(1) @binding(0) var gbuffer: texture_2d<u32>;
@group(1) @binding(1) var depth_buffer: texture_2d<f32>;
@group(1) @binding(9) var gbuffer_extra: texture_2d<u32>;

fn fold(square: vec2f) -> vec2f {
    return (1.0 - abs(square.yx)) * select(vec2f(-1.0), vec2f(1.0), square >= vec2f(0.0));
}

fn to_octahedron(normal: vec3f) -> vec2f {
    let square = normal.xz / (abs(normal.x) + abs(normal.y) + abs(normal.z));
    return select(square, fold(square), normal.y < 0.0);
}

fn from_octahedron(square: vec2f) -> vec3f {
    let y = 1.0 - abs(square.x) - abs(square.y);
    let flat = select(square, fold(square), y < 0.0);
    return normalize(vec3f(flat.x, y, flat.y));
}

fn pack_surface(surface: Surface) -> vec4u {
    let factors = vec3u(round(saturate(vec3f(surface.roughness, surface.metallic, surface.specular)) * vec3f(1023.0, 63.0, 14.0)));
    let mesh_normal = vec2u(round(to_octahedron(surface.mesh_normal) * 31.0) + 31.0);
    let specular = select(factors.z, UNLIT, surface.unlit);
    let exponent = clamp(ceil(log2(max(brightest(surface.emission), 1e-20))), -15.0, 16.0);
    let emission = vec3u(round(saturate(surface.emission * exp2(-exponent)) * 511.0));
    return vec4u(
        pack2x16snorm(to_octahedron(surface.normal)),
        pack4x8unorm(vec4f(sqrt(saturate(surface.albedo)), surface.occlusion)),
        factors.x | (factors.y << 10u) | (mesh_normal.x << 16u) | (mesh_normal.y << 22u) | (specular << 28u),
        emission.r | (emission.g << 9u) | (emission.b << 18u) | (u32(exponent + 15.0) << 27u),
    );
}

fn pack_extra(surface: Surface) -> u32 {
    return pack4x8unorm(sqrt(vec4f(surface.f0, surface.bulge / (MOST_BULGE * length(surface.position) + 1e-30))));
}

// 0 where nothing was drawn.
fn depth_at(pixel: vec2u) -> f32 {
    return textureLoad(depth_buffer, min(pixel, frame.size - 1u), 0).x;
}

fn surface_at(pixel: vec2u, depth: f32) -> Surface {
    let bits = textureLoad(gbuffer, min(pixel, frame.size - 1u), 0);
    let color = unpack4x8unorm(bits.y);
    var surface: Surface;
    // The sky's depth may be infinitely far, so it stands on the near plane instead.
    surface.position = position_at(uv_of_pixel(pixel), select(depth, 1.0, depth == 0.0));
    surface.to_eye = -ray_to(surface.position);
    surface.normal = from_octahedron(unpack2x16snorm(bits.x));
    surface.mesh_normal = from_octahedron(vec2f((vec2u(bits.z) >> vec2u(16u, 22u)) & vec2u(63u)) / 31.0 - 1.0);
    surface.albedo = color.rgb * color.rgb;
    surface.occlusion = color.a;
    surface.roughness = f32(bits.z & 1023u) / 1023.0;
    surface.metallic = f32((bits.z >> 10u) & 63u) / 63.0;
    surface.specular = f32(bits.z >> 28u) / 14.0;
    surface.unlit = bits.z >> 28u == UNLIT;
    surface.emission = vec3f((vec3u(bits.w) >> vec3u(0u, 9u, 18u)) & vec3u(511u)) * (exp2(f32(bits.w >> 27u) - 15.0) / 511.0);
    surface.f0 = vec3f(DIELECTRIC_REFLECTANCE);
#if GBUFFER_EXTRA
    let extra = unpack4x8unorm(textureLoad(gbuffer_extra, min(pixel, frame.size - 1u), 0).x);
    surface.f0 = extra.rgb * extra.rgb;
    surface.bulge = extra.a * extra.a * MOST_BULGE * length(surface.position);
#endif
    return surface;
}
