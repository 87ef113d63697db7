// A point to be lit, and glTF's metallic-roughness BRDF.
#include frame.wgsl

// Smoother than this, a point light's highlight is too small to sample and too bright to store.
const SMOOTHEST = 0.045;
const DIELECTRIC_REFLECTANCE = 0.04;

struct Surface {
    position: vec3f,
    normal: vec3f,
    // The triangle's own normal, before smoothing and any normal map.
    mesh_normal: vec3f,
    // How far the curved surface that smooth normals imply stands above the triangle.
    bulge: f32,
    to_eye: vec3f,
    albedo: vec3f,
    metallic: f32,
    roughness: f32,
    specular: f32,
    // What a dielectric reflects head on, before `specular` scales it.
    f0: vec3f,
    occlusion: f32,
    // After exposure.
    emission: vec3f,
    // Shown as its albedo, with no light, exposure or tone mapping.
    unlit: bool,
}

// Of an area light.
fn half_height_axis(light: Light) -> vec3f {
    return cross(light.direction, light.shape.xyz) * inverseSqrt(max(dot(light.shape.xyz, light.shape.xyz), 1e-30)) * light.shape.w;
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

// `sqrt` costs twice as much, since it has to get zero right.
fn root(square: f32) -> f32 {
    return square * inverseSqrt(square + 1e-30);
}

// One over the height-correlated Smith visibility.
fn occultation(alpha2: f32, cos_light: f32, cos_eye: f32) -> f32 {
    let by_light = 2.0 * root(cos_eye * cos_eye * (1.0 - alpha2) + alpha2);
    return cos_light * by_light + 2.0 * cos_eye * root(cos_light * cos_light * (1.0 - alpha2) + alpha2);
}

fn cos_to_eye(surface: Surface) -> f32 {
    return max(abs(dot(surface.normal, surface.to_eye)), 1e-4);
}

// Light that a surface has gathered, before its material colours it. Fresnel is linear in the
// grazing term, so three sums serve any number of lights, and the light loop holds no material.
struct Gathered {
    matte: vec3f,
    // The specular lobe, weighted by one minus the grazing term and by the term.
    glossy: vec3f,
    rim: vec3f,
}

// The weights of one light in those sums.
fn weights_of(matte: f32, glossy: f32, grazing: f32, surface: Surface) -> vec3f {
    let rim = glossy * grazing;
    // What the specular layer lets through is `1 - specular * F`. Its value head on is left to `radiance_of`.
    let f0 = brightest(surface.f0);
    let loss = surface.specular * (1.0 - f0) / max(1.0 - surface.specular * f0, 1e-6);
    return vec3f(matte * (1.0 - loss * grazing), glossy - rim, rim);
}

fn gather(sum: Gathered, color: vec3f, weights: vec3f) -> Gathered {
    return Gathered(sum.matte + color * weights.x, sum.glossy + color * weights.y, sum.rim + color * weights.z);
}

fn radiance_of(surface: Surface, light: Gathered) -> vec3f {
    let coat = surface.f0 * surface.specular;
    let body = surface.albedo * (1.0 - surface.metallic) * (1.0 - brightest(coat));
    let head_on = mix(coat, surface.albedo, surface.metallic);
    // Capped, since an infinite sum times a black surface would be NaN.
    let most = vec3f(1e37);
    let rim = mix(surface.specular, 1.0, surface.metallic) * min(light.rim, most);
    return (body * min(light.matte, most) + head_on * min(light.glossy, most) + rim) / PI;
}

// The weights of `lux` from `to_light`. `wrap` carries the diffuse term past the terminator without
// adding energy.
fn reflected(surface: Surface, to_light: vec3f, lux: f32, wrap: f32) -> vec3f {
    let alpha = alpha_of(surface.roughness);
    let alpha2 = alpha * alpha;
    let cos_light = dot(surface.normal, to_light);
    let cos_eye = dot(surface.normal, surface.to_eye);
    // The half vector in two parts, since `1 - cos²` has no precision left in a sharp highlight.
    let along = cos_light + cos_eye;
    let across = to_light + surface.to_eye - surface.normal * along;
    let across2 = dot(across, across);
    let length2 = across2 + along * along;
    let spread = across2 + alpha2 * (along * along);
    let facing = saturate(cos_light);
    let below = spread * spread * occultation(alpha2, facing, cos_to_eye(surface)) + 1e-30;
    let lobe = alpha2 * length2 * length2 / below;
    let wrapped = saturate((cos_light + wrap) / ((1.0 + wrap) * (1.0 + wrap)));
    return weights_of(wrapped * lux, facing * lux * lobe, grazing(0.5 * root(length2)), surface);
}
