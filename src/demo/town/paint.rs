//! The town's materials. Vertex colours tint them.

use std::collections::BTreeMap;

use glam::{Affine2, Vec2, Vec3, Vec4, vec3, vec4};
use rayon::prelude::*;

use super::textures::{self, Pattern};
use crate::scene::{AlphaMode, Material, MaterialHandle, Scene, SceneError, TextureSlot};

/// The colour of lamps and of most windows.
pub const LAMPLIGHT: Vec3 = vec3(1.0, 0.62, 0.3);
/// What a shop window emits, in cd/m².
pub const SHOP_GLOW: Vec3 = vec3(20.0, 15.0, 9.0);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Paint {
    Cobbles,
    Brick,
    Stone,
    Plaster,
    Tiles,
    Metal,
    Water,
    Leaves,
    Shop,
    BrightWindow,
    DimWindow,
    DarkWindow,
    Wood,
    Cloth,
    Glass,
    Lantern,
    Bulb,
}

impl Paint {
    const ALL: [Self; 17] = {
        use Paint::*;
        [
            Cobbles,
            Brick,
            Stone,
            Plaster,
            Tiles,
            Metal,
            Water,
            Leaves,
            Shop,
            BrightWindow,
            DimWindow,
            DarkWindow,
            Wood,
            Cloth,
            Glass,
            Lantern,
            Bulb,
        ]
    };

    /// The pattern, its pixels a side, and the metres that it covers.
    fn pattern(self) -> Option<(Pattern, u32, f32)> {
        Some(match self {
            Self::Cobbles => (textures::cobbles, 256, 3.4),
            Self::Brick => (textures::brick, 256, 2.2),
            Self::Stone => (textures::stone, 128, 2.4),
            Self::Plaster => (textures::plaster, 128, 3.0),
            Self::Tiles => (textures::tiles, 128, 2.6),
            Self::Metal => (textures::metal, 64, 1.0),
            Self::Water => (textures::ripples, 128, 5.0),
            Self::Leaves => (textures::leaves, 128, 1.0),
            Self::Shop => (textures::shop, 128, 1.0),
            Self::BrightWindow | Self::DimWindow | Self::DarkWindow => (textures::window, 64, 1.0),
            Self::Wood | Self::Cloth | Self::Glass | Self::Lantern | Self::Bulb => return None,
        })
    }

    fn factors(self) -> Material {
        let plain = Material::default();
        let glowing =
            |emissive| Material { base_color: vec4(0.06, 0.07, 0.09, 1.0), emissive, ..plain };
        let clear = |base_color: Vec4, roughness| Material {
            base_color,
            roughness,
            alpha: AlphaMode::Blend,
            ..plain
        };
        match self {
            Self::Cobbles | Self::Brick | Self::Stone | Self::Plaster | Self::Tiles => plain,
            Self::Metal => Material { metallic: 1.0, ..plain },
            Self::Water => clear(vec4(0.02, 0.055, 0.1, 0.85), 1.0),
            Self::Leaves => Material { alpha: AlphaMode::Mask(0.4), two_sided: true, ..plain },
            Self::Shop => glowing(SHOP_GLOW),
            Self::BrightWindow => glowing(LAMPLIGHT * 16.0),
            Self::DimWindow => glowing(vec3(5.0, 2.2, 0.8)),
            Self::DarkWindow => glowing(Vec3::ZERO),
            Self::Wood => Material { roughness: 0.5, ..plain },
            Self::Cloth => Material { two_sided: true, ..plain },
            Self::Glass => Material { two_sided: true, ..clear(vec4(0.5, 0.7, 0.7, 0.25), 0.12) },
            Self::Lantern => glowing(LAMPLIGHT * 160.0),
            Self::Bulb => glowing(vec3(90.0, 66.0, 36.0)),
        }
    }
}

pub fn add_materials(scene: &mut Scene) -> Result<BTreeMap<Paint, MaterialHandle>, SceneError> {
    let bake = |(pattern, size, metres)| textures::bake(pattern, size).map(|maps| (maps, metres));
    let baked: Vec<_> = Paint::ALL.par_iter().map(|paint| paint.pattern().map(bake)).collect();
    let add = |(paint, baked): (Paint, Option<Result<([_; 3], f32), _>>)| {
        let mut material = paint.factors();
        if let Some((maps, metres)) = baked.transpose()? {
            let transform = Affine2::from_scale(Vec2::splat(metres.recip()));
            let [color, roughness, normal] = maps.map(|map| {
                Some(TextureSlot { transform, ..TextureSlot::new(scene.add_texture(map)) })
            });
            material.base_color_texture = color;
            material.metallic_roughness_texture = roughness;
            material.normal_texture = normal;
            material.emissive_texture = color.filter(|_| material.emissive != Vec3::ZERO);
        }
        Ok((paint, scene.add_material(material)?))
    };
    Paint::ALL.into_iter().zip(baked).map(add).collect()
}
