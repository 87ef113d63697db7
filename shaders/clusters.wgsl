// Looks lights up in froxel's clusters. Prepend this file to a shader, then:
//
//     let cell = cluster_cell(cluster_coords(position));
//     for (var i = 0u; i < cell.y; i++) {
//         let light = cluster_lights[cluster_light_index(cell.x + i)];
//         let to_light = light.position - position;
//         let strength = light_falloff(light, dot(to_light, to_light))
//             * light_spot_ramp(light, normalize(to_light));
//     }
//
// Every position is along the world's axes and relative to the camera's position.

const LIGHT_POINT = 0u;
const LIGHT_SPOT = 1u;
const LIGHT_AREA = 2u;
const LIGHT_DIRECTIONAL = 3u;
const LIGHT_TWO_SIDED = 4u;
const LIGHT_NO_SHADOW = 8u;

struct Light {
    position: vec3f,
    // The radius of the bounding sphere: the range, plus half the diagonal of an area light.
    reach: f32,
    // Colour times intensity times the budget's fade, without exposure.
    color: vec3f,
    // The source radius squared. For an area light, its range.
    softness: f32,
    // The way the light travels, of unit length.
    direction: vec3f,
    // The kind in bits 0 and 1, LIGHT_TWO_SIDED and LIGHT_NO_SHADOW. Bits 8 to 31 are the renderer's.
    flags: u32,
    // Spot: 1 - cos outer, 1 / (cos inner - cos outer), cos outer, sin outer.
    // Point: a cone that is 1 everywhere. Area: right axis times half width, half height.
    shape: vec4f,
}

struct ClusterParams {
    // Dotted with (position, 1), these give the column and the row (each times the depth, in
    // perspective), and the depth in metres.
    column_plane: vec4f,
    row_plane: vec4f,
    depth_plane: vec4f,
    grid: vec3u,
    orthographic: u32,
    // slice = scale * log2(depth) + bias, or scale * depth + bias if orthographic.
    slice_scale: f32,
    slice_bias: f32,
    // `cluster_lights` holds this many directional lights, which apply everywhere, then the local
    // lights, nearest first.
    global_light_count: u32,
    local_light_count: u32,
    // 16 or 32.
    index_bits: u32,
    index_count: u32,
    padding: vec2u,
}

@group(4) @binding(0) var<uniform> cluster_params: ClusterParams;
@group(4) @binding(1) var<storage, read> cluster_lights: array<Light>;
@group(4) @binding(2) var<storage, read> cluster_cells: array<vec2u>;
@group(4) @binding(3) var<storage, read> cluster_indices: array<u32>;

// The distance in metres along the view direction.
fn cluster_depth(position: vec3f) -> f32 {
    return dot(cluster_params.depth_plane, vec4f(position, 1.0));
}

fn cluster_slice(depth: f32) -> u32 {
    let spaced = select(log2(max(depth, 1e-30)), depth, cluster_params.orthographic != 0u);
    let slice = spaced * cluster_params.slice_scale + cluster_params.slice_bias;
    return u32(clamp(slice, 0.0, f32(cluster_params.grid.z - 1u)));
}

// Column (0 at the left), row (0 at the top) and slice, clamped to the grid.
fn cluster_coords(position: vec3f) -> vec3u {
    let at = vec4f(position, 1.0);
    let depth = cluster_depth(position);
    let divisor = select(max(depth, 1e-30), 1.0, cluster_params.orthographic != 0u);
    let scaled = vec2f(dot(cluster_params.column_plane, at), dot(cluster_params.row_plane, at));
    let tile = clamp(scaled / divisor, vec2f(0.0), vec2f(cluster_params.grid.xy - 1u));
    return vec3u(vec2u(tile), cluster_slice(depth));
}

// The cluster's list: its offset among the indices, and its count.
fn cluster_cell(coords: vec3u) -> vec2u {
    let grid = cluster_params.grid;
    return cluster_cells[(coords.z * grid.y + coords.y) * grid.x + coords.x];
}

// The stored index at `list_position`. It counts local lights only: 0 is the nearest.
fn cluster_local_index(list_position: u32) -> u32 {
    if cluster_params.index_bits == 32u {
        return cluster_indices[list_position];
    }
    return (cluster_indices[list_position >> 1u] >> ((list_position & 1u) * 16u)) & 0xffffu;
}

// The same light's place in `cluster_lights`, past the directional lights.
fn cluster_light_index(list_position: u32) -> u32 {
    return cluster_params.global_light_count + cluster_local_index(list_position);
}

fn light_kind(light: Light) -> u32 {
    return light.flags & 3u;
}

// saturate(1 - (distance / range)^4)^2: 1 at the light, and exactly 0 from `range` on.
fn light_window(distance_squared: f32, range: f32) -> f32 {
    let ratio = distance_squared / max(range * range, 1e-30);
    let window = saturate(1.0 - ratio * ratio);
    return select(0.0, window * window, distance_squared < range * range);
}

// The falloff of a point light or a spot.
fn light_falloff(light: Light, distance_squared: f32) -> f32 {
    let softened = max(distance_squared + light.softness, 1e-12);
    return light_window(distance_squared, light.reach) / softened;
}

// glTF's squared ramp for a spot, and 1 for a point light. `to_light` has unit length.
fn light_spot_ramp(light: Light, to_light: vec3f) -> f32 {
    // Half the squared chord is 1 - cos, without the cosine's rounding in narrow cones.
    let chord = to_light + light.direction;
    let ramp = saturate((light.shape.x - 0.5 * dot(chord, chord)) * light.shape.y);
    return ramp * ramp;
}
