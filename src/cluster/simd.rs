//! The choice of instruction set, and the few moves that every kernel makes.
//!
//! A kernel is generic over [`Simd`] and `#[inline(always)]` down from the nearest `vectorize`
//! call, which is what gives it its instructions. No lane's result depends on its neighbours, so
//! the output does not depend on how lights fall into batches and jobs.

use bytemuck::Zeroable;
use fearless_simd::{Level, prelude::*};
use glam::Vec3;

/// The widest vector, in 32-bit lanes. Buffers end in this much padding, so kernels have no tails.
pub(super) const PAD: usize = 16;

pub(super) type Floats<S> = <S as Simd>::f32s;
pub(super) type Uints<S> = <S as Simd>::u32s;
pub(super) type Ints<S> = <S as Simd>::i32s;
pub(super) type Mask<S> = <S as Simd>::mask32s;

/// An instruction set that this machine has.
#[derive(Clone, Copy, Debug)]
pub struct SimdLevel(pub(super) Level);

impl Default for SimdLevel {
    /// The best one.
    fn default() -> Self {
        Self(Level::new())
    }
}

impl SimdLevel {
    /// Every level that this machine has, best first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        let mut levels = vec![Self(best)];
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        {
            let lower = [best.as_avx2().map(Level::Avx2), best.as_sse4_2().map(Level::Sse4_2)];
            levels.extend(lower.into_iter().flatten().map(Self));
        }
        levels.push(Self(Level::baseline()));
        levels.dedup_by_key(|level| level.name());
        levels
    }

    /// The level with this [`Self::name`], if the machine has it.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::available().into_iter().find(|level| level.name() == name)
    }

    /// `avx512`, `avx2`, `sse4.2`, `sse2`, `neon` or `portable`.
    pub fn name(self) -> &'static str {
        match fearless_simd::dispatch!(self.0, simd => simd.level()) {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx512(_) => "avx512",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx2(_) => "avx2",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Sse4_2(_) => "sse4.2",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Sse2(_) => "sse2",
            #[cfg(target_arch = "aarch64")]
            Level::Neon(_) => "neon",
            _ => "portable",
        }
    }
}

/// Compiles a kernel as a function of its own, which keeps registers and profiles apart.
macro_rules! outlined {
    ($simd:expr, $body:expr) => {
        $crate::cluster::simd::call(
            $simd,
            #[inline(always)]
            || $body,
        )
    };
}
pub(super) use outlined;

#[inline(never)]
pub(super) fn call<S: Simd, R>(simd: S, kernel: impl FnOnce() -> R) -> R {
    simd.vectorize(kernel)
}

/// The first `len` elements of a scratch buffer. It grows with room to spare and never shrinks, so
/// a warm build does not allocate.
#[inline(always)]
pub(super) fn room<T: Zeroable + Copy>(buffer: &mut Vec<T>, len: usize) -> &mut [T] {
    #[cold]
    fn grow<T: Zeroable + Copy>(buffer: &mut Vec<T>, len: usize) {
        let len = len + (len / 2).min(len / 8 + 8192) + 2048 / size_of::<T>();
        buffer.reserve_exact(len - buffer.len());
        buffer.resize(len, T::zeroed());
    }
    if buffer.len() < len {
        grow(buffer, len);
    }
    &mut buffer[..len]
}

#[inline(always)]
pub(super) fn lanes<S: Simd>() -> usize {
    Floats::<S>::LEN
}

#[inline(always)]
pub(super) fn splat<S: Simd>(simd: S, value: f32) -> Floats<S> {
    Floats::<S>::splat(simd, value)
}

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, column: &[f32], at: usize) -> Floats<S> {
    Floats::<S>::from_slice(simd, &column[at..at + lanes::<S>()])
}

#[inline(always)]
pub(super) fn load_uints<S: Simd>(simd: S, column: &[u32], at: usize) -> Uints<S> {
    Uints::<S>::from_slice(simd, &column[at..at + lanes::<S>()])
}

#[inline(always)]
pub(super) fn store<S: Simd, V: SimdBase<S>>(value: V, column: &mut [V::Element], at: usize) {
    value.store_slice(&mut column[at..at + V::LEN]);
}

