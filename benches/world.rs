//! What a frame costs the CPU after an edit, in a small scene and a large one. The camera sees
//! nothing, so the times are those of keeping the GPU's copy in step.

use divan::Bencher;
use froxel::glam::{Affine3A, Vec2, Vec3, vec3};
use froxel::render::Exposure;
use froxel::{Camera, Instance, Material, Mesh, Projection, Renderer, Scene};

const INSTANCES: [usize; 2] = [10_000, 1_000_000];
const MESHES: [usize; 2] = [5_000, 50_000];

fn main() {
    divan::main();
}

/// A scene that a renderer has already drawn.
struct Game {
    renderer: Renderer,
    scene: Scene,
    tile: Instance,
}

impl Game {
    fn new(instances: usize) -> Self {
        let mut renderer = Renderer::headless(8, 8, &Default::default()).unwrap();
        renderer.settings.exposure = Exposure::Ev100(0.0);
        let mut scene = Scene::default();
        let mesh = scene.add_mesh(Mesh::plane(Vec2::ONE)).unwrap();
        let material = scene.add_material(Material::default()).unwrap();
        let tile = Instance::new(mesh, material, Affine3A::IDENTITY);
        for at in 0..instances {
            let place = vec3((at % 1000) as f32, 0.0, (at / 1000) as f32);
            let world_from_mesh = Affine3A::from_translation(place);
            scene.add_instance(Instance { world_from_mesh, ..tile }).unwrap();
        }
        let mut game = Self { renderer, scene, tile };
        game.settle();
        game
    }

    fn draw(&mut self) {
        let lens = Projection::perspective(1.0, 1.0, 0.1, 100.0);
        let camera = Camera::look_at(Vec3::NEG_Z * 10.0, Vec3::NEG_Z * 20.0, lens);
        self.renderer.render(&self.scene, &camera).unwrap();
    }

    /// Leaves no earlier edit and no frame in flight for the timed frame to pay for.
    fn settle(&mut self) {
        self.draw();
        self.draw();
        self.renderer.finish().unwrap();
    }

    /// Times `edit` and the frame after it. `set_up` is not timed.
    fn bench<T>(
        self,
        bencher: Bencher,
        set_up: impl Fn(&mut Scene, Instance) -> T,
        edit: impl Fn(&mut Scene, T),
    ) {
        let game = std::cell::RefCell::new(self);
        let input = || {
            let game = &mut *game.borrow_mut();
            let input = set_up(&mut game.scene, game.tile);
            game.settle();
            input
        };
        bencher.with_inputs(input).bench_local_values(|input| {
            let game = &mut *game.borrow_mut();
            edit(&mut game.scene, input);
            game.draw();
        });
    }
}

#[divan::bench(args = INSTANCES, sample_size = 1)]
fn nothing_changed(bencher: Bencher, instances: usize) {
    Game::new(instances).bench(bencher, |_, _| (), |_, ()| ());
}

#[divan::bench(args = INSTANCES, sample_size = 1)]
fn add_an_instance(bencher: Bencher, instances: usize) {
    let add = |scene: &mut Scene, tile| _ = scene.add_instance(tile).unwrap();
    Game::new(instances).bench(bencher, |_, tile| tile, add);
}

#[divan::bench(args = INSTANCES, sample_size = 1)]
fn remove_an_instance(bencher: Bencher, instances: usize) {
    Game::new(instances).bench(
        bencher,
        |scene, _| scene.instances().0[instances / 2],
        |scene, handle| _ = scene.remove_instance(handle).unwrap(),
    );
}

/// Each mesh has one instance, and `BESIDE` other instances stay.
#[divan::bench(consts = INSTANCES, args = MESHES, sample_size = 1, sample_count = 5)]
fn unload_meshes<const BESIDE: usize>(bencher: Bencher, meshes: usize) {
    let load = |scene: &mut Scene, tile| {
        let mut add = || {
            let mesh = scene.add_mesh(Mesh::plane(Vec2::ONE)).unwrap();
            (mesh, scene.add_instance(Instance { mesh, ..tile }).unwrap())
        };
        (0..meshes).map(|_| add()).collect::<Vec<_>>()
    };
    Game::new(BESIDE).bench(bencher, load, |scene, level| {
        for (mesh, instance) in level {
            scene.remove_instance(instance).unwrap();
            scene.remove_mesh(mesh).unwrap();
        }
    });
}
