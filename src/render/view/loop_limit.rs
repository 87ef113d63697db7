//! Mesa's software drivers silently end a shader's loops after 65,535 turns in all. A list that
//! could take more is refused, so that no light is lost. What rays take is not known beforehand, so
//! they are spread over rounds, and shaders report if they ran out: see `loop_limit.wgsl`.

use bytemuck::cast_slice;

use crate::GpuLight;
use crate::cluster::{ClusterBuffers, ClusterParams};
use crate::gpu::{BufferId, FRAMES_IN_FLIGHT, GpuError, Memory, Owned};
use crate::render::graph::{Bindable, Gpu};

/// The narrowed loop takes up to 1.4 turns for each light of a list.
const LONGEST_LIST: u64 = 45_000;
/// An area light's integral has loops of its own.
const AREA_LIGHT_WEIGHT: u64 = 30;

/// It reads the buffers, which a software device keeps in ordinary memory.
pub(super) fn check(
    ClusterBuffers { lights, cells, index_words }: &ClusterBuffers,
    params: &ClusterParams,
    has_area_lights: bool,
) -> Result<(), GpuError> {
    // With area lights, a pixel may go over its list a second time.
    let usual_weight = 1 + u64::from(has_area_lights);
    let weight = |position: u32| {
        let index = match params.index_bits {
            32 => index_words[position as usize],
            _ => cast_slice::<u32, u16>(index_words)[position as usize].into(),
        };
        let light = &lights[(params.global_light_count + index) as usize];
        if light.kind() == GpuLight::AREA { AREA_LIGHT_WEIGHT } else { usual_weight }
    };
    let long = cells.iter().filter(|cell| u64::from(cell.count) * AREA_LIGHT_WEIGHT > LONGEST_LIST);
    let loads = long.map(|cell| (cell.offset..cell.offset + cell.count).map(weight).sum::<u64>());
    match loads.max().filter(|&load| load > LONGEST_LIST) {
        Some(needed) => Err(GpuError::Limit {
            what: "one cluster",
            unit: "point lights' worth of shading",
            needed,
            limit: LONGEST_LIST,
        }),
        None => Ok(()),
    }
}

/// Whether a subgroup can take its pixels' lists one after another, even if each has its own.
pub(super) fn can_share_lists(longest_list: u32, subgroup_size: u32) -> bool {
    u64::from(longest_list) * u64::from(subgroup_size) <= LONGEST_LIST
}

/// How the lighting pass is split.
#[derive(Clone, Copy)]
pub(in crate::render) struct Rounds {
    pub count: u32,
    /// What shaders set if they run out.
    pub flags: Bindable,
}

pub(in crate::render) struct LoopWatch {
    lights_per_round: u32,
    /// For each frame in flight: its flags, and the lights that a round of it had.
    frames: [Option<(Owned<BufferId>, u32)>; FRAMES_IN_FLIGHT],
}

impl Default for LoopWatch {
    /// That leaves each light some 400 turns, and few of a list reach any one pixel.
    fn default() -> Self {
        Self { lights_per_round: 160, frames: Default::default() }
    }
}

impl LoopWatch {
    pub(super) fn rounds(&mut self, gpu: &mut Gpu, longest_list: u32) -> Result<Rounds, GpuError> {
        self.has_run_out(gpu, gpu.slot)?;
        let count = longest_list.div_ceil(self.lights_per_round).max(1);
        let held = self.frames[gpu.slot].take().map(|(flags, _)| flags);
        let flags =
            held.map_or_else(|| gpu.buffer("loop flags", size_of::<[u32; 2]>(), Memory::Host), Ok)?;
        gpu.mapped::<u32>(flags.id(), 2).fill(0);
        let (flags, _) = self.frames[gpu.slot].insert((flags, longest_list.div_ceil(count)));
        Ok(Rounds { count, flags: Bindable::owned(&*flags) })
    }

    /// Whether the finished frame in a slot was cut short, so that it must be drawn again. It is an
    /// error if more rounds cannot help.
    pub fn has_run_out(&mut self, gpu: &mut Gpu, slot: usize) -> Result<bool, GpuError> {
        let Some((flags, lights)) = &self.frames[slot] else { return Ok(false) };
        let flags = gpu.mapped::<[u32; 2]>(flags.id(), 1);
        match std::mem::take(&mut flags[0]) {
            [0, 0] => Ok(false),
            [_, 0] if *lights > 1 => {
                self.lights_per_round = self.lights_per_round.min(lights.div_ceil(4));
                Ok(true)
            }
            _ => Err(GpuError::Limit {
                what: "tracing one pixel's shadows",
                unit: "or more turns of a loop",
                needed: 65_536,
                limit: 65_535,
            }),
        }
    }
}
