//! The light set and its queue.

use froxel::glam::{Vec2, Vec3};
use froxel::{Grid, Light, LightError, LightHandle, LightQueue, LightSet};

use crate::check::*;
use crate::random::Random;

#[test]
fn random_edits_agree_with_a_plain_list() {
    let (mut random, view) = (Random::new(11), view(lens()));
    let (mut set, mut copy) = (LightSet::new(), LightSet::new());
    let (mut model, mut removed) = (Vec::<(LightHandle, Light)>::new(), Vec::new());
    for step in 0..3000 {
        let sun =
            Light::directional(random.direction(), Vec3::ONE, 1.0).with_enabled(random.one_in(2));
        let light = if random.one_in(5) { sun } else { random.light(&view.camera) };
        let light = light.with_shadow(random.one_in(4)).with_tag(step);
        let at = random.between(0.0, model.len() as f32) as usize;
        match (random.pick(&[0, 0, 1, 1, 2, 3, 4, 5]), model.get_mut(at)) {
            (0, _) | (_, None) => model.push((set.add(light).unwrap(), light)),
            (1, Some(&mut (handle, old))) => {
                assert_eq!(set.remove(handle), Ok(old));
                removed.push(model.remove(at).0);
            }
            (2, Some((handle, old))) => {
                let (handle, joins_a_list) = (*handle, old.is_local() != light.is_local());
                set.set(handle, light).unwrap();
                *old = light;
                if joins_a_list {
                    model[at..].rotate_left(1);
                }
            }
            (3, Some((handle, old))) => {
                old.enabled = !old.enabled;
                set.set_enabled(*handle, old.enabled).unwrap();
            }
            (4, Some((handle, old))) => {
                old.position = light.position;
                set.set_position(*handle, old.position).unwrap();
            }
            _ => {
                set.update_positions(|tag, position| position + tag as f32 / 1e4);
                let local = model.iter_mut().filter(|(_, light)| light.is_local());
                local.for_each(|(_, light)| light.position += light.tag as f32 / 1e4);
            }
        }

        copy.clone_from(&set);
        assert_eq!((copy.len(), copy.iter().count()), (model.len(), model.len()));
        assert!(model.iter().all(|&(handle, light)| copy.get(handle) == Ok(light)));
        assert!(removed.iter().all(|&handle| copy.get(handle) == Err(LightError::StaleHandle)));
        let suns = || model.iter().copied().filter(|(_, light)| !light.is_local() && light.enabled);
        let main = suns().find(|(_, light)| light.casts_shadow).or(suns().next());
        assert_eq!(copy.main_directional(), main);
        let casters: Vec<_> = copy.shadow_casters().collect();
        for entry @ (_, light) in &model {
            let casts = light.is_local() && light.enabled && light.casts_shadow;
            assert_eq!(
                casters.iter().filter(|&caster| caster == entry).count(),
                usize::from(casts)
            );
        }
        if step % 300 == 299 {
            verify(&copy, &view, Grid::new(8, 5, 6));
        }
    }
}

#[test]
fn a_stale_handle_edits_nothing() {
    let mut set = LightSet::new();
    let stale = set.add(point(Vec3::ZERO, 1.0)).unwrap();
    set.remove(stale).unwrap();
    let heir = set.add(point(Vec3::X, 2.0)).unwrap();
    let edits = [
        set.set(stale, point(Vec3::Y, 3.0)),
        set.set_position(stale, Vec3::Y),
        set.set_enabled(stale, false),
        set.remove(stale).map(drop),
    ];
    assert_eq!(edits, [Err(LightError::StaleHandle); 4]);
    assert_eq!(set.get(heir), Ok(point(Vec3::X, 2.0)));
}

#[test]
fn bad_lights_are_refused_by_name() {
    use LightError::*;
    let good = point(Vec3::ZERO, 1.0);
    let panel = |right, size| Light::area(Vec3::ZERO, Vec3::Z, right, size, Vec3::ONE, 1.0);
    let cases = [
        (Light { position: Vec3::NAN, ..good }, NotFinite("position")),
        (Light { color: Vec3::NEG_X, ..good }, Negative("colour")),
        (Light { intensity: f32::INFINITY, ..good }, NotFinite("intensity")),
        (Light { intensity: -1.0, ..good }, Negative("intensity")),
        (Light { color: Vec3::MAX, ..good }, NotFinite("colour times intensity")),
        (good.with_range(-1.0), Negative("range")),
        (good.with_range(f32::NAN), NotFinite("range")),
        (good.with_source_radius(-1.0), Negative("source radius")),
        (spot(Vec3::ZERO, Vec3::ZERO, 30.0, 1.0), NoDirection),
        (spot(Vec3::ZERO, Vec3::X, 181.0, 1.0), ConeTooWide),
        (spot(Vec3::ZERO, Vec3::X, -1.0, 1.0), Negative("cone angle")),
        (Light::directional(Vec3::INFINITY, Vec3::ONE, 1.0), NotFinite("direction")),
        (panel(Vec3::Z, Vec2::ONE), NoRightAxis),
        (panel(Vec3::X, Vec2::NEG_ONE), Negative("size")),
    ];
    let mut set = LightSet::new();
    let handle = set.add(good).unwrap();
    for (light, error) in cases {
        assert_eq!((set.add(light), set.set(handle, light)), (Err(error), Err(error)));
        assert_eq!(LightQueue::new().add(light).err(), Some(error));
    }
    assert_eq!(set.set_position(handle, Vec3::NAN), Err(NotFinite("position")));
    assert!(set.iter().eq([(handle, good)]));
}

