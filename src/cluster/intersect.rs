//! One job finds the lists of one [`Region`](super::region::Region).
//!
//! It picks the lights that touch the region, a [`Block`] at a time and nearest first. [`Spans`]
//! finds the columns that each light covers in each row, and [`Lists`] turns those into a list for
//! each cluster. No light is tested against a single cluster.

use fearless_simd::prelude::*;

use super::block::{Block, GroupShare};
use super::lists::Lists;
use super::region::Piece;
use super::simd::*;
use super::spans::Spans;
use super::state::BuildState;

/// One thread's scratch and output.
#[derive(Default)]
pub(super) struct Intersector {
    block: Block,
    spans: Spans,
    pub lists: Lists,
    pieces: Vec<Piece>,
    attempt: u64,
}

impl Intersector {
    /// Starts afresh, unless this thread has been in this attempt before.
    pub fn join(&mut self, attempt: u64) {
        if std::mem::replace(&mut self.attempt, attempt) != attempt {
            self.lists.clear();
            self.pieces.clear();
        }
    }

    pub fn pieces(&self, attempt: u64) -> &[Piece] {
        if self.attempt == attempt { &self.pieces } else { &[] }
    }
}

#[inline(always)]
pub(super) fn run<S: Simd>(simd: S, state: &BuildState, job: usize, intersector: &mut Intersector) {
    let Intersector { block, spans, lists, pieces, .. } = intersector;
    let region = &state.regions[job];
    let (first_cell, first_index) = lists.lengths();
    let (mut lights, mut shells) = (0, state.shells.iter().peekable());
    let (mut next_group, mut share) = (0, GroupShare::new(state, region));
    while shells.peek().is_some() && !state.pair_limit.is_spent() {
        block.len = 0;
        while let Some(shell) = shells.peek()
            && block.fill(simd, state, region, shell, &mut next_group, &mut share)
        {
            shells.next();
            next_group = 0;
        }
        if block.len > 0 {
            lights += block.len;
            outlined!(simd, spans.find(simd, state, region, block, lists));
        }
    }
    if lights > 0 {
        outlined!(simd, lists.finish(simd, state, region));
    }
    let (cells, indices) = lists.lengths();
    let (cells, indices) = (first_cell..cells, first_index..indices);
    pieces.push(Piece { region: job, cells, indices, lights });
}
