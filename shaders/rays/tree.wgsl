// The tree over all shadow casters, as `src/trace` lays it out, and the test of a beam against a box.
// Boxes and triangles are taken to the world as they are met, so no transform is ever inverted.
#include frame.wgsl
#include instances.wgsl

const MAX_DEPTH = 20;
// A subgroup of eight takes a cut in four parts.
const STACK_SIZE = MAX_DEPTH + 3;
// No sound tree needs as many, and it keeps any other from hanging the device.
const MOST_TURNS = 0x100000u;
// A triangle that reaches farther would overflow its tests, and lose its shadow.
const FARTHEST_CORNER = vec3f(1e9);
const CUT_SIZE = 32u;
const NO_LINK = 0xffffffffu;
const IS_LEAF = 0x80000000u;
// As a child's instance: that of its parent, which at the top is none.
const INHERITED = 0xffffffffu;
const INSTANCE_SLOT = 0x0fffffffu;
const IS_MIRRORED = 0x10000000u;
const IS_SMALL = 0x20000000u;

// Eight of these make a node.
struct Child {
    center: vec3f,
    // A node, or IS_LEAF with the first triangle times 8 plus the count less one.
    link: u32,
    half_size: vec3f,
    instance: u32,
}

struct Triangle {
    a: vec3f,
    index: u32,
    b: vec3f,
    // Where `tree_masks` has its texture coordinates, or 0 if it is opaque.
    corners: u32,
    c: vec3f,
    image: u32,
}

@group(2) @binding(5) var<storage, read> tree_children: array<Child>;
@group(2) @binding(6) var<storage, read> tree_triangles: array<Triangle>;
@group(2) @binding(7) var<storage, read> tree_masks: array<u32>;

// What a walk has yet to visit, for each level that it has gone down.
var<private> tree_stack: array<vec2u, STACK_SIZE>;

fn world_from(instance: u32) -> mat3x4f {
    let is_top = instance == INHERITED;
    let rows = instances[select(instance & INSTANCE_SLOT, 0u, is_top)].world_from_mesh;
    return mat3x4f(
        select(rows[0], vec4f(1.0, 0.0, 0.0, 0.0), is_top),
        select(rows[1], vec4f(0.0, 1.0, 0.0, 0.0), is_top),
        select(rows[2], vec4f(0.0, 0.0, 1.0, 0.0), is_top),
    );
}

fn instance_of(child: Child, parent: u32) -> u32 {
    return select(child.instance, parent, child.instance == INHERITED);
}

// With its box relative to the eye, and its own instance.
fn placed(child: Child, rows: mat3x4f, parent: u32) -> Child {
    let half_size = vec4f(child.half_size, 0.0) * mat3x4f(abs(rows[0]), abs(rows[1]), abs(rows[2]));
    return Child(place(rows, child.center, frame.eye), child.link, half_size, instance_of(child, parent));
}

fn is_one_triangle(link: u32) -> bool {
    return (link & (IS_LEAF | 7u)) == IS_LEAF;
}

fn leaf_size(link: u32) -> u32 {
    return (link & 7u) + 1u;
}

fn leaf_triangle(link: u32, index: u32, rows: mat3x4f) -> Triangle {
    var triangle = tree_triangles[((link & ~IS_LEAF) >> 3u) + index];
    triangle.a = clamp(place(rows, triangle.a, frame.eye), -FARTHEST_CORNER, FARTHEST_CORNER);
    triangle.b = clamp(place(rows, triangle.b, frame.eye), -FARTHEST_CORNER, FARTHEST_CORNER);
    triangle.c = clamp(place(rows, triangle.c, frame.eye), -FARTHEST_CORNER, FARTHEST_CORNER);
    return triangle;
}

fn box_of(triangle: Triangle, link: u32, instance: u32) -> Child {
    let low = min(triangle.a, min(triangle.b, triangle.c));
    let high = max(triangle.a, max(triangle.b, triangle.c));
    return Child(0.5 * (low + high), link, 0.5 * (high - low) + 2e-7 * max(abs(low), abs(high)), instance);
}

// Holds every segment from a box around `start` to a cube around `start + span`.
struct Beam {
    start: vec3f,
    half_size: vec3f,
    span: vec3f,
    end_radius: f32,
    // One over the speed at which its upper side rises, and its lower side falls, along each axis.
    rising: vec3f,
    falling: vec3f,
}

fn beam_of(start: vec3f, half_size: vec3f, span: vec3f, end_radius: f32) -> Beam {
    // Room for rounding, which grows with the distance from the eye.
    let slack = 2e-6 * brightest(abs(start));
    let half = half_size + slack;
    let radius = end_radius + slack + 2e-6 * brightest(abs(span));
    let up = radius - half + span;
    let down = radius - half - span;
    let least = vec3f(1e-20);
    return Beam(start, half, span, radius, 1.0 / select(up, least, abs(up) < least), 1.0 / select(down, least, abs(down) < least));
}

