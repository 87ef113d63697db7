//! Orders the visible lights by distance, with a stable counting sort. With several threads, each
//! takes one shell of distances, so there is nothing to merge.

use fearless_simd::prelude::*;

use super::cull::Visible;
use super::frame::Frame;
use super::simd::*;
use super::volume::Volume;

/// The bits of a key below its distance.
const ROW_BITS: u32 = 14;

/// The bits of a light's place among the visible ones.
const PLACE_BITS: u32 = crate::light::MAX_LOCAL_LIGHTS.ilog2();

/// The fewest lights that are worth a job.
const JOB_LIGHTS: usize = 1024;

/// Sorted lights that share one range of depths, by which a slice can pass over them.
pub(super) const GROUP: usize = 64;

/// The squared distance to nine bits of mantissa, which tells apart distances that differ by 0.1%.
/// Below it are the row's high bits, so that shells can split lights that are equally far.
#[inline(always)]
pub(super) fn key<S: Simd>([x, y, z]: [Floats<S>; 3], row: Words<S>) -> Words<S> {
    let distance = x.mul_add(x, y.mul_add(y, z * z)).to_bits();
    (distance & (u32::MAX << ROW_BITS)) | (row >> (PLACE_BITS - ROW_BITS))
}

/// A run of the sorted lights.
#[derive(Default)]
pub(super) struct Shell {
    /// The rank of its first light.
    pub first: usize,
    pub len: usize,
    /// Camera-relative x, y and z.
    pub relative: [Vec<f32>; 3],
    /// The same in the [`Volume`]'s space.
    pub center: [Vec<f32>; 3],
    /// Negative for a cone.
    pub radius: Vec<f32>,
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

/// Picks keys that cut the visible lights into shells of about equal size.
pub(super) fn choose_splitters(chunks: &[Box<Visible>], seats: usize, splitters: &mut Vec<u32>) {
    let visible: usize = chunks.iter().map(|chunk| chunk.len).sum();
    let shells = (visible / JOB_LIGHTS).clamp(1, seats);
    splitters.clear();
    splitters.push(0);
    if shells > 1 {
        let keys = chunks.iter().flat_map(|chunk| &chunk.key[..chunk.len]);
        splitters.extend(keys.step_by((visible / (64 + 8 * shells)) | 1));
        splitters.sort_unstable();
        for shell in 1..shells {
            splitters[shell] = splitters[shell * splitters.len() / shells];
        }
        splitters.truncate(shells);
    }
    splitters.push(u32::MAX);
}

#[inline(always)]
pub(super) fn run<S: Simd>(simd: S, frame: &Frame, job: usize, shell: &mut Shell) {
    let lights = if let ([only], 1) = (&*frame.chunks, frame.shells.len()) {
        shell.first = 0;
        only
    } else {
        let keys = frame.splitters[job]..frame.splitters[job + 1];
        shell.first = outlined!(simd, collect(simd, &frame.chunks, keys, &mut shell.unsorted));
        &shell.unsorted
    };
    shell.len = lights.len;
    let len = shell.kept(frame.kept);
    if len == 0 {
        return shell.depths.clear();
    }

    let order = &outlined!(simd, shell.sorter.order(&lights.key[..lights.len]))[..len];
    let [x, y, z] = &mut shell.relative;
    for (from, to) in lights.sphere.iter().zip([x, y, z, &mut shell.radius]) {
        gather(from, order, to);
    }
    gather(&lights.row, order, &mut shell.row);
    outlined!(simd, transform(simd, &frame.volume, len, shell));
}

/// Copies the lights whose keys are in a range, and returns how many have lower keys.
#[inline(always)]
fn collect<S: Simd>(
    simd: S,
    chunks: &[Box<Visible>],
    keys: std::ops::Range<u32>,
    out: &mut Visible,
) -> usize {
    let (mut found, mut nearer) = (0, 0);
    for chunk in chunks {
        for start in (0..chunk.len).step_by(1024) {
            let (mut sphere, rows, out_keys) = out.room(found + 1024);
            for at in (start..chunk.len.min(start + 1024)).step_by(lanes::<S>()) {
                let key = load_words(simd, &chunk.key, at);
                let real = counting(simd, at).simd_lt(chunk.len as u32);
                let chosen = real & key.simd_ge(keys.start) & key.simd_lt(keys.end);
                nearer += count(real & key.simd_lt(keys.start));
                if chosen.any_true() {
                    for (to, from) in sphere.iter_mut().zip(&chunk.sphere) {
                        store(load(simd, from, at).compress(chosen), to, found);
                    }
                    store(load_words(simd, &chunk.row, at).compress(chosen), rows, found);
                    store(key.compress(chosen), out_keys, found);
                    found += count(chosen);
                }
            }
        }
    }
    out.len = found;
    nearer
}

/// Pads the last group with copies of the last light, which leave its depths as they are.
fn gather<T: bytemuck::Pod>(from: &[T], order: &[u32], to: &mut Vec<T>) {
    let (sorted, padding) = room(to, order.len().next_multiple_of(GROUP)).split_at_mut(order.len());
    for (to, &place) in sorted.iter_mut().zip(order) {
        *to = from[place as usize];
    }
    padding.fill(sorted[order.len() - 1]);
}

#[inline(always)]
fn transform<S: Simd>(simd: S, volume: &Volume, len: usize, shell: &mut Shell) {
    let len = len.next_multiple_of(GROUP);
    let [x, y, z] = shell.relative.each_ref().map(|column| &column[..len]);
    let center = shell.center.each_mut().map(|column| room(column, len));
    shell.depths.clear();
    for group in (0..len).step_by(GROUP) {
        let (mut least, mut greatest) = (splat(simd, f32::MAX), splat(simd, f32::MIN));
        for at in (group..group + GROUP).step_by(lanes::<S>()) {
            let relative = [load(simd, x, at), load(simd, y, at), load(simd, z, at)];
            let depth = dot::<S>(relative, volume.axes[2], 0.0);
            store(dot::<S>(relative, volume.axes[0], 0.0), center[0], at);
            store(dot::<S>(relative, volume.axes[1], 0.0), center[1], at);
            store(depth, center[2], at);
            let radius = load(simd, &shell.radius, at).abs();
            (least, greatest) = (least.min(depth - radius), greatest.max(depth + radius));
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
        if span <= 2 * keys.len() {
            counting_sort(distances, room(&mut self.counts, span), order);
        } else {
            // Few lights over many distances: two passes with short tables cost less than one.
            let bits = span.ilog2().div_ceil(2);
            let halfway = room(&mut self.halfway, keys.len());
            let low = distances
                .map(|(key, place)| (key % (1 << bits), (key >> bits) << PLACE_BITS | place));
            counting_sort(low, room(&mut self.counts, 1 << bits), halfway);
            let high = halfway.iter().map(|item| (item >> PLACE_BITS, item % (1 << PLACE_BITS)));
            counting_sort(high, room(&mut self.counts, (span >> bits) + 1), order);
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
        out[*next as usize] = value;
        *next += 1;
    }
}
