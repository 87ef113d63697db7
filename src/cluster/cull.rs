//! Tests every enabled light's sphere against the frustum, and packs the survivors together.

use fearless_simd::prelude::*;

use super::frame::Frame;
use super::simd::*;
use super::sort;
use crate::light::MAX_RANGE;

/// The fewest rows that are worth a job.
const JOB_ROWS: usize = 2048;

/// Rows tested between checks that the output has room.
const RUN: usize = 1024;

/// Lights that may be seen, in the order of their rows.
#[derive(Default)]
pub(super) struct Visible {
    /// The camera-relative x, y and z, then the radius with its margin and the cone's sign.
    pub sphere: [Vec<f32>; 4],
    pub row: Vec<u32>,
    /// See [`sort::key`].
    pub key: Vec<u32>,
    pub len: usize,
    /// Lights whose position is not finite.
    pub skipped: usize,
}

impl Visible {
    /// The columns, with room for `len` lights and padding.
    #[inline(always)]
    pub fn room(&mut self, len: usize) -> ([&mut [f32]; 4], &mut [u32], &mut [u32]) {
        let len = len + PAD;
        let [x, y, z, radius] = &mut self.sphere;
        let sphere = [room(x, len), room(y, len), room(z, len), room(radius, len)];
        (sphere, room(&mut self.row, len), room(&mut self.key, len))
    }
}

pub(super) fn job_count(rows: usize, seats: usize) -> usize {
    // Two jobs a seat let a fast thread relieve a slow one.
    if seats == 1 { 1 } else { (rows / JOB_ROWS).clamp(1, 2 * seats) }
}

#[inline(always)]
pub(super) fn run<S: Simd>(simd: S, frame: &Frame, job: usize, out: &mut Visible) {
    let share = frame.enabled.div_ceil(frame.chunks.len()).next_multiple_of(PAD);
    let (start, end) = ((job * share).min(frame.enabled), ((job + 1) * share).min(frame.enabled));
    let whole = end - (end - start) % PAD;
    let bounds = frame.bounds();
    let columns = [&bounds.x, &bounds.y, &bounds.z, &bounds.reach, &bounds.glow];
    (out.len, out.skipped) = (0, 0);

    // The last few rows are padded with lights of no reach.
    let tail = columns.map(|column| {
        let mut padded = [0.0; PAD];
        padded[..end - whole].copy_from_slice(&column[whole..end]);
        padded
    });
    let runs = (start..whole).step_by(RUN);
    let runs = runs.map(|at| (at, columns.map(|column| &column[at..whole.min(at + RUN)])));
    for (first_row, run) in runs.chain([(whole, tail.each_ref().map(|column| &column[..]))]) {
        outlined!(simd, test(simd, frame, run, first_row, out));
    }
}

#[inline(always)]
fn test<S: Simd>(simd: S, frame: &Frame, run: [&[f32]; 5], first_row: usize, out: &mut Visible) {
    let volume = &frame.volume;
    let sides = volume.sides();
    let (near, far) = (volume.edges[0], volume.edges[volume.slices()]);
    let growth = volume.stretch * (1.0 + 2.0 * volume.slack_per_depth);
    let len = run[0].len();
    let [xs, ys, zs, reaches, glows] = run.map(|column| &column[..len]);
    let (first, mut finite) = (out.len, 0);
    let ([out_x, out_y, out_z, out_radius], out_row, out_key) = out.room(first + len);

    let mut found = first;
    for batch in 0..len / lanes::<S>() {
        let at = batch * lanes::<S>();
        let x = load(simd, xs, at) - volume.eye.x;
        let y = load(simd, ys, at) - volume.eye.y;
        let z = load(simd, zs, at) - volume.eye.z;
        let signed_reach = load(simd, reaches, at);
        let mut reach = signed_reach.abs();
        if let Some(scale) = frame.glow_scale {
            reach += (load(simd, glows, at) * scale).min(MAX_RANGE);
        }

        let depth = dot::<S>([x, y, z], volume.axes[2], 0.0);
        let mut inside = (depth - near).min(splat(simd, far) - depth);
        for side in sides {
            inside = inside.min(dot::<S>([x, y, z], side.truncate(), side.w));
        }
        let slack = depth.abs().mul_add(volume.slack_per_depth, volume.slack);
        let radius = reach.mul_add(growth, slack);
        // A position that is not finite makes the depth so, and then the sum below is NaN.
        let visible = (inside + radius).simd_ge(0.0) & reach.simd_gt(0.0);
        finite += count(depth.abs().simd_lt(f32::INFINITY));

        store(x.compress(visible), out_x, found);
        store(y.compress(visible), out_y, found);
        store(z.compress(visible), out_z, found);
        store(radius.copysign(signed_reach).compress(visible), out_radius, found);
        store(counting(simd, first_row + at).compress(visible), out_row, found);
        found += count(visible);
    }

    for at in (first..found).step_by(lanes::<S>()) {
        let position = [load(simd, out_x, at), load(simd, out_y, at), load(simd, out_z, at)];
        store(sort::key::<S>(position, load_words(simd, out_row, at)), out_key, at);
    }
    out.len = found;
    out.skipped += len - finite;
}
