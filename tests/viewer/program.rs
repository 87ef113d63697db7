//! The `froxel` program with its window open on a small scene.

use std::{
    collections::HashMap,
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    sync::mpsc::{Receiver, channel},
    thread,
    time::{Duration, Instant},
};

use froxel::image::{self, RgbaImage};
use serde_json::json;
use tempfile::TempDir;

use crate::desktop::Desktop;

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// With these, a still scene gives the same picture in every frame.
pub const STEADY: &str = "--ambient 0 --exposure 0 --samples 1 --bloom 0";

#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// A folder with `red.gltf` and `green.gltf`: a wall, a camera 5 m before it, and a lamp of that
/// colour that lights a patch above and to the right of the middle. `shaders` is empty.
pub fn scenes() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut corners = vec![[-9.0f32, -9.0, 0.0], [9.0, -9.0, 0.0], [0.0, 9.0, 0.0]];
    // The green wall has specks enough that losing track of its mesh would show.
    corners.extend((0..15_000).map(|at| [at as f32 * 1e-4, (at % 2) as f32 * 1e-4, 0.0]));
    fs::write(folder.path().join("wall.bin"), bytemuck::cast_slice(&corners)).unwrap();
    fs::create_dir(folder.path().join("shaders")).unwrap();
    for (name, color, count) in
        [("red.gltf", [1, 0, 0], 3), ("green.gltf", [0, 1, 0], corners.len())]
    {
        let lamp = json!({"type": "point", "color": color, "intensity": 1, "range": 1});
        let file = json!({
            "asset": {"version": "2.0"},
            "extensionsUsed": ["KHR_lights_punctual"],
            "extensions": {"KHR_lights_punctual": {"lights": [lamp]}},
            "scenes": [{"nodes": [0, 1, 2]}],
            "nodes": [
                {"mesh": 0},
                {"camera": 0, "translation": [0, 0, 5]},
                {"translation": [1, 1, 0.5], "extensions": {"KHR_lights_punctual": {"light": 0}}},
            ],
            "cameras": [{"type": "perspective", "perspective": {"yfov": 1.0, "znear": 0.1, "zfar": 50}}],
            "materials": [{"pbrMetallicRoughness": {"metallicFactor": 0}}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": count, "type": "VEC3", "min": [-9, -9, 0], "max": [9, 9, 0]}],
            "bufferViews": [{"buffer": 0, "byteLength": 12 * count}],
            "buffers": [{"uri": "wall.bin", "byteLength": 12 * count}],
        });
        fs::write(folder.path().join(name), file.to_string()).unwrap();
    }
    folder
}

/// The program, with no display.
pub fn froxel(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_froxel"));
    command.current_dir(folder).args(arguments.split_whitespace());
    // Without one, a Vulkan layer of Mesa's may print an error of its own.
    command.env("XDG_RUNTIME_DIR", folder);
    for name in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "RUST_LOG"] {
        command.env_remove(name);
    }
    command
}

/// The lines of a program's standard error.
pub struct Messages(Receiver<String>);

impl Messages {
    pub fn of(process: &mut Child) -> Self {
        let (sender, messages) = channel();
        let lines = BufReader::new(process.stderr.take().unwrap()).lines();
        thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self(messages)
    }

    /// The rest of the next message that holds `text`. An error on the way fails the test.
    #[track_caller]
    pub fn expect(&self, text: &str) -> String {
        loop {
            let line = self.0.recv_timeout(PATIENCE);
            let line = line.unwrap_or_else(|error| panic!("no message with `{text}`: {error}"));
            if let Some((_, rest)) = line.split_once(text) {
                return rest.to_owned();
            }
            assert!(!line.starts_with("error") && !line.contains("panicked"), "{line}");
        }
    }
}

pub struct Viewer {
    pub process: Child,
    pub desktop: Desktop,
    pub folder: TempDir,
    messages: Messages,
}

impl Viewer {
    pub fn open(arguments: &str) -> Self {
        Self::open_scaled(arguments, 1)
    }

    pub fn open_scaled(arguments: &str, scale: u32) -> Self {
        let (desktop, folder) = (Desktop::start(), scenes());
        let mut process = froxel(folder.path(), arguments)
            .env("DISPLAY", &desktop.display)
            .env("WINIT_X11_SCALE_FACTOR", scale.to_string())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let messages = Messages::of(&mut process);
        let this = Self { process, desktop, folder, messages };
        this.expect(" on ");
        this.focus();
        this
    }

    pub fn focus(&self) {
        self.desktop.xdotool(&format!("windowfocus --sync {}", self.desktop.window()));
    }

    #[track_caller]
    pub fn expect(&self, text: &str) -> String {
        self.messages.expect(text)
    }

    pub fn keys(&self, keys: &str) {
        self.desktop.xdotool(&format!("key --delay 0 {keys}"));
    }

    /// The counts that `I` logs, by the word after each, once earlier input has taken effect.
    pub fn figures(&self) -> HashMap<String, u64> {
        let mut line = String::new();
        // Input, the simulation, the frame, its report.
        for _frame in 0..4 {
            self.keys("i");
            line = self.expect("frame ");
        }
        let words: Vec<_> = line.split([' ', ',']).collect();
        words.windows(2).filter_map(|pair| Some((pair[1].into(), pair[0].parse().ok()?))).collect()
    }

    pub fn screenshot(&self) -> RgbaImage {
        self.figures();
        self.keys("F12");
        image::open(self.folder.path().join(self.expect("saved "))).unwrap().into_rgba8()
    }

    #[track_caller]
    pub fn expect_clean_exit(&mut self) {
        let status = eventually("the exit", || self.process.try_wait().unwrap());
        let last_words: Vec<_> = self.messages.0.iter().collect();
        let complains = last_words.iter().any(|line| line.starts_with("error"));
        assert!(status.success() && !complains, "{status}: {last_words:?}");
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
