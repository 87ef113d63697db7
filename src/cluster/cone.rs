//! Bounds the part of a spot that lies in one slice by an octagon on the screen.
//!
//! A spot fills a sector: a cone cut off by a sphere. Along any screen axis, the slope of a point
//! in sector and slice is greatest at one of a few places, each with a closed form:
//!
//! - between the slice's planes: the apex, or where the line of sight grazes the cap or the rim;
//! - on one of the planes: where it cuts the cap, the rim, or the cone's silhouette.
//!
//! The extent along the axis is that of the places that exist. Cones are widened a little first,
//! by more than the rounding of any of this.

use fearless_simd::prelude::*;

use super::block::{BLOCK, Block, Column};
use super::region::Region;
use super::simd::*;
use super::state::BuildState;
use super::volume::ViewVolume;

/// Stands for no bound, and stays finite in sums.
pub(super) const UNBOUNDED: f32 = 1e37;

/// A cone whose sphere's radius is less than this many tiles gets no diagonal bounds.
const DIAGONAL_TILES: f32 = 2.5;

/// The least and greatest column, row, column + row and column - row, less the [`ViewVolume`]'s tile
/// offset.
pub(super) type Extents = [[Column<f32>; 2]; 4];

/// The cones of a block, nearest first.
pub(super) struct Cones {
    pub lights: Block,
    cone: [[f32; 4]; BLOCK + PAD],
    pub extents: Extents,
}

impl Default for Cones {
    fn default() -> Self {
        let (lights, extents) = Default::default();
        Self { lights, cone: [[0.0; 4]; BLOCK + PAD], extents }
    }
}

impl Cones {
    /// Finds the extents, and returns whether any diagonal is bounded.
    #[inline(always)]
    pub fn outline<S: Simd>(&mut self, simd: S, state: &BuildState, region: &Region) -> bool {
        let (volume, cones) = (&state.volume, &state.bounds().cone[..]);
        let mut pending =
            self.cone.iter_mut().zip(&self.lights.rank.0[..self.lights.len]).peekable();
        for shell in state.shells.iter() {
            let rows = &shell.row[..shell.kept(state.kept)];
            let place = |rank: u32| rank as usize - shell.first;
            while let Some((cone, &rank)) = pending.next_if(|(_, rank)| place(**rank) < rows.len())
            {
                *cone = cones[rows[place(rank)] as usize];
            }
        }

        let scale = volume.tile_scale;
        let (diagonal, length) = scale.normalize_and_length();
        // Each direction has unit length, and is followed by the tiles in one unit of slope along
        // it.
        let axes = [
            [1.0, 0.0, scale.x],
            [0.0, 1.0, scale.y],
            [diagonal.x, diagonal.y, length],
            [diagonal.x, -diagonal.y, length],
        ];
        let depths = [volume.edges[region.slice], volume.edges[region.slice + 1]];
        let unbounded = splat(simd, UNBOUNDED);
        let mut any_diagonal = false;
        for at in batches::<S, BLOCK>(self.lights.len) {
            let mut sphere = load_spheres(simd, &self.lights.sphere, at);
            let mut cone = load_quads(simd, &self.cone, at);
            let is_real = is_below::<S>(counting(simd, at), self.lights.len);
            sphere[3] = is_real.select(sphere[3].abs(), splat(simd, 0.0));
            // Cones that fill half a vector take two lanes each, and do two axes at once.
            let is_doubled = self.lights.len - at <= lanes::<S>() / 2;
            if is_doubled {
                for value in sphere.iter_mut().chain(&mut cone) {
                    *value = value.zip_low(*value);
                }
            }
            let size = sphere[3] * (scale.max_element() / DIAGONAL_TILES);
            let is_large = size.simd_gt(sphere[2].mul_add(volume.perspective, volume.orthographic));
            let is_large = is_large & size.simd_gt(0.0);
            any_diagonal |= is_large.any_true();

            let sector = Sector::new(volume, depths, sphere, cone);
            let mut even = 0;
            while even < axes.len() {
                let odd = even + usize::from(is_doubled);
                let (mut least, mut greatest) = (-unbounded, unbounded);
                if even < 2 || is_large.any_true() {
                    let ([a, b, c], [d, e, f]) = (axes[even], axes[odd]);
                    let along = [splat(simd, a).zip_low(d), splat(simd, b).zip_low(e)];
                    let (extent, tiles) =
                        (sector.extent(simd, volume, along), splat(simd, c).zip_low(f));
                    let wanted =
                        if even < 2 { sector.is_sound } else { sector.is_sound & is_large };
                    least = wanted.select(extent.least * tiles, least);
                    greatest = wanted.select(extent.greatest * tiles, greatest);
                }
                for (side, bound) in [least, greatest].into_iter().enumerate() {
                    let (first, second) =
                        if is_doubled { bound.deinterleave(bound) } else { (bound, bound) };
                    self.extents[even][side].set(at, first);
                    self.extents[odd][side].set(at, second);
                }
                even = odd + 1;
            }
        }
        any_diagonal
    }
}

