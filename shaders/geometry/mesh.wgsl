// From a mesh's vertices to a surface, as the camera sees it.
#include surface.wgsl
#include instances.wgsl
#include material.wgsl

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uvs: vec4f,
    @location(4) color: vec4f,
}

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) previous_position: vec3f,
    // With its dot product with the position.
    @location(2) normal: vec4f,
    @location(3) tangent: vec4f,
    @location(4) uvs: vec4f,
    @location(5) color: vec4f,
}

// Zero stays zero: it marks a normal or tangent that the mesh lacks.
fn unit_or_zero(vector: vec3f) -> vec3f {
    let scaled = vector / max(brightest(abs(vector)), 1e-36);
    return scaled * inverseSqrt(max(dot(scaled, scaled), 1e-6));
}

// The arena's page with the frame before's vertices, for a mesh that was skinned or morphed since.
@group(1) @binding(21) var<storage, read> previous_vertices: array<f32>;

fn previous_position(vertex: Vertex, index: u32, item: DrawItem) -> vec3f {
#if DEFORMED
    let first = VERTEX_WORDS * u32(i32(index) + item.previous_vertex_offset);
    return vec3f(previous_vertices[first], previous_vertices[first + 1u], previous_vertices[first + 2u]);
#else
    return vertex.position;
#endif
}

@vertex
fn vertex(vertex: Vertex, @builtin(vertex_index) index: u32, @builtin(instance_index) item: u32) -> Fragment {
    let instance = instances[draw_items[item].instance];
    let rows = instance.world_from_mesh;
    let cofactors = mat3x3f(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
    let handedness = select(1.0, -1.0, dot(rows[0].xyz, cofactors[0]) < 0.0);

    var out: Fragment;
    out.position = place(rows, vertex.position, frame.eye);
    out.previous_position = place(instance.previous_world_from_mesh, previous_position(vertex, index, draw_items[item]), frame.eye);
    out.clip = frame.clip_from_relative * vec4f(out.position, 1.0);
    let normal = unit_or_zero(vertex.normal * cofactors) * handedness;
    out.normal = vec4f(normal, dot(normal, out.position));
    out.tangent = vec4f(unit_or_zero(vec4f(vertex.tangent.xyz, 0.0) * rows), vertex.tangent.w * handedness);
    out.uvs = vertex.uvs;
    out.color = vertex.color;
    return out;
}

fn motion_of(fragment: Fragment) -> vec2f {
    let previous = frame.previous_clip_from_relative * vec4f(fragment.previous_position, 1.0);
    return screen_motion(previous, frame.clip_from_relative * vec4f(fragment.position, 1.0));
}

// With the GGX alpha that the bumps within the pixel add up to.
fn mapped_normal(fragment: Fragment, normal: vec3f) -> vec4f {
    let uv = slot_uv(material.normal_slot, fragment.uvs);
    let texel = textureSample(normal_texture, normal_sampler, uv);
    let bump = texel.xyz * 2.0 - 1.0;
    // Without tangents, the ways in which U grows and V shrinks across the triangle stand in.
    let uv_x = dpdx(uv);
    let uv_y = dpdy(uv);
    let winding = sign(uv_x.x * uv_y.y - uv_y.x * uv_x.y);
    let steps = mat2x3f(dpdx(fragment.position), dpdy(fragment.position));
    let along_u = steps * vec2f(uv_y.y, -uv_x.y) * winding;
    let against_v = steps * vec2f(uv_y.x, -uv_x.x) * winding;

    let supplied = any(fragment.tangent.xyz != vec3f(0.0));
    let along = select(along_u, fragment.tangent.xyz, supplied);
    let tangent = unit_or_zero(along - normal * dot(normal, along));
    let side = select(dot(cross(normal, tangent), against_v), fragment.tangent.w, supplied);
    let bitangent = cross(normal, tangent) * select(1.0, -1.0, side < 0.0);
    let tilted = (tangent * bump.x + bitangent * bump.y) * material.normal_scale + normal * max(bump.z, 1e-3);
    return vec4f(normalize(tilted), texel.w * material.normal_scale);
}

struct Sample {
    surface: Surface,
    alpha: f32,
}

fn sample_material(fragment: Fragment, front_facing: bool) -> Sample {
    var surface: Surface;
    surface.position = fragment.position;
    surface.to_eye = -ray_to(fragment.position);
    surface.unlit = is_set(-material.specular);
    let has_normal = any(fragment.normal.xyz != vec3f(0.0));
#if TRIANGLES
    let side = select(-1.0, 1.0, front_facing);
    let flat = unit_or_zero(cross(unit_or_zero(dpdx(fragment.position)), unit_or_zero(dpdy(fragment.position))));
    let seen = select(surface.to_eye, flat * select(1.0, -1.0, dot(flat, surface.to_eye) < 0.0), any(flat != vec3f(0.0)));
#else
    let side = 1.0;
    let seen = surface.to_eye;
    surface.unlit = surface.unlit || !has_normal;
#endif
    let front_normal = select(seen * side, unit_or_zero(fragment.normal.xyz), has_normal);
    surface.mesh_normal = seen;
    surface.normal = front_normal * side;
    // The mean height of the corners' tangent planes above this point (after Hanika, 2021).
    surface.bulge = max((fragment.normal.w - dot(fragment.normal.xyz, fragment.position)) * side, 0.0);

    var factors = vec2f(material.roughness, material.metallic);
    if has_texture(material.metallic_roughness_slot) {
        let uv = slot_uv(material.metallic_roughness_slot, fragment.uvs);
        factors *= textureSample(metallic_roughness_texture, metallic_roughness_sampler, uv).gb;
    }
    surface.roughness = saturate(factors.x);
    surface.metallic = saturate(factors.y);
    if has_texture(material.normal_slot) {
        let mapped = mapped_normal(fragment, front_normal);
        surface.normal = mapped.xyz * side;
        surface.roughness = saturate(sqrt(length(vec2f(surface.roughness * surface.roughness, mapped.w))));
    }
    var specular = vec4f(material.specular_color, material.specular);
#if GBUFFER_EXTRA BLEND LIGHT_BLOCK
    if has_texture(material.specular_slot) {
        specular *= textureSample(specular_texture, specular_sampler, slot_uv(material.specular_slot, fragment.uvs));
    }
#endif
    surface.specular = saturate(specular.a);
    surface.f0 = saturate(DIELECTRIC_REFLECTANCE * specular.rgb);
    surface.occlusion = 1.0;
    if has_texture(material.occlusion_slot) {
        let open = textureSample(occlusion_texture, occlusion_sampler, slot_uv(material.occlusion_slot, fragment.uvs)).r;
        surface.occlusion = saturate(mix(1.0, open, material.occlusion_strength));
    }
    surface.emission = clamp(material.emissive * frame.exposure, vec3f(0.0), vec3f(BRIGHTEST));
    if has_texture(material.emissive_slot) {
        surface.emission *= textureSample(emissive_texture, emissive_sampler, slot_uv(material.emissive_slot, fragment.uvs)).rgb;
    }
    let color = saturate(base_color(fragment.uvs, fragment.color));
    surface.albedo = color.rgb;
#if MASK
    if is_cut_away(fragment.uvs, fragment.color, vec3u(vec2u(fragment.clip.xy), 2u * bitcast<u32>(frame.jitter.x))) {
        discard;
    }
#endif
    return Sample(surface, color.a);
}
