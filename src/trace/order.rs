//! Sorts points as a k-d tree does, a few levels at a time.
//!
//! In the end, every aligned run of a power of two is a cell of that tree, so runs of eight make
//! full nodes. It takes a fraction of the time of a build by surface area.

use glam::{Vec3, Vec3A};

use super::bounds::Bounds;
use super::format::WIDTH;
use crate::jobs::Workers;

const POINTS_PER_JOB: usize = 1 << 14;
/// So many of a cell's points show well enough which way it is longest.
const SAMPLES: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub position: Vec3,
    pub id: u32,
}

pub(super) struct Order {
    /// They may be moved between steps.
    pub points: Vec<Point>,
    /// The length of the runs that are cells so far.
    cell: usize,
}

impl Order {
    pub fn new(points: Vec<Point>) -> Self {
        Self { cell: points.len().next_power_of_two(), points }
    }

    pub fn is_done(&self) -> bool {
        self.cell <= WIDTH
    }

    /// Halves every cell up to so many times.
    pub fn advance(&mut self, levels: usize, workers: Workers) {
        puffin::profile_function!();
        for _ in 0..levels {
            if self.is_done() {
                return;
            }
            let cell = self.cell;
            workers.for_each(self.points.chunks_mut(cell.max(POINTS_PER_JOB)), |points| {
                points.chunks_mut(cell).for_each(|points| split(points, cell / 2));
            });
            self.cell /= 2;
        }
    }
}

fn split(points: &mut [Point], left: usize) {
    if points.len() > left {
        let samples = points.iter().step_by(points.len().div_ceil(SAMPLES));
        let bounds = Bounds::of(samples.map(|point| Bounds::point(Vec3A::from(point.position))));
        let axis = bounds.half_size().max_position();
        let key = |point: &Point| point.position.to_array()[axis];
        points.select_nth_unstable_by(left, |a, b| key(a).total_cmp(&key(b)));
    }
}
