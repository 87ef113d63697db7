//! What the builder and the set allocate.

use allocation_counter::measure;
use froxel::light::MAX_LOCAL_LIGHTS;
use froxel::{Budget, Light, LightError, glam::Vec3};

use crate::check::*;
use crate::workloads::Workload;

#[test]
fn a_warm_build_allocates_nothing() {
    let tight = Budget { max_indices: 5000, ..Budget::PRESET };
    for (workload, budget) in [
        (("front", 1024), Budget::UNLIMITED),
        (("city", 16_384), Budget::UNLIMITED),
        (("front", 4096), tight),
    ] {
        let workload = Workload::new(workload);
        let (lights, mut builder) = (workload.set(), builder_on(1));
        builder.set_budget(budget);
        let mut run = |frames: std::ops::Range<usize>| {
            measure(|| frames.for_each(|frame| _ = builder.build(&lights, &workload.view(frame))))
        };
        assert!(run(0..20).count_total > 0);
        assert_eq!(run(20..60).count_total, 0, "{}", workload.name);
    }
}

#[test]
fn handing_a_set_over_allocates_nothing() {
    let mut lights = Workload::new(("front", 1024)).set();
    let (mut copy, (handle, light)) = (lights.clone(), lights.iter().next().unwrap());
    for edit in [false, true] {
        let allocations = measure(|| {
            lights.update_positions(|_, position| position + Vec3::X);
            if edit {
                lights.set(handle, light.with_range(1.0)).unwrap();
            }
            copy.clone_from(&lights);
        });
        assert_eq!(allocations.count_total, 0);
        assert!(copy.iter().eq(lights.iter()));
    }
}

#[test]
fn the_most_lights_take_under_200_bytes_each_and_one_more_is_refused() {
    let workload = Workload::new(("tiny", MAX_LOCAL_LIGHTS));
    let (mut lights, mut builder) = (workload.set(), builder_on(1));
    let mut output = 0;
    let allocations = measure(|| {
        let clusters = builder.build(&lights, &workload.view(0)).unwrap();
        assert!(clusters.stats().kept > 1_000_000);
        output = size_of_val(clusters.lights)
            + size_of_val(clusters.cells)
            + size_of_val(clusters.index_words);
    });
    let per_light = (allocations.bytes_max as usize - output) / MAX_LOCAL_LIGHTS;
    println!("{per_light} bytes a light");
    assert!(per_light <= 200);

    assert_eq!(lights.add(point(Vec3::ZERO, 1.0)), Err(LightError::TooManyLights));
    let sun = lights.add(Light::directional(Vec3::NEG_Y, Vec3::ONE, 1.0)).unwrap();
    assert_eq!(lights.set(sun, point(Vec3::ZERO, 1.0)), Err(LightError::TooManyLights));
    assert!(lights.main_directional().is_some());
}
