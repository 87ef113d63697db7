// A point to be lit, and glTF's metallic-roughness BRDF.
#include frame.wgsl

// Smoother than this, a point light's highlight is too small to sample and too bright to store.
const SMOOTHEST = 0.045;
const DIELECTRIC_REFLECTANCE = 0.04;

struct Surface {
    position: vec3f,
    normal: vec3f,
    // The normal before any normal map.
    mesh_normal: vec3f,
    to_eye: vec3f,
    albedo: vec3f,
    metallic: f32,
    roughness: f32,
    specular: f32,
    occlusion: f32,
    // After exposure.
    emission: vec3f,
    // Shown as its albedo, with no light, exposure or tone mapping.
    unlit: bool,
}

fn alpha_of(roughness: f32) -> f32 {
    let clamped = max(roughness, SMOOTHEST);
    return clamped * clamped;
}

// Schlick's blend from the reflectance head on to that at a grazing angle.
fn grazing(cos_half: f32) -> f32 {
    let x = saturate(1.0 - cos_half);
    return (x * x) * (x * x) * x;
}

fn fresnel(surface: Surface, grazing: f32) -> vec3f {
    let head_on = mix(vec3f(DIELECTRIC_REFLECTANCE * surface.specular), surface.albedo, surface.metallic);
    return head_on + (mix(surface.specular, 1.0, surface.metallic) - head_on) * grazing;
}

// What the specular layer lets through, reflected evenly.
fn diffuse(surface: Surface, grazing: f32) -> vec3f {
    let through = 1.0 - surface.specular * mix(DIELECTRIC_REFLECTANCE, 1.0, grazing);
    return surface.albedo * ((1.0 - surface.metallic) / PI) * through;
}

// One over the height-correlated Smith visibility.
fn occultation(alpha2: f32, cos_light: f32, cos_eye: f32) -> f32 {
    let by_light = cos_light * sqrt(mix(cos_eye * cos_eye, 1.0, alpha2));
    let by_eye = cos_eye * sqrt(mix(cos_light * cos_light, 1.0, alpha2));
    return 2.0 * (by_light + by_eye);
}

fn cos_to_eye(surface: Surface) -> f32 {
    return max(abs(dot(surface.normal, surface.to_eye)), 1e-4);
}

// Radiance toward the eye for one lux from `to_light`. `wrap` carries the diffuse term past the
// terminator without adding energy.
fn reflected(surface: Surface, to_light: vec3f, wrap: f32) -> vec3f {
    let alpha = alpha_of(surface.roughness);
    let alpha2 = alpha * alpha;
    let cos_light = dot(surface.normal, to_light);
    let cos_eye = dot(surface.normal, surface.to_eye);
    // The half vector in two parts, since `1 - cos²` has no precision left in a sharp highlight.
    let along = cos_light + cos_eye;
    let across = to_light - surface.normal * cos_light + (surface.to_eye - surface.normal * cos_eye);
    let across2 = dot(across, across);
    let length2 = across2 + along * along;
    let spread = across2 + alpha2 * along * along;
    let facing = saturate(cos_light);
    let below = spread * spread * occultation(alpha2, facing, cos_to_eye(surface));
    let lobe = (alpha2 / PI) * length2 * length2 * facing / max(below, 1e-30);
    let edge = grazing(0.5 * sqrt(length2));
    let wrapped = saturate((cos_light + wrap) / ((1.0 + wrap) * (1.0 + wrap)));
    return diffuse(surface, edge) * wrapped + fresnel(surface, edge) * lobe;
}
