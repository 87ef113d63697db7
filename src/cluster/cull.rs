//! Tests every enabled light's sphere against the frustum, and packs the survivors together.

use fearless_simd::prelude::*;

use super::simd::*;
use super::state::BuildState;
use super::visible::{Chunk, RUN, sort_key};
use super::volume::{Sides, ViewVolume};
use crate::light::MAX_RANGE;

/// The fewest rows that are worth a job.
const JOB_ROWS: usize = 2048;

/// One thread's room for a run.
#[repr(C, align(64))]
pub(super) struct Scratch {
    radii: [f32; RUN],
    packed: [[f32; RUN + PAD]; 4],
    occupied: [u16; RUN / 4],
}

impl Default for Scratch {
    fn default() -> Self {
        Self { radii: [0.0; RUN], packed: [[0.0; RUN + PAD]; 4], occupied: [0; RUN / 4] }
    }
}

pub(super) fn job_count(rows: usize, seats: usize) -> usize {
    // Spare jobs let one thread relieve another, whose rows hold more that is visible.
    if seats == 1 { 1 } else { (rows / JOB_ROWS).clamp(1, (4 * seats).max(16)) }
}

#[inline(always)]
pub(super) fn run<S: Simd>(
    simd: S,
    state: &BuildState,
    job: usize,
    scratch: &mut Scratch,
    out: &mut Chunk,
) {
    let share = state.enabled.div_ceil(state.chunks.len()).next_multiple_of(PAD);
    let (start, end) = ((job * share).min(state.enabled), ((job + 1) * share).min(state.enabled));
    let whole = end - (end - start) % PAD;
    let bounds = state.bounds();
    let columns = [&bounds.x, &bounds.y, &bounds.z, &bounds.reach, &bounds.glow];
    (out.lights.len, out.skipped) = (0, 0);

    // The last few rows are padded with lights of no reach.
    let tail = columns.map(|column| {
        let mut padded = [0.0; PAD];
        padded[..end - whole].copy_from_slice(&column[whole..end]);
        padded
    });
    let runs = (start..whole).step_by(RUN);
    let runs = runs.map(|at| (at, columns.map(|column| &column[at..whole.min(at + RUN)])));
    for (first_row, run) in
        runs.chain((whole < end).then(|| (whole, tail.each_ref().map(|column| &column[..]))))
    {
        outlined!(simd, test(simd, state, run, first_row, scratch, out));
    }
}

/// Three short loops overlap better than one long one, and the last two see only what is visible.
#[inline(always)]
fn test<S: Simd>(
    simd: S,
    state: &BuildState,
    run: [&[f32]; 5],
    first_row: usize,
    scratch: &mut Scratch,
    out: &mut Chunk,
) {
    let volume = &state.volume;
    let ViewVolume { eye, axes: [_, _, ahead], sides, slack_per_depth, slack, .. } = *volume;
    let (near, far) = (volume.edges[0], volume.edges[volume.slices()]);
    let (growth, glow_scale) = (volume.stretch * (1.0 + 2.0 * slack_per_depth), state.glow_scale);
    let len = run[0].len().min(RUN) / PAD * PAD;
    let [xs, ys, zs, reaches, glows] = run.map(|column| &column[..len]);

    // The radius of each light, or 0 if it is out of sight, and the batches with any in sight.
    let Scratch { radii, packed, occupied } = scratch;
    let (mut occupied_count, mut finite) = (0, Ints::<S>::splat(simd, 0));
    for at in batches::<S, RUN>(len) {
        let [x, y, z, signed_reach] = load_spheres(simd, &[xs, ys, zs, reaches], at);
        let position = [x - eye.x, y - eye.y, z - eye.z];
        let mut reach = signed_reach.abs();
        if let Some(scale) = glow_scale {
            reach += (load(simd, glows, at) * scale).min(MAX_RANGE);
        }
        let depth = dot::<S>(position, ahead, 0.0);
        let mut outside = (splat(simd, near) - depth).max(depth - far);
        for Sides { across, shift, spread, half_width } in sides {
            let limit = depth.mul_add(spread, half_width);
            outside = outside.max(dot::<S>(position, across, shift).abs() - limit);
        }
        let radius = reach.mul_add(growth, depth.abs().mul_add(slack_per_depth, slack));
        // A position that is not finite makes the depth so.
        let is_finite = depth.abs().simd_lt(f32::INFINITY);
        finite -= is_finite.to_vector();
        let visible = outside.simd_le(radius) & reach.simd_gt(0.0) & is_finite;
        store(visible.select(radius.copysign(signed_reach), splat(simd, 0.0)), radii, at);
        occupied[occupied_count % occupied.len()] = at as u16;
        occupied_count += usize::from(visible.any_true());
    }

    let (out_sphere, out_row, out_key) = out.lights.ends();
    let mut found = 0;
    for at in occupied[..occupied_count].iter().map(|&at| usize::from(at)) {
        let [x, y, z, radius] = load_spheres(simd, &[xs, ys, zs, &radii[..len]], at);
        let visible = radius.abs().simd_gt(0.0);
        let light = ([x - eye.x, y - eye.y, z - eye.z, radius], counting(simd, first_row + at));
        append::<S>(
            light,
            visible,
            (packed.each_mut().map(|column| &mut column[..]), out_row),
            found.min(RUN),
        );
        found += count(visible);
    }

    for at in batches::<S, RUN>(found) {
        let sphere @ [x, y, z, _] = load_spheres(simd, packed, at);
        store_quads::<S>(sphere, out_sphere, at);
        store(sort_key::<S>([x, y, z], load_uints(simd, out_row, at)), out_key, at);
    }
    out.lights.len += found;
    out.skipped += len - finite.reduce_sum() as usize;
}
