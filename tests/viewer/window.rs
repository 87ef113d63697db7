//! Keys, the mouse, resizing, dropped files and edited shaders.

use std::fs;

use froxel::{
    glam::{Vec2, vec2},
    image::{self, RgbaImage},
};

use crate::program::{STEADY, Viewer, eventually, froxel, scenes};

const RED: usize = 0;
const GREEN: usize = 1;
const BLUE: usize = 2;

/// The middle of the patch of one colour, from the picture's middle, in picture heights. +Y is up.
#[track_caller]
fn patch(picture: &RgbaImage, channel: usize) -> Vec2 {
    let size = vec2(picture.width() as f32, picture.height() as f32);
    let lit = picture.enumerate_pixels().filter(|(_, _, pixel)| {
        pixel[channel] > 100 && (1..3).all(|by| pixel[(channel + by) % 3] < pixel[channel] / 2)
    });
    let places: Vec<_> = lit.map(|(x, y, _)| vec2(x as f32, y as f32) + 0.5).collect();
    assert!(places.len() > 20, "no patch in channel {channel}");
    (places.iter().sum::<Vec2>() / places.len() as f32 - size / 2.0) / vec2(size.y, -size.y)
}

/// Where the camera's field of view of 1 radian puts a point 1 m right, 1 m up and 5 m away.
#[track_caller]
fn assert_first_view(picture: &RgbaImage, channel: usize) {
    let (found, expected) = (patch(picture, channel), Vec2::splat(0.1 / 0.5f32.tan()));
    assert!(found.distance(expected) < 0.01, "{found} is not {expected}");
}

