//! What a build writes, and where.

use froxel::cluster::{Cell, ClusterBuffers, pack_all_local};
use froxel::glam::{Vec2, Vec3};
use froxel::{Budget, ClusterError, GpuLight, Light, LightSet, View};

use crate::check::*;
use crate::random::Random;
use crate::workloads::Workload;

fn with_suns(mut lights: LightSet, count: usize) -> LightSet {
    for sun in 0..count {
        lights.add(Light::directional(Vec3::NEG_Y, Vec3::ONE, sun as f32)).unwrap();
    }
    lights
}

#[test]
fn the_default_slices_are_exponential_from_one_metre() {
    let (lights, mut builder) = (LightSet::new(), builder_on(1));
    let clusters = builder.build(&lights, &view(lens())).unwrap();
    assert_eq!((clusters.params().grid, clusters.depth_edges()[0]), ([16, 9, 24], 0.1));
    for (step, edge) in clusters.depth_edges()[1..].iter().enumerate() {
        assert!((edge / 500f32.powf(step as f32 / 23.0) - 1.0).abs() < 1e-5);
    }
}

#[test]
fn records_hold_the_documented_values() {
    let eye = Vec3::new(1.0, 2.0, 3.0);
    let record = |light: Light| GpuLight::new(&light, eye, 4.0);
    let lamp =
        record(Light::point(Vec3::ZERO, Vec3::new(1.0, 0.5, 0.0), 9.0).with_source_radius(0.5));
    assert_eq!((lamp.position, lamp.color), (-eye, Vec3::new(9.0, 4.5, 0.0)));
    // 9 cd at 192 m is 1/4096 lux, which the exposure makes 1/1024.
    assert_eq!((lamp.reach, lamp.softness, lamp.flags, lamp.shape[2]), (192.0, 0.25, 0, -1.0));

    let cone = record(Light::spot(eye, Vec3::X * 5.0, Vec3::ONE, 1.0, 0.3, 0.7).with_range(6.0));
    let expected =
        [1.0 - 0.7f32.cos(), 1.0 / (0.3f32.cos() - 0.7f32.cos()), 0.7f32.cos(), 0.7f32.sin()];
    assert!(cone.shape.iter().zip(expected).all(|(got, wanted)| (got - wanted).abs() < 1e-5));
    assert_eq!((cone.direction, cone.reach, cone.flags), (Vec3::X, 6.0, 1));

    let panel =
        Light::area(eye, Vec3::Z, Vec3::new(2.0, 0.0, 1.0), Vec2::new(6.0, 8.0), Vec3::ONE, 3.0);
    let ranged = record(panel.with_range(7.0).with_two_sided(true));
    assert_eq!(
        (ranged.reach, ranged.softness, ranged.flags, ranged.shape),
        (12.0, 7.0, 6, [3.0, 0.0, 0.0, 4.0])
    );
    assert!(
        (record(panel).softness - 768.0).abs() < 1e-3 && (record(panel).reach - 773.0).abs() < 1e-3
    );
}

#[test]
fn lights_are_packed_after_the_extra_directionals_and_can_be_found() {
    for (threads, count) in [(1, 500), (8, 5000)] {
        let mut random = Random::new(count as u64);
        let view = View { exposure: 0.01, ..view(lens()) };
        let lights = with_suns(random.lights(&view.camera, count), 20);
        let mut builder = builder_on(threads);
        let clusters = builder.build(&lights, &view).unwrap();
        assert_eq!(clusters.params().global_light_count, 19);
        assert!(
            clusters.lights[..19]
                .iter()
                .map(|sun| (sun.kind(), sun.color.x))
                .eq((1..20).map(|lux| (3, lux as f32)))
        );

        for (index, handle) in clusters.handles().enumerate() {
            let record = GpuLight::new(&lights.get(handle).unwrap(), Vec3::ZERO, 0.01);
            assert_eq!(
                (clusters.lights[19 + index], clusters.handle(index as u32)),
                (record, handle)
            );
            assert_eq!(clusters.find(handle), Some((19 + index, record)));
        }
        assert_eq!(
            lights.iter().filter_map(|(handle, _)| clusters.find(handle)).count(),
            clusters.stats().kept
        );
        let local = lights.iter().filter(|(_, light)| light.is_local() && light.enabled);
        assert!(pack_all_local(&lights, &view).eq(local.map(|(_, l)| GpuLight::new(
            &l,
            Vec3::ZERO,
            0.01
        ))));
    }
}