#[test]
fn column_updates_reach_every_row_and_the_builder() {
    let mut set = set_of((0..10_000).map(|tag| spot(Vec3::ZERO, Vec3::X, 20.0, 1.0).with_tag(tag)));
    let place = |tag: u32| Vec3::new(0.0, 0.0, -20.0 - tag as f32 / 50.0);
    set.update_positions(|tag, _| place(tag));
    set.update_spot_directions(|tag, old| if tag == 7 { Vec3::NAN } else { -old });
    for (_, light) in set.iter() {
        assert_eq!(
            (light.position, light.direction.x),
            (place(light.tag), if light.tag == 7 { 1.0 } else { -1.0 })
        );
    }
    verify(&set, &view(lens()), Grid::new(15, 3, 4));
}

#[test]
fn queued_edits_from_many_threads_all_arrive() {
    let (queue, mut set) = (LightQueue::new(), LightSet::new());
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let queue = queue.clone();
            scope.spawn(move || {
                for index in 0..500 {
                    let light = queue.add(point(Vec3::ZERO, 1.0)).unwrap();
                    queue.set(&light, point(Vec3::ZERO, 2.0).with_tag(thread)).unwrap();
                    queue.set_position(&light, Vec3::Y).unwrap();
                    if index % 2 == 0 {
                        queue.remove(light)
                    } else {
                        queue.set_enabled(light, false)
                    }
                }
            });
        }
        for _ in 0..100 {
            queue.drain_into(&mut set).unwrap();
        }
    });
    queue.drain_into(&mut set).unwrap();
    for thread in 0..4 {
        let expected = point(Vec3::Y, 2.0).with_tag(thread).with_enabled(false);
        assert_eq!(set.iter().filter(|(_, light)| *light == expected).count(), 250);
    }
    assert_eq!(set.len(), 1000);
}

#[test]
fn a_failed_edit_is_reported_and_loses_no_other() {
    let (queue, mut set) = (LightQueue::new(), LightSet::new());
    let handle = set.add(point(Vec3::ZERO, 1.0)).unwrap();
    queue.remove(handle);
    queue.remove(handle);
    let added = queue.add(point(Vec3::X, 1.0)).unwrap();
    assert_eq!(queue.drain_into(&mut set), Err(LightError::StaleHandle));
    assert_eq!(set.get(added.handle().unwrap()), Ok(point(Vec3::X, 1.0)));
}

#[test]
fn a_handles_index_is_stable_and_dense() {
    let mut lights = LightSet::new();
    let sun = Light::directional(Vec3::NEG_Y, Vec3::ONE, 1.0);
    let lamp = Light::point(Vec3::ZERO, Vec3::ONE, 1.0);
    let handles = [lamp, sun, lamp, lamp].map(|light| lights.add(light).unwrap());
    assert_eq!(handles.map(|handle| handle.index()), [0, 1, 2, 3]);

    // Both of these move other lights to other rows.
    lights.remove(handles[0]).unwrap();
    lights.set_enabled(handles[3], false).unwrap();
    assert_eq!(lights.add(lamp).unwrap().index(), 0);
    lights.update_positions_by_handle(|handle, _| Vec3::splat(handle.index() as f32));
    assert_eq!(lights.get(handles[2]).unwrap().position, Vec3::splat(2.0));
    assert_eq!(lights.get(handles[3]).unwrap().position, Vec3::splat(3.0));
}

#[test]
fn a_handle_names_nothing_in_another_set() {
    assert_eq!(size_of::<Option<LightHandle>>(), 12);
    let lamp = point([0.0, 0.0, -5.0], 1.0);
    let is_foreign = |set: &mut LightSet, handle| {
        let edits = [
            set.set_position(handle, Vec3::Y),
            set.set(handle, lamp),
            set.remove(handle).map(drop),
        ];
        edits == [Err(LightError::StaleHandle); 3]
            && builder_on(1).build(set, &view(lens())).unwrap().find(handle).is_none()
    };
    let (mut set, mut other) = (LightSet::new(), LightSet::new());
    let (shared, foreign) = (set.add(lamp).unwrap(), other.add(lamp).unwrap());
    assert!(is_foreign(&mut set, foreign) && is_foreign(&mut other, shared));

    // Clones that are edited apart give one slot to two lights.
    let mut clone = set.clone();
    let (ours, theirs) = (set.add(lamp).unwrap(), clone.add(lamp).unwrap());
    assert_eq!(ours.index(), theirs.index());
    assert!(is_foreign(&mut set, theirs) && is_foreign(&mut clone, ours));
    assert_eq!(clone.get(shared), Ok(lamp));

    other.clone_from(&set);
    assert!(other.contains(shared) && other.contains(ours) && is_foreign(&mut other, foreign));
}
