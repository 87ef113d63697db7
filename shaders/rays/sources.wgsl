// Looks around each light once, before any pixel traces a ray to it. It finds the bulb or lantern
// that the light is in, which must not put it out, and how much of its source is clear of casters,
// so that a soft light beside a wall does not poke through. `housing.wgsl` says where that goes.
// A workgroup takes one light.
#include cuts.wgsl
#include loop_limit.wgsl

// In metres, and as shares of the light's reach and of the scene: a larger enclosure is a room.
const FARTHEST_HOUSING = 0.5;
const HOUSING_PER_REACH = 0.2;
const HOUSING_PER_SCENE = 0.1;
// Of the directions tried, this many may find an opening, and this many must find the lamp itself.
const DIRECTIONS = 14u;
const MOST_OPENINGS = 2u;
const FEWEST_OWN = 8u;
const MOST_LAYERS = 3u;
const TOUCHES_SOURCE = 1u << DIRECTIONS;

struct Sources {
    // The local lights within `lights_out`.
    first: u32,
    count: u32,
    // Under a cap, the places among those at which shadows start to fade, and end.
    fade_start: u32,
    end: u32,
    scene_size: f32,
}

@group(1) @binding(0) var<uniform> sources: Sources;
@group(1) @binding(1) var<storage, read_write> lights_out: array<Light>;

struct Hit {
    // 1 or more for none.
    share: f32,
    is_back: bool,
    is_small: bool,
}

var<workgroup> hits: array<Hit, DIRECTIONS>;
var<workgroup> surroundings: atomic<u32>;
var<workgroup> verdict: u32;

// From a light, past the housing that it is known to have.
fn nearest_hit(light: Light, span: vec3f) -> Hit {
    let origin = light.position;
    let ray = ShadowRay(origin, span, vec3f(0.0), vec3f(0.0), ALL_POINTS);
    let beam = beam_of(origin, vec3f(0.0), span, 0.0);
    var walk = start_walk(beam);
    var hit = Hit(1.0, false, false);
    for (var leaf = next_leaf(&walk, beam); leaf.x != NO_LINK; leaf = next_leaf(&walk, beam)) {
        let rows = world_from(leaf.y);
        for (var index = 0u; index < leaf_size(leaf.x); index++) {
            let triangle = leaf_triangle(leaf.x, index, rows);
            let crossing = crossing_of(ray, triangle.a, triangle.b, triangle.c);
            let share = 1.0 - crossing.at.w / (crossing.at.x + crossing.at.y + crossing.at.z);
            if hides_all(crossing) && triangle.corners == 0u && share < hit.share && !is_housing(light, triangle, leaf.y) {
                hit = Hit(share, turns_its_back(triangle, leaf.y, origin), (leaf.y & IS_SMALL) != 0u);
            }
        }
    }
    return hit;
}

fn farthest_housing(light: Light) -> f32 {
    return min(FARTHEST_HOUSING, min(HOUSING_PER_REACH * light.reach, HOUSING_PER_SCENE * sources.scene_size));
}

// One of the directions, which make a Fibonacci sphere.
fn housing_span(light: Light, index: u32) -> vec3f {
    let y = 1.0 - (2.0 * f32(index) + 1.0) / f32(DIRECTIONS);
    let around = vec2f(cos(2.4 * f32(index)), sin(2.4 * f32(index))) * sqrt(1.0 - y * y);
    return vec3f(around.x, y, around.y) * farthest_housing(light);
}

// A bit for each direction that meets an entry of the light's cut, and TOUCHES_SOURCE.
fn surroundings_in(entry: Child, light: Light) -> u32 {
    var found = select(0u, TOUCHES_SOURCE, distance2_to_box(entry, light.position) < light.softness);
    if distance2_to_box(entry, light.position) <= farthest_housing(light) * farthest_housing(light) {
        for (var index = 0u; index < DIRECTIONS; index++) {
            found |= u32(beam_meets(beam_of(light.position, vec3f(0.0), housing_span(light, index), 0.0), entry)) << index;
        }
    }
    return found;
}

// The flags of the housing that `hits` show, if there is one.
fn housing_of(light: Light) -> u32 {
    var openings = 0u;
    var backs = 0u;
    var inner_walls = 0u;
    var widest = 0.0;
    for (var index = 0u; index < DIRECTIONS; index++) {
        let hit = hits[index];
        let is_hit = hit.share < 1.0;
        openings += u32(!is_hit);
        backs += u32(is_hit && hit.is_back);
        // A room's walls face the light too, so a thick lamp has to be smaller to be taken for one.
        inner_walls += u32(!hit.is_back && hit.is_small && hit.share < 0.5);
        widest = select(widest, max(widest, hit.share), is_hit);
    }
    if openings > MOST_OPENINGS || backs + inner_walls < FEWEST_OWN {
        return 0u;
    }
    // Its corners lie beyond where the rays met it.
    let radius = u32(ceil(255.0 * saturate(2.5 * widest * farthest_housing(light) / LARGEST_HOUSING)));
    return (radius << HOUSING_SHIFT) | select(0u, HOUSING_IS_THICK, backs < FEWEST_OWN);
}

