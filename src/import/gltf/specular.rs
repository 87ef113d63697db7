//! `KHR_materials_specular`, whose two textures share one slot of a material.

use super::bake::Baker;
use super::bake::Encoding::{Linear, Srgb};
use super::error::Result;
use super::material::MaterialPlan;

/// Puts the colour texture's RGB and the strength texture's alpha into one.
pub fn combine(plan: &mut MaterialPlan, baker: &mut Baker) -> Result<()> {
    let MaterialPlan { factors, slots, .. } = plan;
    if slots.specular == slots.specular_color {
        return Ok(());
    }
    let inputs = [(slots.specular_color, Srgb), (slots.specular, Linear)];
    let (factor, slot) =
        baker.bake(inputs, Srgb, "specular", |[color, strength]| color.with_w(strength.w))?;
    factors.specular_color *= factor.truncate();
    factors.specular *= factor.w;
    slots.specular = slot;
    Ok(())
}