#[test]
fn the_callers_memory_gets_the_same_bytes_and_nothing_past_them() {
    // Enough lights for the pack to be split into jobs.
    let workload = Workload::new(("tiny", 40_001));
    let (set, view) = (with_suns(workload.set(), 3), workload.view(0));
    let (mut owner, mut builder) = (builder_on(1), builder_on(2));
    let expected = owner.build(&set, &view).unwrap();
    let mut assignment = builder.assign(&set, &view).unwrap();
    let sizes = assignment.sizes();
    let (old_light, old_cell) =
        (GpuLight { flags: !0, ..Default::default() }, Cell { offset: !0, count: !0 });
    let (mut lights, mut cells) =
        (vec![old_light; sizes.lights + 1], vec![old_cell; sizes.cells + 1]);
    let mut words = vec![!0; sizes.index_words + 1];

    let short =
        ClusterBuffers { lights: &mut lights, cells: &mut cells[2..], index_words: &mut words };
    let refusal = ClusterError::BufferTooSmall { buffer: "cell", needed: 3456, given: 3455 };
    assert_eq!(assignment.write(short), Err(refusal));
    assignment
        .write(ClusterBuffers { lights: &mut lights, cells: &mut cells, index_words: &mut words })
        .unwrap();
    assert!(lights == [expected.lights, &[old_light]].concat());
    assert!(cells == [expected.cells, &[old_cell]].concat());
    assert!(words == [expected.index_words, &[!0]].concat());
}

#[test]
fn slots_say_which_light_each_record_is() {
    for (threads, count, max_lights) in [(1, 300, 0), (1, 3000, 1000), (8, 60_000, usize::MAX)] {
        let workload = Workload::new(("tiny", count));
        let mut lights = with_suns(workload.set(), 4);
        // Removals part rows from slots, and the new sun takes a local light's slot.
        for (handle, _) in Vec::from_iter(lights.iter().step_by(7)) {
            lights.remove(handle).unwrap();
        }
        let lights = with_suns(lights, 1);
        let mut builder = builder_on(threads);
        builder.set_budget(Budget { max_lights, ..Budget::UNLIMITED });
        let assignment = builder.assign(&lights, &workload.view(0)).unwrap();
        let needed = assignment.sizes().lights;
        assert_eq!(needed, 3 + max_lights.min(assignment.stats().visible));

        let mut slots = vec![!0; needed + 1];
        let refusal = ClusterError::BufferTooSmall { buffer: "slot", needed, given: needed - 1 };
        assert_eq!(assignment.write_slots(&mut slots[2..]), Err(refusal));
        assignment.write_slots(&mut slots).unwrap();
        let suns = lights.extra_directionals().map(|(handle, _)| handle);
        let expected = suns.chain(assignment.handles()).map(|handle| handle.index() as u32);
        assert!(expected.chain([!0]).eq(slots));
    }
}

#[test]
fn a_light_that_an_update_broke_is_skipped_and_harms_no_other() {
    let workload = Workload::new(("front", 256));
    let broken = [
        Vec3::NAN,
        Vec3::X * f32::INFINITY,
        Vec3::new(0.0, 0.0, f32::NEG_INFINITY),
        Vec3::new(f32::INFINITY, 0.0, -5.0),
    ];
    let mut lights = workload.set();
    for tag in 1..=4 {
        lights.add(spot([0.0, 0.0, -5.0], Vec3::X, 30.0, 9.0).with_tag(tag)).unwrap();
    }
    lights.update_positions(
        |tag, position| if tag == 0 { position } else { broken[tag as usize - 1] },
    );
    for lens in [lens(), lens().with_depth_range(0.1, f32::INFINITY)] {
        let (view, mut builder) = (view(lens), builder_on(1));
        let clusters = builder.build(&lights, &view).unwrap();
        assert_eq!((clusters.stats().skipped, pack_all_local(&lights, &view).count()), (4, 256));
        assert!(bytes(&clusters) == bytes(&builder_on(1).build(&workload.set(), &view).unwrap()));
    }
}
