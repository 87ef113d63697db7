//! Cuts the intersect stage into jobs.

use std::ops::Range;

use super::volume::ViewVolume;

/// A block of lights pays for every row that any of them touches, so tall slices are cut into
/// bands.
const BAND_ROWS: usize = 12;

/// The [`Piece::cost`] of a slice with no lights, and the least that is worth a part of its own.
pub(super) const EMPTY_COST: usize = 500;
const PART_COST: usize = 40_000;

/// Every part adds a short copy to each of its cells in the merge.
pub(super) const MAX_PARTS: usize = 16;

/// A slice, or a band of its rows. A slice that dominates the build is split further, into parts
/// with nearer and farther lights.
#[derive(Clone, Debug)]
pub(super) struct Region {
    pub slice: usize,
    pub rows: Range<usize>,
    /// Which of how many shares of the slice's lights it takes.
    pub part: usize,
    pub parts: usize,
}

/// Where a region's lists lie among those of its thread.
#[derive(Clone, Debug, Default)]
pub(super) struct Piece {
    pub region: usize,
    /// Empty if no light touches the region.
    pub cells: Range<usize>,
    pub indices: Range<usize>,
    /// The lights that touch it.
    pub lights: usize,
}

impl Piece {
    /// About how long it took, in tenths of a nanosecond.
    pub fn cost(&self) -> usize {
        45 * self.lights + 2 * self.indices.len() + 10 * self.cells.len()
    }
}

/// Cuts the grid into regions, and shares them out among the seats by the cost of each slice.
pub(super) fn plan(
    volume: &ViewVolume,
    costs: &[usize],
    seats: usize,
    regions: &mut Vec<Region>,
    ends: &mut Vec<usize>,
) {
    let total: usize = costs.iter().sum();
    regions.clear();
    ends.clear();
    let bands = volume.rows.div_ceil(BAND_ROWS);
    let job_cost = if seats > 1 { (total / (2 * seats)).max(PART_COST) } else { total };
    // The first seat gets more than its share: its near slices are small, and even out the finish.
    let surplus = total / 6;
    let mut planned = 0;
    for (slice, &cost) in costs.iter().enumerate() {
        let parts =
            if cost > job_cost { cost.div_ceil(job_cost * bands).min(MAX_PARTS) } else { 1 };
        let mut top = 0;
        for band in 1..=bands {
            let bottom = if band == bands { volume.rows } else { band * volume.rows / bands };
            for part in 0..parts {
                if seats > 1 {
                    let share = cost / (bands * parts);
                    if (planned + share / 2) * seats > total * (ends.len() + 1) + surplus {
                        ends.push(regions.len());
                    }
                    planned += share;
                }
                regions.push(Region { slice, rows: top..bottom, part, parts });
            }
            top = bottom;
        }
    }
    ends.resize(seats, regions.len());
}
