//! Times the ray-tracing tree: `cargo bench --no-default-features --features scene --bench trace`.
//!
//! The first ray after an edit updates the tree, so one short ray times a build or an update.

use std::cell::RefCell;
use std::time::Duration;

use divan::Bencher;
use divan::counter::ItemsCount;
use fastrand::Rng;
use froxel::glam::{Affine3A, Vec3, Vec3A};
use froxel::scene::{Topology, Vertex};
use froxel::{Instance, Material, Mesh, Scene};

const MILLION: usize = 1 << 20;

fn main() {
    divan::main();
}

fn point(random: &mut Rng, reach: f32) -> Vec3 {
    (Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0) * reach
}

fn update(scene: &Scene) {
    divan::black_box(scene.raycast(Vec3::splat(1e6), Vec3::X, 0.0));
}

/// A million triangles of rolling ground, in meshes that all overlap.
fn hills(meshes: usize) -> Scene {
    let (mut scene, mut random) = (Scene::default(), Rng::with_seed(1));
    let material = scene.add_material(Material::default()).unwrap();
    let mut all = vec![Vec::new(); meshes];
    for patch in 0..MILLION / 32 {
        let vertices = &mut all[random.usize(..meshes)];
        for cell in 0..16 {
            for [x, z] in [[0, 0], [0, 1], [1, 0], [1, 0], [0, 1], [1, 1]] {
                let x = (patch % 256 * 4 + cell % 4 + x) as f32 - 512.0;
                let z = (patch / 256 * 4 + cell / 4 + z) as f32 - 256.0;
                let position = [x, (x * 0.1).sin() * (z * 0.13).cos() * 8.0, z];
                vertices.push(Vertex { position, ..Vertex::default() });
            }
        }
    }
    for vertices in all {
        let indices = (0..vertices.len() as u32).collect();
        let mesh = scene.add_mesh(Mesh::new(vertices, indices, Topology::Triangles).unwrap());
        scene.add_instance(Instance::new(mesh.unwrap(), material, Affine3A::IDENTITY)).unwrap();
    }
    scene
}

/// Cubes about 10 m apart, and how far they reach from the origin.
fn cubes(count: usize) -> (Scene, f32) {
    let (mut scene, mut random) = (Scene::default(), Rng::with_seed(2));
    let mesh = scene.add_mesh(Mesh::cuboid(Vec3::ONE)).unwrap();
    let material = scene.add_material(Material::default()).unwrap();
    let reach = (count as f32).cbrt() * 5.0;
    for _ in 0..count {
        let transform = Affine3A::from_translation(point(&mut random, reach));
        scene.add_instance(Instance::new(mesh, material, transform)).unwrap();
    }
    (scene, reach)
}

fn build(bencher: Bencher, scene: Scene) {
    let bencher = bencher.counter(ItemsCount::new(MILLION));
    bencher.with_inputs(|| scene.clone()).bench_local_refs(|scene| update(scene));
}

#[divan::bench(args = [1, 100, 10_000], sample_count = 5)]
fn build_triangles_in_meshes(bencher: Bencher, meshes: usize) {
    build(bencher, hills(meshes));
}

#[divan::bench(sample_count = 5)]
fn build_instances(bencher: Bencher) {
    build(bencher, cubes(MILLION).0);
}

/// Paced, so that the workers have gone to sleep. The speed is in metres a frame.
#[divan::bench(args = [0.05, 1.0], sample_count = 300, sample_size = 1)]
fn move_10_000_instances(bencher: Bencher, speed: f32) {
    let (scene, mut random) = (RefCell::new(cubes(10_000).0), Rng::with_seed(3));
    let steps = Vec::from_iter((0..10_000).map(|_| Vec3A::from(point(&mut random, speed))));
    let advance = || {
        let mut scene = scene.borrow_mut();
        let moved = scene.update_transforms(|handle, transform| {
            transform.translation += steps[handle.index()];
        });
        moved.unwrap();
        std::thread::sleep(Duration::from_millis(2));
    };
    for _ in 0..2 {
        advance();
        update(&scene.borrow());
    }
    bencher.with_inputs(advance).bench_local_values(|()| update(&scene.borrow()));
}

#[divan::bench(args = ["add", "move", "remove"], sample_count = 2000, sample_size = 1)]
fn edit_one_of_a_million(bencher: Bencher, edit: &str) {
    let ((mut scene, reach), mut random) = (cubes(MILLION), Rng::with_seed(4));
    update(&scene);
    bencher.bench_local(|| {
        let handle = *random.choice(scene.instances().0).unwrap();
        let world_from_mesh = Affine3A::from_translation(point(&mut random, reach));
        let instance = Instance { world_from_mesh, ..*scene.instance(handle).unwrap() };
        match edit {
            "add" => _ = scene.add_instance(instance).unwrap(),
            "move" => scene.set_transform(handle, world_from_mesh).unwrap(),
            _ => _ = scene.remove_instance(handle).unwrap(),
        }
        update(&scene);
    });
}

#[divan::bench(args = ["one mesh", "100 meshes", "cubes"], sample_count = 1000, sample_size = 100)]
fn raycast(bencher: Bencher, scene: &str) {
    let scene = match scene {
        "one mesh" => hills(1),
        "100 meshes" => hills(100),
        _ => cubes(MILLION).0,
    };
    update(&scene);
    let mut random = Rng::with_seed(5);
    bencher
        .with_inputs(|| (point(&mut random, 250.0).with_y(10.0), point(&mut random, 1.0)))
        .bench_local_values(|(origin, direction)| scene.raycast(origin, direction, 100.0));
}
