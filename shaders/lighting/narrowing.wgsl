// The tuned light loop. A cluster is far larger than the 32 or so pixels of a subgroup, so most of
// its lights miss them. Each lane tests a different light against the bounds of those pixels, and
// only the lights that pass are shaded. The list is taken a subgroup's width at a time and nothing
// is stored, so no list is too long.
//
// Once lanes have parted at a branch, core Vulkan does not promise that they meet again before the
// next subgroup operation, and NVIDIA's driver then hangs. So within `walk_together` every branch is
// the same for all lanes: use `select`, and `&` in place of `&&`. A unit test checks this.
#include shading.wgsl
#include loop_limit.wgsl
#if LOCAL_SHADOWS
#include ray_budget.wgsl
#endif

const NO_CLUSTER = 0xffffffffu;
const FAR_AWAY = 1e30;
const DEPTH_BINS = 32.0;
// Pixels that share a beam lie within this many pixels' widths in depth, since a fat beam meets much.
const BEAM_DEPTH = 28.0;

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

// A point light, out of the registers of the lane that tested it. Most lights are
// such, and this is quicker than loading them again.
fn bare_point_from(tested: Light, lane: u32, shines: bool) -> Light {
    let sphere = subgroupShuffle(vec4f(tested.position, tested.reach), lane);
    let glow = subgroupShuffle(vec4f(tested.color, tested.softness), lane);
    var light = Light(sphere.xyz, select(0.0, sphere.w, shines), glow.rgb, glow.a, vec3f(0.0), LIGHT_POINT, vec4f(0.0));
#if PROBE
    light.flags = subgroupShuffle(tested.flags, lane);
#endif
    return light;
}

// Area lights branch, and need many registers, so each pixel shades its own later. These are the
// places in the index list of those that reach it: the last four, last first, and the first. Any
// others lie between the first and the fourth last.
struct Backlog {
    last: vec4i,
    visibility: vec4f,
    first: i32,
}

fn defer(backlog: Backlog, position: u32, visibility: f32) -> Backlog {
    let reaches = visibility > 0.0;
    let last = select(backlog.last, vec4i(i32(position), backlog.last.xyz), reaches);
    let seen = select(backlog.visibility, vec4f(visibility, backlog.visibility.xyz), reaches);
    return Backlog(last, seen, select(backlog.first, min(backlog.first, last.x), reaches));
}

fn shade_deferred(sum: ptr<function, LocalLight>, surface: Surface, backlog: Backlog) {
    var visibility = backlog.visibility;
    for (var next = backlog.last; next.x >= backlog.first; next = vec4i(next.yzw, next.w - 1)) {
        let light = cluster_lights[cluster_light_index(u32(next.x))];
        if is_area(light) & within_reach(surface, light) {
            var weights = area_weights(surface, light);
#if LOCAL_SHADOWS
            // Past the four whose beams were noted, it traces its own ray.
            if visibility.x < 0.0 {
                weights = with_shadow(weights, surface, light);
            } else {
                weights *= visibility.x;
            }
#endif
            add_weights(sum, light, weights);
        } else {
            sum.shaded++;
        }
        visibility = vec4f(visibility.yzw, -1.0);
    }
}

// What a turn of the list leaves for all lanes to work through.
struct Passed {
    // The place of the first lane's light in the index list.
    start: u32,
    // This lane's light, its place in `cluster_lights`, and whether it may reach the patch.
    light: Light,
    entry: u32,
    passes: bool,
}

