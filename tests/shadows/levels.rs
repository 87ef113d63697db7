//! Real levels, from every camera.

use std::{env, ffi::OsStr, fs};

use crate::case::{mean_error, save_pair};
use crate::{common::*, props::grey, reference::Reference};

const SIZE: UVec2 = uvec2(96, 54);

#[test]
#[ignore = "needs FROXEL_LEVELS_DIR, a folder of .glb files with lights and cameras"]
fn every_camera_of_every_level_is_within_2_percent() {
    let folder = env::var_os("FROXEL_LEVELS_DIR").expect("FROXEL_LEVELS_DIR");
    let mut files: Vec<_> =
        fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    files.retain(|file| file.extension() == Some(OsStr::new("glb")));
    files.sort();
    let mut levels = Vec::new();
    for file in files {
        let Stage { scene, cameras, .. } = Stage::load(&file).unwrap();
        let scene = painted_grey(scene);
        let reference = Reference::new(&scene);
        let shot = |(number, mut camera): (usize, Camera)| {
            camera.projection = camera.projection.with_aspect(SIZE.x as f32 / SIZE.y as f32);
            let name = format!("{} camera {number}", file.file_stem().unwrap().display());
            (name, camera, reference.picture(&camera, SIZE, DVec2::ZERO))
        };
        let shots: Vec<_> = cameras.into_iter().enumerate().map(shot).collect();
        levels.push((scene, shots));
    }
    assert!(levels.iter().any(|(_, shots)| !shots.is_empty()), "there is no camera");

    let mut faults = Vec::new();
    on_both(SIZE.into(), |renderer| {
        renderer.settings = shadowed_settings();
        for (scene, shots) in &levels {
            for (name, camera, expected) in shots {
                let found = renderer.render_radiance(scene, camera).unwrap();
                let title = format!("{name}, {}", renderer.device().backend);
                let error = mean_error(&found, expected);
                println!("{title}: {:.2}%", 100.0 * error);
                if error > 0.02 || error.is_nan() {
                    faults.push(save_pair(&title, &found, expected));
                }
            }
        }
    });
    assert!(faults.is_empty(), "see\n{}", faults.join("\n"));
}

fn painted_grey(mut scene: Scene) -> Scene {
    let materials: Vec<_> =
        scene.materials().map(|(handle, old)| (handle, old.two_sided)).collect();
    for (handle, two_sided) in materials {
        scene.set_material(handle, Material { two_sided, ..grey() }).unwrap();
    }
    scene
}
