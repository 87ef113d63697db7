//! The hand-over between the simulation thread and the one that draws.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::mpsc::channel,
    thread,
    time::Duration,
};

use froxel::{Light, LightError, Stage, glam::Vec3, scene::Simulation};

fn lamp() -> Light {
    Light::point(Vec3::ZERO, Vec3::ONE, 1.0)
}

#[test]
fn the_next_step_runs_while_a_snapshot_is_held_and_no_further() {
    let mut stage = Stage::default();
    let light = stage.scene.lights.add(lamp()).unwrap();
    let (tell, stepped) = channel();
    let mut simulation = Simulation::start(stage, move |stage, seconds| {
        stage.scene.lights.set_position(light, Vec3::X * seconds as f32).unwrap();
        tell.send(seconds).unwrap();
    })
    .unwrap();
    for frame in 0..20 {
        let snapshot = simulation.advance(f64::from(frame + 1));
        assert_eq!(stepped.recv_timeout(Duration::from_secs(60)), Ok(f64::from(frame + 1)));
        assert_eq!(snapshot.scene.lights.get(light).unwrap().position.x, frame as f32);
    }
    drop(simulation);
    assert_eq!(stepped.iter().count(), 0);
}

#[test]
fn edits_and_the_light_queues_of_other_threads_arrive() {
    let mut simulation = Simulation::start(Stage::default(), Stage::set_time).unwrap();
    let queue = simulation.lights().clone();
    let gone = queue.add(lamp()).unwrap();
    queue.remove(&gone);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..500).for_each(|_| _ = queue.add(lamp()).unwrap()));
        }
        (0..50).for_each(|frame| assert!(simulation.advance(frame.into()).light_error.is_none()));
    });
    queue.remove(&gone);
    simulation.edit(|stage| _ = stage.scene.lights.add(lamp()).unwrap());
    let errors = [0.0; 2].map(|seconds| simulation.advance(seconds).light_error);
    assert!(errors.contains(&Some(LightError::StaleHandle)));
    assert_eq!(simulation.current().scene.lights.len(), 2001);
}

#[test]
fn a_panic_in_a_step_reaches_the_thread_that_draws() {
    let mut simulation = Simulation::start(Stage::default(), |_, _| panic!("on purpose")).unwrap();
    simulation.advance(1.0);
    let panic = catch_unwind(AssertUnwindSafe(|| _ = simulation.advance(2.0))).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"on purpose"));
}
