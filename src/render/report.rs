//! What a frame did, and how long it took.

use std::time::Duration;

use crate::{cluster::BuildStats, gpu::PassTime};

/// The counts of one view in one frame, and the times of the whole frame.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FrameReport {
    /// False if the picture had no area, and the frame was skipped.
    pub drawn: bool,
    /// The cluster build. A forward frame has none.
    pub build: Option<BuildStats>,
    /// The factor from cd/m² to display white. An automatic one is that of three frames before, and
    /// until then a guess from the lights.
    pub exposure: f32,
    /// Instances in view.
    pub visible_instances: usize,
    /// Draw calls, those of shadow maps included.
    pub draws: usize,
    /// What the frame sent to the GPU for good: meshes, materials, textures and instances.
    pub uploaded_bytes: u64,
    /// Local lights that have a shadow.
    pub local_shadows: usize,
    /// The main light's cascades that were redrawn.
    pub cascades_redrawn: usize,
    /// From the end of the wait for a free frame to the end of submission.
    pub cpu_time: Duration,
    /// The passes of the latest frame that the GPU has finished, a few before this one, with
    /// passes of one name added up.
    pub gpu_passes: Vec<PassTime>,
}

pub(super) fn merge_by_name(passes: &[PassTime]) -> Vec<PassTime> {
    let mut merged: Vec<PassTime> = Vec::new();
    for pass in passes {
        match merged.iter_mut().find(|earlier| earlier.name == pass.name) {
            Some(earlier) => earlier.duration += pass.duration,
            None => merged.push(*pass),
        }
    }
    merged
}

/// Shows finished frames on a lane of their own. The GPU has its own clock, so they end "now".
pub(super) fn profile_gpu(frames: &[Vec<PassTime>]) {
    if !puffin::are_scopes_on() || frames.is_empty() {
        return;
    }
    let passes: Vec<_> = frames.iter().flat_map(|frame| merge_by_name(frame)).collect();
    let details: Vec<_> = passes
        .iter()
        .map(|pass| puffin::ScopeDetails::from_scope_name(format!("GPU {}", pass.name)))
        .collect();
    let nanos = |pass: &PassTime| pass.duration.as_nanos() as i64;
    let mut now = puffin::now_ns() - passes.iter().map(nanos).sum::<i64>();
    let mut profiler = puffin::GlobalProfiler::lock();
    let mut stream = puffin::Stream::default();
    for (pass, scope) in passes.iter().zip(profiler.register_user_scopes(&details)) {
        let (start, _) = stream.begin_scope(|| now, scope, "");
        now += nanos(pass);
        stream.end_scope(start, now);
    }
    if let Ok(info) = puffin::StreamInfo::parse(stream) {
        let lane = puffin::ThreadInfo { start_time_ns: None, name: "GPU".to_owned() };
        profiler.report_user_scopes(lane, &info.as_stream_into_ref());
    }
}
