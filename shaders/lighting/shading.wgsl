// Light on a surface. The deferred, forward and transparent passes all shade through this.
#include surface.wgsl
#include environment.wgsl
#include shadows.wgsl
#include area_light.wgsl
#include housing.wgsl
#if LOCAL_SHADOWS
#include rays.wgsl
#endif

// The local lights summed at a pixel. The counts are for a probed frame.
struct LocalLight {
    light: Gathered,
    shaded: u32,
    reaching: u32,
    casting: u32,
}

fn within_reach(surface: Surface, light: Light) -> bool {
    let offset = light.position - surface.position;
    return dot(offset, offset) < light.reach * light.reach;
}

fn add_weights(sum: ptr<function, LocalLight>, light: Light, weights: vec3f) {
    sum.light = gather(sum.light, light.color, weights);
    sum.reaching += u32(weights.x > 0.0);
    sum.casting += u32((weights.x > 0.0) & casts_shadow(light));
}

fn punctual_weights(surface: Surface, light: Light, has_cone: bool) -> vec3f {
    let offset = light.position - surface.position;
    let distance2 = dot(offset, offset);
    let to_light = offset * inverseSqrt(distance2 + 1e-30);
    let cone = select(1.0, light_spot_ramp(light, to_light), has_cone);
    return reflected(surface, to_light, light_falloff(light, distance2) * cone, 0.0);
}

fn is_area(light: Light) -> bool {
#if AREA_LIGHTS
    return light_kind(light) == LIGHT_AREA;
#else
    return false;
#endif
}

fn area_weights(surface: Surface, light: Light) -> vec3f {
#if AREA_LIGHTS
    let window = area_window(light, surface.position);
    if window > 0.0 {
        return reflected_from_rectangle(surface, light) * window;
    }
#endif
    return vec3f(0.0);
}

// False only if a light gives a surface nothing. It has no branch.
fn may_light(surface: Surface, light: Light) -> bool {
    let offset = light.position - surface.position;
    let rise = dot(surface.normal, offset);
    var shines = (rise > 0.0) & (light_spot_ramp(light, offset * inverseSqrt(dot(offset, offset) + 1e-30)) > 0.0);
#if AREA_LIGHTS
    shines = select(shines, (rise + length(light.shape) > 0.0) & (area_window(light, surface.position) > 0.0), is_area(light));
#endif
    return shines & within_reach(surface, light);
}

fn local_weights(surface: Surface, light: Light) -> vec3f {
    if is_area(light) {
        return area_weights(surface, light);
    }
    return punctual_weights(surface, light, true);
}

fn add_local_light(sum: ptr<function, LocalLight>, surface: Surface, light: Light) {
    add_weights(sum, light, with_shadow(local_weights(surface, light), surface, light));
}

fn with_shadow(weights: vec3f, surface: Surface, light: Light) -> vec3f {
#if LOCAL_SHADOWS
    if weights.x > 0.0 && !surface.unlit {
        return weights * local_shadow(surface, light);
    }
#endif
    return weights;
}

fn add_directional_light(sum: Gathered, surface: Surface, light: Light) -> Gathered {
    return gather(sum, light.color, with_shadow(reflected(surface, -light.direction, 1.0, 0.0), surface, light));
}

fn add_main_light(sum: Gathered, surface: Surface, light: Light) -> Gathered {
    var weights = reflected(surface, -light.direction, 1.0, frame.wrap);
#if CASCADES
    if weights.x > 0.0 {
        weights *= main_shadow(surface);
    }
#endif
    return gather(sum, light.color, weights);
}

// The main light and the other directional lights of a clustered frame.
fn add_global_lights(local: Gathered, surface: Surface) -> Gathered {
    var sum = add_main_light(local, surface, frame.main_light);
    for (var index = 0u; index < cluster_params.global_light_count; index++) {
        sum = add_directional_light(sum, surface, cluster_lights[index]);
    }
    return sum;
}

// Adds ambient light, emission and fog, and applies exposure. Alpha is 0 where tone mapping and
// metering must leave the colour alone.
fn finish(surface: Surface, direct: Gathered) -> vec4f {
    if surface.unlit {
        return vec4f(surface.albedo * select(1.0, frame.exposure, frame.exposes_unlit != 0u), 0.0);
    }
    let exposed = min((radiance_of(surface, direct) + ambient_light(surface)) * frame.exposure + surface.emission, vec3f(BRIGHTEST));
    let ray_length = max(-dot(surface.position, surface.to_eye), 0.0);
    return vec4f(fogged(exposed, -surface.to_eye, ray_length, surface.position.y), 1.0);
}
