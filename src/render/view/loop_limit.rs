//! Mesa 22's software drivers silently end a shader's loops after 65,535 turns in all. A list that
//! could take more is refused, so that no light is lost.

use bytemuck::cast_slice;

use crate::{
    GpuLight,
    cluster::{ClusterBuffers, ClusterParams},
    gpu::GpuError,
};

/// The narrowed loop takes up to 1.4 turns for each light of a list.
const LONGEST_LIST: u64 = 45_000;
/// An area light's integral has loops of its own.
const AREA_LIGHT_WEIGHT: u64 = 30;

/// It reads the buffers, which a software device keeps in ordinary memory.
pub(super) fn check(
    ClusterBuffers { lights, cells, index_words }: &ClusterBuffers,
    params: &ClusterParams,
    has_heavy_lights: bool,
) -> Result<(), GpuError> {
    // With area lights or shadows, a pixel may go over its list a second time.
    let usual_weight = 1 + u64::from(has_heavy_lights);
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
