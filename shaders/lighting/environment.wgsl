// The sky, the light that it gives, and fog.
#include surface.wgsl
#include equirect.wgsl

// Level 0 is a mirror's. From level 1 on, GGX's alpha grows by this factor, to 1 in `irradiance`.
const ALPHA_RATIO = 2.5;
@group(3) @binding(2) var prefiltered: texture_2d<f32>;
@group(3) @binding(3) var irradiance: texture_2d<f32>;
// By cosine to the eye and roughness: the weights of head-on and grazing reflectance.
@group(3) @binding(4) var split_sum: texture_2d<f32>;

// How thick the distance fog is overhead, in metres.
const FOG_CEILING = 100.0;

fn sky_gradient(direction: vec3f) -> vec3f {
    let far_from_horizon = 1.0 - pow(max(1.0 - abs(direction.y), 1e-6), 4.0);
    return mix(frame.horizon, select(frame.ground, frame.zenith, direction.y > 0.0), far_from_horizon);
}

fn stars(direction: vec3f) -> f32 {
    let place = direction * 170.0;
    let cell = floor(place);
    let luck = noise(bitcast<vec3u>(vec3i(cell)));
    let glow = saturate(1.0 - 3.2 * distance(place, cell + 0.5));
    return pow(saturate((luck - 0.96) * 25.0), 3.0) * glow * saturate(direction.y * 5.0);
}

#if ENVIRONMENT_MAP
fn irradiance_at(uv: vec2f) -> vec3f {
    return textureSampleLevel(irradiance, equirect_sampler, pole_to_pole(uv, textureDimensions(irradiance).y), 0.0).rgb;
}

fn prefiltered_at(uv: vec2f, level: u32) -> vec3f {
    if level >= textureNumLevels(prefiltered) {
        return irradiance_at(uv);
    }
    let rows = textureDimensions(prefiltered).y >> level;
    return textureSampleLevel(prefiltered, equirect_sampler, pole_to_pole(uv, rows), f32(level)).rgb;
}
#endif

// Radiance from every direction, weighted by the cosine to `normal`.
fn ambient_radiance(normal: vec3f) -> vec3f {
#if ENVIRONMENT_MAP
    return irradiance_at(equirect_uv(normal));
#else
    let hemispheres = mix(frame.ground, frame.zenith, 0.5 + 0.5 * normal.y);
    return mix(hemispheres, frame.horizon, 0.2);
#endif
}

fn glossy_radiance(mirror: vec3f, roughness: f32) -> vec3f {
#if ENVIRONMENT_MAP
    // Alpha, as a multiple of that of level 1.
    let width = roughness * roughness * pow(ALPHA_RATIO, f32(textureNumLevels(prefiltered) - 1u));
    let level = min(width, 1.0) + log2(max(width, 1.0)) / log2(ALPHA_RATIO);
    let uv = equirect_uv(mirror);
    return mix(prefiltered_at(uv, u32(level)), prefiltered_at(uv, u32(level) + 1u), fract(level));
#else
    return mix(sky_gradient(mirror), ambient_radiance(mirror), roughness);
#endif
}

struct Reflectance {
    once: vec3f,
    // After more bounces among the microfacets (Fdez-Agüera, 2019), which rough metal needs.
    scattered: vec3f,
}

fn reflectance(head_on: vec3f, weights: vec2f) -> Reflectance {
    let once = head_on * weights.x + weights.y;
    let kept = (head_on + (1.0 - head_on) / 21.0) * saturate(1.0 - weights.x - weights.y);
    return Reflectance(once, once * kept / (1.0 - kept));
}

fn ambient_light(surface: Surface) -> vec3f {
    let weights = textureSampleLevel(split_sum, smooth_sampler, vec2f(cos_to_eye(surface), surface.roughness), 0.0).xy;
    let metal = reflectance(surface.albedo, weights);
    let coat = reflectance(surface.f0, weights);
    let under_coat = surface.albedo * (1.0 - surface.specular * brightest(coat.once + coat.scattered));
    let glossy = mix(surface.specular * coat.once, metal.once, surface.metallic);
    let matte = mix(surface.specular * coat.scattered + under_coat, metal.scattered, surface.metallic);
    let mirror = reflect(-surface.to_eye, surface.normal);
    let light = glossy * glossy_radiance(mirror, surface.roughness) + matte * ambient_radiance(surface.normal);
    return light * (surface.occlusion * frame.ambient);
}

// `exposed` seen through the fog along a ray that ends `end_height` above the eye.
fn fogged(exposed: vec3f, ray: vec3f, ray_length: f32, end_height: f32) -> vec3f {
#if FOG
    let rise = ray.y * ray_length;
    let lowest = frame.eye.y + end_height - max(rise, 0.0) - frame.height_fog_base;
    let thinning = max(abs(rise) * frame.height_fog_falloff, 1e-3);
    let mean = exp(min(-lowest * frame.height_fog_falloff, 30.0)) * (1.0 - exp(-thinning)) / thinning;
    let clear = exp(-ray_length * (frame.fog_density + frame.height_fog_density * mean));
    return mix(min(frame.fog_color * frame.exposure, vec3f(BRIGHTEST)), exposed, clear);
#else
    return exposed;
#endif
}

// The background at a place on the screen, after exposure.
fn sky(uv: vec2f) -> vec4f {
    let ray = ray_through(uv);
#if ENVIRONMENT_MAP
    var radiance = textureSampleLevel(environment, equirect_sampler, equirect_uv(ray), 0.0).rgb;
#else
    var radiance = sky_gradient(ray) + frame.stars * stars(ray);
#endif
    let ray_length = FOG_CEILING / max(ray.y, 1e-3);
    let exposed = min(radiance * (frame.ambient * frame.exposure), vec3f(BRIGHTEST));
    return vec4f(fogged(exposed, ray, ray_length, max(ray.y, 0.0) * ray_length), 1.0);
}
