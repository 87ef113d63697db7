//! A texture's levels, made as its use in a material needs them.

use std::sync::LazyLock;

use glam::UVec2;

use crate::gpu::{FilledBy, Format, Owned, Rect, Resource, TextureDesc, TextureId};
use crate::render::error::RenderError;
use crate::render::graph::{Bindable, Gpu, PassBuilder, built_in};
use crate::scene::Texture;

/// What a texture's numbers mean, and so how they are averaged.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Encoding {
    Linear,
    Srgb,
    /// sRGB colour times alpha, so that the colour of what is cut away bleeds into nothing.
    Premultiplied,
    /// Normals, and in alpha the roughness that their spread within a texel amounts to.
    Normals,
}

pub(super) fn upload(
    gpu: &mut Gpu,
    texture: &Texture,
    encoding: Encoding,
) -> Result<Owned<TextureId>, RenderError> {
    let (format, filled) = match encoding {
        Encoding::Linear => (Format::Rgba8, FilledBy::Copy),
        Encoding::Srgb | Encoding::Premultiplied => (Format::Rgba8Srgb, FilledBy::Copy),
        Encoding::Normals => (Format::Rgba8, FilledBy::Compute),
    };
    let size = UVec2::new(texture.width(), texture.height());
    let desc = TextureDesc::new("a texture", size, format, filled).with_all_levels();
    let uploaded = gpu.device.create_texture(&desc)?;
    let id = uploaded.id();
    let (target, _) = gpu.write_texture(id, 0, Rect::whole(size))?.as_chunks_mut::<4>();
    let (source, _) = texture.rgba8().as_chunks::<4>();
    let texels = target.iter_mut().zip(source);
    match encoding {
        _ if texture.is_render_target() => target.fill([0, 0, 0, u8::MAX]),
        Encoding::Linear | Encoding::Srgb => target.copy_from_slice(source),
        Encoding::Normals => texels.for_each(|(to, &[x, y, z, _])| *to = [x, y, z, 0]),
        Encoding::Premultiplied => {
            let table = &**PREMULTIPLIED;
            texels.for_each(|(to, &[red, green, blue, alpha])| {
                let scaled = |channel: u8| table[usize::from(alpha)][usize::from(channel)];
                *to = [scaled(red), scaled(green), scaled(blue), alpha];
            });
        }
    }
    if encoding != Encoding::Normals {
        gpu.make_levels(id);
        return Ok(uploaded);
    }
    for level in 1..desc.levels {
        PassBuilder::new(gpu, "normal levels", built_in::NORMAL_LEVELS)
            .bind("finer", Bindable::owned(Resource::Level(id, level - 1)))
            .bind("coarser", Bindable::owned(Resource::Level(id, level)))
            .dispatch(desc.level_size(level))?;
    }
    Ok(uploaded)
}

/// By alpha, then by sRGB value: that value times alpha in linear light, encoded again.
static PREMULTIPLIED: LazyLock<Vec<[u8; 256]>> = LazyLock::new(|| {
    let decode = |x: f32| if x <= 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) };
    let encode =
        |x: f32| if x <= 0.003_130_8 { 12.92 * x } else { 1.055 * x.powf(1.0 / 2.4) - 0.055 };
    let linear: [f32; 256] = std::array::from_fn(|value| decode(value as f32 / 255.0));
    let row =
        |alpha: u8| linear.map(|x| (255.0 * encode(x * f32::from(alpha) / 255.0)).round() as u8);
    (0..=u8::MAX).map(row).collect()
});
