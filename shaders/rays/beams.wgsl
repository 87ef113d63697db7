// Shadows for a subgroup's pixels at once. Their rays to one light make a thin beam, and most beams
// meet almost nothing. So the lanes walk the tree together: in a step each eight of them take one
// node or one leaf, and each lane tests one box or one triangle against the whole beam. Only the
// few triangles that pass are handed round for every pixel to test against its own ray.
//
//     pixels  o o o o ------------------------------.
//             o o o o ------ [node] [node] [leaf] --- light
//                      lanes  0-7    8-15   16-23
//
// As in `narrowing.wgsl`, every branch is the same for all lanes.
#include shadow_ray.wgsl

// See `cuts.wgsl`. Lights past the last cut start at the root.
@group(2) @binding(10) var<storage, read> cuts: array<Child>;

// The pixels of a subgroup whose rays are traced together.
struct Bundle {
    center: vec3f,
    half_size: vec3f,
    most_bulge: f32,
}

fn bundle_of(receiver: Receiver, member: bool) -> Bundle {
    let low = subgroupMin(select(vec3f(3e38), receiver.origin, member));
    let high = subgroupMax(select(vec4f(-3e38), vec4f(receiver.origin, receiver.bulge), member));
    return Bundle(0.5 * (low + high.xyz), 0.5 * (high.xyz - low), high.w);
}

// A plane through the light and an edge, and how far a penumbra or rounding can reach past it.
fn edge_plane(beam: Beam, start: vec3f, end: vec3f, light: vec3f) -> vec4f {
    let edge = end - start;
    let penumbra = length(cross(start - beam.start, edge)) + length(beam.half_size) * length(edge);
    let distance = brightest(abs(beam.span) + beam.half_size);
    let rounding = 1e-6 * (brightest(abs(start - light)) + distance) * brightest(abs(edge)) * distance;
    return vec4f(cross(start - light, edge), beam.end_radius * penumbra + rounding);
}

// Whether a box can hold a point that is within three such planes. It is relative to the light.
fn may_be_within(edges: mat3x4f, side: f32, center: vec3f, half_size: vec3f) -> bool {
    let reach = vec4f(half_size, 0.0) * mat3x4f(abs(edges[0]), abs(edges[1]), abs(edges[2]));
    return all(vec4f(center * side, 1.0) * edges + reach >= vec3f(0.0));
}

// Hands the first few of the `votes` to the groups of eight lanes. Returns the lane whose work this
// group takes (32 for none), and the votes that are left.
fn deal(votes: u32, lane: u32, lanes: u32) -> vec2u {
    let second = votes & (votes - 1u);
    let third = second & (second - 1u);
    let fourth = third & (third - 1u);
    let own = select(select(votes, second, lane >= 8u), select(third, fourth, lane >= 24u), lane >= 16u);
    let left = select(select(second, third, lanes >= 16u), fourth & (fourth - 1u), lanes >= 32u);
    return vec2u(select(min(firstTrailingBit(own), 32u), 32u, lane >= 32u), left);
}

// What is known of one pixel's view of the light.
struct Sight {
    points: u32,
    open: u32,
}

// Each lane `holds` a triangle, and tests it against the beam. Each pixel then tests those that pass
// against its own ray.
fn hide(before: Sight, receiver: Receiver, beam: Beam, light: Light, held: Triangle, instance: u32, holds: bool) -> Sight {
    let normal = cross(held.b - held.a, held.c - held.a);
    let plane = vec4f(normal, -dot(normal, held.a));
    let rounding = 3e-7 * dot(abs(normal), abs(held.a) + abs(beam.start));
    let heights = vec2f(dot(plane, vec4f(beam.start, 1.0)), dot(normal, light.position - held.a));
    let spreads = vec2f(dot(abs(normal), beam.half_size), beam.end_radius * length(normal)) + rounding;
    // Whether some of the source is in front of the triangle, and some behind.
    let sides = vec2<bool>(heights.y > -spreads.y, heights.y < spreads.y);
    let is_near = holds & beam_meets(beam, box_of(held, 0u, 0u));
    var from_back = is_near & sides.x & (heights.x <= spreads.x);
    var from_front = is_near & sides.y & (heights.x >= -spreads.x);
    if subgroupAll(!from_back & !from_front) {
        return before;
    }
    let edges = mat3x4f(
        edge_plane(beam, held.b, held.c, light.position),
        edge_plane(beam, held.c, held.a, light.position),
        edge_plane(beam, held.a, held.b, light.position),
    );
    from_back &= may_be_within(edges, -1.0, -beam.span, beam.half_size);
    from_front &= may_be_within(edges, 1.0, -beam.span, beam.half_size);
    var passes = from_back | from_front;
    if subgroupAny(passes & has_housing(light)) {
        passes &= !is_housing(light, held, instance);
    }
    if subgroupAll(!passes) {
        return before;
    }

    let ray = ray_to_light(receiver, light);
    var open = before.open & ray.points;
    var doubts = subgroupBallot(passes).x;
    // Each pixel picks those that may concern it, and then all work through their own at once.
    let backs = subgroupBallot(from_back).x;
    let fronts = subgroupBallot(from_front).x;
    for (var votes = doubts; votes != 0u; votes &= votes - 1u) {
        let holder = firstTrailingBit(votes);
        let is_in_front = dot(subgroupShuffle(plane, holder), vec4f(ray.origin, 1.0)) > 0.0;
        let theirs = mat3x4f(subgroupShuffle(edges[0], holder), subgroupShuffle(edges[1], holder), subgroupShuffle(edges[2], holder));
        let is_within = all(vec4f(ray.span * select(1.0, -1.0, is_in_front), 1.0) * theirs >= vec3f(0.0));
        doubts &= select(0u, select(backs, fronts, is_in_front), is_within) | ~(1u << holder);
    }
    let has_masks = subgroupAny(passes & (held.corners != 0u));
    for (var turn = 0u; turn < 32u; turn++) {
        let is_busy = (doubts != 0u) & (open != 0u);
        if subgroupAll(!is_busy) {
            break;
        }
        let holder = select(0u, firstTrailingBit(doubts), is_busy);
        doubts &= doubts - 1u;
        let crossing = crossing_of(ray, subgroupShuffle(held.a, holder), subgroupShuffle(held.b, holder), subgroupShuffle(held.c, holder));
        let is_hit = is_busy & hides_any(crossing);
        var hidden = ALL_POINTS;
        if subgroupAny(is_hit & !hides_all(crossing)) {
            hidden = select(hidden_points(crossing), hidden, hides_all(crossing));
        }
        if subgroupAny(has_masks & is_hit) {
            let is_solid = mask_hides(crossing, subgroupShuffle(held.corners, holder), subgroupShuffle(held.image, holder), receiver.luck);
            hidden = select(0u, hidden, is_solid);
        }
        open &= ~select(0u, hidden, is_hit);
    }
    return Sight(ray.points, open);
}

