//! Alpha masks, in one array of words.
//!
//! | Words | Content |
//! |---|---|
//! | The first 16 | Zero, so that a shader may read the mask of an opaque triangle |
//! | A triangle's `corners` | (u, v, weight) three times, as `f32` |
//! | A triangle's `image` | Width, height, flags, the first word of the texels |
//! | Texels | Alpha bytes, row by row, low byte first |
//!
//! The flags are U's wrap (0 repeat, 1 mirror, 2 clamp), V's `<< 2`, and `1 << 4` for a linear
//! filter. A point stops rays where alpha times weight is at least 1.

use std::collections::HashMap;
use std::ops::Range;

use glam::{Affine2, DVec2, DVec3, Vec2, Vec3};

use super::format::Triangle;
use super::mirror::Mirror;
use crate::jobs::Workers;
use crate::scene::{AlphaMode, Filter, Material, Scene, Texture, TextureHandle, Vertex, Wrap};

pub(super) const RESERVED_WORDS: usize = 16;
/// A header, and the one texel of an image that has no texture.
pub(super) const HEADER_WORDS: usize = 5;
pub(super) const CORNER_WORDS: usize = 9;
const MAX_SIDE: u32 = 2048;
pub(super) const MAX_TEXEL_WORDS: usize = (MAX_SIDE * MAX_SIDE / 4) as usize;
const LINEAR: u32 = 1 << 4;

/// All that a material means to a ray.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Surface {
    #[default]
    Opaque,
    Masked(Mask),
    Blended,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Mask {
    pub texture: Option<TextureHandle>,
    flags: u32,
    uv_set: u8,
    transform: [f32; 6],
    alpha: f32,
    cutoff: f32,
}

impl Surface {
    pub fn of(material: &Material) -> Self {
        let cutoff = match material.alpha {
            AlphaMode::Mask(cutoff) if cutoff > 0.0 => cutoff,
            AlphaMode::Blend => return Self::Blended,
            _ => return Self::Opaque,
        };
        let slot = material.base_color_texture;
        let flags = slot.map_or(0, |slot| {
            let [u, v] = slot.sampler.wrap.map(|wrap| match wrap {
                Wrap::Repeat => 0,
                Wrap::Mirror => 1,
                Wrap::Clamp => 2,
            });
            u | v << 2 | if slot.sampler.mag == Filter::Linear { LINEAR } else { 0 }
        });
        Self::Masked(Mask {
            texture: slot.map(|slot| slot.texture),
            flags,
            uv_set: slot.map_or(0, |slot| slot.uv_set),
            transform: slot.map_or(Affine2::IDENTITY, |slot| slot.transform).to_cols_array(),
            alpha: material.base_color.w,
            cutoff,
        })
    }

    pub fn mask(self) -> Option<Mask> {
        if let Self::Masked(mask) = self { Some(mask) } else { None }
    }
}

impl Mask {
    pub fn corner(&self, vertex: &Vertex) -> [f32; 3] {
        let uv = Vec2::from(vertex.uv[usize::from(self.uv_set)]);
        let uv = Affine2::from_cols_array(&self.transform).transform_point2(uv);
        let corner = uv.extend(vertex.color[3] * self.alpha / self.cutoff);
        corner.to_array().map(|x| if x.is_nan() { 0.0 } else { x.clamp(-1e30, 1e30) })
    }
}

struct Image {
    size: [u32; 2],
    words: Range<usize>,
    users: usize,
}

/// The texels of each texture that a mask uses.
#[derive(Default)]
pub(super) struct Images(HashMap<TextureHandle, Image>);

