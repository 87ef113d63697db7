//! `KHR_materials_transmission`, approximated by blending.

use super::bake::Baker;
use super::bake::Encoding::{Linear, Srgb};
use super::error::Result;
use super::material::MaterialPlan;
use crate::scene::{AlphaMode, Material};

/// What clear glass lets through. The rest keeps its tint and highlights visible.
const CLARITY: f32 = 0.7;

/// Folds a material's transmission into its base colour's alpha. Metal lets nothing through.
pub fn blend(plan: &mut MaterialPlan, baker: &mut Baker) -> Result<()> {
    let MaterialPlan { factors, slots, transmission, .. } = plan;
    let (Material { alpha: mode, metallic, base_color, .. }, transmission) =
        (*factors, *transmission);
    let is_dielectric = |texel: &[u8; 4]| metallic * f32::from(texel[2]) < 255.0;
    if transmission <= 0.0
        || !baker.any_texel(slots.transmission, |texel| texel[0] > 0)
        || !baker.any_texel(slots.metallic_roughness, is_dielectric)
    {
        return Ok(());
    }
    let inputs = [
        (slots.base_color, Srgb),
        (slots.transmission, Linear),
        (slots.metallic_roughness, Linear),
    ];
    let constants = ("glass", mode, base_color.w, transmission, metallic);
    let (factor, slot) = baker.bake(inputs, Srgb, constants, |[base, through, metal]| {
        let coverage = match mode {
            AlphaMode::Opaque => 1.0,
            AlphaMode::Mask(cutoff) => f32::from(base.w * base_color.w >= cutoff),
            AlphaMode::Blend => base.w * base_color.w,
        };
        let through =
            (transmission * through.x).min(1.0) * (1.0 - metallic * metal.z).clamp(0.0, 1.0);
        base.with_w(coverage * (1.0 - CLARITY * through))
    })?;
    (factors.alpha, factors.base_color) = (AlphaMode::Blend, base_color.with_w(1.0) * factor);
    slots.base_color = slot;
    Ok(())
}
