//! Orders the visible lights by distance, with a stable counting sort. With several threads, each
//! takes one shell of distances, so there is nothing to merge.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::shell::{GROUP, Group, Shell};
use super::simd::*;
use super::state::BuildState;
use super::visible::{Chunk, RUN, VisibleLights};
use super::volume::ViewVolume;

/// The fewest lights that are worth a job.
pub(super) const JOB_LIGHTS: usize = 640;

/// The keys that decide where shells meet.
const SAMPLE: usize = 512;

/// The keys of one of `count` shells of about equal size. Every job draws the same sample of the
/// keys, so their ranges meet.
fn key_range(chunks: &[Box<Chunk>], shell: usize, count: usize) -> Range<u32> {
    let visible: usize = chunks.iter().map(|chunk| chunk.lights.len).sum();
    let (mut sample, mut len) = ([0; SAMPLE], 0);
    // An odd step does not fall into time with patterns in the rows.
    let (step, mut at) = (visible.div_ceil(SAMPLE).max(20) | 1, 0);
    for lights in chunks.iter().map(|chunk| &chunk.lights) {
        while at < lights.len {
            sample[len] = lights.key[at];
            (len, at) = (len + 1, at + step);
        }
        at -= lights.len;
    }
    let mut edge = |shell: usize| match shell {
        0 => 0,
        _ if shell == count => u32::MAX,
        _ => *sample[..len].select_nth_unstable(shell * len / count).1,
    };
    edge(shell)..edge(shell + 1)
}

#[inline(always)]
pub(super) fn run<S: Simd>(simd: S, state: &BuildState, job: usize, shell: &mut Shell) {
    let lights = if let ([only], 1) = (&*state.chunks, state.shells.len()) {
        shell.first = 0;
        &only.lights
    } else {
        let keys = key_range(&state.chunks, job, state.shells.len());
        shell.first = outlined!(simd, collect(simd, &state.chunks, keys, &mut shell.unsorted));
        &shell.unsorted
    };
    shell.len = lights.len;
    let len = shell.kept(state.kept);
    if len == 0 {
        return shell.depths.clear();
    }

    let order = &outlined!(simd, shell.sorter.order(&lights.key[..lights.len]))[..len];
    let padded = len.next_multiple_of(GROUP);
    let (sorted, sorted_rows) = (room(&mut shell.relative, padded), room(&mut shell.row, padded));
    gather((&lights.sphere, &lights.row), order, (sorted, sorted_rows));
    // Copies of the last light fill its group, and leave the group's depths as they are.
    let last = sorted[len - 1];
    sorted[len..].fill(last);
    outlined!(simd, transform(simd, &state.volume, len, shell));
}

/// Copies the lights whose keys are in a range, and returns how many have lower keys.
#[inline(always)]
fn collect<S: Simd>(
    simd: S,
    chunks: &[Box<Chunk>],
    keys: Range<u32>,
    out: &mut VisibleLights,
) -> usize {
    let (mut nearer, mut places) = (0, [0; RUN + PAD]);
    out.len = 0;
    for chunk in chunks.iter().map(|chunk| &chunk.lights) {
        for start in (0..chunk.len).step_by(RUN) {
            let (spheres, rows, out_keys) = out.ends();
            let mut found = 0;
            for at in batches::<S, RUN>(chunk.len - start).map(|at| start + at) {
                let (key, place) = (load_uints(simd, &chunk.key, at), counting(simd, at));
                let is_real = is_below::<S>(place, chunk.len);
                let is_nearer = is_real & key.simd_lt(keys.start);
                let chosen = is_real & !is_nearer & key.simd_lt(keys.end);
                let (place, key) = (pack(place, chosen), pack(key, chosen));
                store(place, &mut places, found.min(RUN));
                store(key, out_keys, found.min(RUN));
                found += count(chosen);
                nearer += count(is_nearer);
            }
            gather((&chunk.sphere, &chunk.row), &places[..found], (spheres, rows));
            out.len += found;
        }
    }
    nearer
}

/// Copies the spheres and rows at `places`.
fn gather(from: (&[[f32; 4]], &[u32]), places: &[u32], to: (&mut [[f32; 4]], &mut [u32])) {
    let len = from.0.len().min(from.1.len());
    let (spheres, rows) = (&from.0[..len], &from.1[..len]);
    for ((sphere, row), &place) in to.0.iter_mut().zip(to.1).zip(places) {
        (*sphere, *row) = (spheres[place as usize], rows[place as usize]);
    }
}

#[inline(always)]
fn transform<S: Simd>(simd: S, volume: &ViewVolume, len: usize, shell: &mut Shell) {
    let groups = &mut room(&mut shell.groups, shell.relative.len() / GROUP)[..len.div_ceil(GROUP)];
    shell.depths.clear();
    shell.depths.reserve(shell.relative.len() / GROUP);
    for (Group([xs, ys, zs, radii]), quads) in
        groups.iter_mut().zip(shell.relative.as_chunks::<GROUP>().0)
    {
        let (mut least, mut greatest) = (splat(simd, f32::MAX), splat(simd, f32::MIN));
        for at in batches::<S, GROUP>(GROUP) {
            let [x, y, z, radius] = load_quads(simd, quads, at);
            let depth = dot::<S>([x, y, z], volume.axes[2], 0.0);
            store(dot::<S>([x, y, z], volume.axes[0], 0.0), xs, at);
            store(dot::<S>([x, y, z], volume.axes[1], 0.0), ys, at);
            store(depth, zs, at);
            store(radius, radii, at);
            (least, greatest) =
                (least.min(depth - radius.abs()), greatest.max(depth + radius.abs()));
        }
        shell.depths.push([least.reduce_min(), greatest.reduce_max()]);
    }
}
