//! The cull's output.

use fearless_simd::prelude::*;

use super::simd::*;

/// The bits of a key below its distance.
pub(super) const ROW_BITS: u32 = 14;

/// The bits of a light's place among the visible ones.
pub(super) const PLACE_BITS: u32 = crate::light::MAX_LOCAL_LIGHTS.ilog2();

/// Rows tested between checks that the output has room.
pub(super) const RUN: usize = 1024;

/// Lights that may be seen, in the order of their rows.
#[derive(Default)]
pub(super) struct VisibleLights {
    /// The camera-relative x, y and z, then the radius with its margin and the cone's sign. They
    /// are side by side so that sorting moves a light in one piece.
    pub sphere: Vec<[f32; 4]>,
    pub row: Vec<u32>,
    /// See [`sort_key`].
    pub key: Vec<u32>,
    pub len: usize,
}

/// One cull job's output.
#[derive(Default)]
pub(super) struct Chunk {
    pub lights: VisibleLights,
    /// Lights whose position is not finite.
    pub skipped: usize,
}

/// A run of a column, with padding.
type FreeEnd<'a, T> = &'a mut [T; RUN + PAD];

impl VisibleLights {
    /// The free end of each column, with room for [`RUN`] more lights: spheres, rows and keys.
    #[inline(always)]
    pub fn ends(&mut self) -> (FreeEnd<'_, [f32; 4]>, FreeEnd<'_, u32>, FreeEnd<'_, u32>) {
        fn end<T: bytemuck::Pod>(column: &mut Vec<T>, len: usize) -> FreeEnd<'_, T> {
            room(column, len + RUN + PAD).last_chunk_mut().expect("room was made")
        }
        let len = self.len;
        (end(&mut self.sphere, len), end(&mut self.row, len), end(&mut self.key, len))
    }
}

/// The squared distance to nine bits of mantissa, which tells apart distances that differ by 0.1%.
/// Below it are the row's high bits, so that shells can split lights that are equally far.
#[inline(always)]
pub(super) fn sort_key<S: Simd>([x, y, z]: [Floats<S>; 3], row: Uints<S>) -> Uints<S> {
    let distance = x.mul_add(x, y.mul_add(y, z * z)).to_bits();
    (distance & (u32::MAX << ROW_BITS)) | (row >> (PLACE_BITS - ROW_BITS))
}
