// The cheaper level of shadows. The pixels of a beam have rays of their own to their brightest few
// lights. For each other light they share one ray, from a pixel and to a point that change from frame
// to frame. A light that adds very little is skipped in most frames, and counts for more in the rest.
// No light is ever added without a clear ray to it, so none gets into a sealed room.
#include beams.wgsl

// As shares of the light that has got through so far.
const BRIGHT = 0.3;
const FAINT = 0.04;

struct Tally {
    own_rays: f32,
    // The light that has got through to this pixel, and to the beam's darkest.
    own_light: f32,
    seen: f32,
    // Toward the next faint light that is traced, from 0 to 1.
    progress: f32,
}

// About how much a light gives the pixels of a bundle, in lux. It is above 0 if it gives any.
fn importance_of(light: Light, bundle: Bundle) -> f32 {
    let radius = length(bundle.half_size);
    let gap = max(distance(light.position, bundle.center) - radius, 0.0);
    let distance2 = gap * gap + radius * radius + 1e-12;
    let area = 4.0 * length(light.shape.xyz) * light.shape.w;
    let of_point = light_window(gap * gap, light.reach) / (distance2 + light.softness);
    let lux = select(of_point, area / (distance2 + area), light_kind(light) == LIGHT_AREA);
    return max(lux * brightest(light.color), 1e-30);
}

// What a light is scaled by, which is 0 if it is skipped.
fn roulette(tally: ptr<function, Tally>, light: Light, importance: f32) -> f32 {
    let is_spared = !casts_shadow(light) | (light_kind(light) == LIGHT_AREA) | (importance >= FAINT * tally.seen);
    let chance = select(importance / (FAINT * tally.seen), 1.0, is_spared);
    let progress = tally.progress + chance;
    tally.progress = fract(progress);
    return select(0.0, 1.0 / chance, progress >= 1.0);
}

fn budgeted_shadow(tally: ptr<function, Tally>, receiver: Receiver, bundle: Bundle, light: Light, slot: u32, importance: f32, wants: bool) -> f32 {
    let is_own = (tally.own_rays >= 1.0) & (importance >= BRIGHT * tally.seen);
    tally.own_rays -= f32(is_own);
    let chosen = subgroupMax(select(0u, (u32(receiver.luck * 65536.0) << 8u) | receiver.lane, wants)) & 0xffu;
    let from_chosen = subgroupShuffle(vec4f(receiver.origin, receiver.luck), chosen);
    let narrowed = Bundle(select(from_chosen.xyz, bundle.center, is_own), bundle.half_size * f32(is_own), bundle.most_bulge);
    var aimed = light;
    aimed.position += select(point_of_source(light, from_chosen.w), vec3f(0.0), is_own);
    aimed.flags &= ~select(CLEARANCE_BITS, 0u, is_own);
    aimed.shape *= f32(is_own);
    let found = beam_shadow(receiver, narrowed, aimed, slot, wants & (is_own | (receiver.lane == chosen)));
    return select(subgroupShuffle(found, chosen), found, is_own);
}

fn note(tally: ptr<function, Tally>, lux: f32, member: bool) {
    tally.own_light += lux;
    // Positive floats sort as their bits do, and integers are quicker to reduce.
    tally.seen = bitcast<f32>(subgroupMin(bitcast<u32>(select(3e38, abs(tally.own_light), member))));
}

// From its middle. A light in a housing keeps to the middle, from which that is measured.
fn point_of_source(light: Light, luck: f32) -> vec3f {
    let point = 2.0 * fract(luck * vec3f(37.0, 1021.0, 211.0)) - 1.0;
    let of_area = light.shape.xyz * point.x + half_height_axis(light) * point.y;
    return select(point * (0.57 * source_radius(light)), of_area, light_kind(light) == LIGHT_AREA) * f32(!has_housing(light));
}
