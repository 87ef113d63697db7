// Which instance a draw's `instance_index` stands for, and where it is.

struct Instance {
    // Each column is a row of the affine matrix.
    world_from_mesh: mat3x4f,
    previous_world_from_mesh: mat3x4f,
}

struct DrawItem {
    instance: u32,
    shadow_view: u32,
    // From a vertex to its place in the mesh's last frame.
    previous_vertex_offset: i32,
}

@group(0) @binding(3) var<storage, read> instances: array<Instance>;
@group(0) @binding(4) var<storage, read> draw_items: array<DrawItem>;
// The geometry arena: each mesh's vertices, of VERTEX_WORDS floats each, then its indices.
@group(0) @binding(7) var<storage, read> geometry: array<u32>;
const VERTEX_WORDS = 18u;

// The origin comes off the translation first, so a scene far from zero keeps its precision.
fn place(rows: mat3x4f, position: vec3f, origin: vec3f) -> vec3f {
    return vec4f(position, 0.0) * rows + (vec3f(rows[0].w, rows[1].w, rows[2].w) - origin);
}
