//! Posing is part of a frame, so it may not wait for the pool's other jobs.

use std::sync::{Arc, Barrier};

use froxel::Stage;
use serde_json::json;

use crate::file::*;

/// Two meshes that morph, each large enough to be shared among threads.
fn morphing() -> File {
    let mut file = File::with_positions(&TRIANGLE.repeat(4000));
    let offsets = file.floats(&[[0.0, 0.0, 2.0]; 12_000]);
    file.primitive()["targets"] = json!([{"POSITION": offsets}]);
    file.root_node(json!({"mesh": 0}));
    for node in 0..2 {
        let target = json!({"node": node, "path": "weights"});
        file.animate(target, "LINEAR", &[0.0, 1.0], &[[0.0], [1.0]]);
    }
    file
}

#[test]
fn a_stage_is_posed_while_every_worker_is_blocked() {
    let mut stage = morphing().load();
    stage.scatter_lights(100_000, 0).unwrap();
    stage.scatter_instances(20_000, 0).unwrap();
    let pose = |stage: &Stage| {
        let lights: Vec<_> = stage.scene.lights.iter().collect();
        (lights, stage.scene.instances().1.to_vec(), corners(stage, 0), corners(stage, 1))
    };
    let mut expected = stage.clone();
    expected.set_time(0.5);
    assert!(pose(&stage) != pose(&expected));

    // The workers meet this thread twice, and do nothing else in between.
    let meeting = Arc::new(Barrier::new(rayon::current_num_threads() + 1));
    let theirs = meeting.clone();
    rayon::spawn_broadcast(move |_| {
        theirs.wait();
        theirs.wait();
    });
    meeting.wait();
    stage.set_time(0.5);
    meeting.wait();
    assert!(pose(&stage) == pose(&expected));
}
