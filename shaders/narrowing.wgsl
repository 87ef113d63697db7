// The tuned light loop. A cluster is far larger than the 32 or so pixels of a subgroup, so most of
// its lights miss them. Each lane tests a different light against the bounds of those pixels, and
// only the lights that pass are shaded. The list is taken a subgroup's width at a time and nothing
// is stored, so no list is too long.
//
// Lanes must stay together here, so conditions use `&` (`&&` is a branch) and loop headers hold one
// plain subgroup operation. A form with neither precaution never finished on NVIDIA's driver 580.
#include shading.wgsl

const NO_CLUSTER = 0xffffffffu;
const FAR_AWAY = 1e30;
const DEPTH_BINS = 32.0;

// The pixels of a subgroup that lie in one cluster, in axes whose Z is the view ray.
struct Patch {
    center: vec2f,
    half_size: vec2f,
    nearest: f32,
    bin_depth: f32,
    // A bit for each depth bin that holds a pixel, so that the gap at an edge holds no light.
    bins: u32,
    // No normal is farther than `spread` from `facing`, and no pixel is below `floor` along it.
    facing: vec3f,
    spread: f32,
    floor: f32,
}

fn axes_along(ray: vec3f) -> mat3x3f {
    let up = normalize(cross(frame.right, ray));
    return mat3x3f(cross(ray, up), up, ray);
}

fn bound_patch(surface: Surface, axes: mat3x3f, member: bool, lane: u32) -> Patch {
    let place = surface.position * axes;
    let low = subgroupMin(select(vec3f(FAR_AWAY), place, member));
    let high = subgroupMax(select(vec3f(-FAR_AWAY), place, member));
    // Room for rounding, which grows with the distance from the eye.
    let slack = 2e-6 * (abs(high.x) + abs(high.y) + abs(high.z)) + 1e-20;

    var bounds: Patch;
    bounds.center = 0.5 * (low.xy + high.xy);
    bounds.half_size = 0.5 * (high.xy - low.xy) + slack;
    bounds.nearest = low.z - slack;
    bounds.bin_depth = (high.z - low.z + 2.0 * slack) / DEPTH_BINS;
    let bin = u32(clamp((place.z - bounds.nearest) / bounds.bin_depth, 0.0, DEPTH_BINS - 1.0));
    bounds.bins = subgroupOr(select(0u, 1u << bin, member));
    bounds.facing = subgroupShuffle(surface.mesh_normal, subgroupMin(select(NO_CLUSTER, lane, member)));
    let height = dot(bounds.facing, surface.position) - slack;
    let lean = distance(surface.normal, bounds.facing);
    let least = subgroupMin(select(vec2f(FAR_AWAY), vec2f(height, -lean), member));
    bounds.floor = least.x;
    bounds.spread = -least.y;
    return bounds;
}

fn may_reach(bounds: Patch, axes: mat3x3f, light: Light) -> bool {
    // The stretch of the ray along which the light's sphere touches the patch's column.
    let place = light.position * axes;
    let aside = max(abs(place.xy - bounds.center) - bounds.half_size, vec2f(0.0));
    let half_chord2 = light.reach * light.reach - dot(aside, aside);
    let chord = (place.z - bounds.nearest + sqrt(max(half_chord2, 0.0)) * vec2f(-1.0, 1.0)) / bounds.bin_depth;
    let ends = vec2u(clamp(chord, vec2f(0.0), vec2f(DEPTH_BINS - 1.0)));
    let bins = bounds.bins & (0xffffffffu << ends.x) & (0xffffffffu >> (31u - ends.y));
    if half_chord2 <= 0.0 || chord.x > DEPTH_BINS || chord.y < 0.0 || bins == 0u {
        return false;
    }

    // A ball around the pixels in that stretch.
    let first = f32(firstTrailingBit(bins));
    let half_depth = 0.5 * (f32(firstLeadingBit(bins)) + 1.0 - first) * bounds.bin_depth;
    let center = axes * vec3f(bounds.center, bounds.nearest + first * bounds.bin_depth + half_depth);
    let radius = length(vec3f(bounds.half_size, half_depth));
    let offset = center - light.position;

    var cone = light.shape.zw;
    var extent = 0.0;
#if AREA_LIGHTS
    if is_area(light) {
        cone = select(vec2f(0.0, 1.0), vec2f(-1.0, 0.0), (light.flags & LIGHT_TWO_SIDED) != 0u);
        extent = length(light.shape);
        if sqrt(distance2_to_rectangle(light, center)) > light.softness + radius {
            return false;
        }
    }
#endif
    let outside_cone = cone.x * length(cross(offset, light.direction)) - cone.y * dot(offset, light.direction);
    let above = dot(bounds.facing, light.position) - bounds.floor + extent;
    return outside_cone <= radius && above + bounds.spread * (length(offset) + radius + extent) > 0.0;
}