// The child has been `placed`.
fn beam_meets(beam: Beam, child: Child) -> bool {
    let center = child.center - beam.start;
    let half = child.half_size + beam.half_size;
    let above = (center - half) * beam.rising;
    let below = (-center - half) * beam.falling;
    let rises = beam.rising > vec3f(0.0);
    let falls = beam.falling > vec3f(0.0);
    let enters = max(select(vec3f(0.0), above, rises), select(vec3f(0.0), below, falls));
    let leaves = min(select(above, vec3f(1.0), rises), select(below, vec3f(1.0), falls));
    return (child.link != NO_LINK) & (max(brightest(enters), 0.0) <= min(-brightest(-leaves), 1.0));
}

// A walk by one invocation on its own.
struct Walk {
    node: u32,
    instance: u32,
    // A bit for each child of the node that the beam meets and that is still to be visited.
    pending: u32,
    depth: i32,
    turns: u32,
}

fn bit_if_met(beam: Beam, node: u32, index: u32, rows: mat3x4f) -> u32 {
    return u32(beam_meets(beam, placed(tree_children[8u * node + index], rows, INHERITED))) << index;
}

// Four at a time, so that their loads overlap.
fn children_met(beam: Beam, node: u32, instance: u32) -> u32 {
    let rows = world_from(instance);
    var met = 0u;
    for (var index = 0u; index < 8u; index += 4u) {
        met |= bit_if_met(beam, node, index, rows) | bit_if_met(beam, node, index + 1u, rows)
            | bit_if_met(beam, node, index + 2u, rows) | bit_if_met(beam, node, index + 3u, rows);
    }
    return met;
}

fn start_walk(beam: Beam) -> Walk {
    return Walk(0u, INHERITED, children_met(beam, 0u, INHERITED), 0, 0u);
}

// The next leaf that the beam meets and its instance, or NO_LINK at the end.
fn next_leaf(walk: ptr<function, Walk>, beam: Beam) -> vec2u {
    var leaf = vec2u(NO_LINK);
    while leaf.x == NO_LINK && (walk.pending != 0u || walk.depth > 0) && walk.turns < MOST_TURNS {
        walk.turns++;
        if walk.pending == 0u {
            walk.depth--;
            let saved = tree_stack[walk.depth];
            walk.node = saved.x >> 8u;
            walk.pending = saved.x & 0xffu;
            walk.instance = saved.y;
        }
        let child = tree_children[8u * walk.node + firstTrailingBit(walk.pending)];
        let instance = instance_of(child, walk.instance);
        walk.pending &= walk.pending - 1u;
        if child.link >= IS_LEAF {
            leaf = vec2u(child.link, instance);
        } else {
            if walk.pending != 0u && walk.depth < MAX_DEPTH {
                tree_stack[walk.depth] = vec2u((walk.node << 8u) | walk.pending, walk.instance);
                walk.depth++;
            }
            walk.node = child.link;
            walk.instance = instance;
            walk.pending = children_met(beam, child.link, instance);
        }
    }
    return leaf;
}

// Repeat, mirror or clamp, for each axis.
fn wrap_texel(texel: vec2f, size: vec2f, modes: vec2u) -> vec2u {
    let periods = floor((texel + 0.5) / size);
    let repeated = texel - periods * size;
    let is_flipped = (modes == vec2u(1u)) & (fract(0.5 * periods) != vec2f(0.0));
    let wrapped = select(select(repeated, size - 1.0 - repeated, is_flipped), texel, modes == vec2u(2u));
    return min(vec2u(max(wrapped, vec2f(0.0))), vec2u(size) - 1u);
}

fn mask_alpha(first: u32, width: u32, texel: vec2u) -> f32 {
    let at = texel.y * width + texel.x;
    return f32((tree_masks[first + at / 4u] >> (at % 4u * 8u)) & 0xffu) / 255.0;
}

fn mask_corner(first: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(tree_masks[first], tree_masks[first + 1u], tree_masks[first + 2u]));
}

// Whether a masked triangle is solid at these weights of its corners. It has no branch.
fn mask_is_solid(corners: u32, image: u32, weights: vec3f) -> bool {
    let point = mat3x3f(mask_corner(corners), mask_corner(corners + 3u), mask_corner(corners + 6u)) * weights;
    let width = max(tree_masks[image], 1u);
    let size = vec2f(f32(width), f32(max(tree_masks[image + 1u], 1u)));
    let flags = tree_masks[image + 2u];
    let first = tree_masks[image + 3u];
    let modes = vec2u(flags, flags >> 2u) & vec2u(3u);
    let place = point.xy * size - 0.5;
    let blend = select(step(vec2f(0.5), fract(place)), fract(place), (flags & 16u) != 0u);
    let low = wrap_texel(floor(place), size, modes);
    let high = wrap_texel(floor(place) + 1.0, size, modes);
    let top = mix(mask_alpha(first, width, low), mask_alpha(first, width, vec2u(high.x, low.y)), blend.x);
    let bottom = mix(mask_alpha(first, width, vec2u(low.x, high.y)), mask_alpha(first, width, high), blend.x);
    return mix(top, bottom, blend.y) * point.z >= 1.0 - 0.02 * frame.edge_slack;
}