#if LOCAL_SHADOWS
fn shade_passed(
    sum: ptr<function, LocalLight>,
    backlog: ptr<function, Backlog>,
    tally: ptr<function, Tally>,
    surface: Surface,
    member: bool,
    passed: Passed,
    receiver: Receiver,
    bundle: Bundle,
) {
#if RAY_BUDGET
    // The brightest go first. Positive floats sort as their bits do, which leaves room for the lane.
    // Area lights come before them, in the list's order, which the backlog needs.
    let key = select(bitcast<u32>(importance_of(passed.light, bundle)), 0x7f000000u - (receiver.lane << 5u), is_area(passed.light));
    var rank = select(0u, (key & ~31u) | receiver.lane, passed.passes & (receiver.lane < 32u));
    for (var best = subgroupMax(rank); best != 0u; best = subgroupMax(rank)) {
        let voter = best & 31u;
        rank = select(rank, 0u, receiver.lane == voter);
#else
    for (var votes = subgroupBallot(passed.passes).x; votes != 0u; votes &= votes - 1u) {
        let voter = firstTrailingBit(votes);
#endif
        let entry = subgroupShuffle(passed.entry, voter);
        let light = cluster_lights[entry];
        let wants = member & may_light(surface, light);
        var visibility = f32(wants);
#if RAY_BUDGET
        let importance = importance_of(light, bundle);
        visibility *= roulette(tally, light, importance);
#endif
        if subgroupAny((visibility > 0.0) & casts_shadow(light)) {
            let slot = entry - cluster_params.global_light_count;
#if RAY_BUDGET
            visibility *= budgeted_shadow(tally, receiver, bundle, light, slot, importance, wants);
#else
            visibility *= beam_shadow(receiver, bundle, light, slot, wants);
#endif
        }
        if subgroupAny((visibility > 0.0) & !is_area(light)) {
            let weights = select(vec3f(0.0), punctual_weights(surface, light, true) * visibility, wants);
            add_weights(sum, light, weights);
#if RAY_BUDGET
            note(tally, weights.x * brightest(light.color), member);
#endif
        }
        *backlog = defer(*backlog, passed.start + voter, select(0.0, visibility, is_area(light)));
    }
}
#else
fn shade_passed(sum: ptr<function, LocalLight>, backlog: ptr<function, Backlog>, surface: Surface, member: bool, passed: Passed) {
#if AREA_LIGHTS
    for (var votes = subgroupBallot(passed.passes & is_area(passed.light)).x; votes != 0u; votes &= votes - 1u) {
        let voter = firstTrailingBit(votes);
        *backlog = defer(*backlog, passed.start + voter, f32(within_reach(surface, bare_point_from(passed.light, voter, member))));
    }
#endif
    let spots = subgroupBallot(passed.passes & (light_kind(passed.light) == LIGHT_SPOT)).x;
    for (var votes = subgroupBallot(passed.passes & (light_kind(passed.light) == LIGHT_POINT)).x; votes != 0u; votes &= votes - 1u) {
        let light = bare_point_from(passed.light, firstTrailingBit(votes), member);
        add_weights(sum, light, punctual_weights(surface, light, false));
    }
    for (var votes = spots; votes != 0u; votes &= votes - 1u) {
        var light = cluster_lights[subgroupShuffle(passed.entry, firstTrailingBit(votes))];
        light.reach *= f32(member);
        add_weights(sum, light, punctual_weights(surface, light, true));
    }
}
#endif

fn walk_together(sum: ptr<function, LocalLight>, surface: Surface, lit: bool, ray: vec3f, lane: u32) -> Backlog {
    var backlog = Backlog(vec4i(-1), vec4f(0.0), 0x7fffffff);
    // Counted, since Intel's drivers run fewer lanes than `subgroup_size` says. At most 32 test lights.
    let lanes = countOneBits(subgroupBallot(true).x);
    let axes = axes_along(ray);
    let cell = round_of(cluster_cell(cluster_coords(surface.position)));
    // A list's offset names its cluster.
    var waiting = select(NO_CLUSTER, cell.x, lit & (cell.y > 0u));
    for (var offset = subgroupMin(waiting); offset != NO_CLUSTER; offset = subgroupMin(waiting)) {
        var member = waiting == offset;
#if LOCAL_SHADOWS
        let depth = dot(surface.position, ray);
        let is_far = depth > subgroupMin(select(FAR_AWAY, depth + BEAM_DEPTH * pixel_size_at(surface.position), member));
        // Whatever the depths are, some pixel goes ahead.
        member &= !is_far | subgroupAll(is_far | !member);
        let receiver = receiver_of(surface, lane, lanes);
        let bundle = bundle_of(receiver, member);
        var tally = Tally(frame.ray_budget, 0.0, 0.0, fract(subgroupAdd(receiver.luck * f32(lane + 1u))));
#endif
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
            let light = cluster_lights[entry];
            let passed = Passed(start, light, entry, may_reach(bounds, axes, light, bins) & (start + lane < end));
            sum.shaded += select(0u, countOneBits(subgroupBallot(passed.passes).x), member);
#if LOCAL_SHADOWS
            shade_passed(sum, &backlog, &tally, surface, member, passed, receiver, bundle);
#else
            shade_passed(sum, &backlog, surface, member, passed);
#endif
        }
    }
    return backlog;
}

// Every lane must call this, those with nothing to light too. `ray` is the same in all of them.
fn narrowed_lights(surface: Surface, lit: bool, ray: vec3f, lane: u32) -> LocalLight {
    var sum = LocalLight();
    let backlog = walk_together(&sum, surface, lit, ray, lane);
#if AREA_LIGHTS
    shade_deferred(&sum, surface, backlog);
#endif
    return sum;
}
