//! Writes the records that shaders read.

use glam::Vec3;

use super::budget::Fade;
use super::state::BuildState;
use crate::camera::View;
use crate::light::{GpuLight, LightSet};

/// Lights in one job: enough to pay for waking a thread.
pub(super) const JOB_LIGHTS: usize = 8192;

/// Records lie in no order, so each is asked for this many lights before it is needed.
const LOOKAHEAD: usize = 48;

/// Makes the records of a build's kept lights.
#[derive(Clone, Copy)]
pub(super) struct Packer<'a> {
    pub state: &'a BuildState,
    pub lights: &'a LightSet,
    pub root_exposure: f32,
    pub fade: Fade,
}

impl Packer<'_> {
    /// Fills `out` with the lights from rank `first` on, in order, without reading it.
    pub fn pack(&self, first: usize, mut out: &mut [GpuLight]) {
        let (local, Self { root_exposure, fade, .. }) = (&self.lights.local, *self);
        let mut rank = first;
        for shell in self.state.shells.iter() {
            let start = rank.saturating_sub(shell.first);
            let len = shell.kept(self.state.kept).saturating_sub(start).min(out.len());
            if len == 0 {
                continue;
            }
            let (spheres, rows) = (&shell.relative[start..][..len], &shell.row[start..][..len]);
            let run = out.split_off_mut(..len).expect("the output is no shorter");
            for (at, ((out, sphere), &row)) in run.iter_mut().zip(spheres).zip(rows).enumerate() {
                if let Some(&later) = rows.get(at + LOOKAHEAD) {
                    local.prefetch_record(later as usize);
                }
                let record = local.record(row as usize, Vec3::from_slice(sphere), root_exposure);
                *out = GpuLight { color: record.color * fade.at(rank), ..record };
                rank += 1;
            }
        }
    }
}

/// The records of all enabled local lights, unculled and unfaded, for checking a build by brute
/// force. Ranges are those of a build with this view, and it skips the same non-finite lights.
pub fn pack_all_local<'a>(
    lights: &'a LightSet,
    view: &View,
) -> impl Iterator<Item = GpuLight> + use<'a> {
    let (eye, root_exposure) = (view.camera.position(), view.exposure.sqrt());
    let local = &lights.local;
    let records = (0..local.enabled)
        .map(move |row| local.record(row, local.position(row) - eye, root_exposure));
    records.filter(|record| record.position.is_finite())
}
