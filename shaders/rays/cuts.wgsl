// A cut through the tree for each light: the 32 or fewer nodes, leaves and single triangles that hold
// all the casters in its reach. Thousands of beams start there, in place of the root.
#include shadow_ray.wgsl

const CUT_ROUNDS = 10u;

// Each light's cut, with boxes relative to the eye. The unused entries come last.
@group(1) @binding(2) var<storage, read_write> cuts_out: array<Child>;

var<workgroup> cut: array<Child, CUT_SIZE>;
var<workgroup> cut_length: atomic<u32>;
// For each entry: its size, and how many entries opening it would add.
var<workgroup> claims: array<vec2f, CUT_SIZE>;
var<workgroup> cut_has_changed: u32;

fn distance2_to_box(part: Child, point: vec3f) -> f32 {
    let gap = max(abs(part.center - point) - part.half_size, vec3f(0.0));
    return dot(gap, gap);
}

fn child_of(entry: Child, index: u32, rows: mat3x4f) -> Child {
    return placed(tree_children[8u * entry.link + index], rows, entry.instance);
}

fn triangle_of(entry: Child, index: u32, rows: mat3x4f) -> Child {
    return box_of(leaf_triangle(entry.link, index, rows), (entry.link & ~7u) + 8u * index, entry.instance);
}

fn is_within(part: Child, center: vec3f, radius: f32) -> bool {
    return (part.link != NO_LINK) & (distance2_to_box(part, center) <= radius * radius);
}

// The whole workgroup calls this, and each invocation gets one entry. The largest open first.
fn cut_for(light: Light, lane: u32) -> Child {
    let radius = 1.01 * max(light.reach, sqrt(light.softness)) + 1e-5 * length(light.position);
    var entry = Child(vec3f(0.0), select(NO_LINK, 0u, lane == 0u), vec3f(1e18), INHERITED);
    var count = 1u;
    for (var round = 0u; round < CUT_ROUNDS; round++) {
        let can_open = entry.link != NO_LINK && !is_one_triangle(entry.link);
        var near = 0u;
        let rows = world_from(select(INHERITED, entry.instance, can_open));
        let is_node = entry.link < IS_LEAF;
        for (var index = 0u; index < select(0u, 8u, is_node); index++) {
            near |= u32(is_within(child_of(entry, index, rows), light.position, radius)) << index;
        }
        for (var index = 0u; index < select(0u, leaf_size(entry.link), can_open & !is_node); index++) {
            near |= u32(is_within(triangle_of(entry, index, rows), light.position, radius)) << index;
        }
        let extent = min(entry.half_size, vec3f(radius));
        let own = vec2f(dot(extent, extent), f32(max(countOneBits(near), 1u) - 1u));
        claims[lane] = own;
        if lane == 0u {
            atomicStore(&cut_length, 0u);
            cut_has_changed = 0u;
        }
        workgroupBarrier();

        var needed = f32(count);
        for (var other = 0u; other < count; other++) {
            let claim = claims[other];
            let is_before = claim.x > own.x || (claim.x == own.x && other <= lane);
            needed += select(0.0, claim.y, is_before);
        }
        if can_open && (own.y == 0.0 || needed <= f32(CUT_SIZE)) {
            cut_has_changed = 1u;
            var place = atomicAdd(&cut_length, countOneBits(near));
            for (; near != 0u; near &= near - 1u) {
                if is_node {
                    cut[place % CUT_SIZE] = child_of(entry, firstTrailingBit(near), rows);
                } else {
                    cut[place % CUT_SIZE] = triangle_of(entry, firstTrailingBit(near), rows);
                }
                place++;
            }
        } else if entry.link != NO_LINK {
            cut[atomicAdd(&cut_length, 1u) % CUT_SIZE] = entry;
        }
        let has_changed = workgroupUniformLoad(&cut_has_changed);
        count = min(atomicLoad(&cut_length), CUT_SIZE);
        entry = cut[lane];
        entry.link = select(NO_LINK, entry.link, lane < count);
        workgroupBarrier();
        if has_changed == 0u {
            break;
        }
    }
    return entry;
}
