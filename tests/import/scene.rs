use std::f32::consts::PI;

use froxel::glam::{Affine3A, Vec2, Vec3};
use froxel::scene::*;

fn one_cube() -> (Scene, Instance, InstanceHandle, TextureHandle) {
    let mut scene = Scene::default();
    let texture = scene.add_texture(Texture::new(1, 1, vec![255; 4]).unwrap());
    let material =
        Material { normal_texture: Some(TextureSlot::new(texture)), ..Material::default() };
    let (mesh, material) =
        (scene.add_mesh(Mesh::cuboid(Vec3::ONE)).unwrap(), scene.add_material(material).unwrap());
    let instance = Instance::new(mesh, material, Affine3A::IDENTITY);
    let handle = scene.add_instance(instance).unwrap();
    (scene, instance, handle, texture)
}

#[test]
fn assets_in_use_stay_and_stale_handles_are_errors() {
    let (mut scene, instance, handle, texture) = one_cube();
    let material = **scene.material(instance.material).unwrap();
    for refused in [
        scene.remove_mesh(instance.mesh),
        scene.remove_material(instance.material),
        scene.remove_texture(texture),
    ] {
        assert!(matches!(refused, Err(SceneError::InUse { .. })));
    }
    scene.remove_instance(handle).unwrap();
    scene.remove_mesh(instance.mesh).unwrap();
    scene.remove_material(instance.material).unwrap();
    scene.remove_texture(texture).unwrap();
    scene.add_mesh(Mesh::sphere(1.0)).unwrap();
    assert_eq!(scene.add_instance(instance), Err(SceneError::Stale("mesh")));
    assert_eq!(scene.add_material(material), Err(SceneError::Stale("texture")));
    assert_eq!(scene.set_visible(handle, true), Err(SceneError::Stale("instance")));
}

#[test]
fn revisions_follow_content_and_a_snapshot_keeps_its_own() {
    let (mut scene, instance, handle, _) = one_cube();
    let snapshot = scene.clone();
    scene.set_transform(handle, Affine3A::from_translation(Vec3::X)).unwrap();
    assert_eq!(scene.assets_revision(), snapshot.assets_revision());
    scene.set_mesh(instance.mesh, Mesh::cuboid(Vec3::splat(4.0))).unwrap();
    let revisions = |s: &Scene| {
        (
            s.mesh(instance.mesh).unwrap().revision(),
            s.material(instance.material).unwrap().revision(),
        )
    };
    assert_ne!(scene.assets_revision(), snapshot.assets_revision());
    assert_ne!(revisions(&scene).0, revisions(&snapshot).0);
    assert_eq!(revisions(&scene).1, revisions(&snapshot).1);
    assert_eq!((scene.bounds().max.x, snapshot.bounds().max.x), (3.0, 0.5));
}

#[test]
fn bad_data_is_refused_and_harms_nothing_else() {
    let (mut scene, instance, spoiled, _) = one_cube();
    let moved = scene.add_instance(instance).unwrap();
    let update = scene.update_transforms(|handle, transform| {
        transform.translation.x = if handle == spoiled { f32::NAN } else { 2.0 };
    });
    assert!(matches!(update, Err(SceneError::NonFinite(_))));
    assert_eq!(
        [spoiled, moved].map(|h| scene.instance(h).unwrap().world_from_mesh.translation.x),
        [0.0, 2.0]
    );
    assert!(scene.add_mesh(Mesh::sphere(f32::NAN)).is_err());
    assert!(scene.add_material(Material { roughness: f32::NAN, ..Material::default() }).is_err());
    assert!(Mesh::new(vec![Vertex::default()], vec![0, 1], Topology::Lines).is_err());
    assert!(Mesh::new(vec![Vertex::default()], vec![0, 0], Topology::Triangles).is_err());
    assert!(Texture::new(2, 2, vec![0; 4]).is_err() && Texture::new(0, 0, Vec::new()).is_err());
}

#[test]
fn shapes_face_outward_and_have_their_volume() {
    for (mesh, expected) in [
        (Mesh::cuboid(Vec3::new(1.0, 2.0, 3.0)), 6.0),
        (Mesh::sphere(1.0), PI * 4.0 / 3.0),
        (Mesh::cylinder(1.0, 2.0), PI * 2.0),
        (Mesh::plane(Vec2::ONE), 0.0),
    ] {
        let mut volume = 0.0;
        for triangle in mesh.indices().as_chunks::<3>().0 {
            let [a, b, c] =
                triangle.map(|index| Vec3::from(mesh.vertices()[index as usize].position));
            let normal = Vec3::from(mesh.vertices()[triangle[0] as usize].normal);
            assert!((b - a).cross(c - a).dot(normal) > -1e-6 && normal.is_normalized());
            volume += a.cross(b).dot(c) / 6.0;
        }
        assert!((volume - expected).abs() <= 0.01 * expected, "{volume} is not {expected}");
    }
    assert_eq!(Mesh::plane(Vec2::ONE).vertices()[0].normal, [0.0, 1.0, 0.0]);
}
