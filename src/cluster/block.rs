//! Picks the lights that touch a region, as many at a time as stay in the first-level cache.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::region::Region;
use super::shell::{GROUP, Group, Shell};
use super::simd::*;
use super::state::BuildState;

/// The most lights in a block.
pub(super) const BLOCK: usize = 320;

/// A column of a block.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Column<T>(pub [T; BLOCK + PAD]);

impl<T: Copy + Default> Default for Column<T> {
    fn default() -> Self {
        Self([T::default(); BLOCK + PAD])
    }
}

impl<T> AsRef<[T]> for Column<T> {
    #[inline(always)]
    fn as_ref(&self) -> &[T] {
        &self.0
    }
}

impl Column<f32> {
    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, at: usize) -> Floats<S> {
        load(simd, &self.0, at)
    }
}

impl<T> Column<T> {
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, at: usize, value: impl SimdBase<S, Element = T>) {
        store(value, &mut self.0, at);
    }
}

/// Lights that touch the region, nearest first.
#[derive(Default)]
pub(super) struct Block {
    /// The centre, then the radius, which is negative for a cone.
    pub sphere: [Column<f32>; 4],
    pub rank: Column<u32>,
    pub len: usize,
}

#[inline(always)]
fn overlaps([least, greatest]: [f32; 2], near: f32, far: f32) -> bool {
    (least <= far) & (greatest >= near)
}

/// Picks a region's part from among the groups that overlap its slice.
pub(super) struct GroupShare {
    taken: Range<usize>,
    seen: usize,
}

impl GroupShare {
    #[inline(always)]
    pub fn new(state: &BuildState, &Region { slice, part, parts, .. }: &Region) -> Self {
        if parts == 1 {
            return Self { taken: 0..usize::MAX, seen: 0 };
        }
        let (near, far) = (state.volume.edges[slice], state.volume.edges[slice + 1]);
        let count = |shell: &Shell| {
            let groups = shell.depths[..shell.kept(state.kept).div_ceil(GROUP)].iter();
            groups.filter(|&&depths| overlaps(depths, near, far)).count()
        };
        let groups: usize = state.shells.iter().map(|shell| count(shell)).sum();
        Self { taken: part * groups / parts..(part + 1) * groups / parts, seen: 0 }
    }

    #[inline(always)]
    fn takes_next(&mut self) -> bool {
        self.seen += 1;
        self.taken.contains(&(self.seen - 1))
    }
}

impl Block {
    /// Adds the shell's lights that touch the region, from the `next` group on. Returns whether the
    /// shell ran out before the block's room did.
    #[inline(always)]
    pub fn fill<S: Simd>(
        &mut self,
        simd: S,
        state: &BuildState,
        region: &Region,
        shell: &Shell,
        next: &mut usize,
        share: &mut GroupShare,
    ) -> bool {
        let volume = &state.volume;
        let (near, far) = (volume.edges[region.slice], volume.edges[region.slice + 1]);
        let is_band = region.rows.len() < volume.rows;
        let sides = is_band.then(|| {
            let side = |row| volume.side_plane(volume.row_edge(row));
            [-side(region.rows.start), side(region.rows.end)]
        });
        let kept = shell.kept(state.kept);
        let (first, groups) = (shell.first, &shell.depths[..kept.div_ceil(GROUP)]);
        let mut len = self.len;
        for (group, &depths) in (*next..).zip(&groups[*next..]) {
            if !overlaps(depths, near, far) {
                continue;
            }
            if len > BLOCK - GROUP {
                (self.len, *next) = (len, group);
                return false;
            }
            if !share.takes_next() {
                continue;
            }
            let Group(columns) = &shell.groups[group];
            let mut rank = counting(simd, first + group * GROUP);
            for at in batches::<S, GROUP>(GROUP) {
                let sphere @ [_, y, z, radius] = load_spheres(simd, columns, at);
                let mut outside = (splat(simd, near) - z).max(z - far);
                if let Some(sides) = sides {
                    for side in sides {
                        outside = outside.max(y.mul_add(side.x, z.mul_add(side.y, side.z)));
                    }
                }
                let touches = outside.simd_le(radius.abs()) & is_below::<S>(rank, first + kept);
                self.put::<S>((sphere, rank), touches, len);
                len += count(touches);
                rank += lanes::<S>() as u32;
            }
        }
        self.len = len;
        true
    }

    /// Stores the chosen lanes of spheres and ranks from `at` on.
    #[inline(always)]
    pub fn put<S: Simd>(&mut self, lights: ([Floats<S>; 4], Uints<S>), chosen: Mask<S>, at: usize) {
        let [x, y, z, radius] = &mut self.sphere;
        let columns = [&mut x.0[..], &mut y.0, &mut z.0, &mut radius.0];
        append::<S>(lights, chosen, (columns, &mut self.rank.0), at.min(BLOCK));
    }
}
