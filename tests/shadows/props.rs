//! What the scenes are made of.

use crate::common::*;

/// The G-buffer holds this albedo exactly.
pub fn grey() -> Material {
    lambert(0.64)
}

pub fn two_sided() -> Material {
    Material { two_sided: true, ..grey() }
}

/// A white point light with a hard shadow.
pub fn lamp(at: Vec3) -> Light {
    Light::point(at, Vec3::ONE, 20.0).with_range(30.0).with_source_radius(0.0)
}

pub fn sun(direction: Vec3) -> Light {
    Light::directional(direction, Vec3::ONE, 3.0)
}

pub fn lit(mut scene: Scene, lights: impl IntoIterator<Item = Light>) -> Scene {
    for light in lights {
        scene.lights.add(light).unwrap();
    }
    scene
}

pub fn ground() -> Scene {
    floor(12.0, grey())
}

pub fn block(scene: &mut Scene, size: Vec3, at: Vec3) -> InstanceHandle {
    put(scene, Mesh::cuboid(size), grey(), at)
}

pub fn place(scene: &mut Scene, mesh: Mesh, material: Material, at: Affine3A) -> InstanceHandle {
    let instance = put(scene, mesh, material, Vec3::ZERO);
    scene.set_transform(instance, at).unwrap();
    instance
}

pub fn overview() -> Camera {
    look(vec3(1.3, 6.0, 5.0), Vec3::ZERO)
}

/// Sees 6 m of the floor, and nothing that is higher than half a metre.
pub fn floor_only() -> Camera {
    Camera::look_at(Vec3::Y * 0.6, Vec3::ZERO, Projection::orthographic(3.0, 3.0, 0.1, 5.0))
}

pub fn mesh_of(vertices: Vec<Vertex>, indices: Vec<u32>) -> Mesh {
    Mesh::new(vertices, indices, Topology::Triangles).unwrap()
}

/// Flat-shaded triangles.
pub fn soup(triangles: impl IntoIterator<Item = [Vec3; 3]>) -> Mesh {
    let vertex = |corner: Vec3| Vertex { position: corner.into(), ..Vertex::default() };
    let vertices: Vec<_> = triangles.into_iter().flatten().map(vertex).collect();
    let indices = (0..vertices.len() as u32).collect();
    mesh_of(vertices, indices)
}

/// A grid of `cells` by `cells` quads. `point` gives the position and the normal at each UV.
pub fn sheet(cells: u32, mut point: impl FnMut(Vec2) -> (Vec3, Vec3)) -> Mesh {
    let row = cells + 1;
    let vertices = (0..row * row).map(|at| {
        let (position, normal) = point(uvec2(at % row, at / row).as_vec2() / cells as f32);
        Vertex { position: position.into(), normal: normal.into(), ..Vertex::default() }
    });
    let corners = (0..cells * cells).map(|cell| cell / cells * row + cell % cells);
    let indices = corners.flat_map(|at| [at, at + row, at + 1, at + 1, at + row, at + row + 1]);
    mesh_of(vertices.collect(), indices.collect())
}

/// A smooth-shaded sphere of few polygons.
pub fn ball(radius: f32, cells: u32) -> Mesh {
    sheet(cells, |uv| {
        let (across, y) = (PI * uv.y).sin_cos();
        let (x, z) = (2.0 * PI * uv.x.fract()).sin_cos();
        let normal = vec3(x, 0.0, z) * across.max(0.0) + Vec3::Y * y;
        (normal * radius, normal)
    })
}

pub fn reshaped(mesh: &Mesh, change: impl Fn(Vec3) -> Vec3) -> Mesh {
    let moved = |v: &Vertex| Vertex { position: change(v.position.into()).into(), ..*v };
    mesh_of(mesh.vertices().iter().map(moved).collect(), mesh.indices().to_vec())
}

pub fn inside_out(mesh: &Mesh) -> Mesh {
    let turned = |v: &Vertex| Vertex { normal: v.normal.map(|x| -x), ..*v };
    let indices = mesh.indices().iter().rev().copied().collect();
    mesh_of(mesh.vertices().iter().map(turned).collect(), indices)
}

pub fn joined(parts: &[Mesh]) -> Mesh {
    let (mut vertices, mut indices) = (Vec::new(), Vec::new());
    for part in parts {
        indices.extend(part.indices().iter().map(|index| index + vertices.len() as u32));
        vertices.extend_from_slice(part.vertices());
    }
    mesh_of(vertices, indices)
}

/// Six slabs, 2 cm thick, that overlap at the corners of a room of this size.
pub fn slabs(scene: &mut Scene, size: Vec3, center: Vec3) {
    for axis in Vec3::AXES {
        for side in [-0.5, 0.5] {
            block(scene, (size + 0.02) * (1.0 - axis) + 0.02 * axis, center + side * size * axis);
        }
    }
}

/// A box of about `size` metres, turned at random, between those corners.
pub fn tumbled(random: &mut fastrand::Rng, size: f32, low: Vec3, high: Vec3) -> Affine3A {
    Affine3A::from_scale_rotation_translation(
        size * between(random, Vec3::splat(0.3), Vec3::splat(1.5)),
        Quat::from_scaled_axis(between(random, Vec3::splat(-PI), Vec3::splat(PI))),
        between(random, low, high),
    )
}

/// The ground under tumbled boxes that share one mesh.
pub fn rubble(random: &mut fastrand::Rng, count: usize, size: f32) -> (Scene, Vec<InstanceHandle>) {
    let mut scene = ground();
    let mesh = scene.add_mesh(Mesh::cuboid(Vec3::ONE)).unwrap();
    let material = scene.add_material(grey()).unwrap();
    let add =
        |_| scene.add_instance(Instance::new(mesh, material, among_rubble(random, size))).unwrap();
    let boxes = (0..count).map(add).collect();
    (scene, boxes)
}

pub fn among_rubble(random: &mut fastrand::Rng, size: f32) -> Affine3A {
    tumbled(random, size, vec3(-3.0, 0.0, -3.0), vec3(3.0, 1.5, 3.0))
}

/// Higher than any rubble, so that no box closes round it.
pub fn over_rubble(random: &mut fastrand::Rng) -> Vec3 {
    between(random, vec3(-4.0, 2.8, -4.0), vec3(4.0, 4.0, 4.0))
}

/// Coloured lights over the rubble, every third a spot.
pub fn lamps(random: &mut fastrand::Rng, count: usize, range: f32) -> Vec<Light> {
    let light = |index| {
        let kind = match index % 3 {
            2 => LightKind::Spot { inner: 0.4, outer: 0.9 },
            _ => LightKind::Point,
        };
        let direction = between(random, vec3(-0.5, -1.0, -0.5), vec3(0.5, -1.0, 0.5));
        let color = between(random, Vec3::splat(0.1), Vec3::ONE);
        Light { kind, direction, color, ..lamp(over_rubble(random)).with_range(range) }
    };
    (0..count).map(light).collect()
}
