//! Seeded scenes, and edits of them. The tree's own tests use them too.

use super::froxel::glam::{Affine2, Affine3A, Quat, Vec2, Vec3};
use super::froxel::scene::{
    AlphaMode, Filter, Sampler, Texture, TextureSlot, Topology, Vertex, Wrap,
};
use super::froxel::{Instance, Material, Mesh, Scene};
use fastrand::Rng;

pub fn point(random: &mut Rng, reach: f32) -> Vec3 {
    (Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0) * reach
}

pub fn mesh_of(points: impl IntoIterator<Item = Vec3>) -> Mesh {
    let vertex = |point: Vec3| Vertex { position: point.into(), ..Vertex::default() };
    let vertices = Vec::from_iter(points.into_iter().map(vertex));
    let indices = (0..vertices.len() as u32).collect();
    Mesh::new(vertices, indices, Topology::Triangles).unwrap()
}

/// Adds a mesh with one opaque instance.
pub fn place(scene: &mut Scene, mesh: Mesh, transform: Affine3A) -> Instance {
    let mesh = scene.add_mesh(mesh).unwrap();
    let instance = Instance::new(mesh, scene.add_material(Material::default()).unwrap(), transform);
    scene.add_instance(instance).unwrap();
    instance
}

/// Loose triangles, a few of them degenerate.
pub fn soup(random: &mut Rng, count: usize, reach: f32) -> Mesh {
    let mut vertices = Vec::new();
    for _ in 0..count {
        let (center, size) = (point(random, reach), if random.u8(..20) == 0 { 0.0 } else { 1.0 });
        vertices.extend([(); 3].map(|()| Vertex {
            position: (center + point(random, size)).into(),
            uv: [(); 2].map(|()| point(random, 2.0).truncate().into()),
            color: [1.0, 1.0, 1.0, 0.5 + random.f32()],
            ..Vertex::default()
        }));
    }
    let topology = if random.u8(..12) == 0 { Topology::Points } else { Topology::Triangles };
    Mesh::new(vertices, (0..3 * count as u32).collect(), topology).unwrap()
}

fn any_mesh(random: &mut Rng) -> Mesh {
    let (count, reach) =
        random.choice([(0, 0.0), (3, 0.1), (12, 1.0), (70, 2.0), (300, 8.0)]).unwrap();
    soup(random, count, reach)
}

/// Some mirror, some shrink, and some are flat.
pub fn transform(random: &mut Rng) -> Affine3A {
    let scale = match random.u8(..5) {
        0 => point(random, 2.0),
        1 => Vec3::new(1.0, 0.0, -1.5),
        2 => Vec3::splat(0.2),
        _ => Vec3::ONE,
    };
    let rotation = Quat::from_scaled_axis(point(random, 2.0));
    Affine3A::from_scale_rotation_translation(scale, rotation, point(random, 10.0))
}

fn material(random: &mut Rng, scene: &Scene) -> Material {
    let texture = random.choice(Vec::from_iter(scene.textures().map(|(handle, _)| handle)));
    let slot = texture.filter(|_| random.u8(..4) > 0).map(|texture| TextureSlot {
        sampler: Sampler {
            wrap: [(); 2]
                .map(|()| random.choice([Wrap::Repeat, Wrap::Mirror, Wrap::Clamp]).unwrap()),
            mag: if random.bool() { Filter::Linear } else { Filter::Nearest },
            ..Sampler::default()
        },
        uv_set: random.u8(..2),
        transform: Affine2::from_angle_translation(random.f32(), Vec2::splat(random.f32())),
        ..TextureSlot::new(texture)
    });
    let modes = [0.0, 0.3, 0.6].map(AlphaMode::Mask).into_iter();
    let modes = Vec::from_iter(modes.chain([AlphaMode::Opaque, AlphaMode::Blend]));
    Material {
        alpha: random.choice(modes).unwrap(),
        base_color: Vec3::ONE.extend(0.6 + 0.4 * random.f32()),
        base_color_texture: slot,
        ..Material::default()
    }
}

/// One edit of any kind. Removing an asset that is in use fails, and changes nothing.
pub fn edit(random: &mut Rng, scene: &mut Scene) {
    let mesh = random.choice(Vec::from_iter(scene.meshes().map(|(handle, _)| handle)));
    let surface = random.choice(Vec::from_iter(scene.materials().map(|(handle, _)| handle)));
    let instance = random.choice(scene.instances().0).copied();
    match (random.u8(..32), mesh, surface, instance) {
        (0, ..) | (_, None, ..) => _ = scene.add_mesh(any_mesh(random)).unwrap(),
        (1, ..) | (_, _, None, _) => _ = scene.add_material(material(random, scene)).unwrap(),
        (2, ..) => {
            let [width, height] = [(); 2].map(|()| random.u32(1..8));
            let pixels = (0..width * height * 4).map(|_| random.u8(..)).collect();
            let image = Texture::new(width, height, pixels);
            let is_target = random.u8(..6) == 0;
            scene
                .add_texture(if is_target { Texture::render_target(4, 4) } else { image }.unwrap());
        }
        (3, Some(mesh), ..) => scene.set_mesh(mesh, any_mesh(random)).unwrap(),
        (4 | 5, Some(handle), ..) => {
            let (mesh, bend) = (scene.mesh(handle).unwrap(), point(random, 0.5));
            let mut vertices = mesh.vertices().to_vec();
            for Vertex { position, .. } in &mut vertices {
                *position = (Vec3::from(*position) + bend * position[0].sin()).into();
            }
            let bent = Mesh::new(vertices, mesh.indices().to_vec(), mesh.topology());
            scene.set_mesh(handle, bent.unwrap()).unwrap();
        }
        (6 | 7, _, Some(handle), _) => scene.set_material(handle, material(random, scene)).unwrap(),
        (8, Some(mesh), Some(material), _) => {
            _ = (scene.remove_mesh(mesh), scene.remove_material(material));
        }
        (9..15, .., Some(instance)) => _ = scene.remove_instance(instance).unwrap(),
        (15..20, .., Some(instance)) => scene.set_transform(instance, transform(random)).unwrap(),
        (20 | 21, .., Some(instance)) => scene.set_visible(instance, random.bool()).unwrap(),
        (22, ..) if random.u8(..4) == 0 => {
            let (step, one_in) = (point(random, 1.0), random.usize(1..4));
            let shift = |index: usize| {
                step * (index as f32).sin() * f32::from(index.is_multiple_of(one_in))
            };
            let moved = scene.update_transforms(|handle, transform| {
                *transform = Affine3A::from_translation(shift(handle.index())) * *transform;
            });
            moved.unwrap();
        }
        (_, Some(mesh), Some(material), _) => {
            let instance = Instance::new(mesh, material, transform(random));
            scene.add_instance(Instance { casts_shadow: random.u8(..8) > 0, ..instance }).unwrap();
        }
    }
}
