//! The `froxel` program, as a user or a script runs it.

use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};

struct Run {
    status: i32,
    out: String,
    messages: String,
}

fn froxel_with(folder: &Path, arguments: &str, environment: &[(&str, &str)]) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_froxel"));
    let output = command
        .current_dir(folder)
        .args(arguments.split_whitespace())
        .envs(environment.iter().copied())
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        status: output.status.code().unwrap(),
        out: text(output.stdout),
        messages: text(output.stderr),
    }
}

fn froxel(folder: &Path, arguments: &str) -> Run {
    froxel_with(folder, arguments, &[])
}

#[track_caller]
fn succeeds(folder: &Path, arguments: &str) -> String {
    let run = froxel(folder, arguments);
    assert_eq!(run.status, 0, "{}", run.messages);
    run.out
}

const NO_VULKAN: [(&str, &str); 2] =
    [("VK_ICD_FILENAMES", "none.json"), ("VK_DRIVER_FILES", "none.json")];
const NO_GL: (&str, &str) = ("__EGL_VENDOR_LIBRARY_FILENAMES", "none.json");

/// A folder with `room.gltf`: a matte wall at z = 0, a point light (node 2) 2 m and a spot (node 3)
/// 1 m before it, and a camera at 5 m.
fn room() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let corners = [[-9.0f32, -9.0, 0.0], [27.0, -9.0, 0.0], [-9.0, 27.0, 0.0]];
    fs::write(folder.path().join("room.bin"), bytemuck::bytes_of(&corners)).unwrap();
    let light = |index: u32, z: f32| json!({"translation": [0, 0, z], "extensions": {"KHR_lights_punctual": {"light": index}}});
    let file = json!({
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_lights_punctual", "KHR_materials_specular"],
        "extensions": {"KHR_lights_punctual": {"lights": [
            {"type": "point", "color": [1, 0, 0], "intensity": 100, "range": 4},
            {"type": "spot", "color": [0, 1, 0], "intensity": 50, "range": 3, "spot": {"innerConeAngle": 0.2, "outerConeAngle": 0.6}},
        ]}},
        "scenes": [{"nodes": [0, 1, 2, 3]}],
        "nodes": [{"mesh": 0}, {"camera": 0, "translation": [0, 0, 5]}, light(0, 2.0), light(1, 1.0)],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 1.0, "znear": 0.1, "zfar": 50}}],
        "materials": [{"pbrMetallicRoughness": {"metallicFactor": 0}, "extensions": {"KHR_materials_specular": {"specularFactor": 0}}}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [-9, -9, 0], "max": [27, 27, 0]}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": "room.bin", "byteLength": 36}],
    });
    fs::write(folder.path().join("room.gltf"), file.to_string()).unwrap();
    folder
}

#[test]
fn an_exr_holds_the_radiance_that_the_formula_predicts() {
    let folder = room();
    for backend in ["vulkan", "gl"] {
        succeeds(
            folder.path(),
            &format!(
                "render room.gltf --size 33x33 --ambient 0 --validate --backend {backend} -o room.exr"
            ),
        );
        let [red, green, blue] =
            froxel::image::open(folder.path().join("room.exr")).unwrap().into_rgb32f()[(16, 16)].0;
        let expected = |candela: f32, distance: f32, range: f32| {
            candela * (1.0 - (distance / range).powi(4)).powi(2)
                / (distance * distance + 1e-4)
                / std::f32::consts::PI
        };
        assert!(
            (red / expected(100.0, 2.0, 4.0) - 1.0).abs() < 0.02
                && (green / expected(50.0, 1.0, 3.0) - 1.0).abs() < 0.02
        );
        assert_eq!(blue, 0.0);
    }
}

#[test]
fn a_png_is_the_same_on_every_run_and_verify_prints_zero() {
    let folder = room();
    let [first, second] = ["1", "2"].map(|threads| {
        assert_eq!(
            succeeds(
                folder.path(),
                &format!("render room.gltf --size 64x48 --lights 500 --threads {threads} -o a.png")
            ),
            ""
        );
        fs::read(folder.path().join("a.png")).unwrap()
    });
    assert!(first == second);
    assert_eq!(
        succeeds(
            folder.path(),
            "verify room.gltf --size 64x48 --lights 500 --max-lights 100 -o b.png"
        ),
        "0 red pixels\n"
    );
    assert_eq!(froxel::image::image_dimensions(folder.path().join("b.png")).unwrap(), (64, 48));
}

