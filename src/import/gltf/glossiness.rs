//! `KHR_materials_pbrSpecularGlossiness`, converted to metallic-roughness.
//!
//! Each model gives a diffuse colour and a reflectance head on. With `a` = 0.04 and metalness `m`:
//!
//! ```text
//! diffuse (1 - max(specular)) = base (1 - a) (1 - m)
//! specular                    = base m + a (1 - m)
//! ```
//!
//! Taken for luminance, these give a quadratic in `m`. Their sum then gives the base colour.

use glam::{Vec3, Vec4, vec3, vec4};

use super::bake::Baker;
use super::bake::Encoding::{Linear, Srgb};
use super::error::Result;
use super::material::MaterialPlan;

/// What a dielectric reflects head on.
const DIELECTRIC: f32 = 0.04;
const LUMINANCE: Vec3 = vec3(0.2126, 0.7152, 0.0722);

pub fn convert(plan: &mut MaterialPlan, baker: &mut Baker) -> Result<()> {
    let MaterialPlan { factors, slots, glossiness, .. } = plan;
    let Some((specular, glossiness)) = glossiness.take() else { return Ok(()) };
    let diffuse = factors.base_color;
    // Exporters write a specular colour of zero for a matte surface.
    factors.specular_color *= (specular.max_element() / DIELECTRIC).clamp(0.0, 1.0);
    let is_dielectric = specular.max_element() <= DIELECTRIC;

    let inputs =
        [(slots.base_color.filter(|_| !is_dielectric), Srgb), (slots.specular_glossiness, Srgb)];
    let solve =
        |[color, shine]: [Vec4; 2]| base_and_metallic(diffuse * color, specular * shine.truncate());
    if !is_dielectric {
        (factors.base_color, slots.base_color) =
            baker.bake(inputs, Srgb, ("base", diffuse, specular), |values| solve(values).0)?;
    }
    let constants = ("metal", diffuse, specular, glossiness);
    let (factor, slot) = baker.bake(inputs, Linear, constants, |values| {
        vec4(1.0, 1.0 - glossiness * values[1].w, solve(values).1, 1.0)
    })?;
    (factors.roughness, factors.metallic, slots.metallic_roughness) = (factor.y, factor.z, slot);
    Ok(())
}

fn base_and_metallic(diffuse: Vec4, specular: Vec3) -> (Vec4, f32) {
    if specular.max_element() <= DIELECTRIC {
        return (diffuse, 0.0);
    }
    let dielectric_part =
        diffuse.truncate() * (1.0 - specular.max_element()).max(0.0) / (1.0 - DIELECTRIC);
    let b = (dielectric_part + specular).dot(LUMINANCE) - 2.0 * DIELECTRIC;
    let c = (DIELECTRIC - specular.dot(LUMINANCE)).min(0.0);
    let metallic = ((b * b - 4.0 * DIELECTRIC * c).sqrt() - b) / (2.0 * DIELECTRIC);
    let metallic = if c < 0.0 { metallic.min(1.0) } else { 0.0 };
    let metal_part = (specular - DIELECTRIC * (1.0 - metallic)).max(Vec3::ZERO);
    ((dielectric_part + metal_part).min(Vec3::ONE).extend(diffuse.w), metallic)
}
