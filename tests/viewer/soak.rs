//! Rounds of changes with validation on, after which memory is where it was.
//! `FROXEL_SOAK_SECONDS=90` makes it a long run.

use std::{fs, time::Instant};

use crate::program::Viewer;

/// These compile every shader and grow every buffer.
const WARM_UP_ROUNDS: usize = 2;
const FEWEST_ROUNDS: usize = 2;
/// What the allocator and the driver may hold on to from one round to the next.
const RESIDENT_SLACK_KIB: u64 = 16 << 10;
/// Each frame in flight keeps its own buffers, which follow the overlay's size with some delay.
const GPU_SLACK_BYTES: u64 = 512 << 10;

/// Returns the bytes of GPU memory and the KiB of resident memory at its end.
fn round(viewer: &Viewer) -> (u64, u64) {
    let load = |name: &str| {
        viewer.desktop.drop_file(&viewer.folder.path().join(name));
        viewer.expect("loaded ");
    };
    load("green.gltf");
    viewer.desktop.resize(120, 90);
    viewer.keys("plus plus plus plus plus plus l v p");
    assert_eq!(viewer.figures()["lights"], 2049);
    viewer.keys("minus minus minus minus minus l m");
    viewer.figures();
    viewer.keys("m m m b");
    viewer.figures();
    viewer.keys("b b b b b b b b v p");
    viewer.desktop.resize(64, 48);
    load("red.gltf");
    viewer.figures();
    let figures = viewer.figures();
    assert_eq!(figures["lights"], 1);
    (figures["bytes"], resident_kib(viewer))
}

fn resident_kib(viewer: &Viewer) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", viewer.process.id())).unwrap();
    let resident = status.split("VmRSS:").nth(1).and_then(|rest| rest.split_whitespace().next());
    resident.unwrap().parse().unwrap()
}

fn soak(backend: &str) {
    let seconds = std::env::var("FROXEL_SOAK_SECONDS").map_or(0, |text| text.parse().unwrap());
    let mut viewer = Viewer::open(&format!("red.gltf --backend {backend} --validate --size 64x48"));
    let warm = (0..WARM_UP_ROUNDS).map(|_| round(&viewer)).last().unwrap();
    let (start, mut rounds) = (Instant::now(), Vec::new());
    while rounds.len() < FEWEST_ROUNDS || start.elapsed().as_secs() < seconds {
        rounds.push(round(&viewer));
    }
    println!("{backend}: GPU bytes and resident KiB, warm {warm:?}, then {rounds:?}");
    assert!(rounds.iter().all(|&(gpu, _)| gpu <= warm.0 + GPU_SLACK_BYTES));
    let lowest_late = rounds[rounds.len() - FEWEST_ROUNDS..].iter().map(|round| round.1).min();
    assert!(lowest_late.unwrap() <= warm.1 + RESIDENT_SLACK_KIB);
    viewer.desktop.close();
    viewer.expect_clean_exit();
}

#[test]
fn memory_is_flat_and_validation_silent_on_vulkan() {
    soak("vulkan");
}

#[test]
fn memory_is_flat_and_validation_silent_on_gl() {
    soak("gl");
}

/// Its materials, glass and shadows reach shaders that the wall does not.
#[test]
fn memory_is_flat_in_the_town() {
    let viewer = Viewer::open("--size 32x24 --lights 50 --backend vulkan");
    let resident = [(); 5].map(|()| {
        viewer.figures();
        resident_kib(&viewer)
    });
    assert!(resident[4] <= resident[1] + RESIDENT_SLACK_KIB, "{resident:?}");
}
