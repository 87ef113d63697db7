//! Image-based lighting: the map, and the tables that the GPU filters from it.

use std::{fmt, path::Path, sync::Arc};

use glam::{UVec2, Vec4};
use image::{ImageReader, Rgb32FImage};

use super::{RenderError, graph::Graph, shaders::Defines};
use crate::{
    gpu::*,
    scene::{Sampler, Wrap},
};

/// `prefilter.wgsl` reads a level's roughness from its width, so it knows these two.
const PREFILTERED_SIZE: UVec2 = UVec2::new(512, 256);
const PREFILTERED_LEVELS: u32 = 6;
const IRRADIANCE_SIZE: UVec2 = UVec2::new(64, 32);
const SPLIT_SUM_SIZE: UVec2 = UVec2::splat(32);

/// The radiance from every direction, in cd/m²: an equirectangular image with +Y at its top.
pub struct EnvironmentMap {
    size: UVec2,
    texels: Vec<Vec4>,
}

impl EnvironmentMap {
    /// The largest file's width. Its height may be half as much.
    pub const MAX_WIDTH: u32 = 16_384;
    /// A larger image is averaged down to this, which already takes 170 MB on the GPU.
    const KEPT_WIDTH: u32 = 4096;

    /// Reads a Radiance `.hdr` or an OpenEXR file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, RenderError> {
        let path = path.as_ref();
        if !std::fs::metadata(path).map_err(|error| RenderError::read(path, error))?.is_file() {
            return Err(RenderError::read(path, "it is not a regular file"));
        }
        let decode = || {
            let mut reader = ImageReader::open(path)?.with_guessed_format()?;
            let mut limits = image::Limits::no_limits();
            (limits.max_image_width, limits.max_image_height) =
                (Some(Self::MAX_WIDTH), Some(Self::MAX_WIDTH / 2));
            reader.limits(limits);
            reader.decode()
        };
        let image = decode().map_err(|error| RenderError::read(path, error))?;
        if !matches!(image.color(), image::ColorType::Rgb32F | image::ColorType::Rgba32F) {
            return Err(RenderError::read(
                path,
                "it is not a high-dynamic-range image (.hdr or .exr)",
            ));
        }
        Self::new(&image.into_rgb32f()).map_err(|error| RenderError::read(path, error))
    }

    /// Takes linear radiance. Negative values, which lossy files have, count as zero.
    pub fn new(image: &Rgb32FImage) -> Result<Self, RenderError> {
        let valid = !image.is_empty() && image.iter().all(|value| value.is_finite());
        RenderError::unless(valid, "an environment map", "finite and not empty")?;
        let full = UVec2::from(image.dimensions());
        let step = full.max_element().div_ceil(Self::KEPT_WIDTH);
        let size = full.map(|side| side.div_ceil(step));
        let mut texels = vec![Vec4::ZERO; size.element_product() as usize];
        for (x, y, pixel) in image.enumerate_pixels() {
            texels[(y / step * size.x + x / step) as usize] +=
                glam::Vec3::from(pixel.0).extend(1.0).max(Vec4::ZERO);
        }
        texels.iter_mut().for_each(|sum| *sum /= sum.w);
        Ok(Self { size, texels })
    }
}

impl fmt::Debug for EnvironmentMap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "EnvironmentMap({}x{})", self.size.x, self.size.y)
    }
}

struct Filtered {
    map: Arc<EnvironmentMap>,
    textures: [(&'static str, Owned<TextureId>); 3],
}

/// The tables of ambient light, each made in the first frame that needs it.
#[derive(Default)]
pub(super) struct Ambient {
    split_sum: Option<Owned<TextureId>>,
    filtered: Option<Filtered>,
}

impl Ambient {
    pub fn bind(
        &mut self,
        graph: &mut Graph,
        map: Option<&Arc<EnvironmentMap>>,
    ) -> Result<(), RenderError> {
        if self.split_sum.is_none() {
            let desc = TextureDesc::new(
                "split sum",
                SPLIT_SUM_SIZE,
                Format::Rgba16Float,
                FilledBy::Compute,
            );
            self.split_sum = Some(fill_table(graph, &desc, Defines::SPLIT_SUM, &[])?);
        }
        let sampler = Sampler { wrap: [Wrap::Repeat, Wrap::Clamp], ..Sampler::default() };
        let sampler = graph.gpu.sampler(sampler, false)?;
        graph.bindings.push(("equirect_sampler", sampler));
        self.filtered.take_if(|held| map.is_none_or(|map| !Arc::ptr_eq(map, &held.map)));
        if let (Some(map), None) = (map, &self.filtered) {
            self.filtered = Some(Filtered::new(graph, map)?);
        }
        graph.bindings.extend(self.split_sum.iter().map(|table| ("split_sum", table.into())));
        let textures = self.filtered.iter().flat_map(|filtered| &filtered.textures);
        graph.bindings.extend(textures.map(|(name, texture)| (*name, texture.into())));
        Ok(())
    }
}

impl Filtered {
    fn new(graph: &mut Graph, map: &Arc<EnvironmentMap>) -> Result<Self, RenderError> {
        // Full floats, since a sun is brighter than a half float can hold.
        let desc = |size, filled| {
            TextureDesc::new("the environment map", size, Format::Rgba32Float, filled)
        };
        let source = graph.gpu.texture_of(
            &desc(map.size, FilledBy::Copy).with_all_levels(),
            bytemuck::cast_slice(&map.texels),
        )?;
        let input = [("environment", (&source).into())];
        let levels =
            TextureDesc { levels: PREFILTERED_LEVELS, ..desc(PREFILTERED_SIZE, FilledBy::Compute) };
        let prefiltered = fill_table(graph, &levels, Defines::NONE, &input)?;
        let irradiance = fill_table(
            graph,
            &desc(IRRADIANCE_SIZE, FilledBy::Compute),
            Defines::IRRADIANCE,
            &input,
        )?;
        let textures =
            [("environment", source), ("prefiltered", prefiltered), ("irradiance", irradiance)];
        Ok(Self { map: map.clone(), textures })
    }
}

fn fill_table(
    graph: &mut Graph,
    desc: &TextureDesc,
    defines: Defines,
    input: &[Binding],
) -> Result<Owned<TextureId>, RenderError> {
    let table = graph.gpu.device.create_texture(desc)?;
    for level in 0..desc.levels {
        let bindings = [input, &[("table_out", Resource::Level(table.id(), level))]].concat();
        graph.compute(
            "prefilter",
            ("prefilter.wgsl", defines),
            desc.level_size(level),
            &bindings,
        )?;
    }
    Ok(table)
}
