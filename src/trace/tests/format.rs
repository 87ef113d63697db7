//! The arrays keep their format, whatever the scene.

use fastrand::Rng;
use glam::{Affine3A, Vec2, Vec3};

use super::audit::Audit;
use super::random::{edit, mesh_of, place, point, soup};
use crate::scene::{AlphaMode, Instance, Material, Mesh, Scene, Texture, TextureSlot, Wrap};
use crate::trace::Contents;
use crate::trace::tree::REST;

fn triangle(corner: Vec3, size: f32) -> [Vec3; 3] {
    [Vec3::ZERO, Vec3::X, Vec3::new(0.0, 1.0, 1.0)].map(|point| corner + point * size)
}

#[test]
fn after_any_edits_of_a_scene_or_its_clone() {
    for (seed, contents) in [(1, Contents::Casters), (2, Contents::Visible)] {
        let (mut random, mut audit) = (Rng::with_seed(seed), Audit::new(contents));
        let [mut scene, mut clone] = <[Scene; 2]>::default();
        audit.check(&scene);
        for _ in 0..400 {
            match random.u8(..40) {
                0 => std::mem::swap(&mut scene, &mut clone),
                1..5 => clone.clone_from(&scene),
                5 => (0..2 * REST).for_each(|_| _ = audit.update(&scene)),
                6..12 => (0..12).for_each(|_| edit(&mut random, &mut scene)),
                _ => edit(&mut random, &mut scene),
            }
            audit.check(&scene);
        }
    }
}

#[test]
fn with_triangles_in_one_spot_or_spaced_exponentially() {
    let spaced = (0..30_000).map(|at| {
        let size = 1.005f32.powi(at - 15_000);
        triangle(Vec3::AXES[at as usize % 3] * size, size * 0.01)
    });
    let heaped = std::iter::repeat_n(triangle(Vec3::ONE, 1.0), 100_000);
    for mesh in [mesh_of(spaced.flatten()), mesh_of(heaped.flatten())] {
        let mut scene = Scene::default();
        place(&mut scene, mesh, Affine3A::IDENTITY);
        assert!(Audit::new(Contents::Casters).check(&scene).pieces > 0);
    }
}

#[test]
fn with_instances_that_arrive_one_by_one_in_a_bad_order() {
    let orders: [fn(i32) -> Affine3A; 4] = [
        |_| Affine3A::IDENTITY,
        |at| Affine3A::from_translation(Vec3::X * at as f32),
        |at| Affine3A::from_translation(Vec3::X * 1.02f32.powi(at)),
        |at| Affine3A::from_scale(Vec3::splat(1.02f32.powi(at - 1500))),
    ];
    for order in orders {
        let (mut scene, mut audit) = (Scene::default(), Audit::new(Contents::Casters));
        let instance = place(&mut scene, mesh_of(triangle(Vec3::ZERO, 1.0)), order(0));
        for world_from_mesh in (1..3000).map(order) {
            scene.add_instance(Instance { world_from_mesh, ..instance }).unwrap();
            audit.update(&scene);
        }
        assert_eq!(audit.check(&scene).pieces, 3000);
        assert_eq!(Audit::new(Contents::Casters).check(&scene).pieces, 3000);
    }
}

#[test]
fn with_numbers_that_overflow() {
    let (mut random, mut scene) = (Rng::with_seed(4), Scene::default());
    let sizes = [1e-42, 1e-20, 1.0, 1e20, f32::MAX];
    let mut any = || {
        let size = random.choice(sizes).unwrap();
        if random.bool() {
            point(&mut random, size)
        } else {
            point(&mut random, 1.0).signum() * size
        }
    };
    for count in [1, 1, 1, 9, 500] {
        let mesh = mesh_of((0..3 * count).map(|_| any()));
        let instance = place(&mut scene, mesh, Affine3A::IDENTITY);
        for _ in 0..40 {
            let mut world_from_mesh = Affine3A::from_scale(any());
            world_from_mesh.translation = any().into();
            scene.add_instance(Instance { world_from_mesh, ..instance }).unwrap();
        }
        let faint = Material { alpha: AlphaMode::Mask(1e-44), ..Material::default() };
        scene.set_material(instance.material, faint).unwrap();
    }
    assert!(Audit::new(Contents::Casters).check(&scene).pieces > 200);
}

#[test]
fn a_mask_has_its_header_and_one_small_copy_of_its_texels() {
    let mut scene = Scene::default();
    let pixels = (0..4096 * 2).flat_map(|at| [0, 0, 0, (at / 2 % 251) as u8]).collect();
    let mut slot = TextureSlot::new(scene.add_texture(Texture::new(4096, 2, pixels).unwrap()));
    slot.sampler.wrap = [Wrap::Mirror, Wrap::Clamp];
    let alpha = AlphaMode::Mask(0.25);
    let material = Material { alpha, base_color_texture: Some(slot), ..Material::default() };
    for mesh in
        [Mesh::plane(Vec2::ONE), soup(&mut Rng::with_seed(1), 0, 0.0), Mesh::plane(Vec2::ONE)]
    {
        let instance = place(&mut scene, mesh, Affine3A::IDENTITY);
        scene.set_material(instance.material, material).unwrap();
    }
    let mut audit = Audit::new(Contents::Casters);
    audit.check(&scene);
    let (masks, triangle) = (audit.tree.masks(), audit.tree.triangles()[1]);
    let header = &masks[triangle.image as usize..][..4];
    assert_eq!(header[..3], [2048, 2, 1 | 2 << 2 | 1 << 4]);
    let texels: &[u8] = bytemuck::cast_slice(&masks[header[3] as usize..][..1024]);
    assert!(texels.iter().enumerate().all(|(at, &texel)| usize::from(texel) == at % 251));
    assert_eq!(f32::from_bits(masks[triangle.corners as usize + 2]), 4.0);
    assert!(masks.len() < 1200);
}
