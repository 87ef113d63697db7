//! A frame waits for no job but its own.

use std::sync::{Arc, Barrier};

use crate::common::*;

fn crowd(instances: usize, lights: usize) -> Scene {
    let mut scene = floor(400.0, lambert(0.8));
    let cube = put(&mut scene, Mesh::cuboid(Vec3::splat(0.2)), lambert(0.5), Vec3::Y);
    let (cube, random) = (*scene.instance(cube).unwrap(), &mut fastrand::Rng::with_seed(1));
    for _ in 0..instances {
        let at = between(random, vec3(-150.0, 0.0, -150.0), vec3(150.0, 1.0, 150.0));
        scene
            .add_instance(Instance { world_from_mesh: Affine3A::from_translation(at), ..cube })
            .unwrap();
    }
    scatter(&mut scene, lights, 150.0, 1.0);
    scene
        .lights
        .add(Light::point(Vec3::Y * 3.0, Vec3::ONE, 50.0).with_range(30.0).with_shadow(true))
        .unwrap();
    scene
        .lights
        .add(Light::directional(vec3(1.0, -2.0, 0.0), Vec3::ONE, 1.0).with_shadow(true))
        .unwrap();
    scene
}

fn draw_moving_crowds(pool: Option<Arc<cluster::ThreadPool>>) {
    on_both([16, 8], |renderer| {
        renderer.set_pool(pool.clone());
        renderer.settings.shadows.cascade_size = 256;
        let views = [Region::LEFT, Region::RIGHT]
            .map(|region| SceneView::new(from_above(160.0), ViewTarget::Screen(region)));
        for (instances, lights) in [(0, 10), (2000, 2000), (20_000, 70_000)] {
            let mut scene = crowd(instances, lights);
            for _ in 0..2 {
                scene.update_transforms(|_, transform| transform.translation.x += 0.01).unwrap();
                scene.lights.update_positions(|_, position| position + Vec3::X * 0.01);
                let reports = renderer.render_views(&scene, &[&views[0], &views[1]]).unwrap();
                assert!(reports.iter().all(|report| report.visible_instances == instances + 2
                    && report.build.unwrap().kept > lights));
            }
        }
    });
}

/// Runs `work` while all but `free` of the pool's workers wait for it to end.
fn while_blocked(pool: &cluster::ThreadPool, free: usize, work: impl FnOnce()) {
    let blocked = pool.current_num_threads() - free;
    let barrier = Arc::new(Barrier::new(blocked + 1));
    for barrier in vec![barrier.clone(); blocked] {
        pool.spawn(move || _ = [barrier.wait(), barrier.wait()]);
    }
    barrier.wait();
    work();
    barrier.wait();
}

#[test]
fn frames_finish_while_every_worker_of_their_pool_is_blocked() {
    let pool = cluster::thread_pool(3).unwrap();
    while_blocked(&pool, 0, || draw_moving_crowds(Some(pool.clone())));
    // On the last free worker, that pool is rayon's current one.
    while_blocked(&pool, 1, || pool.install(|| draw_moving_crowds(None)));
}
