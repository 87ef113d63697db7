//! Equirectangular images, whose top is +Y and whose middle is +X, as in `equirect.wgsl`.

use std::f64::consts::PI;

use glam::{UVec2, Vec3A, Vec4};
use rayon::prelude::*;

/// RGB and an alpha of 1, top row first.
pub(crate) struct Equirect {
    pub size: UVec2,
    pub texels: Vec<Vec4>,
}

/// Where an image's rows lie.
#[derive(Clone, Copy)]
pub(super) enum Rows {
    /// In the middles of equal bands of latitude, as in a file.
    Bands,
    /// The first and the last are the poles, so that interpolation leaves no pinch there.
    PoleToPole,
}

impl Rows {
    /// The place of a row's centre, from 0 at the top pole to 1 at the bottom one.
    pub fn v(self, row: f64, height: u32) -> f64 {
        match self {
            Self::Bands => (row + 0.5) / f64::from(height),
            Self::PoleToPole => row / f64::from(height - 1),
        }
    }
}

/// The direction at `(u, v)`, each from 0 to 1.
pub(super) fn direction(u: f32, v: f32) -> Vec3A {
    let (sin_around, cos_around) = ((u - 0.5) * std::f32::consts::TAU).sin_cos();
    let (sin_down, cos_down) = (v * std::f32::consts::PI).sin_cos();
    Vec3A::new(cos_around * sin_down, cos_down, sin_around * sin_down)
}

/// The solid angle of the band between two values of `v`.
pub(super) fn band_solid_angle(top: f64, bottom: f64) -> f64 {
    2.0 * PI * ((top * PI).cos() - (bottom * PI).cos())
}

impl Equirect {
    /// Makes each texel the mean, by solid angle, of a box `blur` texels wide over a `from`-sized
    /// source of flat texels in [`Rows::Bands`]. Energy is kept for any two sizes.
    pub(super) fn resample(
        from: UVec2,
        source: impl Fn(usize) -> Vec4 + Sync,
        size: UVec2,
        rows: Rows,
        blur: u32,
    ) -> Self {
        let ends = |index: usize| [-0.5, 0.5].map(|side| index as f64 + side * f64::from(blur));
        let columns: Vec<Vec<_>> = (0..size.x as usize)
            .map(|x| {
                let span = ends(x).map(|x| (x + 0.5) / f64::from(size.x));
                overlaps(span, from.x, |left, right| right - left).collect()
            })
            .collect();
        let mut texels = vec![Vec4::ZERO; size.element_product() as usize];
        texels.par_chunks_mut(size.x as usize).enumerate().for_each(|(y, out)| {
            let span = ends(y).map(|y| rows.v(y, size.y).clamp(0.0, 1.0));
            for (row, height) in overlaps(span, from.y, band_solid_angle) {
                for (sum, columns) in out.iter_mut().zip(&columns) {
                    for &(column, width) in columns {
                        *sum += source(row * from.x as usize + column) * (width * height);
                    }
                }
            }
            out.iter_mut().for_each(|sum| *sum /= sum.w);
        });
        Self { size, texels }
    }

    /// Blurs [`Rows::PoleToPole`] sideways, so that no detail is narrower than at the equator, where
    /// it is two texels wide.
    pub(super) fn widen_toward_poles(&mut self) {
        let (width, height) = (self.size.x as usize, self.size.y);
        self.texels.par_chunks_mut(width).enumerate().for_each(|(y, row)| {
            let stretch = (Rows::PoleToPole.v(y as f64, height) * PI).sin().abs().recip() as f32;
            let reach = (stretch - 1.0).min((width - 1) as f32 / 2.0);
            let (whole, around) = (reach as usize, row.repeat(3));
            for (x, out) in (width..).zip(row) {
                let ends = around[x - whole - 1] + around[x + whole + 1];
                let sum = around[x - whole..=x + whole].iter().sum::<Vec4>() + ends * reach.fract();
                *out = sum / sum.w;
            }
        });
    }
}

/// Which of `count` equal cells from 0 to 1 a span covers, wrapping round, and the `measure` of each
/// covered part.
fn overlaps(
    [start, end]: [f64; 2],
    count: u32,
    measure: impl Fn(f64, f64) -> f64,
) -> impl Iterator<Item = (usize, f32)> {
    // Rounding must not leak a sliver of a sun into the next texel.
    const SLIVER: f64 = 1e-9;
    let cells = f64::from(count);
    ((start * cells + SLIVER).floor() as i64..(end * cells - SLIVER).ceil() as i64).map(
        move |cell| {
            let part = measure(start.max(cell as f64 / cells), end.min((cell + 1) as f64 / cells));
            (cell.rem_euclid(count.into()) as usize, part as f32)
        },
    )
}
