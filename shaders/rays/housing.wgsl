// What `sources.wgsl` finds out about a light's surroundings, in the renderer's bits of its flags.
#include tree.wgsl

// 8 bits: the radius of the bulb or lantern around it, as a share of the largest.
const HOUSING_SHIFT = 8u;
const HOUSING_BITS = 0xffu << HOUSING_SHIFT;
const LARGEST_HOUSING = 0.9;
// 8 bits: the share of its source radius that is clear of casters.
const CLEARANCE_SHIFT = 16u;
const CLEARANCE_BITS = 0xffu << CLEARANCE_SHIFT;
// 7 bits: how far its shadow has faded, at the edge of a cap.
const FADE_SHIFT = 24u;
// The housing has an inner wall, which faces the light.
const HOUSING_IS_THICK = 0x80000000u;

fn casts_shadow(light: Light) -> bool {
    return (light.flags & LIGHT_NO_SHADOW) == 0u;
}

fn flag_share(light: Light, shift: u32, most: u32) -> f32 {
    return f32((light.flags >> shift) & most) / f32(most);
}

fn has_housing(light: Light) -> bool {
    return (light.flags & HOUSING_BITS) != 0u;
}

fn turns_its_back(triangle: Triangle, instance: u32, point: vec3f) -> bool {
    let height = dot(cross(triangle.b - triangle.a, triangle.c - triangle.a), point - triangle.a);
    return (height < 0.0) != ((instance & IS_MIRRORED) != 0u);
}

// Whether a triangle is part of the light's own lamp, and so lets it through. A wall behind the lamp
// is not: it faces the light, and is too large.
fn is_housing(light: Light, triangle: Triangle, instance: u32) -> bool {
    let a = triangle.a - light.position;
    let b = triangle.b - light.position;
    let c = triangle.c - light.position;
    let radius = LARGEST_HOUSING * flag_share(light, HOUSING_SHIFT, 0xffu);
    let is_inner_wall = ((light.flags & HOUSING_IS_THICK) != 0u) & ((instance & IS_SMALL) != 0u);
    return (max(dot(a, a), max(dot(b, b), dot(c, c))) < radius * radius)
        & (is_inner_wall | turns_its_back(triangle, instance, light.position));
}
