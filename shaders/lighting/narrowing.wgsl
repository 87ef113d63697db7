// The tuned light loop. A cluster is far larger than the 32 or so pixels of a subgroup, so most of
// its lights miss them. Each lane tests a different light against the bounds of those pixels, and
// only the lights that pass are shaded. The list is taken a subgroup's width at a time and nothing
// is stored, so no list is too long.
//
// Once lanes have parted at a branch, core Vulkan does not promise that they meet again before the
// next subgroup operation, and NVIDIA's driver then hangs. So within `walk_together` every branch is
// the same for all lanes: use `select`, and `&` in place of `&&`. A unit test checks this.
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

// The bins with pixels, along the stretch of the ray where a sphere touches the patch's column.
fn bins_touched(bounds: Patch, axes: mat3x3f, center: vec3f, radius: f32) -> u32 {
    let place = center * axes;
    let aside = max(abs(place.xy - bounds.center) - bounds.half_size, vec2f(0.0));
    let half_chord2 = radius * radius - dot(aside, aside);
    let chord = (place.z - bounds.nearest + sqrt(max(half_chord2, 0.0)) * vec2f(-1.0, 1.0)) / bounds.bin_depth;
    let ends = vec2u(clamp(chord, vec2f(0.0), vec2f(DEPTH_BINS - 1.0)));
    let bins = bounds.bins & (0xffffffffu << ends.x) & (0xffffffffu >> (31u - ends.y));
    return select(0u, bins, (half_chord2 > 0.0) & (chord.x <= DEPTH_BINS) & (chord.y >= 0.0));
}

// The finer tests, against a ball around the pixels in those bins.
fn may_reach(bounds: Patch, axes: mat3x3f, light: Light, bins: u32) -> bool {
    var touches = bins != 0u;
    let first = f32(firstTrailingBit(bins));
    let half_depth = 0.5 * (f32(firstLeadingBit(bins)) + 1.0 - first) * bounds.bin_depth;
    let center = axes * vec3f(bounds.center, bounds.nearest + first * bounds.bin_depth + half_depth);
    let radius = length(vec3f(bounds.half_size, half_depth));
    let offset = center - light.position;

    var cone = light.shape.zw;
    var extent = 0.0;
#if AREA_LIGHTS
    let area = is_area(light);
    if subgroupAny(area & touches) {
        let sides = select(vec2f(0.0, 1.0), vec2f(-1.0, 0.0), (light.flags & LIGHT_TWO_SIDED) != 0u);
        cone = select(cone, sides, area);
        extent = select(0.0, length(light.shape), area);
        touches &= !area | (sqrt(distance2_to_rectangle(light, center)) <= light.softness + radius);
    }
#endif
    let outside_cone = cone.x * length(cross(offset, light.direction)) - cone.y * dot(offset, light.direction);
    let above = dot(bounds.facing, light.position) - bounds.floor + extent;
    return touches & (outside_cone <= radius) & (above + bounds.spread * (length(offset) + radius + extent) > 0.0);
}

// A point light with no shadow, out of the registers of the lane that tested it. Most lights are
// such, and this is quicker than loading them again.
fn bare_point_from(tested: Light, lane: u32, shines: bool) -> Light {
    let sphere = subgroupShuffle(vec4f(tested.position, tested.reach), lane);
    let glow = subgroupShuffle(vec4f(tested.color, tested.softness), lane);
    return Light(sphere.xyz, select(0.0, sphere.w, shines), glow.rgb, glow.a, vec3f(0.0), LIGHT_POINT, vec4f(0.0));
}

// Area lights and shadowed ones branch, and need many registers, so each pixel shades its own later.
fn is_heavy(light: Light) -> bool {
    return is_area(light) | has_shadow(light);
}

// Where in the index list the heavy lights that reach a pixel are: the last four, last first, and
// the first. Any others lie between the first and the fourth last.
struct Backlog {
    last: vec4i,
    first: i32,
}

fn put_off(backlog: Backlog, position: u32, reaches: bool) -> Backlog {
    let last = select(backlog.last, vec4i(i32(position), backlog.last.xyz), reaches);
    return Backlog(last, select(backlog.first, min(backlog.first, last.x), reaches));
}

fn work_off(sum: ptr<function, LocalLight>, surface: Surface, backlog: Backlog) {
    for (var next = backlog.last; next.x >= backlog.first; next = vec4i(next.yzw, next.w - 1)) {
        let light = cluster_lights[cluster_light_index(u32(next.x))];
        if is_heavy(light) & within_reach(surface, light) {
            add_local_light(sum, surface, light);
        } else {
            (*sum).shaded++;
        }
    }
}

fn walk_together(sum: ptr<function, LocalLight>, surface: Surface, lit: bool, ray: vec3f, lane: u32) -> Backlog {
    // Counted, since Intel's drivers run fewer lanes than `subgroup_size` says. At most 32 test lights.
    let lanes = countOneBits(subgroupBallot(true).x);
    let axes = axes_along(ray);
    let cell = cluster_cell(cluster_coords(surface.position));
    var backlog = Backlog(vec4i(-1), 0x7fffffff);
    // A list's offset names its cluster.
    var waiting = select(NO_CLUSTER, cell.x, lit & (cell.y > 0u));
    for (var offset = subgroupMin(waiting); offset != NO_CLUSTER; offset = subgroupMin(waiting)) {
        let member = waiting == offset;
        waiting = select(waiting, NO_CLUSTER, member);
        let end = offset + subgroupMax(select(0u, cell.y, member));
        let bounds = bound_patch(surface, axes, member, lane);
        for (var start = offset; start < end; start += lanes) {
            let entry = cluster_light_index(min(start + lane, end - 1u));
            // Most turns of a long list end here, having read a quarter of each light.
            let bins = bins_touched(bounds, axes, cluster_lights[entry].position, cluster_lights[entry].reach);
            if subgroupAll(bins == 0u) {
                continue;
            }
            let tested = cluster_lights[entry];
            let passes = may_reach(bounds, axes, tested, bins) & (start + lane < end);
            (*sum).shaded += select(0u, countOneBits(subgroupBallot(passes).x), member);
#if AREA_LIGHTS LOCAL_SHADOWS
            for (var votes = subgroupBallot(passes & is_heavy(tested)).x; votes != 0u; votes &= votes - 1u) {
                let voter = firstTrailingBit(votes);
                backlog = put_off(backlog, start + voter, within_reach(surface, bare_point_from(tested, voter, member)));
            }
#endif
            let spots = subgroupBallot(passes & (tested.flags == LIGHT_SPOT)).x;
            for (var votes = subgroupBallot(passes & (tested.flags == LIGHT_POINT)).x; votes != 0u; votes &= votes - 1u) {
                let light = bare_point_from(tested, firstTrailingBit(votes), member);
                add_weights(sum, light.color, punctual_weights(surface, light, false), 1.0);
            }
            for (var votes = spots; votes != 0u; votes &= votes - 1u) {
                var light = cluster_lights[subgroupShuffle(entry, firstTrailingBit(votes))];
                light.reach *= f32(member);
                add_weights(sum, light.color, punctual_weights(surface, light, true), 1.0);
            }
        }
    }
    return backlog;
}

// Every lane must call this, those with nothing to light too. `ray` is the same in all of them.
fn narrowed_lights(surface: Surface, lit: bool, ray: vec3f, lane: u32) -> LocalLight {
    var sum = LocalLight();
    let backlog = walk_together(&sum, surface, lit, ray, lane);
#if AREA_LIGHTS LOCAL_SHADOWS
    work_off(&sum, surface, backlog);
#endif
    return sum;
}
