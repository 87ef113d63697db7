//! Computes a texture from others, whatever their sizes, UV sets and transforms.
//!
//! Textures that are mapped alike give a tile that is mapped as they are. Others share no tile, so
//! their result covers the UVs that the material's meshes use: a [`UvChart`].

use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;

use fast_srgb8::{f32_to_srgb8, srgb8_to_f32};
use glam::{I64Vec2, UVec2, Vec2, Vec4, uvec2, vec4};
use rayon::prelude::*;

use super::error::Result;
use super::limits::PixelAllowance;
use super::slot::SlotPlan;
use super::uv_chart::{UvChart, uv_bounds};
use super::warnings::Warnings;
use crate::scene::{Filter, Mesh, Sampler, Texture, Wrap};

/// Where texel grids do not line up, a result has at least this many a side, to keep edges sharp.
const LEAST_RESAMPLED_SIDE: u32 = 256;
const MOST_CHART_SIDE: u32 = 4096;

/// How a texture's RGB is stored. Alpha is always linear.
#[derive(Clone, Copy)]
pub enum Encoding {
    Linear,
    Srgb,
}

impl Encoding {
    fn decode(self, texel: [u8; 4]) -> Vec4 {
        let linear = Vec4::from(texel.map(f32::from)) / 255.0;
        match self {
            Self::Linear => linear,
            Self::Srgb => vec4(
                srgb8_to_f32(texel[0]),
                srgb8_to_f32(texel[1]),
                srgb8_to_f32(texel[2]),
                linear.w,
            ),
        }
    }

    fn encode(self, value: Vec4) -> [u8; 4] {
        let linear = (value * 255.0 + 0.5).to_array().map(|channel| channel as u8);
        match self {
            Self::Linear => linear,
            Self::Srgb => {
                [f32_to_srgb8(value.x), f32_to_srgb8(value.y), f32_to_srgb8(value.z), linear[3]]
            }
        }
    }
}

/// A factor times a texture.
pub type Baked = (Vec4, Option<SlotPlan>);

pub struct Baker<'a> {
    /// The file's by their indices, and baked ones from the largest key down.
    pub images: BTreeMap<usize, Texture>,
    baked: usize,
    /// Many materials may ask for the same tile.
    tiles: HashMap<String, SlotPlan>,
    pixels: &'a PixelAllowance,
    warnings: &'a Warnings,
    place: String,
    meshes: &'a [&'a Mesh],
}

impl<'a> Baker<'a> {
    pub fn new(
        images: BTreeMap<usize, Texture>,
        pixels: &'a PixelAllowance,
        warnings: &'a Warnings,
    ) -> Self {
        Self {
            images,
            baked: 0,
            tiles: HashMap::new(),
            pixels,
            warnings,
            place: String::new(),
            meshes: &[],
        }
    }

    /// Starts on another material, which these meshes use.
    pub fn turn_to(&mut self, place: &str, meshes: &'a [&'a Mesh]) {
        (self.place, self.meshes) = (place.into(), meshes);
    }

    /// Whether any texel passes a test. No texture is white.
    pub fn any_texel(&self, slot: Option<SlotPlan>, test: impl Fn(&[u8; 4]) -> bool) -> bool {
        slot.map_or(&[[u8::MAX; 4]][..], |slot| texels(&self.images[&slot.image])).iter().any(test)
    }

    /// `formula` of the inputs' linear values at each point, with white for a missing one.
    /// `constants` must tell this formula from any other.
    pub fn bake<const N: usize>(
        &mut self,
        inputs: [(Option<SlotPlan>, Encoding); N],
        encoding: Encoding,
        constants: impl Debug,
        formula: impl Fn([Vec4; N]) -> Vec4 + Sync,
    ) -> Result<Baked> {
        let key = format!("{constants:?} {:?}", inputs.map(|(slot, _)| slot));
        if let Some(&tile) = self.tiles.get(&key) {
            return Ok((Vec4::ONE, Some(tile)));
        }
        let layers = inputs.map(|(slot, encoding)| Layer::new(slot, &self.images, encoding));
        let varying: Vec<_> = layers.iter().filter_map(Layer::varying).collect();
        let Some(&(first, _)) = varying.first() else {
            return Ok((formula(layers.map(|layer| layer.at(|_| Vec2::ZERO))), None));
        };
        let is_tile = varying.iter().all(|(slot, _)| slot.is_mapped_like(&first));
        let (mut slot, texture) = if is_tile {
            let (size, sampler) = tile(&varying);
            let value = |at: Vec2| formula(layers.map(|layer| layer.at(|_| at / size.as_vec2())));
            (SlotPlan { sampler, ..first }, self.paint(size, encoding, value)?)
        } else {
            let chart = self.chart(&varying);
            let value = |at| {
                let uvs = chart.uvs_at(at);
                let uv =
                    |slot: &SlotPlan| slot.transform.transform_point2(uvs[slot.uv_set as usize]);
                formula(layers.map(|layer| layer.at(uv)))
            };
            let sampler = Sampler { wrap: [Wrap::Clamp; 2], ..Sampler::default() };
            let slot = SlotPlan {
                sampler,
                uv_set: chart.uv_set as u32,
                transform: chart.unit_from_uv,
                ..first
            };
            (slot, self.paint(UVec2::splat(chart.side), encoding, value)?)
        };
        slot.image = usize::MAX - self.baked;
        self.baked += 1;
        self.images.insert(slot.image, texture);
        self.tiles.extend(is_tile.then_some((key, slot)));
        Ok((Vec4::ONE, Some(slot)))
    }

    fn chart(&self, layers: &[(SlotPlan, UVec2)]) -> UvChart {
        // Two texels for each that a layer shows across the meshes, unless it repeats very often.
        let wanted = layers.iter().map(|(slot, size)| {
            let (min, max) = uv_bounds(self.meshes, slot.uv_set as usize);
            let across = slot.transform.matrix2.abs() * (max - min) * size.as_vec2();
            ((2.0 * across.max_element()) as u32).min((2 * size.max_element()).max(1024))
        });
        let side = wanted.max().unwrap_or(0).clamp(LEAST_RESAMPLED_SIDE, MOST_CHART_SIDE);
        let uv_set = layers[0].0.uv_set;
        if layers.iter().all(|(slot, _)| slot.uv_set == uv_set) {
            return UvChart::of_one_set(self.meshes, uv_set as usize, side);
        }
        let (chart, is_faithful) = UvChart::of_both_sets(self.meshes, side);
        if !is_faithful {
            self.warnings.add(format!(
                "{}: textures on two UV sets are combined, and both sets overlap themselves; \
                 parts of it show another part's texels",
                self.place
            ));
        }
        chart
    }

    /// `value` gets the middle of each texel.
    fn paint(
        &self,
        size: UVec2,
        encoding: Encoding,
        value: impl Fn(Vec2) -> Vec4 + Sync,
    ) -> Result<Texture> {
        self.pixels.all.spend(size.as_u64vec2().element_product(), 4)?;
        let mut rgba8 = vec![0; Texture::byte_len(size.x, size.y)?];
        rgba8.par_chunks_mut(4 * size.x as usize).enumerate().for_each(|(y, row)| {
            for (x, texel) in (0..).zip(row.as_chunks_mut().0) {
                *texel = encoding.encode(value(uvec2(x, y as u32).as_vec2() + 0.5));
            }
        });
        Ok(Texture::new(size.x, size.y, rgba8)?)
    }
}

