//! Ways to cut a set of boxes in two.
//!
//! Binning follows Wald, "On fast Construction of SAH-based Bounding Volume Hierarchies", 2007.

use std::ops::Range;

use glam::Vec3A;

use super::bounds::Bounds;
use super::format::WIDTH;
use crate::jobs::Workers;

const BINS: usize = 16;
const ITEMS_PER_JOB: usize = 1 << 14;

/// A box with a number, which rides in the spare lane.
#[derive(Clone, Copy)]
pub(super) struct Item {
    min: glam::Vec4,
    max: Vec3A,
}

impl Item {
    /// Keeps the number from reading as a subnormal, on which arithmetic is slow.
    const NORMAL: u32 = 1 << 30;

    pub fn new(bounds: Bounds, id: usize) -> Self {
        Self { min: bounds.min.extend(f32::from_bits(id as u32 | Self::NORMAL)), max: bounds.max }
    }

    pub fn id(&self) -> usize {
        (self.min.w.to_bits() & !Self::NORMAL) as usize
    }

    pub fn bounds(&self) -> Bounds {
        Bounds { min: Vec3A::from_vec4(self.min), max: self.max }
    }

    /// Orders items as their centres are ordered along an axis.
    fn key(&self, axis: usize) -> i32 {
        let bits = (self.min[axis] + self.max[axis]).to_bits() as i32;
        bits ^ ((bits >> 31) & i32::MAX)
    }
}

/// A run of items.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub start: usize,
    pub len: usize,
    pub bounds: Bounds,
    centers: Bounds,
}

impl Part {
    pub const EMPTY: Self =
        Self { start: 0, len: 0, bounds: Bounds::EMPTY, centers: Bounds::EMPTY };

    pub fn new(items: &[Item], range: Range<usize>) -> Self {
        let mut part = Self { start: range.start, len: range.len(), ..Self::EMPTY };
        for bounds in items[range].iter().map(Item::bounds) {
            part.bounds = part.bounds.union(bounds);
            part.centers = part.centers.union(Bounds::point(bounds.center()));
        }
        part
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.len
    }

    fn cut(&self, items: &[Item], left: usize) -> [Self; 2] {
        let Range { start, end } = self.range();
        [Self::new(items, start..start + left), Self::new(items, start + left..end)]
    }

    fn absorb(&mut self, other: &Self) {
        self.len += other.len;
        self.bounds = self.bounds.union(other.bounds);
        self.centers = self.centers.union(other.centers);
    }

    /// Parts the first `left` items along the longest axis from the others.
    pub fn split_at(&self, items: &mut [Item], left: usize) -> [Self; 2] {
        let axis = self.centers.half_size().max_position();
        items[self.range()].select_nth_unstable_by_key(left, |item| item.key(axis));
        self.cut(items, left)
    }

    /// For what fits in one node: tries every cut that leaves at most `slots` leaves of `leaf` items.
    pub fn split_swept(&self, items: &mut [Item], leaf: usize, slots: usize) -> [Self; 2] {
        const MOST: usize = WIDTH * WIDTH;
        let own = &mut items[self.range()];
        let (mut best, mut best_order) = ((f32::INFINITY, 0, 0), [(0, 0); MOST]);
        for axis in 0..3 {
            let mut order = [(0, 0u8); MOST];
            (0..self.len).for_each(|at| order[at] = (own[at].key(axis), at as u8));
            order[..self.len].sort_unstable_by_key(|&(key, _)| key);
            let bounds_at = |at: usize| own[order[at].1 as usize].bounds();
            let (mut right_areas, mut bounds) = ([0.0; MOST], Bounds::EMPTY);
            for at in (1..self.len).rev() {
                bounds = bounds.union(bounds_at(at));
                right_areas[at] = bounds.area();
            }
            let (before, mut bounds) = (best, Bounds::EMPTY);
            for (left, right_area) in right_areas.iter().enumerate().take(self.len).skip(1) {
                bounds = bounds.union(bounds_at(left - 1));
                let leaves = [left, self.len - left].map(|count| count.div_ceil(leaf));
                let cost = bounds.area() * leaves[0] as f32 + right_area * leaves[1] as f32;
                let candidate = (cost, leaves[0] + leaves[1], left);
                if candidate.1 <= slots && candidate < best {
                    best = candidate;
                }
            }
            if best != before {
                best_order = order;
            }
        }
        let mut unsorted = [own[0]; MOST];
        unsorted[..self.len].copy_from_slice(own);
        own.iter_mut().zip(best_order).for_each(|(item, (_, at))| *item = unsorted[at as usize]);
        self.cut(items, best.2)
    }