// How much of a light reaches each pixel that `wants` to know. `slot` is its place among the local
// lights. There are at least 8 lanes.
fn beam_shadow(receiver: Receiver, bundle: Bundle, light: Light, slot: u32, wants: bool) -> f32 {
    let lane = receiver.lane;
    let origin = origin_toward(receiver, light.position - receiver.origin);
    let lift = select(0.0, bundle.most_bulge, subgroupAny(wants & any(origin != receiver.origin)));
    let beam = beam_of(bundle.center, bundle.half_size + lift, light.position - bundle.center, source_radius(light));
    var sight = Sight(ALL_POINTS, select(0u, ALL_POINTS, wants));
    // The child that this lane found in the last step, and its instance.
    var found = vec2u(select(NO_LINK, 0u, lane == 0u), INHERITED);
    var depth = 0;
    let cut_size = select(0u, CUT_SIZE, slot < arrayLength(&cuts) / CUT_SIZE);
    for (var first = 0u; first < cut_size; first += receiver.lanes) {
        if subgroupAny((first > 0u) & (found.x != NO_LINK)) {
            tree_stack[depth] = found;
            depth++;
        }
        let entry = cuts[slot * CUT_SIZE + (first + lane) % CUT_SIZE];
        found = vec2u(select(NO_LINK, entry.link, (lane < CUT_SIZE) & beam_meets(beam, entry)), entry.instance);
    }
    for (var turn = 0u; turn < MOST_TURNS; turn++) {
        if subgroupAll(found.x == NO_LINK) {
            if subgroupAll(depth == 0) {
                break;
            }
            depth--;
            found = tree_stack[depth];
        }
        // Single triangles stay with their lanes. After them come leaves, and then nodes.
        let is_single = is_one_triangle(found.x);
        let has_singles = subgroupAny(is_single);
        let is_leaf = (found.x >= IS_LEAF) & (found.x != NO_LINK);
        let has_leaves = subgroupAny(is_leaf);
        let is_offered = select(select(found.x < IS_LEAF, is_leaf, has_leaves), is_single, has_singles);
        let dealt = select(deal(subgroupBallot(is_offered).x, lane, receiver.lanes), vec2u(select(32u, lane, is_single), 0u), has_singles);
        let has_work = dealt.x < 32u;
        let shuffled = subgroupShuffle(found, dealt.x & (receiver.lanes - 1u));
        let work = select(vec2u(0u, INHERITED), shuffled, has_work);
        let rows = world_from(work.y);
        found.x = select(found.x, NO_LINK, is_offered & (((dealt.y >> (lane & 31u)) & 1u) == 0u));
        if has_leaves {
            let triangle = leaf_triangle(work.x, min(lane & 7u, work.x & 7u), rows);
            sight = hide(sight, receiver, beam, light, triangle, work.y, has_work & (has_singles | ((lane & 7u) < leaf_size(work.x))));
            if subgroupAll(sight.open == 0u) {
                break;
            }
        } else {
            if subgroupAny(found.x != NO_LINK) {
                tree_stack[depth] = found;
                depth = min(depth + 1, STACK_SIZE - 1);
            }
            let child = placed(tree_children[8u * work.x + (lane & 7u)], rows, work.y);
            found = vec2u(select(NO_LINK, child.link, has_work & beam_meets(beam, child)), child.instance);
        }
    }
    return visibility_of(light, sight.points, sight.open);
}