// One cluster's list, and whether this lane's pixel is in that cluster.
struct List {
    offset: u32,
    count: u32,
    member: bool,
}

fn list_at(offset: u32, count: u32, waiting: u32) -> List {
    let member = waiting == offset;
    return List(offset, subgroupMax(select(0u, count, member)), member);
}

// Past the end it repeats the last entry.
fn entry_of(list: List, position: u32) -> u32 {
    return cluster_light_index(list.offset + min(position, list.count - 1u));
}

// A point light with no shadow, out of the registers of the lane that tested it. Most lights are
// such, and this is quicker than loading them again.
fn bare_point_from(tested: Light, lane: u32, shines: bool) -> Light {
    let sphere = subgroupShuffle(vec4f(tested.position, tested.reach), lane);
    let glow = subgroupShuffle(vec4f(tested.color, tested.softness), lane);
    return Light(sphere.xyz, select(0.0, sphere.w, shines), glow.rgb, glow.a, vec3f(0.0), LIGHT_POINT, vec4f(0.0));
}

fn is_heavy(light: Light) -> bool {
    return is_area(light) | has_shadow(light);
}

// Area lights and shadowed ones, from the stretch of each pixel's list that holds them. They get a
// walk of their own because their registers, added to those of the first walk, would leave the GPU
// room for far fewer pixels at a time.
fn add_heavy_lights(sum: ptr<function, LocalLight>, surface: Surface, stretch: vec2u, lane: u32, lanes: u32) {
    var waiting = stretch.x;
    for (var offset = subgroupMin(waiting); offset != NO_CLUSTER; offset = subgroupMin(waiting)) {
        let list = list_at(offset, stretch.y - stretch.x, waiting);
        waiting = select(waiting, NO_CLUSTER, list.member);
        for (var done = 0u; done < list.count; done += lanes) {
            let entry = entry_of(list, done + lane);
            let heavy = subgroupBallot(is_heavy(cluster_lights[entry]) & (done + lane < list.count)).x;
            for (var votes = heavy; votes != 0u; votes &= votes - 1u) {
                let light = cluster_lights[subgroupShuffle(entry, firstTrailingBit(votes))];
                (*sum).shaded += u32(list.member);
                if list.member & within_reach(surface, light) {
                    add_local_light(sum, surface, light);
                }
            }
        }
    }
}

// Every lane must call this, those with nothing to light too. `ray` is the same in all of them.
fn narrowed_lights(surface: Surface, lit: bool, ray: vec3f, lane: u32, lanes: u32) -> LocalLight {
    var sum = LocalLight();
    let axes = axes_along(ray);
    let cell = cluster_cell(cluster_coords(surface.position));
    // A list's offset names its cluster.
    var waiting = select(NO_CLUSTER, cell.x, lit & (cell.y > 0u));
    var heavy_stretch = vec2u(NO_CLUSTER, 0u);
    for (var offset = subgroupMin(waiting); offset != NO_CLUSTER; offset = subgroupMin(waiting)) {
        let list = list_at(offset, cell.y, waiting);
        waiting = select(waiting, NO_CLUSTER, list.member);
        let bounds = bound_patch(surface, axes, list.member, lane);
        for (var done = 0u; done < list.count; done += lanes) {
            let entry = entry_of(list, done + lane);
            let tested = cluster_lights[entry];
            let passes = may_reach(bounds, axes, tested) & (done + lane < list.count);
            let points = subgroupBallot(passes & (tested.flags == LIGHT_POINT)).x;
            let spots = subgroupBallot(passes & (tested.flags == LIGHT_SPOT)).x;
            let heavy = subgroupBallot(passes & is_heavy(tested)).x;
            let ends = offset + done + vec2u(firstTrailingBit(heavy), firstLeadingBit(heavy) + 1u);
            heavy_stretch = select(heavy_stretch, vec2u(min(heavy_stretch.x, ends.x), ends.y), list.member & (heavy != 0u));
            sum.shaded += select(0u, countOneBits(points | spots), list.member);
            for (var votes = points; votes != 0u; votes &= votes - 1u) {
                let light = bare_point_from(tested, firstTrailingBit(votes), list.member);
                add_weights(&sum, light.color, punctual_weights(surface, light, false), 1.0);
            }
            for (var votes = spots; votes != 0u; votes &= votes - 1u) {
                var light = cluster_lights[subgroupShuffle(entry, firstTrailingBit(votes))];
                light.reach *= f32(list.member);
                add_weights(&sum, light.color, punctual_weights(surface, light, true), 1.0);
            }
        }
    }
#if AREA_LIGHTS LOCAL_SHADOWS
    add_heavy_lights(&sum, surface, heavy_stretch, lane, lanes);
#endif
    return sum;
}
