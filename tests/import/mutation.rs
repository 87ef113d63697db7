//! Seeded damage to small files. Each must load or be refused, with no panic, hang or huge allocation.
#![cfg(target_os = "linux")]

use std::process::Command;

use fastrand::Rng;
use froxel::Stage;
use serde_json::{Value, json};

use crate::file::File;
use crate::{animation, compression, geometry, materials, nodes};

/// Set in the child process, to the number of cases. Set it yourself for a longer run.
const CASES: &str = "FROXEL_MUTATIONS";

#[test]
fn damaged_files_load_or_are_refused() {
    if let Ok(cases) = std::env::var(CASES) {
        return run(cases.parse().unwrap());
    }
    // The kernel enforces the caps: 512 MiB of data and 60 seconds of CPU time.
    let child = Command::new("sh")
        .args(["-c", "ulimit -d 524288 && ulimit -t 60 && exec \"$0\" \"$@\""])
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", "mutation::damaged_files_load_or_are_refused", "--nocapture"])
        .envs([(CASES, "12000"), ("RAYON_NUM_THREADS", "2")])
        .output()
        .unwrap();
    let (cases, errors) =
        (String::from_utf8_lossy(&child.stdout), String::from_utf8_lossy(&child.stderr));
    let last = cases.lines().rfind(|line| line.starts_with("case"));
    assert!(
        child.status.success() && !errors.contains("panicked") && last == Some("case 11999"),
        "{} in {last:?}: {errors}",
        child.status
    );
}

fn run(cases: u64) {
    let mut originals = vec![
        geometry::quantized(),
        geometry::sparse(),
        materials::textured(),
        nodes::instanced(),
        animation::with_pointers(),
        animation::morphed(),
        animation::skinned(),
        compression::draco(),
        compression::meshopt("KHR_meshopt_compression"),
    ];
    originals.extend(compression::image_formats());
    let folder = tempfile::tempdir().unwrap();
    let mut loaded = 0;
    for case in 0..cases {
        println!("case {case}");
        let rng = &mut Rng::with_seed(case);
        let path = folder.path().join("damaged.glb");
        std::fs::write(&path, damaged(rng.choice(&originals).unwrap().clone(), rng)).unwrap();
        if let Ok(mut stage) = Stage::load(&path) {
            loaded += 1;
            stage.set_time(rng.f32() * 3.0);
            stage.framing_camera(1.5).validate().unwrap();
            if case % 50 == 0 {
                stage.scatter_lights(5, case).unwrap();
            }
        }
        std::fs::remove_file(path).unwrap();
    }
    assert!((cases / 10..cases * 9 / 10).contains(&loaded), "{loaded} of {cases} loaded");
}

fn damaged(mut file: File, rng: &mut Rng) -> Vec<u8> {
    let mode = rng.u8(..8);
    for _ in 0..rng.u8(1..4) {
        match mode {
            0..4 => damage_json(&mut file.json, rng),
            4..7 => damage_bytes(&mut file.buffer, rng),
            _ => {}
        }
    }
    // The writer needs this much intact.
    file.json.as_object_mut().unwrap().retain(|key, value| key != "buffers" || value.is_array());
    let mut glb = file.glb();
    if mode == 7 {
        let reach = if rng.bool() { 24 } else { glb.len() };
        damage_bytes(&mut glb[..reach], rng);
    }
    glb
}

fn damage_bytes(bytes: &mut [u8], rng: &mut Rng) {
    let at = rng.usize(..bytes.len() - 3);
    let word = rng.choice([0, 1, 0x7f7f_ffff, 0x7fc0_0000, 0x00ff_ffff, u32::MAX]).unwrap();
    match rng.u8(..3) {
        0 => bytes[at] ^= 1 << rng.u8(..8),
        1 => bytes[at] = rng.u8(..),
        _ => bytes[at..at + 4].copy_from_slice(&word.to_le_bytes()),
    }
}

/// Replaces or removes a value, mostly a leaf.
fn damage_json(value: &mut Value, rng: &mut Rng) {
    if let Some(members) = value.as_object_mut().filter(|_| rng.u8(..20) == 0) {
        let doomed = rng.choice(members.keys().cloned().collect::<Vec<_>>());
        members.retain(|key, _| Some(key) != doomed.as_ref());
        return;
    }
    let children: Vec<&mut Value> = match value {
        Value::Object(members) => members.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => return *value = odd_value(rng),
    };
    match rng.choice(children) {
        Some(child) if rng.u8(..40) == 0 => *child = odd_value(rng),
        Some(child) => damage_json(child, rng),
        None => {}
    }
}

fn odd_value(rng: &mut Rng) -> Value {
    let odd = json!([
        -1,
        0.5,
        1e-40,
        1e20,
        3e38,
        1e300,
        255,
        65_536,
        1_000_000_000,
        u32::MAX,
        u64::MAX,
        5120,
        5123,
        5125,
        5126,
        null,
        true,
        "",
        "SCALAR",
        "VEC4",
        "MAT3",
        "CUBICSPLINE",
        "weights",
        "scale",
        [],
        [0, 0],
        {},
    ]);
    if rng.bool() {
        rng.u8(..8).into()
    } else {
        rng.choice(odd.as_array().unwrap()).unwrap().clone()
    }
}
