//! Orders the visible lights by distance, with a stable counting sort. With several threads, each
//! takes one shell of distances, so there is nothing to merge.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::cull::{Chunk, RUN, Visible};
use super::frame::Frame;
use super::simd::*;
use super::volume::Volume;

/// The bits of a key below its distance.
const ROW_BITS: u32 = 14;

/// The bits of a light's place among the visible ones.
const PLACE_BITS: u32 = crate::light::MAX_LOCAL_LIGHTS.ilog2();

/// The fewest lights that are worth a job.
pub(super) const JOB_LIGHTS: usize = 640;

/// The keys that decide where shells meet.
const SAMPLE: usize = 512;

/// Sorted lights that share one range of depths, by which a slice can pass over them.
pub(super) const GROUP: usize = 64;

/// The squared distance to nine bits of mantissa, which tells apart distances that differ by 0.1%.
/// Below it are the row's high bits, so that shells can split lights that are equally far.
#[inline(always)]
pub(super) fn key<S: Simd>([x, y, z]: [Floats<S>; 3], row: Words<S>) -> Words<S> {
    let distance = x.mul_add(x, y.mul_add(y, z * z)).to_bits();
    (distance & (u32::MAX << ROW_BITS)) | (row >> (PLACE_BITS - ROW_BITS))
}

/// The x, y, z and radius columns of a [`GROUP`].
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(align(64))]
pub(super) struct Group(pub [[f32; GROUP]; 4]);

/// A run of the sorted lights.
#[derive(Default)]
pub(super) struct Shell {
    /// The rank of its first light.
    pub first: usize,
    pub len: usize,
    /// Camera-relative x, y and z, and the radius.
    pub relative: Vec<[f32; 4]>,
    /// The same in the [`Volume`]'s space. The radius is negative for a cone.
    pub groups: Vec<Group>,
    pub row: Vec<u32>,
    /// The least and greatest depth that each [`GROUP`] reaches.
    pub depths: Vec<[f32; 2]>,
    unsorted: Visible,
    sorter: Sorter,
}

impl Shell {
    /// How many of its lights are among the `kept` nearest.
    pub fn kept(&self, kept: usize) -> usize {
        self.len.min(kept.saturating_sub(self.first))
    }
}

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
pub(super) fn run<S: Simd>(simd: S, frame: &Frame, job: usize, shell: &mut Shell) {
    let lights = if let ([only], 1) = (&*frame.chunks, frame.shells.len()) {
        shell.first = 0;
        &only.lights
    } else {
        let keys = key_range(&frame.chunks, job, frame.shells.len());
        shell.first = outlined!(simd, collect(simd, &frame.chunks, keys, &mut shell.unsorted));
        &shell.unsorted
    };
    shell.len = lights.len;
    let len = shell.kept(frame.kept);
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
    outlined!(simd, transform(simd, &frame.volume, len, shell));
}

/// Copies the lights whose keys are in a range, and returns how many have lower keys.
#[inline(always)]
fn collect<S: Simd>(simd: S, chunks: &[Box<Chunk>], keys: Range<u32>, out: &mut Visible) -> usize {
    let (mut nearer, mut places) = (0, [0; RUN + PAD]);
    out.len = 0;
    for chunk in chunks.iter().map(|chunk| &chunk.lights) {
        for start in (0..chunk.len).step_by(RUN) {
            let (spheres, rows, out_keys) = out.ends();
            let mut found = 0;
            for at in batches::<S, RUN>(chunk.len - start).map(|at| start + at) {
                let (key, place) = (load_words(simd, &chunk.key, at), counting(simd, at));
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
fn transform<S: Simd>(simd: S, volume: &Volume, len: usize, shell: &mut Shell) {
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

#[derive(Default)]
struct Sorter {
    counts: Vec<u32>,
    halfway: Vec<u32>,
    order: Vec<u32>,
}

impl Sorter {
    /// The places of the keys, nearest first.
    #[inline(always)]
    fn order(&mut self, keys: &[u32]) -> &[u32] {
        let (least, greatest) = keys.iter().fold((u32::MAX, 0), |(least, greatest), &key| {
            (least.min(key >> ROW_BITS), greatest.max(key >> ROW_BITS))
        });
        let span = (greatest - least) as usize + 1;
        let distances = keys.iter().map(|key| (key >> ROW_BITS) - least).zip(0..);
        let order = room(&mut self.order, keys.len());
        let counts = room(&mut self.counts, (4 * keys.len()).clamp(1024, 1 << 17));
        let halfway = room(&mut self.halfway, keys.len());
        if span <= 4 * keys.len() {
            counting_sort(distances, &mut counts[..span], order);
        } else {
            // Few lights over many distances: two passes with short tables cost less than one.
            let bits = span.ilog2().div_ceil(2);
            let low = distances
                .map(|(key, place)| (key % (1 << bits), (key >> bits) << PLACE_BITS | place));
            counting_sort(low, &mut counts[..1 << bits], halfway);
            let high = halfway.iter().map(|item| (item >> PLACE_BITS, item % (1 << PLACE_BITS)));
            counting_sort(high, &mut counts[..=span >> bits], order);
        }
        order
    }
}

/// Writes the values of (digit, value) pairs in the order of their digits.
#[inline(always)]
fn counting_sort(
    items: impl Iterator<Item = (u32, u32)> + Clone,
    counts: &mut [u32],
    out: &mut [u32],
) {
    counts.fill(0);
    for (digit, _) in items.clone() {
        counts[digit as usize] += 1;
    }
    let mut total = 0;
    for count in counts.iter_mut() {
        total += std::mem::replace(count, total);
    }
    for (digit, value) in items {
        let next = &mut counts[digit as usize];
        out[std::mem::replace(next, *next + 1) as usize] = value;
    }
}
