// The tuned light loop. A cluster is far larger than the 32 or so pixels of a subgroup, so most of
// its lights miss them. Each lane tests a different light against the bounds of those pixels, and
// only the lights that pass are shaded. The list is taken a subgroup's width at a time and nothing
// is stored, so no list is too long.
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
    if light_kind(light) == LIGHT_AREA {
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

// Every lane must call this, those with nothing to light too. `ray` is the same in all of them.
fn narrowed_lights(surface: Surface, lit: bool, ray: vec3f, lane: u32, lanes: u32) -> LocalLight {
    var sum = LocalLight();
    let axes = axes_along(ray);
    let cell = cluster_cell(cluster_coords(surface.position));
    // A list's offset names its cluster.
    var own = select(NO_CLUSTER, cell.x, lit && cell.y > 0u);
    for (var offset = subgroupMin(own); offset != NO_CLUSTER; offset = subgroupMin(own)) {
        let member = own == offset;
        own = select(own, NO_CLUSTER, member);
        let count = subgroupMax(select(0u, cell.y, member));
        let bounds = bound_patch(surface, axes, member, lane);
        for (var done = 0u; done < count; done += lanes) {
            let candidate = cluster_light_index(offset + min(done + lane, count - 1u));
            let passes = may_reach(bounds, axes, cluster_lights[candidate]);
            var votes = subgroupBallot(passes && done + lane < count).x;
            while votes != 0u {
                let light = cluster_lights[subgroupShuffle(candidate, firstTrailingBit(votes))];
                votes &= votes - 1u;
                if member {
                    sum.shaded++;
                    add_local_light(&sum, surface, light);
                }
            }
        }
    }
    return sum;
}
