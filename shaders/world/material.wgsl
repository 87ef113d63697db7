// The material of the draw.
#include frame.wgsl

struct TextureSlot {
    // The rows of the UV transform. `u.w` is the UV set, and `v.w` is 1 if there is a texture.
    u: vec4f,
    v: vec4f,
}

struct Material {
    base_color: vec4f,
    emissive: vec3f,
    alpha_cutoff: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    specular_color: vec3f,
    // Negative for an unlit material.
    specular: f32,
    base_color_slot: TextureSlot,
    metallic_roughness_slot: TextureSlot,
    normal_slot: TextureSlot,
    occlusion_slot: TextureSlot,
    emissive_slot: TextureSlot,
    specular_slot: TextureSlot,
}

@group(1) @binding(10) var<uniform> material: Material;
@group(1) @binding(11) var base_color_texture: texture_2d<f32>;
@group(1) @binding(12) var base_color_sampler: sampler;
@group(1) @binding(13) var metallic_roughness_texture: texture_2d<f32>;
@group(1) @binding(14) var metallic_roughness_sampler: sampler;
@group(1) @binding(15) var normal_texture: texture_2d<f32>;
@group(1) @binding(16) var normal_sampler: sampler;
@group(1) @binding(17) var occlusion_texture: texture_2d<f32>;
@group(1) @binding(18) var occlusion_sampler: sampler;
@group(1) @binding(19) var emissive_texture: texture_2d<f32>;
@group(1) @binding(20) var emissive_sampler: sampler;
@group(1) @binding(22) var specular_texture: texture_2d<f32>;
@group(1) @binding(23) var specular_sampler: sampler;

// `uvs` holds both sets.
fn slot_uv(slot: TextureSlot, uvs: vec4f) -> vec2f {
    let uv = vec3f(select(uvs.xy, uvs.zw, slot.u.w != 0.0), 1.0);
    return vec2f(dot(slot.u.xyz, uv), dot(slot.v.xyz, uv));
}

// The second term is 0. It keeps lavapipe before Mesa 23.1 from seeing a branch on the material
// alone, for which it compiles a new shader at every draw and never frees it.
fn is_set(flag: f32) -> bool {
    return flag > min(frame.exposure, 0.0);
}

fn has_texture(slot: TextureSlot) -> bool {
    return is_set(slot.v.w);
}

fn base_color(uvs: vec4f, vertex_color: vec4f) -> vec4f {
    var color = material.base_color * vertex_color;
    if has_texture(material.base_color_slot) {
        var texel = textureSample(base_color_texture, base_color_sampler, slot_uv(material.base_color_slot, uvs));
#if MASK BLEND
        // Such a texture is stored times its alpha.
        texel = vec4f(texel.rgb / max(texel.a, 1e-4), texel.a);
#endif
        color *= texel;
    }
    return color;
}

// Whether a mask cuts a fragment away. The mean alpha of many texels says nothing of how many pass
// the cutoff, so a distant pixel asks one of its own texels at random: the share that is covered is
// then the same at any distance.
fn is_cut_away(uvs: vec4f, vertex_color: vec4f, seed: vec3u) -> bool {
    var alpha = material.base_color.a * vertex_color.a;
    if has_texture(material.base_color_slot) {
        let uv = slot_uv(material.base_color_slot, uvs);
        let footprint = mat2x2f(dpdx(uv), dpdy(uv));
        let size = vec2f(textureDimensions(base_color_texture));
        let spread = saturate(vec2f(length(footprint[0] * size), length(footprint[1] * size)) - 1.0);
        let offset = (vec2f(noise(seed), noise(seed + vec3u(0u, 0u, 1u))) - 0.5) * spread;
        alpha *= textureSampleLevel(base_color_texture, base_color_sampler, uv + footprint * offset, 0.0).a;
    }
    return alpha < material.alpha_cutoff;
}