impl Images {
    /// The header that belongs at word `at`. Each call needs a [`Self::release`].
    pub fn acquire(
        &mut self,
        mask: &Mask,
        at: usize,
        scene: &Scene,
        masks: &mut Mirror<u32>,
        workers: Workers,
    ) -> [u32; HEADER_WORDS] {
        let texture = mask.texture.and_then(|handle| Some((handle, scene.texture(handle)?)));
        let Some((handle, texture)) = texture.filter(|(_, texture)| !texture.is_render_target())
        else {
            return [1, 1, mask.flags, at as u32 + 4, 255];
        };
        let image = self.0.entry(handle).or_insert_with(|| Image::new(texture, masks, workers));
        image.users += 1;
        [image.size[0], image.size[1], mask.flags, image.words.start as u32, 0]
    }

    pub fn release(&mut self, mask: &Mask) {
        if let Some(image) = mask.texture.and_then(|handle| self.0.get_mut(&handle)) {
            image.users -= 1;
        }
    }

    /// Apart from [`Self::release`], so that a mask that is only replaced keeps its texels.
    pub fn drop_if_unused(&mut self, texture: TextureHandle, masks: &mut Mirror<u32>) {
        if let Some(Image { users: 0, words, .. }) = self.0.get(&texture) {
            masks.give_back(words.clone());
            self.0.remove(&texture);
        }
    }
}

impl Image {
    fn new(texture: &Texture, masks: &mut Mirror<u32>, workers: Workers) -> Self {
        puffin::profile_function!();
        let full = [texture.width(), texture.height()];
        let size = full.map(|side| side.min(MAX_SIDE));
        let source =
            |axis: usize, at: usize| (2 * at + 1) * full[axis] as usize / (2 * size[axis] as usize);
        let (width, count) = (size[0] as usize, (size[0] * size[1]) as usize);
        let columns = Vec::from_iter((0..width).map(|x| source(0, x)));
        let words = masks.take(count.div_ceil(4));
        let texels: &mut [u8] = bytemuck::cast_slice_mut(masks.write(words.clone()));
        let rows = texels[..count].chunks_mut(width).enumerate();
        workers.when(count >= 1 << 20).for_each(rows, |(y, row)| {
            let pixels = &texture.rgba8()[source(1, y) * full[0] as usize * 4..];
            row.iter_mut().zip(&columns).for_each(|(texel, x)| *texel = pixels[x * 4 + 3]);
        });
        Self { size, words, users: 0 }
    }
}

/// Whether the point of a triangle with these barycentric coordinates stops rays.
pub(super) fn stops(masks: &[u32], triangle: &Triangle, barycentric: DVec3) -> bool {
    if triangle.corners == 0 {
        return true;
    }
    let corners: &[Vec3] =
        bytemuck::cast_slice(&masks[triangle.corners as usize..][..CORNER_WORDS]);
    let [a, b, c] = [0, 1, 2].map(|corner| corners[corner].as_dvec3());
    // In this form, equal weights of 1 give exactly 1.
    let point = a + (b - a) * barycentric.y + (c - a) * barycentric.z;
    let [width, height, flags, first] = [0, 1, 2, 3].map(|at| masks[triangle.image as usize + at]);
    let texel = |at: DVec2| {
        let at = wrap(at.y, height, flags >> 2) * width + wrap(at.x, width, flags);
        f64::from(masks[(first + at / 4) as usize].to_le_bytes()[at as usize % 4])
    };
    let at = point.truncate() * DVec2::new(width.into(), height.into());
    let alpha = if flags & LINEAR == 0 {
        texel(at.floor())
    } else {
        let low = (at - 0.5).floor();
        let (share, mix) = (at - 0.5 - low, |a: f64, b: f64, share: f64| a + (b - a) * share);
        let row = |left: DVec2| mix(texel(left), texel(left + DVec2::X), share.x);
        mix(row(low), row(low + DVec2::Y), share.y)
    };
    alpha * point.z >= 255.0
}

fn wrap(at: f64, side: u32, flags: u32) -> u32 {
    let (at, side) = (at as i64, i64::from(side));
    let wrapped = match flags & 3 {
        0 => at.rem_euclid(side),
        1 => at.rem_euclid(2 * side).min(2 * side - 1 - at.rem_euclid(2 * side)),
        _ => at.clamp(0, side - 1),
    };
    wrapped as u32
}