    /// The cut with the least surface area cost, where up to `leaf` items count as one.
    pub fn split_binned(&self, items: &mut [Item], leaf: usize, workers: Workers) -> [Self; 2] {
        let scale = (BINS as f32 * 0.999 / self.centers.half_size()).min(Vec3A::MAX);
        let origin = self.centers.min * 0.5;
        let position = |item: &Item| (item.bounds().center() * 0.5 - origin) * scale;
        let fill = |items: &[Item]| {
            let mut bins = Bins::EMPTY;
            items.iter().for_each(|item| bins.add(position(item), item.bounds()));
            bins
        };
        let own = &mut items[self.range()];
        let is_large = self.len > 2 * ITEMS_PER_JOB;
        let bins = match is_large {
            true => {
                workers.map(own.chunks(ITEMS_PER_JOB), fill).iter().fold(Bins::EMPTY, Bins::sum)
            }
            false => fill(own),
        };
        let Some((axis, bin)) = bins.best_cut(self.len, leaf) else {
            return self.split_at(items, (self.len / 2).next_multiple_of(leaf));
        };
        let cut = |items: &mut [Item]| {
            let mut left = 0;
            for at in 0..items.len() {
                let goes_left = position(&items[at])[axis] < bin as f32;
                items.swap(left, at);
                left += usize::from(goes_left);
            }
            [Self::new(items, 0..left), Self::new(items, left..items.len())]
        };
        let [left, right] = match is_large {
            true => gather(&workers.map(own.chunks_mut(ITEMS_PER_JOB), cut), own),
            false => cut(own),
        };
        [Self { start: self.start, ..left }, Self { start: self.start + left.len, ..right }]
    }
}

/// Brings together the left sides of runs that were cut one by one.
fn gather(runs: &[[Part; 2]], items: &mut [Item]) -> [Part; 2] {
    let [mut left, mut right] = [Part::EMPTY; 2];
    for [run_left, run_right] in runs {
        let swapped = run_left.len.min(right.len);
        let (front, back) = items[left.len..].split_at_mut(right.len + run_left.len - swapped);
        front[..swapped].swap_with_slice(&mut back[..swapped]);
        left.absorb(run_left);
        right.absorb(run_right);
    }
    [left, right]
}

/// By axis.
struct Bins {
    bounds: [[Bounds; BINS]; 3],
    counts: [[u32; BINS]; 3],
}

impl Bins {
    const EMPTY: Self = Self { bounds: [[Bounds::EMPTY; BINS]; 3], counts: [[0; BINS]; 3] };

    fn add(&mut self, position: Vec3A, bounds: Bounds) {
        for (axis, position) in position.to_array().into_iter().enumerate() {
            let bin = (position as u8 as usize).min(BINS - 1);
            self.bounds[axis][bin] = self.bounds[axis][bin].union(bounds);
            self.counts[axis][bin] += 1;
        }
    }

    fn sum(mut self, other: &Self) -> Self {
        for (axis, bin) in (0..3).flat_map(|axis| (0..BINS).map(move |bin| (axis, bin))) {
            self.bounds[axis][bin] = self.bounds[axis][bin].union(other.bounds[axis][bin]);
            self.counts[axis][bin] += other.counts[axis][bin];
        }
        self
    }

    /// The axis, and the first bin of the right side. `None` if all items share a bin.
    fn best_cut(&self, total: usize, leaf: usize) -> Option<(usize, usize)> {
        let steps = |count: usize| (count.div_ceil(leaf) + count.div_ceil(leaf * WIDTH)) as f32;
        let (mut best, mut least) = (None, (f32::INFINITY, 0));
        for (axis, (bins, counts)) in self.bounds.iter().zip(&self.counts).enumerate() {
            let (mut right_areas, mut bounds) = ([0.0; BINS], Bounds::EMPTY);
            for bin in (1..BINS).rev() {
                bounds = bounds.union(bins[bin]);
                right_areas[bin] = bounds.area();
            }
            let (mut left, mut bounds) = (0, Bounds::EMPTY);
            for bin in (1..BINS).filter(|bin| counts[bin - 1] > 0) {
                (left, bounds) = (left + counts[bin - 1] as usize, bounds.union(bins[bin - 1]));
                let cost = bounds.area() * steps(left) + right_areas[bin] * steps(total - left);
                let candidate = (cost, left.abs_diff(total - left));
                if left < total && candidate < least {
                    (best, least) = (Some((axis, bin)), candidate);
                }
            }
        }
        best
    }
}
