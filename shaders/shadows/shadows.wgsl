// How much of the main light gets past its cascades.
#include surface.wgsl
#include shadow_views.wgsl

@group(2) @binding(1) var shadow_sampler: sampler_comparison;
@group(2) @binding(2) var cascade_atlas: texture_depth_2d;

// In texels.
const CONTACT = 16.0;
const CONTACT_WEIGHT = 3.0;

// Moves a point off its own surface by as much as the filter's taps can rise above it.
fn lift(surface: Surface, to_light: vec3f, texel: f32) -> vec3f {
    let slope = length(cross(surface.mesh_normal, to_light));
    return surface.mesh_normal * ((0.6 + 2.2 * slope) * texel);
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
    let to_light = -frame.main_light.direction;
    let lifted = offset + lift(surface, to_light, view.texel);
    let lit = filtered(cascade_atlas, view, lifted);
    if lit == 0.0 || lit == 1.0 {
        return lit;
    }
    // In the corner of a room some taps fall outside it. So a caster in contact counts several times.
    let in_contact = filtered(cascade_atlas, view, lifted + to_light * (CONTACT * view.texel)) - lit;
    return saturate(lit - CONTACT_WEIGHT * in_contact);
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
