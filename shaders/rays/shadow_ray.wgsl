// A ray from a surface to a light, and what one triangle hides of that light. Nothing here branches.
//
// A source with a size is 32 points on a lattice, and a ray keeps a bit for each. Whether a point is
// behind a triangle's edge is linear in its place on the source, so each of the lattice's four rows
// is cut at one place: a soft shadow takes one walk through the tree, and overlapping casters add up
// exactly (after Sintorn, Eisemann and Assarsson, 2008).
#include surface.wgsl
#include housing.wgsl

// The lattice spans -1 to 1 along both axes, and no two points share a row or a column of 32.
const ROW_STARTS_U = vec4f(-0.96875, -0.90625, -0.84375, -0.78125);
const ROW_STARTS_V = vec4f(-0.53125, -0.03125, 0.46875, 0.96875);
const COLUMN_STEP = vec2f(0.25, -0.0625);
const ROWS = vec4u(0xffu, 0xff00u, 0xff0000u, 0xff000000u);
const ALL_POINTS = 0xffffffffu;
const DISC_POINTS = 0x7cffff3eu;

struct ShadowRay {
    origin: vec3f,
    // To the middle of the source, and that source's half axes.
    span: vec3f,
    u: vec3f,
    v: vec3f,
    // The points of the source that light the surface if nothing is in the way.
    points: u32,
}

// What rays need to know of a surface.
struct Receiver {
    origin: vec3f,
    normal: vec3f,
    bulge: f32,
    // From 0 to 1: the same for a pixel in every pass, and another for each sample of it.
    luck: f32,
    // For beams: its lane, and how many there are.
    lane: u32,
    lanes: u32,
}

fn receiver_of(surface: Surface, lane: u32, lanes: u32) -> Receiver {
    // Rasterisation and the depth buffer put a pixel a little off its triangle. The origin is clear
    // of it, and on the eye's side of any surface that meets it.
    let margin = pixel_size_at(surface.position) / 160.0 + 4e-6 * length(surface.position) + frame.depth_error;
    let origin = surface.position + (surface.mesh_normal + 0.5 * surface.to_eye) * margin;
    let pixel = vec2u(abs(uv_of_clip(frame.clip_from_relative * vec4f(surface.position, 1.0)) * vec2f(frame.size)));
    return Receiver(origin, surface.mesh_normal, surface.bulge, noise(vec3u(pixel, bitcast<u32>(frame.jitter.x))), lane, lanes);
}

// Smooth normals light a facet that faces away from the light. Such a ray starts on the curved
// surface instead, or the facets would show along the terminator.
fn origin_toward(receiver: Receiver, offset: vec3f) -> vec3f {
    let cosine = dot(receiver.normal, offset) * inverseSqrt(dot(offset, offset) + 1e-30);
    return receiver.origin + receiver.normal * (receiver.bulge * saturate(1.0 - 10.0 * cosine));
}

// The points at which `value.x + value.y * u + value.z * v` is not negative.
fn points_within(value: vec3f) -> u32 {
    let step = dot(value.yz, COLUMN_STEP);
    let scale = -0.125 / select(step, 1e-30, abs(step) < 1e-30);
    let starts = value.x + value.y * ROW_STARTS_U + value.z * ROW_STARTS_V;
    // Adding 2^23 rounds into the low bits, at a fraction of a conversion's cost.
    let cuts = bitcast<vec4u>(saturate(starts * scale + 0.0625) * 8.0 + 8388608.0) & vec4u(31u);
    let rows = (ROWS << cuts) & ROWS;
    let beyond = rows.x | rows.y | rows.z | rows.w;
    return select(beyond, ~beyond, step <= -1e-30);
}

// How far from its middle the source reaches.
fn source_radius(light: Light) -> f32 {
    let of_bulb = sqrt(light.softness) * flag_share(light, CLEARANCE_SHIFT, 0xffu);
    return select(of_bulb, length(light.shape), light_kind(light) == LIGHT_AREA);
}