/// The chosen lanes side by side, and anything in the others.
#[inline(always)]
pub(super) fn pack<S: Simd, V: SimdBase<S>>(value: V, chosen: V::Mask) -> V {
    // AVX-512's zeroing form waits for its destination register on AMD processors.
    if size_of::<V>() == 64 { value.compress_merge(chosen, value) } else { value.compress(chosen) }
}

/// Stores the chosen lanes of a sphere and of a number at `at`. All are packed before any is
/// stored, so that they share one shuffle pattern.
#[inline(always)]
pub(super) fn append<S: Simd>(
    ([x, y, z, radius], number): ([Floats<S>; 4], Uints<S>),
    chosen: Mask<S>,
    (spheres, numbers): ([&mut [f32]; 4], &mut [u32]),
    at: usize,
) {
    let sphere = [pack(x, chosen), pack(y, chosen), pack(z, chosen), pack(radius, chosen)];
    store(pack(number, chosen), numbers, at);
    for (value, column) in sphere.into_iter().zip(spheres) {
        store(value, column, at);
    }
}

#[inline(always)]
pub(super) fn load_spheres<S: Simd>(
    simd: S,
    columns: &[impl AsRef<[f32]>; 4],
    at: usize,
) -> [Floats<S>; 4] {
    let [x, y, z, radius] = columns;
    let (x, y) = (load(simd, x.as_ref(), at), load(simd, y.as_ref(), at));
    [x, y, load(simd, z.as_ref(), at), load(simd, radius.as_ref(), at)]
}

/// Where each batch of a column of `N` elements starts. The bound spares the loop its index checks.
#[inline(always)]
pub(super) fn batches<S: Simd, const N: usize>(len: usize) -> impl Iterator<Item = usize> {
    (0..len.min(N).div_ceil(lanes::<S>())).map(|batch| batch * lanes::<S>())
}

/// `first`, `first + 1` and so on.
#[inline(always)]
pub(super) fn counting<S: Simd>(simd: S, first: usize) -> Uints<S> {
    load_uints(simd, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15], 0) + first as u32
}

/// Compares as signed numbers, which is one instruction on every level.
#[inline(always)]
pub(super) fn is_below<S: Simd>(places: Uints<S>, end: usize) -> Mask<S> {
    places.bitcast::<Ints<S>>().simd_lt(end as i32)
}

#[inline(always)]
pub(super) fn count<S: Simd>(mask: impl SimdMask<S>) -> usize {
    mask.to_bitmask().count_ones() as usize
}

/// `point.dot(axis) + offset`.
#[inline(always)]
pub(super) fn dot<S: Simd>([x, y, z]: [Floats<S>; 3], axis: Vec3, offset: f32) -> Floats<S> {
    x.mul_add(axis.x, y.mul_add(axis.y, z.mul_add(axis.z, offset)))
}

/// The reverse of [`load_quads`].
#[inline(always)]
pub(super) fn store_quads<S: Simd>(
    [a, b, c, d]: [Floats<S>; 4],
    quads: &mut [[f32; 4]],
    at: usize,
) {
    let (floats, step) = (quads[at..at + lanes::<S>()].as_flattened_mut(), lanes::<S>());
    let ((even_low, even_high), (odd_low, odd_high)) = (a.interleave(c), b.interleave(d));
    let (low, high) = (even_low.interleave(odd_low), even_high.interleave(odd_high));
    for (index, part) in [low.0, low.1, high.0, high.1].into_iter().enumerate() {
        store(part, floats, index * step);
    }
}

/// Turns a vector's worth of four-float records into four vectors.
#[inline(always)]
pub(super) fn load_quads<S: Simd>(simd: S, quads: &[[f32; 4]], at: usize) -> [Floats<S>; 4] {
    let (floats, step) = (quads[at..at + lanes::<S>()].as_flattened(), lanes::<S>());
    let (even_low, odd_low) = load(simd, floats, 0).deinterleave(load(simd, floats, step));
    let (even, odd) = load(simd, floats, 2 * step).deinterleave(load(simd, floats, 3 * step));
    let ((first, third), (second, fourth)) =
        (even_low.deinterleave(even), odd_low.deinterleave(odd));
    [first, second, third, fourth]
}
