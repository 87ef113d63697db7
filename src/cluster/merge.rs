//! Lays the regions' lists end to end. The jobs have counted each cluster's lights, so a prefix sum
//! over the regions is all that is left before placing them.

use bytemuck::{Pod, Zeroable};

use super::region::{MAX_PARTS, Piece};
use super::simd::room;
use super::stages::StageJobs;

/// One cluster's place in the index list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Cell {
    /// Its first index, counted in indices.
    pub offset: u32,
    /// The number of its lights.
    pub count: u32,
}

/// The pieces of a build in the order of their regions, each with the seat that holds it.
#[derive(Default)]
pub(super) struct ListLayout {
    pieces: Vec<(usize, Piece)>,
}

impl ListLayout {
    /// Returns the number of pairs.
    pub fn collect(&mut self, jobs: &StageJobs) -> usize {
        self.pieces.resize(jobs.state.regions.len(), Default::default());
        for (seat, intersector) in jobs.intersectors.iter().enumerate() {
            for piece in intersector.pieces(jobs.attempt) {
                self.pieces[piece.region] = (seat, piece.clone());
            }
        }
        self.pieces.iter().map(|(_, piece)| piece.indices.len()).sum()
    }

    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.pieces.iter().map(|(_, piece)| piece)
    }

    /// How many of the nearest lights have at most `max_indices` pairs between them.
    pub fn lights_within(
        &self,
        max_indices: usize,
        jobs: &StageJobs,
        counts: &mut Vec<u32>,
    ) -> usize {
        let counts = room(counts, jobs.state.kept);
        counts.fill(0);
        match jobs.state.is_wide() {
            true => self.indices::<u32>(jobs).flatten().for_each(|&i| counts[i as usize] += 1),
            false => self.indices::<u16>(jobs).flatten().for_each(|&i| counts[i as usize] += 1),
        }
        let mut total = 0;
        let fitting = counts.iter().take_while(|&&count| {
            total += count as usize;
            total <= max_indices
        });
        fitting.count()
    }

    /// Every index, a region at a time.
    fn indices<'a, T: Pod>(&'a self, jobs: &'a StageJobs) -> impl Iterator<Item = &'a [T]> {
        let pieces = self.pieces.iter();
        pieces.map(|(seat, piece)| &jobs.intersectors[*seat].lists.indices()[piece.indices.clone()])
    }

    /// Writes the cells and indices in order, and reads neither buffer.
    #[inline(always)]
    pub fn place(&self, jobs: &StageJobs, cells: &mut [Cell], indices: &mut [u32]) {
        match jobs.state.is_wide() {
            true => self.place_as::<u32>(jobs, cells, indices),
            false => self.place_as::<u16>(jobs, cells, bytemuck::cast_slice_mut(indices)),
        }
    }

    #[inline(always)]
    fn place_as<T: Pod>(&self, jobs: &StageJobs, mut cells: &mut [Cell], indices: &mut [T]) {
        let (mut offset, mut first) = (0, 0);
        while let Some(region) = jobs.state.regions.get(first) {
            let count = region.rows.len() * jobs.state.volume.columns;
            let cells = cells.split_off_mut(..count).expect("the size was checked");
            let pieces = self.pieces[first..first + region.parts].iter();
            let mut parts =
                pieces.filter(|(_, piece)| !piece.cells.is_empty()).map(|(seat, piece)| {
                    let lists = &jobs.intersectors[*seat].lists;
                    let ends = &lists.ends()[piece.cells.clone()];
                    PartLists { start: piece.indices.start, ends, indices: lists.indices() }
                });
            let all = parts.clone();
            match (parts.next(), parts.next()) {
                (None, _) => cells.fill(Cell { offset: offset as u32, count: 0 }),
                (Some(only), None) => offset = only.copy(cells, indices, offset),
                _ => offset = interleave(all, cells, indices, offset),
            }
            first += region.parts;
        }
        // An odd number of 16-bit indices leaves half a word.
        indices[offset..].fill(T::zeroed());
    }
}

/// A region's lists, among the others of its thread.
#[derive(Clone, Copy)]
struct PartLists<'a, T> {
    start: usize,
    ends: &'a [u32],
    indices: &'a [T],
}

impl<T: Pod> PartLists<'_, T> {
    /// Places the lists from `offset` on, and returns where they end.
    #[inline(always)]
    fn copy(self, cells: &mut [Cell], indices: &mut [T], offset: usize) -> usize {
        let shift = offset.wrapping_sub(self.start) as u32;
        cells[0] = Cell { offset: offset as u32, count: self.ends[0] - self.start as u32 };
        for ((cell, start), end) in cells[1..].iter_mut().zip(self.ends).zip(&self.ends[1..]) {
            *cell = Cell { offset: start.wrapping_add(shift), count: end - start };
        }
        let run = &self.indices[self.start..self.ends[cells.len() - 1] as usize];
        indices[offset..][..run.len()].copy_from_slice(run);
        offset + run.len()
    }
}

/// Joins the parts' lists cell by cell from `offset` on, and returns where they end.
#[inline(always)]
fn interleave<'a, T: Pod>(
    parts: impl Iterator<Item = PartLists<'a, T>>,
    cells: &mut [Cell],
    indices: &mut [T],
    mut offset: usize,
) -> usize {
    let mut cursors = [PartLists { start: 0, ends: &[], indices: &[] }; MAX_PARTS];
    let count = cursors.iter_mut().zip(parts).map(|(cursor, part)| *cursor = part).count();
    // The parts lie in other cores' caches. Asking for every line first overlaps the waits.
    for part in &cursors[..count] {
        let run = &part.indices[part.start..part.ends[cells.len() - 1] as usize];
        for bytes in [bytemuck::cast_slice::<_, u8>(part.ends), bytemuck::cast_slice(run)] {
            for line in (0..bytes.len()).step_by(64) {
                prefetch_index::prefetch_index(bytes, line);
            }
        }
    }
    for (index, cell) in cells.iter_mut().enumerate() {
        let start = offset;
        for part in &mut cursors[..count] {
            let end = part.ends[index] as usize;
            let from = &part.indices[part.start..];
            let len = end - std::mem::replace(&mut part.start, end);
            // A copy of fixed size needs no call. The next list overwrites what it copies too much.
            match (from.first_chunk::<32>(), indices[offset..].first_chunk_mut::<32>()) {
                (Some(from), Some(to)) if len <= 32 => *to = *from,
                _ => indices[offset..][..len].copy_from_slice(&from[..len]),
            }
            offset += len;
        }
        *cell = Cell { offset: start as u32, count: (offset - start) as u32 };
    }
    offset
}
