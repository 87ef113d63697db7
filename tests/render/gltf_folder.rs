//! Every glTF file under the folder that `FROXEL_GLTF_DIR` names. With `FROXEL_PICTURES` naming
//! another folder, the pictures are saved there.

use std::path::{Path, PathBuf};

use crate::common::*;

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let is_gltf = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension == "gltf" || extension == "glb")
    };
    paths
        .into_iter()
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] })
        .filter(is_gltf)
        .collect()
}

fn files() -> Vec<PathBuf> {
    files_under(Path::new(
        &std::env::var_os("FROXEL_GLTF_DIR").expect("FROXEL_GLTF_DIR names a folder"),
    ))
}

fn named(name: &str) -> Stage {
    Stage::load(
        files()
            .iter()
            .find(|path| path.ends_with(name))
            .unwrap_or_else(|| panic!("{name} is in the folder")),
    )
    .unwrap()
}

/// Sets the renderer up as the program does, and returns the camera.
fn dress(renderer: &mut Renderer, stage: &mut Stage) -> Camera {
    let look = Settings::for_file(stage);
    renderer.settings = Settings {
        still_samples: 2,
        shadows: Shadows { cascade_size: 1024, ..look.shadows },
        ..look
    };
    stage.add_sun_if_unlit(1.0);
    let aspect = renderer.size().x as f32 / renderer.size().y as f32;
    let camera = stage.cameras.first().copied().unwrap_or_else(|| stage.framing_camera(aspect));
    Camera { projection: camera.projection.with_aspect(aspect), ..camera }
}

#[test]
#[ignore = "needs FROXEL_GLTF_DIR"]
fn every_file_renders_alike_on_both_back_ends() {
    let stages: Vec<_> =
        files().into_iter().map(|path| (Stage::load(&path).unwrap(), path)).collect();
    assert!(!stages.is_empty());
    let [vulkan, gl] = on_both([400, 300], |renderer| {
        let draw = |(stage, path): &(Stage, PathBuf)| {
            let mut stage = stage.clone();
            let camera = dress(renderer, &mut stage);
            let picture = renderer.render_still(&stage.scene, &camera).unwrap();
            let background = renderer.render_still(&Scene::default(), &camera).unwrap();
            assert!(
                stage.scene.instances().1.is_empty() || picture != background,
                "{} shows nothing",
                path.display()
            );
            picture
        };
        stages.iter().map(draw).collect::<Vec<_>>()
    });
    for (index, (((_, path), vulkan), gl)) in stages.iter().zip(vulkan).zip(gl).enumerate() {
        if let Some(folder) = std::env::var_os("FROXEL_PICTURES") {
            vulkan
                .save(
                    Path::new(&folder)
                        .join(format!("{index:02} {}.png", path.file_stem().unwrap().display())),
                )
                .unwrap();
        }
        assert!(
            agreement(&vulkan, &gl, 0.03) >= 0.99,
            "{}: {}",
            path.display(),
            agreement(&vulkan, &gl, 0.03)
        );
    }
}

#[test]
#[ignore = "needs FROXEL_GLTF_DIR, with Zdm2"]
fn sample_level_verifies_and_both_back_ends_agree() {
    let level = named("zdm2.glb");
    let [vulkan, gl] = on_both([320, 180], |renderer| {
        let mut pictures = Vec::new();
        for lights in [300, 1024, 16_384] {
            let mut stage = level.clone();
            stage.scatter_lights(lights, 0).unwrap();
            let camera = dress(renderer, &mut stage);
            for budget in [Budget::PRESET, Budget::UNLIMITED] {
                renderer.settings.budget = budget;
                // Rays take a software driver seconds a frame, so one case has them.
                let has_rays = (lights, budget) == (300, Budget::UNLIMITED);
                renderer.settings.shadows.local_lights = if has_rays { usize::MAX } else { 0 };
                assert_eq!(renderer.verify(&stage.scene, &camera).unwrap().red_pixels, 0);
            }
            for shading in [Shading::Deferred, Shading::Forward] {
                renderer.settings.shading = shading;
                pictures.push(renderer.render_still(&stage.scene, &camera).unwrap());
            }
        }
        pictures
    });
    assert!(vulkan.iter().zip(&gl).all(|(vulkan, gl)| agreement(vulkan, gl, 0.03) >= 0.999));
}

#[test]
#[ignore = "needs FROXEL_GLTF_DIR, with Khronos's PointLightIntensityTest"]
fn sample_red_plus_green_plus_blue_equals_white() {
    let stage = named("PointLightIntensityTest.gltf");
    let place = |color: Vec3, count| {
        let lights: Vec<_> = stage.scene.lights.iter().map(|(_, light)| light).collect();
        let alone = |light: &&Light| {
            lights.iter().filter(|other| other.position.distance(light.position) < 0.01).count()
                == count
        };
        lights.iter().filter(alone).find(|light| light.color == color).unwrap().position
    };
    on_both([32, 32], |renderer| {
        let [red, green, blue, mixed, white] =
            [(Vec3::X, 1), (Vec3::Y, 1), (Vec3::Z, 1), (Vec3::X, 3), (Vec3::ONE, 1)].map(
                |(color, count)| {
                    let at = place(color, count);
                    renderer
                        .render_radiance(
                            &stage.scene,
                            &Camera::look_at(
                                at + Vec3::Z,
                                at,
                                Projection::orthographic(0.6, 0.6, 0.0, 9.0),
                            ),
                        )
                        .unwrap()
                },
            );
        let sum = Rgb32FImage::from_fn(32, 32, |x, y| {
            [red[(x, y)][0], green[(x, y)][1], blue[(x, y)][2]].into()
        });
        assert!(
            white[(16, 16)][0] > 1.0
                && worst_error(&mixed, &white, 0.01) < 0.01
                && worst_error(&sum, &white, 0.01) < 0.01
        );
    });
}

#[test]
#[ignore = "needs FROXEL_GLTF_DIR, with Khronos's LightVisibility"]
fn sample_hidden_red_lights_do_not_show() {
    on_both([160, 120], |renderer| {
        let mut stage = named("LightVisibility.gltf");
        let camera = dress(renderer, &mut stage);
        let image = renderer.render_radiance(&stage.scene, &camera).unwrap();
        assert!(image.pixels().all(|pixel| pixel[0] <= pixel[1].max(pixel[2]) * 1.01));
        assert!(image.pixels().any(|pixel| pixel[1] > 4.0 * pixel[0]), "the green light shows");
    });
}
