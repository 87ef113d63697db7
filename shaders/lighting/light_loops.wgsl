// The ways in which a pixel on its own can find its local lights, and the check of one by another.
#include shading.wgsl
#include loop_limit.wgsl

// After exposure.
const TOLERANCE = 0.002;
// Two f32 sums in different orders differ by this share, which passes TOLERANCE at 33 times white.
const ROUNDING = 1.0 / 16384.0;

struct LightRange {
    first: u32,
    count: u32,
}

// Every local light that may light the frame lies in this range.
@group(0) @binding(2) var<storage, read> all_lights: array<Light>;
@group(0) @binding(6) var<uniform> all_lights_range: LightRange;

fn walk_cluster(surface: Surface) -> LocalLight {
    let cell = round_of(cluster_cell(cluster_coords(surface.position)));
    var sum = LocalLight();
    sum.shaded = cell.y;
    for (var entry = cell.x; entry < cell.x + cell.y; entry++) {
        let light = cluster_lights[cluster_light_index(entry)];
        if within_reach(surface, light) {
            add_local_light(&sum, surface, light);
        }
    }
    return sum;
}

// This round's part of `all_lights`, as its first light and their count.
fn all_lights_part() -> vec2u {
    return round_of(vec2u(all_lights_range.first, all_lights_range.count));
}

// The whole BRDF for every light, near or far.
fn shade_all(surface: Surface) -> LocalLight {
    let part = all_lights_part();
    var sum = LocalLight();
    sum.shaded = part.y;
    for (var index = 0u; index < part.y; index++) {
        add_local_light(&sum, surface, all_lights[part.x + index]);
    }
    return sum;
}

fn reach_bit(surface: Surface, index: u32) -> u32 {
    let part = all_lights_part();
    let light = all_lights[part.x + min(index, part.y - 1u)];
    return u32(index < part.y && within_reach(surface, light)) << (index & 31u);
}

fn reach_bits_4(surface: Surface, first: u32) -> u32 {
    return reach_bit(surface, first) | reach_bit(surface, first + 1u) | reach_bit(surface, first + 2u) | reach_bit(surface, first + 3u);
}

fn reach_bits_16(surface: Surface, first: u32) -> u32 {
    return reach_bits_4(surface, first) | reach_bits_4(surface, first + 4u) | reach_bits_4(surface, first + 8u) | reach_bits_4(surface, first + 12u);
}

// The same sum as `shade_all`, skipping the lights that are out of range. It takes 32 lights a turn
// because Mesa 22's software drivers end a shader's loops after 65,535 turns.
fn scan_all(surface: Surface) -> LocalLight {
    let part = all_lights_part();
    var sum = LocalLight();
    sum.shaded = part.y;
    var next = 0u;
    var bits = 0u;
    while next < part.y || bits != 0u {
        if bits == 0u {
            bits = reach_bits_16(surface, next) | reach_bits_16(surface, next + 16u);
            next += 32u;
        }
        if bits != 0u {
            add_local_light(&sum, surface, all_lights[part.x + next - 32u + firstTrailingBit(bits)]);
            bits &= bits - 1u;
        }
    }
    return sum;
}

fn local_lights(surface: Surface) -> LocalLight {
#if SHADE_ALL
    return shade_all(surface);
#else
#if SCAN_ALL
    return scan_all(surface);
#else
    return walk_cluster(surface);
#endif
#endif
}

// For a probed frame, which has no rays: whether brute force disagrees, or else the lights that reach
// and cast shadows; then the lights shaded, and the lights that reach.
fn probe_of(surface: Surface, sum: LocalLight) -> vec3f {
#if VERIFY
    let found = min(radiance_of(surface, sum.light) * frame.exposure, vec3f(BRIGHTEST));
    let expected = min(radiance_of(surface, scan_all(surface).light) * frame.exposure, vec3f(BRIGHTEST));
    let first = f32(!all(abs(found - expected) <= max(vec3f(TOLERANCE), expected * ROUNDING)));
#else
    let first = f32(sum.casting);
#endif
    return vec3f(first, f32(sum.shaded), f32(sum.reaching));
}
