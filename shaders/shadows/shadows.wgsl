// How much of a light gets past the shadow maps.
#include surface.wgsl
#include shadow_views.wgsl

// In a light's flags: whether it has six faces, and one more than the place of its first view.
const SHADOW_IS_CUBE = 0x100u;
const SHADOW_VIEW_SHIFT = 9u;

@group(2) @binding(1) var shadow_sampler: sampler_comparison;
@group(2) @binding(2) var cascade_atlas: texture_depth_2d;
@group(2) @binding(3) var local_atlas: texture_depth_2d;

// Moves a point off its own surface by as much as the filter's taps can rise above it.
fn lift(surface: Surface, to_light: vec3f, texel: f32) -> vec3f {
    let slope = length(cross(surface.mesh_normal, to_light));
    return (surface.mesh_normal * (0.4 + 2.2 * slope) + to_light * 0.5) * texel;
}

// Four bilinear taps make a tent three texels wide.
fn filtered(atlas: texture_depth_2d, view: ShadowView, offset: vec3f) -> f32 {
    let clip = view.clip_from_offset * vec4f(offset, 1.0);
    let texel = 1.0 / f32(textureDimensions(atlas).x);
    let in_map = clamp(uv_of_clip(clip) * view.width, vec2f(texel), vec2f(view.width - texel));
    let uv = view.corner + in_map;
    let depth = saturate(clip.z / clip.w);
    let tap = vec2f(0.5, -0.5) * texel;
    return 0.25 * (textureSampleCompareLevel(atlas, shadow_sampler, uv + tap.xx, depth)
        + textureSampleCompareLevel(atlas, shadow_sampler, uv + tap.xy, depth)
        + textureSampleCompareLevel(atlas, shadow_sampler, uv + tap.yx, depth)
        + textureSampleCompareLevel(atlas, shadow_sampler, uv + tap.yy, depth));
}

// `cascade_count` for a depth past the last one.
fn cascade_at(depth: f32) -> u32 {
    return min(u32(dot(step(frame.cascade_ends, vec4f(depth)), vec4f(1.0))), frame.cascade_count);
}

fn cascade_shadow(surface: Surface, cascade: u32) -> f32 {
    if cascade >= frame.cascade_count {
        return 1.0;
    }
    let view = shadow_views[cascade];
    let offset = surface.position + (frame.eye - view.origin);
    return filtered(cascade_atlas, view, offset + lift(surface, -frame.main_light.direction, view.texel));
}

fn main_shadow(surface: Surface) -> f32 {
    let depth = dot(surface.position, frame.depth_axis);
    let cascade = cascade_at(depth);
    var lit = cascade_shadow(surface, cascade);
    let fade = frame.cascade_fades[min(cascade, 3u)];
    let blend = (depth - fade) / (frame.cascade_ends[min(cascade, 3u)] - fade);
    if blend > 0.0 && cascade < frame.cascade_count {
        lit = mix(lit, cascade_shadow(surface, cascade + 1u), blend);
    }
    return lit;
}

// +X, -X, +Y, -Y, +Z, -Z.
fn cube_face(direction: vec3f) -> u32 {
    let size = abs(direction);
    let faces = vec3u(0u, 2u, 4u) + vec3u(direction < vec3f(0.0));
    return select(select(faces.z, faces.y, size.y >= size.z), faces.x, size.x >= max(size.y, size.z));
}

fn has_shadow(light: Light) -> bool {
    return light.flags >> SHADOW_VIEW_SHIFT != 0u;
}

fn local_shadow(surface: Surface, light: Light) -> f32 {
    let first = (light.flags >> SHADOW_VIEW_SHIFT) - 1u;
    let direct = surface.position - light.position;
    let range = max(length(direct), 1e-6);
    let offset = direct + lift(surface, -direct / range, shadow_views[first].texel * range);
    // Chosen after the lift, and each face overlaps the next, so no tap crosses a seam.
    let view = shadow_views[first + select(0u, cube_face(offset), (light.flags & SHADOW_IS_CUBE) != 0u)];
    return mix(1.0, filtered(local_atlas, view, offset), view.strength);
}
