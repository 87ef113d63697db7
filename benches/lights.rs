//! Times edits of a light set: `cargo bench --no-default-features --bench lights`.

use divan::Bencher;
use divan::counter::ItemsCount;
use froxel::glam::Vec3;
use froxel::{Light, LightHandle, LightQueue, LightSet};

const COUNTS: [usize; 2] = [1024, 131_072];

fn main() {
    divan::main();
}

fn light(index: usize) -> Light {
    let position = Vec3::X * index as f32;
    let light = match index % 5 {
        4 => Light::spot(position, Vec3::NEG_Y, Vec3::ONE, 100.0, 0.4, 0.6),
        _ => Light::point(position, Vec3::ONE, 100.0),
    };
    light.with_range(5.0).with_tag(index as u32)
}

/// A set, and its handles in a random order.
fn filled(count: usize) -> (LightSet, Vec<LightHandle>) {
    let mut set = LightSet::new();
    let mut handles: Vec<_> = (0..count).map(|index| set.add(light(index)).unwrap()).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut handles);
    (set, handles)
}

/// Times `edit` on each light of a fresh set.
fn each(bencher: Bencher, count: usize, edit: impl Fn(&mut LightSet, LightHandle)) {
    bencher
        .counter(ItemsCount::new(count))
        .with_inputs(|| filled(count))
        .bench_local_refs(|(set, handles)| handles.iter().for_each(|&handle| edit(set, handle)));
}

#[divan::bench(args = COUNTS, sample_count = 20)]
fn add(bencher: Bencher, count: usize) {
    bencher.counter(ItemsCount::new(count)).bench_local(|| {
        let mut set = LightSet::new();
        (0..count).for_each(|index| _ = set.add(light(index)).unwrap());
        set
    });
}

#[divan::bench(args = COUNTS, sample_count = 20)]
fn remove(bencher: Bencher, count: usize) {
    each(bencher, count, |set, handle| _ = set.remove(handle).unwrap());
}

#[divan::bench(args = COUNTS, sample_count = 20)]
fn set(bencher: Bencher, count: usize) {
    each(bencher, count, |set, handle| set.set(handle, light(4)).unwrap());
}

#[divan::bench(args = COUNTS, sample_count = 20)]
fn set_position(bencher: Bencher, count: usize) {
    each(bencher, count, |set, handle| set.set_position(handle, Vec3::Y).unwrap());
}

#[divan::bench(args = COUNTS, sample_count = 20)]
fn queued_position(bencher: Bencher, count: usize) {
    let queue = LightQueue::new();
    each(bencher, count, |set, handle| {
        queue.set_position(handle, Vec3::Y).unwrap();
        queue.drain_into(set).unwrap();
    });
}

#[divan::bench(args = COUNTS)]
fn update_positions(bencher: Bencher, count: usize) {
    let (mut set, _) = filled(count);
    bencher
        .counter(ItemsCount::new(count))
        .bench_local(|| set.update_positions(|tag, position| position + tag as f32 * 1e-6));
}

#[divan::bench(args = COUNTS)]
fn clone_after_moving(bencher: Bencher, count: usize) {
    let (set, _) = filled(count);
    let mut copy = set.clone();
    bencher.counter(ItemsCount::new(count)).bench_local(|| copy.clone_from(&set));
}
