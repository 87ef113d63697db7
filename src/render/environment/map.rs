//! An environment map, and the tables of the light that it gives.

use std::{fmt, path::Path};

use glam::{UVec2, Vec3, Vec4};
use image::Rgb32FImage;

use super::equirect::{Equirect, Rows};
use super::flux_tree::FluxTree;
use super::prefilter;
use crate::import::{MAX_PANORAMA_WIDTH, read_panorama};
use crate::render::error::RenderError;

/// The sharpest level's size, and that of the grid from which the others are summed.
const PREFILTERED_SIZE: UVec2 = UVec2::new(1024, 512);
const PREFILTERED_LEVELS: u32 = 5;

/// How much wider each level's lobe is than the one before. `environment.wgsl` has the same number.
const ALPHA_RATIO: f32 = 2.5;

/// Irradiance is smooth but for the crease at a sun's terminator, which needs this many texels.
const IRRADIANCE_SIZE: UVec2 = UVec2::new(512, 256);

/// The radiance from every direction, in cd/m²: an equirectangular image with +Y at its top.
pub struct EnvironmentMap {
    pub(crate) radiance: Equirect,
    /// A mip chain of reflections: a mirror's, then those of ever wider GGX lobes.
    pub(crate) prefiltered: Vec<Equirect>,
    /// Irradiance over pi. It is also the reflection at roughness 1, and so follows the last level.
    pub(crate) irradiance: Equirect,
    mean_radiance: Vec3,
}

impl EnvironmentMap {
    /// The largest file's width. Its height may be half as much.
    pub const MAX_WIDTH: u32 = MAX_PANORAMA_WIDTH;
    /// A larger image is averaged down to this, which already takes 134 MB on the GPU.
    const KEPT_WIDTH: u32 = 4096;

    /// Reads a Radiance `.hdr` or an OpenEXR file, in colour or grey. Of several layers it takes the
    /// finished picture, and it ignores alpha.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, RenderError> {
        let path = path.as_ref();
        let image = read_panorama(path).map_err(|error| RenderError::read(path, error))?;
        Self::new(&image).map_err(|error| RenderError::read(path, error))
    }

    /// Takes linear radiance, and filters it for every roughness on rayon's current pool.
    ///
    /// Negative and NaN values count as zero. An infinite one, as a sun that overflowed a half float
    /// leaves, counts as the brightest in the map, and at least as the largest half float.
    pub fn new(image: &Rgb32FImage) -> Result<Self, RenderError> {
        puffin::profile_function!();
        RenderError::unless(!image.is_empty(), "an environment map", "not empty")?;
        let full = UVec2::from(image.dimensions());
        let step = full.max_element().div_ceil(Self::KEPT_WIDTH);
        let size = full.map(|side| side.div_ceil(step));
        let radiance = Equirect::resample(full, usable_texels(image), size, Rows::Bands, 1);
        let resample = |rows, blur| {
            let texel = |index| radiance.texels[index];
            Equirect::resample(size, texel, PREFILTERED_SIZE, rows, blur)
        };

        let tree = FluxTree::new(&resample(Rows::Bands, 1));
        // The blur keeps a small sun from falling between the pixels of a curved mirror.
        let mut mirror = resample(Rows::PoleToPole, PREFILTERED_SIZE.x.div_ceil(size.x).max(2));
        mirror.widen_toward_poles();
        let glossy = (1..PREFILTERED_LEVELS).map(|level| {
            let alpha = ALPHA_RATIO.powi(level as i32 - PREFILTERED_LEVELS as i32);
            prefilter::ggx(&tree, alpha, PREFILTERED_SIZE >> level)
        });
        Ok(Self {
            prefiltered: std::iter::once(mirror).chain(glossy).collect(),
            irradiance: prefilter::ggx(&tree, 1.0, IRRADIANCE_SIZE),
            mean_radiance: tree.root().flux.truncate() / tree.root().flux.w,
            radiance,
        })
    }

    /// The mean over the sphere of directions.
    pub fn mean_radiance(&self) -> Vec3 {
        self.mean_radiance
    }
}

/// Reads texels as finite values that are not negative, with 1 for alpha.
fn usable_texels(image: &Rgb32FImage) -> impl Fn(usize) -> Vec4 + Sync {
    const LARGEST_HALF: f32 = 65_504.0;
    /// Far above any sun, and low enough that the filter's sums stay finite.
    const CEILING: f32 = 1e20;
    let finite = image.iter().copied().filter(|value| value.is_finite());
    let brightest = finite.fold(LARGEST_HALF, f32::max).min(CEILING);
    let usable = move |value: f32| if value > 0.0 { value.min(brightest) } else { 0.0 };
    let (pixels, _) = image.as_chunks::<3>();
    move |index| Vec3::from(pixels[index].map(usable)).extend(1.0)
}

impl fmt::Debug for EnvironmentMap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "EnvironmentMap({}x{})", self.radiance.size.x, self.radiance.size.y)
    }
}
