//! `KHR_materials_transmission`, approximated by blending.

use std::collections::BTreeMap;

use super::error::Result;
use super::limits::Allowance;
use super::material::MaterialPlan;
use crate::scene::{AlphaMode, Scene, Texture};

/// What clear glass lets through. The rest keeps its tint and highlights visible.
const CLARITY: f32 = 0.7;

/// Folds a material's transmission into its base colour's alpha.
pub fn blend(
    plan: &mut MaterialPlan,
    images: &BTreeMap<usize, Texture>,
    pixels: &Allowance,
    scene: &mut Scene,
) -> Result<()> {
    let [base, metalness, .., transmission] = plan.slots;
    let dielectric = if metalness.is_some() { 1.0 } else { 1.0 - plan.factors.metallic };
    let clarity = CLARITY * (plan.transmission * dielectric).clamp(0.0, 1.0);
    if clarity == 0.0 {
        return Ok(());
    }
    let mode = std::mem::replace(&mut plan.factors.alpha, AlphaMode::Blend);
    let factor = std::mem::replace(&mut plan.factors.base_color.w, 1.0);
    let opacity = |alpha: f32, transmission: f32| {
        let coverage = match mode {
            AlphaMode::Opaque => 1.0,
            AlphaMode::Mask(cutoff) => f32::from(alpha * factor >= cutoff),
            AlphaMode::Blend => alpha * factor,
        };
        coverage * (1.0 - clarity * transmission)
    };
    let Some(canvas) = base.or(transmission) else {
        plan.factors.base_color.w = opacity(1.0, 1.0);
        return Ok(());
    };
    let transmission = transmission.filter(|slot| slot.is_mapped_like(&canvas));
    let [base, transmission] =
        [base, transmission].map(|slot| slot.map(|slot| &images[&slot.image]));
    let (width, height) = (images[&canvas.image].width(), images[&canvas.image].height());
    pixels.spend(u64::from(width * height), 4)?;
    let texel = |image: Option<&Texture>, x: u32, y: u32| {
        image.map_or([u8::MAX; 4], |image| {
            let index = y * image.height() / height * image.width() + x * image.width() / width;
            image.rgba8().as_chunks().0[index as usize]
        })
    };
    let mut rgba8 = Vec::with_capacity(width as usize * height as usize * 4);
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        let ([red, green, blue, alpha], [through, ..]) =
            (texel(base, x, y), texel(transmission, x, y));
        let alpha = opacity(f32::from(alpha) / 255.0, f32::from(through) / 255.0);
        rgba8.extend([red, green, blue, (alpha * 255.0 + 0.5) as u8]);
    }
    let texture = scene.add_texture(Texture::new(width, height, rgba8)?);
    plan.factors.base_color_texture = Some(canvas.with_texture(texture));
    plan.slots[0] = None;
    Ok(())
}
