//! Lays the regions' lists end to end. The jobs have counted each cluster's lights, so a prefix sum
//! over the regions is all that is left before placing them.

use bytemuck::Pod;

use super::Cell;
use super::frame::Frame;
use super::intersect::Piece;

/// The pieces of a build in the order of their regions, each with the seat that holds it.
#[derive(Default)]
pub(super) struct Layout {
    pieces: Vec<(usize, Piece)>,
}

impl Layout {
    /// Returns the number of pairs.
    pub fn collect(&mut self, frame: &Frame) -> usize {
        self.pieces.resize(frame.regions.len(), Default::default());
        for (seat, worker) in frame.workers.iter().enumerate() {
            for piece in worker.pieces(frame.attempt) {
                self.pieces[piece.region] = (seat, piece.clone());
            }
        }
        self.pieces.iter().map(|(_, piece)| piece.indices.len()).sum()
    }

    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.pieces.iter().map(|(_, piece)| piece)
    }

    /// The index list, a region at a time.
    pub fn indices<'a, T: Pod>(&'a self, frame: &'a Frame) -> impl Iterator<Item = &'a [T]> {
        let pieces = self.pieces.iter();
        pieces.map(|(seat, piece)| &frame.workers[*seat].lists.indices()[piece.indices.clone()])
    }

    /// Writes every cell and index once, in order, and reads neither buffer.
    #[inline(always)]
    pub fn place(&self, frame: &Frame, mut cells: &mut [Cell], indices: &mut [u32]) {
        let mut offset = 0u32;
        for ((seat, piece), region) in self.pieces.iter().zip(&frame.regions) {
            let count = region.rows.len() * frame.volume.columns;
            let to = cells.split_off_mut(..count).expect("the size was checked");
            if piece.cells.is_empty() {
                to.fill(Cell { offset, count: 0 });
                continue;
            }
            let shift = offset.wrapping_sub(piece.indices.start as u32);
            let ends = &frame.workers[*seat].lists.ends()[piece.cells.clone()];
            to[0] = Cell { offset, count: ends[0] - piece.indices.start as u32 };
            for ((to, start), end) in to[1..].iter_mut().zip(ends).zip(&ends[1..]) {
                *to = Cell { offset: start.wrapping_add(shift), count: end - start };
            }
            offset += piece.indices.len() as u32;
        }
        match frame.is_wide() {
            true => self.concatenate::<u32>(frame, indices),
            false => self.concatenate::<u16>(frame, bytemuck::cast_slice_mut(indices)),
        }
    }

    fn concatenate<T: Pod>(&self, frame: &Frame, mut out: &mut [T]) {
        for run in self.indices(frame) {
            out.split_off_mut(..run.len()).expect("the size was checked").copy_from_slice(run);
        }
        // An odd number of 16-bit indices leaves half a word.
        out.fill(T::zeroed());
    }
}