#[test]
fn clusters_and_the_cpu_bench_need_no_driver() {
    let folder = room();
    let json = |arguments| -> Value {
        serde_json::from_str(
            &froxel_with(folder.path(), arguments, &[NO_VULKAN[0], NO_VULKAN[1], NO_GL]).out,
        )
        .unwrap()
    };
    let build = json("clusters room.gltf --grid 4x3x8");
    assert_eq!((&build["grid"], &build["lights"]), (&json!([4, 3, 8]), &json!([2, 3])));
    let length = |name: &str| build[name].as_array().unwrap().len();
    assert_eq!((length("depth_edges"), length("cells")), (9, 96));
    let counts =
        build["cells"].as_array().unwrap().iter().map(|cell| cell[1].as_u64().unwrap() as usize);
    assert!(counts.sum::<usize>() == length("indices") && length("indices") > 0);
    let numbers = json("clusters room.gltf --lights 50")["lights"].as_array().unwrap().clone();
    assert!(
        numbers.len() > 2
            && numbers.iter().all(|number| (2..54).contains(&number.as_u64().unwrap()))
    );

    let bench = json("bench --cpu-only --json --frames 5 --threads 1 --lights 1000");
    assert!(
        bench["visible"].as_u64() > Some(100) && bench["threads"] == 1 && bench["simd"].is_string()
    );
    assert!(
        bench["build_us"]["p99"].as_f64() >= bench["build_us"]["median"].as_f64()
            && bench["stages_us"]["pack"].is_f64()
    );
}

#[test]
fn the_gpu_bench_times_passes_and_counts_lights() {
    let bench: Value = serde_json::from_str(&succeeds(
        room().path(),
        "bench room.gltf --json --frames 3 --size 64x64 --lights 200",
    ))
    .unwrap();
    for figure in [
        &bench["frame_ms"],
        &bench["gpu_ms"]["lighting"],
        &bench["lights_reaching_per_pixel"],
        &bench["lighting"]["plain_loop_ms"],
    ] {
        assert!(figure.as_f64() > Some(0.0), "{bench}");
    }
    assert!(
        bench["lights_shaded_per_pixel"].as_f64() >= bench["lights_reaching_per_pixel"].as_f64()
    );
}

#[test]
fn without_vulkan_gl_is_used_and_without_either_the_error_says_what_to_install() {
    let (folder, render) = (room(), "render room.gltf --size 8x8 -o a.png");
    let run = froxel_with(folder.path(), render, &NO_VULKAN);
    assert!(run.status == 0 && run.messages.contains("OpenGL on"), "{}", run.messages);
    let run = froxel_with(folder.path(), render, &[NO_VULKAN[0], NO_VULKAN[1], NO_GL]);
    assert!(
        run.status == 1 && run.messages.contains("apt install mesa-vulkan-drivers"),
        "{}",
        run.messages
    );
    let run =
        froxel_with(folder.path(), &format!("{render} --validate"), &[("VK_LAYER_PATH", "none")]);
    assert!(
        run.status == 1 && run.messages.contains("validation layer is missing"),
        "{}",
        run.messages
    );
    let info = succeeds(folder.path(), "info");
    assert!(
        ["SIMD: ", "Vulkan: ", "OpenGL: ", "1048576"].iter().all(|text| info.contains(text)),
        "{info}"
    );
}

#[test]
fn a_failure_names_its_cause_and_leaves_the_output_alone() {
    let folder = room();
    let path = |name| folder.path().join(name);
    fs::write(path("kept.png"), "precious").unwrap();
    fs::write(path("cut.gltf"), &fs::read(path("room.gltf")).unwrap()[..100]).unwrap();
    fs::create_dir(path("broken")).unwrap();
    fs::write(path("broken/lighting.wgsl"), "\n\nfn (").unwrap();
    let cases = [
        ("render cut.gltf -o kept.png", 1, "cut.gltf"),
        ("render missing.glb -o kept.png", 1, "missing.glb"),
        ("render room.gltf --env room.bin -o kept.png", 1, "room.bin"),
        ("render room.gltf --shaders broken -o kept.png", 1, "lighting.wgsl:3: "),
        ("render room.gltf --shaders nowhere -o kept.png", 1, "nowhere"),
        ("render room.gltf --size 99999x9 --exposure 0 -o kept.png", 1, "the device's limit"),
        ("render room.gltf -o nowhere/a.png", 1, "cannot write nowhere/a.png"),
        ("render room.gltf --camera 1 -o kept.png", 2, "--camera 1"),
        ("render room.gltf -o kept.jpg", 2, ".png or .exr"),
        ("render --size 0x9 -o kept.png", 2, "--size"),
        ("render --lights 2000000 -o kept.png", 2, "1048576"),
        ("render --exposure nan -o kept.png", 2, "--exposure"),
        ("render room.gltf -o a.png --profile kept.png", 2, ".puffin"),
        ("rendr", 2, "neither a command nor a file"),
        ("clusters --grid 200x200x200", 2, "1048576"),
        ("verify --shading forward -o kept.png", 2, "no clusters"),
    ];
    for (arguments, status, cause) in cases {
        let run = froxel(folder.path(), arguments);
        assert!(
            run.status == status && run.messages.contains(cause) && run.out.is_empty(),
            "{arguments}: {}",
            run.messages
        );
        assert_eq!(fs::read(path("kept.png")).unwrap(), b"precious");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 5, "no draft is left");
}

#[test]
fn the_cluster_module_prints_in_three_languages() {
    for (language, binding) in
        [("wgsl", "@group(4) @binding(1)"), ("glsl", "binding = 7"), ("hlsl", "space4")]
    {
        let text = succeeds(Path::new("."), &format!("shader {language}"));
        assert!(
            [binding, "cluster_coords(", "light_falloff("].iter().all(|part| text.contains(part)),
            "{text}"
        );
    }
}