struct Sector<S: Simd> {
    apex: [Floats<S>; 3],
    axis: [Floats<S>; 3],
    radius: Floats<S>,
    cos: Floats<S>,
    sin: Floats<S>,
    depths: [f32; 2],
    sections: [Section<S>; 2],
    /// Near enough for its position to be squared.
    is_sound: Mask<S>,
}

/// Where one of the slice's planes cuts a sector's sphere.
struct Section<S: Simd> {
    /// The plane's depth from the apex.
    height: Floats<S>,
    /// The radius of the cut; NaN if there is none, which fails every comparison.
    radius: Floats<S>,
    /// A point of the cut's edge is on the cap if its offset, dotted with the axis, is this or
    /// more.
    cap: Floats<S>,
    /// The rim meets the plane at `foot * axis ± chord * perpendicular`, if `chord` is not NaN.
    foot: Floats<S>,
    chord: Floats<S>,
    /// Turns a coordinate on the plane into a slope.
    to_slope: f32,
}

struct Extent<S: Simd> {
    least: Floats<S>,
    greatest: Floats<S>,
}

impl<S: Simd> Extent<S> {
    #[inline(always)]
    fn include(&mut self, exists: Mask<S>, least: Floats<S>, greatest: Floats<S>) {
        self.least = exists.select(self.least.min(least), self.least);
        self.greatest = exists.select(self.greatest.max(greatest), self.greatest);
    }
}

impl<S: Simd> Section<S> {
    #[inline(always)]
    fn new(
        volume: &ViewVolume,
        depth: f32,
        apex_depth: Floats<S>,
        [x, y, z]: [Floats<S>; 3],
        (radius, cos): (Floats<S>, Floats<S>),
    ) -> Self {
        let height = -apex_depth + depth;
        let squared = (radius - height) * (radius + height);
        let rim = radius * cos - z * height;
        let lean = x.mul_add(x, y * y).max(1e-20);
        let per_lean = lean.recip();
        Self {
            height,
            radius: squared.sqrt(),
            cap: radius.mul_add(-1e-4, rim),
            foot: rim * per_lean,
            chord: squared.mul_sub(lean, rim * rim).sqrt() * per_lean,
            to_slope: (volume.orthographic + volume.perspective * depth).recip().min(1e30),
        }
    }
}

impl<S: Simd> Sector<S> {
    #[inline(always)]
    fn new(
        volume: &ViewVolume,
        depths: [f32; 2],
        [x, y, z, radius]: [Floats<S>; 4],
        [world_x, world_y, world_z, spread]: [Floats<S>; 4],
    ) -> Self {
        let world = [world_x, world_y, world_z];
        let [right, down, ahead] = volume.axes;
        let axis =
            [dot::<S>(world, right, 0.0), dot::<S>(world, down, 0.0), dot::<S>(world, ahead, 0.0)];
        let half_cos_squared = spread.mul_add(spread, 1.0).recip();
        let (cos, sin) = (half_cos_squared.mul_sub(2.0, 1.0), spread * half_cos_squared * 2.0);

        // Drawing the apex back moves the cone's wall outward by the lookup's slack.
        let distance = x.abs() + y.abs() + z.abs();
        let deepest = (z.abs() + radius).min(depths[0].abs().max(depths[1].abs()));
        let slack = distance.mul_add(0.1, deepest).mul_add(volume.slack_per_depth, volume.slack);
        let back = slack / sin;
        let apex = [x - back * axis[0], y - back * axis[1], z - back * axis[2]];
        let radius = (radius + back) * 1.001;

        let sections = [
            Section::new(volume, depths[0], apex[2], axis, (radius, cos)),
            Section::new(volume, depths[1], apex[2], axis, (radius, cos)),
        ];
        let is_sound = (distance + radius).simd_lt(4e18);
        Self { apex, axis, radius, cos, sin, depths, sections, is_sound }
    }