fn distance2_to_edge(start: vec3f, end: vec3f) -> f32 {
    let edge = end - start;
    let nearest = start + edge * saturate(-dot(start, edge) / (dot(edge, edge) + 1e-30));
    return dot(nearest, nearest);
}

// From the origin.
fn distance_to_triangle(a: vec3f, b: vec3f, c: vec3f) -> f32 {
    let normal = cross(b - a, c - a);
    if all(normal * mat3x3f(cross(b, c - b), cross(c, a - c), cross(a, b - a)) > vec3f(0.0)) {
        return abs(dot(normal, a)) / length(normal);
    }
    return sqrt(min(distance2_to_edge(a, b), min(distance2_to_edge(b, c), distance2_to_edge(c, a))));
}

// The distance to the nearest caster, if that is less than `radius`.
fn clearance(light: Light, radius: f32) -> f32 {
    var clear = radius;
    var around = beam_of(light.position, vec3f(clear), vec3f(0.0), clear);
    var walk = start_walk(around);
    for (var leaf = next_leaf(&walk, around); leaf.x != NO_LINK; leaf = next_leaf(&walk, around)) {
        let rows = world_from(leaf.y);
        for (var index = 0u; index < leaf_size(leaf.x); index++) {
            let triangle = leaf_triangle(leaf.x, index, rows);
            let gap = distance_to_triangle(triangle.a - light.position, triangle.b - light.position, triangle.c - light.position);
            clear = select(clear, gap, gap < clear && !is_housing(light, triangle, leaf.y));
        }
        around = beam_of(light.position, vec3f(clear), vec3f(0.0), clear);
    }
    // A walk that was cut short may have missed a wall.
    return select(clear, 0.0, has_run_out(min(sources.count + 1u, 2u)));
}

fn flags_under_cap(slot: u32) -> u32 {
    if slot >= sources.end {
        return LIGHT_NO_SHADOW;
    }
    let faded = max(slot + 1u, sources.fade_start) - sources.fade_start;
    return (127u * faded / (sources.end + 1u - sources.fade_start)) << FADE_SHIFT;
}

@compute @workgroup_size(CUT_SIZE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let slot = group.y * groups.x + group.x;
    if slot >= sources.count {
        return;
    }
    var light = lights_out[sources.first + slot];
    light.flags |= flags_under_cap(slot);
    if lane == 0u {
        verdict = light.flags & LIGHT_NO_SHADOW;
        atomicStore(&surroundings, 0u);
    }
    if workgroupUniformLoad(&verdict) == 0u {
        let entry = cut_for(light, lane);
        if slot < arrayLength(&cuts_out) / CUT_SIZE {
            cuts_out[slot * CUT_SIZE + lane] = entry;
        }
        if entry.link != NO_LINK && light_kind(light) != LIGHT_AREA {
            atomicOr(&surroundings, surroundings_in(entry, light));
        }
        workgroupBarrier();
        if lane == 0u {
            verdict = atomicLoad(&surroundings);
        }
        let near = workgroupUniformLoad(&verdict);
        let may_be_housed = countOneBits(near & ~TOUCHES_SOURCE) >= DIRECTIONS - MOST_OPENINGS;
        // A bulb may be in a lantern.
        for (var layer = 0u; layer < MOST_LAYERS && may_be_housed; layer++) {
            if lane < DIRECTIONS {
                hits[lane] = nearest_hit(light, housing_span(light, lane));
            }
            workgroupBarrier();
            if lane == 0u {
                verdict = housing_of(light);
            }
            let housing = workgroupUniformLoad(&verdict);
            if housing == 0u {
                break;
            }
            light.flags = (light.flags & ~HOUSING_BITS) | max(housing & HOUSING_BITS, light.flags & HOUSING_BITS) | (housing & HOUSING_IS_THICK);
        }
        if (near & TOUCHES_SOURCE) == 0u {
            light.flags |= CLEARANCE_BITS;
        } else if lane == 0u {
            let radius = sqrt(light.softness);
            light.flags |= u32(255.0 * (clearance(light, radius) / radius)) << CLEARANCE_SHIFT;
        }
    }
    if lane == 0u {
        lights_out[sources.first + slot].flags = light.flags;
    }
}