/// Changes `room.gltf`.
fn edit_room(folder: &Path, edit: impl FnOnce(&mut Value)) {
    let path = folder.join("room.gltf");
    let mut file = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    edit(&mut file);
    fs::write(path, file.to_string()).unwrap();
}

#[cfg(unix)]
#[test]
fn no_output_replaces_an_input() {
    let folder = room();
    let path = |name: &str| folder.path().join(name);
    froxel::image::RgbImage::new(2, 2).save(path("wood.png")).unwrap();
    froxel::image::Rgb32FImage::new(8, 4).save(path("sky.exr")).unwrap();
    fs::copy(path("wood.png"), path("unused.png")).unwrap();
    edit_room(folder.path(), |file| {
        file["images"] = json!([{"uri": "WOOD.png"}, {"uri": "unused.png"}]);
        file["textures"] = json!([{"source": 0}]);
        file["materials"][0]["emissiveTexture"] = json!({"index": 0});
    });
    fs::create_dir(path("sub")).unwrap();
    fs::hard_link(path("wood.png"), path("hard.png")).unwrap();
    std::os::unix::fs::symlink("room.gltf", path("scene.png")).unwrap();
    std::os::unix::fs::symlink("room.bin", path("buffer.puffin")).unwrap();
    let inputs = || {
        ["room.gltf", "room.bin", "wood.png", "unused.png", "sky.exr"]
            .map(|name| fs::read(path(name)).unwrap())
    };
    let before = inputs();
    for arguments in [
        "render -o wood.png",
        "render -o sub/../wood.png",
        "render -o hard.png",
        "render -o unused.png",
        "render -o scene.png",
        "render --env sky.exr -o ./sky.exr",
        "verify -o wood.png",
        "clusters --profile buffer.puffin",
    ] {
        let run = froxel(folder.path(), &format!("{arguments} room.gltf --size 8x8"));
        assert!(
            run.status == 2 && run.messages.contains("would replace the input"),
            "{arguments}: {}",
            run.messages
        );
        assert!(inputs() == before, "{arguments}");
    }
}

#[test]
fn the_asset_root_lets_a_scene_reach_further() {
    let folder = room();
    edit_room(folder.path(), |file| file["buffers"][0]["uri"] = "../../room.bin".into());
    fs::create_dir_all(folder.path().join("a/b")).unwrap();
    fs::rename(folder.path().join("room.gltf"), folder.path().join("a/b/room.gltf")).unwrap();
    let run = froxel(folder.path(), "clusters a/b/room.gltf");
    assert!(run.status == 1 && run.messages.contains("--asset-root"), "{}", run.messages);
    succeeds(folder.path(), "clusters a/b/room.gltf --asset-root .");
}

#[test]
fn eye_and_look_at_place_the_camera() {
    let folder = room();
    let lights = |options: &str| {
        let build = succeeds(folder.path(), &format!("clusters room.gltf {options}"));
        serde_json::from_str::<Value>(&build).unwrap()["lights"].take()
    };
    for _with_and_without_a_camera in 0..2 {
        // Nearest first, and from beyond the far plane of either lens.
        assert_eq!(lights("--eye -1,0,-900 --look-at -0.5,0,0"), json!([3, 2]));
        assert_eq!(lights("--eye 0,0,900 --look-at 0,0,0"), json!([2, 3]));
        assert_eq!(lights("--eye 0,0,-20"), json!([]));
        edit_room(folder.path(), |file| file["nodes"][1] = json!({}));
    }
    assert_eq!(lights("--look-at 0,0,1e4"), json!([]));
    for options in ["--eye 1,2", "--eye 1,2,nan", "--eye 1,2,3 --look-at 1,2,3"] {
        assert_eq!(froxel(folder.path(), &format!("clusters room.gltf {options}")).status, 2);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn progress_shows_on_a_terminal_and_nowhere_else() {
    let folder = room();
    for (command, steps) in [
        ("render -o a.png", &["loading", "rendering", "saving"][..]),
        ("verify", &["verifying"]),
        ("bench --frames 1", &["warming up", "timing", "comparing"]),
    ] {
        let arguments = format!("{command} room.gltf --size 8x8");
        let mut terminal = Command::new("script");
        terminal.args(["-qec", &format!("\"$FROXEL\" {arguments}"), "/dev/null"]);
        terminal.envs([("FROXEL", env!("CARGO_BIN_EXE_froxel")), ("TERM", "xterm")]);
        let screen = terminal.current_dir(&folder).output().unwrap().stdout;
        let (screen, piped) = (String::from_utf8_lossy(&screen), froxel(folder.path(), &arguments));
        assert!(steps.iter().all(|step| screen.contains(step)), "{screen}");
        assert!(
            piped.status == 0 && !piped.messages.contains(['\r', '\x1b']),
            "{}",
            piped.messages
        );
        assert!(!steps.iter().any(|step| piped.messages.contains(step)), "{}", piped.messages);
    }
}
