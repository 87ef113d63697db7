//! The viewer on a headless Wayland compositor of its own.

use std::{
    fs,
    process::{Child, Command, Stdio},
};

use crate::program::{Messages, eventually, froxel, scenes};

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

#[test]
fn a_failed_frame_does_not_freeze_the_window() {
    let folder = scenes();
    let weston = Command::new("weston")
        .args("--backend=headless-backend.so --socket=wayland --idle-time=0 --no-config".split(' '))
        .env("XDG_RUNTIME_DIR", folder.path())
        .stderr(Stdio::null())
        .spawn();
    let _weston = Running(weston.expect("weston should be installed: see scripts/packages"));
    eventually("weston", || folder.path().join("wayland").exists().then_some(()));

    let original = include_str!("../../shaders/common/picture_target.wgsl");
    let unbound = original.replace("saturate(linear)", "textureLoad(unbound, vec2(0), 0).rgb")
        + "@group(0) @binding(15) var unbound: texture_2d<f32>;";
    let save =
        |text: &str| fs::write(folder.path().join("shaders/picture_target.wgsl"), text).unwrap();
    for backend in ["vulkan", "gl"] {
        let arguments = format!("red.gltf --shaders shaders --size 64x64 --backend {backend}");
        let mut command = froxel(folder.path(), &arguments);
        let mut viewer = Running(
            command.env("WAYLAND_DISPLAY", "wayland").stderr(Stdio::piped()).spawn().unwrap(),
        );
        let messages = Messages::of(&mut viewer.0);
        messages.expect(" on ");
        save(&unbound);
        messages.expect("error: ");
        save(original);
        messages.expect("reloaded the shaders");
    }
}