fn drives_the_window(backend: &str) {
    let mut viewer =
        Viewer::open(&format!("red.gltf --backend {backend} --validate --size 320x200 {STEADY}"));
    let desktop = &viewer.desktop;

    // The overlay is on the screen, and its slider takes the mouse from the camera.
    let with_overlay = viewer.screenshot();
    let is_text = |pixel: &&image::Rgba<u8>| pixel.0.iter().all(|&value| value > 150);
    assert!(with_overlay.pixels().filter(is_text).count() > 300);
    assert!(desktop.look().pixels().filter(is_text).count() > 300);
    desktop.xdotool("mousemove 30 147 mousedown 1");
    viewer.figures();
    desktop.xdotool("mousemove 72 147");
    viewer.figures();
    desktop.xdotool("mouseup 1");
    let scattered = viewer.figures()["lights"] - 1;
    assert!((1100..8000).contains(&scattered), "{scattered}");

    viewer.keys("h plus plus l");
    let capped = viewer.figures();
    assert_eq!((capped["lights"], capped["kept"]), (4 * scattered + 1, 1024));
    assert_eq!(capped["dropped"], capped["visible"] - 1024);
    viewer.keys("comma");
    assert_eq!(viewer.figures()["kept"], 512);
    viewer.keys("l");
    assert_eq!(viewer.figures()["dropped"], 0);
    viewer.keys(&["minus"; 16].join(" "));

    // The screen shows what the screenshot does, the right way up.
    let first = viewer.screenshot();
    assert_first_view(&first, RED);
    assert!(desktop.look() == first);

    let home = patch(&first, RED);
    let moved_by = |input: &str| {
        desktop.xdotool(&format!("mousemove 100 100 {input}"));
        let moved = patch(&viewer.screenshot(), RED) - home;
        viewer.keys("r");
        viewer.figures();
        moved
    };
    let drag = |button| moved_by(&format!("mousedown {button} mousemove 140 100 mouseup {button}"));
    let (orbited, panned, looked) = (drag(1), drag(2), drag(3));
    // A fifth of the window's height turns the camera by 0.6 radians about the wall's middle.
    let turned = vec2(0.6f32.cos(), 1.0) / (5.0 + 0.6f32.sin()) * 0.5 / 0.5f32.tan();
    assert!((home + orbited).distance(turned) < 0.01, "{orbited}");
    assert!(panned.distance(vec2(0.2, 0.0)) < 0.01, "{panned}");
    assert!(looked.x < -0.25, "{looked}");
    assert!(moved_by("click 4 click 4").min_element() > 0.03);
    assert!(moved_by("keydown e sleep 0.15 keyup e").y < -0.01);

    // Resizing faster than frames are drawn leaves the swapchain out of date.
    viewer.keys("v");
    for step in 0..30 {
        desktop.resize(100 + 37 * (step % 7), 90 + 29 * (step % 5));
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    desktop.resize(1, 1);
    assert_eq!(viewer.screenshot().dimensions(), (1, 1));
    let window = desktop.window();
    desktop.resize(150, 210);
    desktop.set_minimized(window, true);
    std::thread::sleep(std::time::Duration::from_millis(300));
    desktop.set_minimized(window, false);
    viewer.focus();
    let resized = viewer.screenshot();
    assert_eq!(resized.dimensions(), (150, 210));
    assert_first_view(&resized, RED);
    assert!(desktop.look() == resized);

    desktop.close();
    viewer.expect_clean_exit();
}

#[test]
fn keys_mouse_resize_and_close_on_vulkan() {
    drives_the_window("vulkan");
}

#[test]
fn keys_mouse_resize_and_close_on_gl() {
    drives_the_window("gl");
}

#[test]
fn a_dropped_file_is_shown_and_a_bad_one_changes_nothing() {
    let mut viewer = Viewer::open_scaled(&format!("view red.gltf --size 80x60 {STEADY}"), 2);
    viewer.keys("h");
    viewer.desktop.drop_file(&viewer.folder.path().join("green.gltf"));
    viewer.expect("loaded green.gltf");
    let green = viewer.screenshot();
    assert_eq!(green.dimensions(), (160, 120), "the size is scaled for a HiDPI display");
    assert_first_view(&green, GREEN);

    viewer.desktop.resize(560, 600);
    fs::write(viewer.folder.path().join("bad.gltf"), "{").unwrap();
    viewer.desktop.drop_file(&viewer.folder.path().join("bad.gltf"));
    assert!(viewer.expect("error: ").contains("bad.gltf"));
    let with_error = viewer.screenshot();
    assert!(with_error.pixels().any(|pixel| pixel[RED] > 200 && pixel[GREEN] < 150));
    assert!(with_error.pixels().any(|pixel| pixel[GREEN] > 100 && pixel[RED] < 50));
    viewer.keys("Escape");
    viewer.expect_clean_exit();
}

#[test]
fn loading_a_file_again_repeats_its_set_up_and_follows_its_changes() {
    let folder = scenes();
    let (file, red) = (folder.path().join("mine.gltf"), folder.path().join("red.gltf"));
    let lit = fs::read_to_string(red).unwrap();
    let unlit = lit.replace("[0,1,2]", "[0,1]");
    let open = |options: &str| {
        fs::write(&file, &unlit).unwrap();
        let steady = "--size 80x60 --samples 1 --exposure 1";
        let viewer = Viewer::open(&format!("{} {steady} {options}", file.display()));
        viewer.keys("h t");
        viewer
    };
    let reloaded = |viewer: &Viewer| {
        viewer.keys("F5");
        viewer.expect("loaded ");
        viewer.screenshot()
    };

    let viewer = open("--lights 64 --instances 300 --shadows 64");
    let first = viewer.screenshot();
    viewer.keys("plus");
    assert_eq!(viewer.figures()["lights"], 128);
    viewer.keys("minus");
    for picture in [viewer.screenshot(), reloaded(&viewer)] {
        let changed = picture.iter().zip(first.iter()).filter(|(a, b)| a.abs_diff(**b) > 8);
        assert!(changed.count() < first.len() / 100);
    }

    let viewer = open("");
    assert!(viewer.screenshot()[(10, 50)][GREEN] > 50, "daylight");
    fs::write(&file, lit).unwrap();
    assert!(reloaded(&viewer)[(10, 50)][GREEN] < 10, "only the file's red lamp");
}

#[test]
fn an_edited_shader_is_reloaded_and_a_broken_one_keeps_the_last_good() {
    let mut viewer = Viewer::open(&format!("red.gltf --shaders shaders --size 160x120 {STEADY}"));
    viewer.keys("h");
    assert_first_view(&viewer.screenshot(), RED);
    let original = include_str!("../../shaders/common/picture_target.wgsl");
    let write = |replacement: &str| {
        let path = viewer.folder.path().join("shaders/picture_target.wgsl");
        fs::write(path, original.replace("saturate(linear)", replacement)).unwrap();
    };
    write("saturate(linear.bgr)");
    viewer.expect("reloaded the shaders");
    assert_first_view(&viewer.screenshot(), BLUE);

    write("no_such_function(linear)");
    assert!(viewer.expect("error: ").contains("picture_target.wgsl:"));
    // Low enough for the error, which is shown at the top, not to cover it.
    viewer.desktop.resize(500, 500);
    assert_first_view(&viewer.screenshot(), BLUE);

    write("saturate(linear.grb)");
    viewer.expect("reloaded the shaders");
    assert_first_view(&viewer.screenshot(), GREEN);
    viewer.desktop.close();
    viewer.expect_clean_exit();
}

#[test]
fn with_no_display_it_saves_a_picture_and_replaces_no_file() {
    let folder = scenes();
    fs::write(folder.path().join("froxel.png"), "mine").unwrap();
    let run = froxel(folder.path(), &format!("red.gltf --size 160x120 {STEADY}")).output().unwrap();
    let messages = String::from_utf8(run.stderr).unwrap();
    assert!(run.status.success(), "{messages}");
    assert!(messages.contains("no display") && messages.contains("saved froxel-2.png"));
    assert_eq!(fs::read(folder.path().join("froxel.png")).unwrap(), b"mine");
    assert_first_view(&image::open(folder.path().join("froxel-2.png")).unwrap().into_rgba8(), RED);
}

#[test]
fn the_flame_graph_opens_and_closes() {
    let viewer = Viewer::open(&format!("red.gltf --size 700x400 {STEADY}"));
    // Below the lamp's patch and beside the controls, only the flame graph's bars have colour.
    let has_bars = || {
        let screen = viewer.desktop.look();
        let corner = screen.enumerate_pixels().filter(|&(x, y, _)| x > 300 && y > 330);
        corner.filter(|(_, _, pixel)| pixel[RED] > 120).count() > 1500
    };
    viewer.figures();
    assert!(!has_bars());
    viewer.keys("p");
    eventually("the flame graph", || has_bars().then_some(()));
    viewer.keys("p");
    eventually("the scene", || (!has_bars()).then_some(()));
}

#[test]
fn a_key_logs_the_eye_and_a_reload_keeps_it_and_the_asset_root() {
    let viewer =
        Viewer::open("red.gltf --size 160x120 --eye -3,0,4 --look-at 0,0,0 --asset-root .");
    let assert_placement = || {
        viewer.keys("k");
        let logged = viewer.expect("--eye ");
        let target = logged.strip_prefix("-3,0,4 --look-at ").expect(&logged);
        let [x, y, z] = target.split(',').map(|it| it.parse().unwrap()).collect::<Vec<f32>>()[..]
        else {
            panic!("{logged}")
        };
        assert!(
            y.abs() < 1e-4 && vec2(x + 3.0, z - 4.0).normalize().distance(vec2(0.6, -0.8)) < 1e-4
        );
    };
    assert_placement();
    viewer.keys("F5");
    viewer.expect("loaded red.gltf");
    assert_placement();

    // Its buffer is under the default root, but not under the one that was named.
    let elsewhere = scenes();
    viewer.desktop.drop_file(&elsewhere.path().join("green.gltf"));
    assert!(viewer.expect("error: ").contains("--asset-root"));
}
