// Boxes on a floor, lit twice: through froxel's clusters, and by a loop over the engine's own lamps.

struct Eye {
    clip_from_world: mat4x4f,
    position: vec4f,
}

struct Lamp {
    position: vec3f,
    range: f32,
    // Candela.
    color: vec3f,
    // The cosines of a spot that points down, in `x` (inner) and `y` (outer). Both 0 for a point.
    cone: vec4f,
}

@group(0) @binding(0) var<uniform> eye: Eye;
@group(0) @binding(1) var<storage, read> lamps: array<Lamp>;

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) world: vec3f,
    @location(1) normal: vec3f,
}

// Instance 0 is the floor, and the others stand on it in rows of 16.
@vertex
fn vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) instance: u32) -> Fragment {
    var quad = array(vec2f(-1, -1), vec2f(1, -1), vec2f(1, 1), vec2f(-1, -1), vec2f(1, 1), vec2f(-1, 1));
    let face = index / 6u;
    let axis = vec3f(vec3u(face / 2u) == vec3u(0, 1, 2));
    let normal = axis * select(1.0, -1.0, face % 2u == 1u);
    let corner = normal + axis.yzx * quad[index % 6u].x + axis.zxy * quad[index % 6u].y;

    var world = corner * vec3f(50.0, 1.0, 50.0) - vec3f(0.0, 1.0, 0.0);
    if instance > 0u {
        let place = (vec2f(vec2u(instance % 16u, instance / 16u)) - 7.5) * 6.0;
        let height = 0.5 + 0.4 * f32(instance * 7u % 5u);
        world = corner * vec3f(0.8, height, 0.8) + vec3f(place.x, height, place.y);
    }
    return Fragment(eye.clip_from_world * vec4f(world, 1.0), world, normal);
}

// This is all that an engine adds to its shaders.
fn clustered_lux(world: vec3f, normal: vec3f) -> vec3f {
    let position = world - eye.position.xyz;
    let cell = cluster_cell(cluster_coords(position));
    var lux = vec3f(0.0);
    for (var i = 0u; i < cell.y; i++) {
        let light = cluster_lights[cluster_light_index(cell.x + i)];
        let offset = light.position - position;
        let to_light = normalize(offset);
        let strength = light_falloff(light, dot(offset, offset)) * light_spot_ramp(light, to_light);
        lux += light.color * strength * saturate(dot(normal, to_light));
    }
    return lux;
}

// The reference uses nothing of froxel's: no list, no record and no function.
fn brute_force_lux(world: vec3f, normal: vec3f) -> vec3f {
    var lux = vec3f(0.0);
    for (var i = 0u; i < arrayLength(&lamps); i++) {
        let lamp = lamps[i];
        let offset = lamp.position - world;
        let squared = dot(offset, offset);
        let to_lamp = normalize(offset);
        let ratio = squared / (lamp.range * lamp.range);
        let window = saturate(1.0 - ratio * ratio);
        var ramp = 1.0;
        if lamp.cone.x > 0.0 {
            ramp = saturate((to_lamp.y - lamp.cone.y) / (lamp.cone.x - lamp.cone.y));
        }
        lux += lamp.color * window * window / (squared + 1e-4) * ramp * ramp * saturate(dot(normal, to_lamp));
    }
    return lux;
}

struct Pictures {
    @location(0) clustered: vec4f,
    @location(1) brute_force: vec4f,
}

@fragment
fn fragment(fragment: Fragment) -> Pictures {
    const DIFFUSE = 0.8 / 3.14159265;
    return Pictures(
        vec4f(DIFFUSE * clustered_lux(fragment.world, fragment.normal), 1.0),
        vec4f(DIFFUSE * brute_force_lux(fragment.world, fragment.normal), 1.0),
    );
}
