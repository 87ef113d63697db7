// Light on a surface. The deferred, forward and transparent passes all shade through this.
#include surface.wgsl
#include environment.wgsl
#include shadows.wgsl
#include area_light.wgsl

// The local lights summed at a pixel. Only `radiance` is needed outside a probed frame.
struct LocalLight {
    radiance: vec3f,
    unshadowed: vec3f,
    shaded: u32,
    reaching: u32,
}

fn within_reach(surface: Surface, light: Light) -> bool {
    let offset = light.position - surface.position;
    return dot(offset, offset) < light.reach * light.reach;
}

fn add_local_light(sum: ptr<function, LocalLight>, surface: Surface, light: Light) {
    var response = vec3f(0.0);
#if AREA_LIGHTS
    if light_kind(light) == LIGHT_AREA {
        let window = area_window(light, surface.position);
        if window > 0.0 {
            response = reflected_from_rectangle(surface, light) * window;
        }
    } else
#endif
    {
        let offset = light.position - surface.position;
        let distance2 = dot(offset, offset);
        let to_light = offset * inverseSqrt(max(distance2, 1e-30));
        response = reflected(surface, to_light, 0.0) * (light_falloff(light, distance2) * light_spot_ramp(light, to_light));
    }
    let reaches = any(response > vec3f(0.0));
    (*sum).unshadowed += light.color * response;
    (*sum).reaching += u32(reaches);
#if LOCAL_SHADOWS
    if reaches {
        response *= local_shadow(surface, light);
    }
#endif
    (*sum).radiance += light.color * response;
}

fn directional_light(surface: Surface, light: Light) -> vec3f {
    return light.color * reflected(surface, -light.direction, 0.0);
}

fn main_light(surface: Surface, light: Light) -> vec3f {
    var radiance = light.color * reflected(surface, -light.direction, frame.wrap);
#if CASCADES
    if any(radiance > vec3f(0.0)) {
        radiance *= main_shadow(surface);
    }
#endif
    return radiance;
}

// The main light and the other directional lights of a clustered frame.
fn global_lights(surface: Surface) -> vec3f {
    var radiance = main_light(surface, frame.main_light);
    for (var index = 0u; index < cluster_params.global_light_count; index++) {
        radiance += directional_light(surface, cluster_lights[index]);
    }
    return radiance;
}

// Adds ambient light, emission and fog, and applies exposure. Alpha is 0 where tone mapping and
// metering must leave the colour alone.
fn finish(surface: Surface, direct: vec3f) -> vec4f {
    if surface.unlit {
        return vec4f(surface.albedo, 0.0);
    }
    let exposed = min((direct + ambient_light(surface)) * frame.exposure + surface.emission, vec3f(BRIGHTEST));
    let ray_length = max(-dot(surface.position, surface.to_eye), 0.0);
    return vec4f(fogged(exposed, -surface.to_eye, ray_length, surface.position.y), 1.0);
}