    /// The least and greatest slope along a unit direction of the screen. The problem is flat: `a`
    /// runs along that direction, `z` into the screen, and `b` is projected away.
    #[inline(always)]
    fn extent(
        &self,
        simd: S,
        volume: &ViewVolume,
        [along_x, along_y]: [Floats<S>; 2],
    ) -> Extent<S> {
        let Self { radius, cos, sin, .. } = *self;
        let (a, z) = (self.apex[0].mul_add(along_x, self.apex[1] * along_y), self.apex[2]);
        let axis_a = self.axis[0].mul_add(along_x, self.axis[1] * along_y);
        let axis_b = self.axis[1].mul_sub(along_x, self.axis[0] * along_y);
        let axis_z = self.axis[2];
        let mut extent =
            Extent { least: splat(simd, UNBOUNDED), greatest: splat(simd, -UNBOUNDED) };
        let always = Mask::<S>::splat(simd, true);
        self.include_point(volume, &mut extent, always, a, z);

        // The cap's outline is a circle, and the rim's an ellipse.
        let (one, zero) = (splat(simd, 1.0), splat(simd, 0.0));
        for [to_a, to_z] in grazing::<S>(volume, [a, z], radius, [one, zero, one], one) {
            let on_cap = to_a.mul_add(axis_a, to_z * axis_z).simd_ge(radius * (cos - 1e-4));
            self.include_point(volume, &mut extent, on_cap, a + to_a, z + to_z);
        }
        let rim = [(radius * cos).mul_add(axis_a, a), (radius * cos).mul_add(axis_z, z)];
        // Seen edge on, the ellipse keeps a sliver of width.
        let flat = axis_b.mul_add(axis_b, 1e-6);
        let shape = [axis_z.mul_add(axis_z, flat), -axis_a * axis_z, axis_a.mul_add(axis_a, flat)];
        for [to_a, to_z] in grazing::<S>(volume, rim, radius * sin, shape, flat) {
            self.include_point(volume, &mut extent, always, rim[0] + to_a, rim[1] + to_z);
        }

        // The silhouette is two rays from the apex, unless the cone surrounds `b` or is not convex.
        let length_squared = axis_a.mul_add(axis_a, axis_z * axis_z);
        let opening = cos.simd_gt(0.0).select(length_squared - sin * sin, -one).sqrt();
        let ray_scale = radius * opening / (length_squared * cos);
        for turn in [sin, -sin] {
            let ray_a = axis_a.mul_add(opening, axis_z * turn);
            let ray_z = axis_z.mul_sub(opening, axis_a * turn);
            let (lean, end) = (ray_a / ray_z, ray_z * ray_scale);
            for section in &self.sections {
                let crosses = (section.height * (end - section.height)).simd_gt(0.0);
                let slope = section.height.mul_add(lean, a) * section.to_slope;
                extent.include(crosses, slope, slope);
            }
        }

        for section in &self.sections {
            let (foot, chord) = (section.foot.mul_add(axis_a, a), section.chord * axis_b.abs());
            let (least, greatest) = (foot - chord, foot + chord);
            extent.include(
                chord.simd_ge(0.0),
                least * section.to_slope,
                greatest * section.to_slope,
            );
            for offset in [section.radius, -section.radius] {
                let slope = (a + offset) * section.to_slope;
                extent.include((offset * axis_a).simd_ge(section.cap), slope, slope);
            }
        }
        extent
    }

    #[inline(always)]
    fn include_point(
        &self,
        volume: &ViewVolume,
        extent: &mut Extent<S>,
        exists: Mask<S>,
        a: Floats<S>,
        z: Floats<S>,
    ) {
        let slope = a / z.mul_add(volume.perspective, volume.orthographic);
        extent.include(
            exists & z.simd_ge(self.depths[0]) & z.simd_le(self.depths[1]),
            slope,
            slope,
        );
    }
}

/// The offsets from an ellipse's centre to the two points where lines of sight graze it; NaN if the
/// eye is inside. The ellipse is a disc of `radius` under a map whose square is the symmetric
/// matrix `[aa, az, zz]`, of the given determinant.
#[inline(always)]
fn grazing<S: Simd>(
    volume: &ViewVolume,
    [a, z]: [Floats<S>; 2],
    radius: Floats<S>,
    [aa, az, zz]: [Floats<S>; 3],
    determinant: Floats<S>,
) -> [[Floats<S>; 2]; 2] {
    let (sight_a, sight_z) =
        (a * volume.perspective, z.mul_add(volume.perspective, volume.orthographic));
    let across_a = aa.mul_sub(sight_z, az * sight_a);
    let across_z = az.mul_sub(sight_z, zz * sight_a);
    let norm = across_a.mul_sub(sight_z, across_z * sight_a);
    let (inset, per_norm) = (radius * radius * determinant * volume.perspective, norm.recip());
    let (back, side) = (-inset * per_norm, (norm - inset).sqrt() * per_norm * radius);
    let (back_a, back_z) = (back * sight_a, back * sight_z);
    [
        [side.mul_add(across_a, back_a), side.mul_add(across_z, back_z)],
        [(-side).mul_add(across_a, back_a), (-side).mul_add(across_z, back_z)],
    ]
}