/// The size and sampler of a tile that loses nothing of layers that are mapped alike.
fn tile(layers: &[(SlotPlan, UVec2)]) -> (UVec2, Sampler) {
    let largest = layers.iter().fold(UVec2::ONE, |largest, &(_, size)| largest.max(size));
    let sampler = layers[0].0.sampler;
    let lines_up = |&(slot, size): &(SlotPlan, UVec2)| {
        let fits =
            size == largest || sampler.mag == Filter::Nearest && largest % size == UVec2::ZERO;
        slot.sampler.mag == sampler.mag && fits
    };
    match layers.iter().all(lines_up) {
        true => (largest, sampler),
        false => (
            largest.max(UVec2::splat(LEAST_RESAMPLED_SIDE)),
            Sampler { mag: Filter::Linear, ..sampler },
        ),
    }
}

fn texels(image: &Texture) -> &[[u8; 4]] {
    image.rgba8().as_chunks().0
}

#[derive(Clone, Copy)]
enum Layer<'a> {
    /// Its mapping does not matter.
    Flat(Vec4),
    Varying(SlotPlan, &'a Texture, Encoding),
}

impl<'a> Layer<'a> {
    fn new(
        slot: Option<SlotPlan>,
        images: &'a BTreeMap<usize, Texture>,
        encoding: Encoding,
    ) -> Self {
        let Some(slot) = slot else { return Self::Flat(Vec4::ONE) };
        let image = &images[&slot.image];
        let first = texels(image)[0];
        match texels(image).iter().all(|&texel| texel == first) {
            true => Self::Flat(encoding.decode(first)),
            false => Self::Varying(slot, image, encoding),
        }
    }

    fn varying(&self) -> Option<(SlotPlan, UVec2)> {
        let Self::Varying(slot, image, _) = self else { return None };
        Some((*slot, uvec2(image.width(), image.height())))
    }

    /// What a GPU would read from the full-size image, at the transformed UV.
    fn at(self, uv: impl FnOnce(&SlotPlan) -> Vec2) -> Vec4 {
        let (slot, image, encoding) = match self {
            Self::Flat(value) => return value,
            Self::Varying(slot, image, encoding) => (slot, image, encoding),
        };
        let size = uvec2(image.width(), image.height());
        let texel = |at: I64Vec2| {
            let [x, y] =
                [0, 1].map(|axis| wrap(at[axis], size[axis].into(), slot.sampler.wrap[axis]));
            encoding.decode(texels(image)[y * size.x as usize + x])
        };
        let at = (uv(&slot) * size.as_vec2()).clamp(Vec2::splat(-1e9), Vec2::splat(1e9));
        let share = at - 0.5 - (at - 0.5).floor();
        if slot.sampler.mag == Filter::Nearest || share == Vec2::ZERO {
            return texel(at.floor().as_i64vec2());
        }
        let corner = (at - 0.5).floor().as_i64vec2();
        let row = |start| texel(start).lerp(texel(start + I64Vec2::X), share.x);
        row(corner).lerp(row(corner + I64Vec2::Y), share.y)
    }
}

fn wrap(index: i64, length: i64, mode: Wrap) -> usize {
    let wrapped = match mode {
        _ if (0..length).contains(&index) => index,
        Wrap::Repeat => index.rem_euclid(length),
        Wrap::Mirror => index.rem_euclid(2 * length).min((-1 - index).rem_euclid(2 * length)),
        Wrap::Clamp => index.clamp(0, length - 1),
    };
    wrapped as usize
}