// Luck turns the lattice, so that its steps do not show.
fn ray_to_light(receiver: Receiver, light: Light) -> ShadowRay {
    var ray: ShadowRay;
    ray.origin = origin_toward(receiver, light.position - receiver.origin);
    ray.span = light.position - ray.origin;
    let to_light = ray.span * inverseSqrt(dot(ray.span, ray.span) + 1e-30);
    let luck = receiver.luck;

    // A disc that faces the surface, by the basis of Duff and others, 2017.
    let side = select(-1.0, 1.0, to_light.z >= 0.0);
    let bend = -1.0 / (side + to_light.z);
    let skew = to_light.x * to_light.y * bend;
    let first = vec3f(1.0 + side * to_light.x * to_light.x * bend, side * skew, -side * to_light.x);
    let second = vec3f(skew, side + to_light.y * to_light.y * bend, -to_light.y);
    let turn = source_radius(light) * vec2f(cos(2.0 * PI * luck), sin(2.0 * PI * luck));
    ray.u = first * turn.x + second * turn.y;
    ray.v = second * turn.x - first * turn.y;
    ray.points = DISC_POINTS;
#if AREA_LIGHTS
    let is_area = light_kind(light) == LIGHT_AREA;
    let right = light.shape.xyz * select(1.0, -1.0, fract(2.0 * luck) < 0.5);
    let up = half_height_axis(light);
    ray.u = select(ray.u, select(right, up, luck < 0.5), is_area);
    ray.v = select(ray.v, select(up, right, luck < 0.5), is_area);
    ray.points = select(ray.points, ALL_POINTS, is_area);
#endif
    // Shading has already left out what is below the horizon.
    let above = ray.points & points_within(receiver.normal * mat3x3f(ray.span, ray.u, ray.v));
    ray.points = select(above, ray.points, above == 0u);
    return ray;
}

fn ray_to_sun(receiver: Receiver, light: Light) -> ShadowRay {
    let span = -light.direction * (2.0 * frame.scene_reach);
    return ShadowRay(origin_toward(receiver, -light.direction), span, vec3f(0.0), vec3f(0.0), ALL_POINTS);
}

// The share of a light that gets through, given a ray's points and those that nothing hid.
fn visibility_of(light: Light, points: u32, open: u32) -> f32 {
    return mix(f32(countOneBits(open)) / f32(countOneBits(points)), 1.0, flag_share(light, FADE_SHIFT, 0x7fu));
}

// A point of the source is hidden where all four of `at + u * along_u + v * along_v` are not negative:
// it is within the three edges (opposite a, b and c), and beyond the triangle's plane.
struct Crossing {
    at: vec4f,
    along_u: vec4f,
    along_v: vec4f,
}

// Exactly the negative of the same edge in the other direction, even with fused multiplies, so that
// no ray slips between neighbours.
fn edge_moment(start: vec3f, end: vec3f, origin: vec3f) -> vec3f {
    return cross((start - origin) + (end - origin), end - start);
}

fn crossing_of(ray: ShadowRay, a: vec3f, b: vec3f, c: vec3f) -> Crossing {
    let normal = 2.0 * cross(b - a, c - a);
    let height = dot(normal, a - ray.origin);
    // An end that lies within rounding of the plane is on it, and is not hidden by it.
    let rounding = 5e-7 * dot(abs(normal), max(abs(a), max(abs(b), abs(c))));
    let side = select(-1.0, 1.0, height >= 0.0);
    let planes = mat4x3f(edge_moment(b, c, ray.origin), edge_moment(c, a, ray.origin), edge_moment(a, b, ray.origin), normal);
    var crossing = Crossing((ray.span * side) * planes, (ray.u * side) * planes, (ray.v * side) * planes);
    crossing.at.w = select(-3e38, crossing.at.w - 1.0001 * abs(height) - rounding, abs(height) > rounding);
    return crossing;
}

fn hides_any(crossing: Crossing) -> bool {
    return all(crossing.at + abs(crossing.along_u) + abs(crossing.along_v) >= vec4f(0.0));
}

fn hides_all(crossing: Crossing) -> bool {
    return all(crossing.at - abs(crossing.along_u) - abs(crossing.along_v) >= vec4f(0.0));
}

fn hidden_points(crossing: Crossing) -> u32 {
    let limits = transpose(mat3x4f(crossing.at, crossing.along_u, crossing.along_v));
    return points_within(limits[0]) & points_within(limits[1]) & points_within(limits[2]) & points_within(limits[3]);
}

// A mask is read once for a ray, toward a point of the source that `luck` picks.
fn mask_hides(crossing: Crossing, corners: u32, image: u32, luck: f32) -> bool {
    let point = (fract(luck * vec2f(37.0, 1021.0)) - 0.5) * 1.7;
    let weights = max((crossing.at + crossing.along_u * point.x + crossing.along_v * point.y).xyz, vec3f(1e-30));
    return (corners == 0u) | mask_is_solid(corners, image, weights / (weights.x + weights.y + weights.z));
}
