//! A scene, and how close to the reference its picture must be.

use std::path::Path;

use crate::common::*;
use crate::reference::Reference;

pub const SIDE: u32 = 48;
/// At the plain settings' exposure, under a tenth of an 8-bit step.
const BLACK: f32 = 2e-5;

#[derive(Clone, Copy)]
pub enum Accuracy {
    /// Every pixel is within 2%, plus `floor` times the picture's mean, of what the reference shows
    /// within `slack` pixels of its centre. Where all of that is black, so is the pixel.
    Pixels { slack: f64, floor: f32 },
    /// The means of square blocks of this side have at most this [`mean_error`].
    Blocks { side: u32, error: f32 },
    /// What the reference shows as black is black.
    NoLeak,
}

impl Accuracy {
    pub const EXACT: Self = Self::within(0.05);
    /// A cascade's filter blurs the edge.
    pub const CASCADED: Self = Self::within(1.0);
    /// A penumbra may be dithered.
    pub const SOFT: Self = Self::Blocks { side: 3, error: 0.05 };

    pub const fn within(slack: f64) -> Self {
        Self::Pixels { slack, floor: 0.005 }
    }
}

#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub scene: Scene,
    pub camera: Camera,
    pub settings: Settings,
    pub side: u32,
    pub accuracy: Accuracy,
    /// A scene that should look the same, for the reference to trace instead.
    pub stand_in: Option<Scene>,
    /// False if the point is that nothing may be in shadow.
    pub has_shadows: bool,
    /// Whether a software driver, which cuts long loops short, may refuse it.
    pub is_heavy: bool,
}

impl Case {
    pub fn new(name: impl Into<String>, scene: Scene, camera: Camera) -> Self {
        Self {
            name: name.into(),
            scene,
            camera,
            settings: shadowed_settings(),
            side: SIDE,
            accuracy: Accuracy::EXACT,
            stand_in: None,
            has_shadows: true,
            is_heavy: false,
        }
    }

    pub fn with(self, accuracy: Accuracy) -> Self {
        Self { accuracy, ..self }
    }

    pub fn looking_like(self, stand_in: Scene) -> Self {
        Self { stand_in: Some(stand_in), ..self }
    }

    /// It must look as if no light cast a shadow.
    pub fn all_lit(self) -> Self {
        let stand_in = without_shadows(self.stand_in.as_ref().unwrap_or(&self.scene));
        Self { has_shadows: false, ..self.looking_like(stand_in) }
    }

    /// Traces the reference, and checks that a renderer without shadows would fail.
    pub fn traced(self) -> Traced {
        let (scene, size) =
            (self.stand_in.as_ref().unwrap_or(&self.scene), UVec2::splat(self.side));
        let reference = Reference::new(scene);
        let expected = reference.picture(&self.camera, size, DVec2::ZERO);
        let (mut least, mut most) = (expected.clone(), expected.clone());
        let slack = match self.accuracy {
            Accuracy::Pixels { slack, .. } => Some(slack),
            Accuracy::NoLeak => Some(0.05),
            Accuracy::Blocks { .. } => None,
        };
        for offset in slack.into_iter().flat_map(ring) {
            let beside = reference.picture(&self.camera, size, offset);
            for ((least, most), &value) in least.iter_mut().zip(&mut *most).zip(&*beside) {
                (*least, *most) = (least.min(value), most.max(value));
            }
        }
        let open = Reference::new(&without_shadows(scene)).picture(&self.camera, size, DVec2::ZERO);
        let traced = Traced { case: self, expected, least, most };
        let name = &traced.case.name;
        assert_eq!(
            traced.fault_in(&open).is_some(),
            traced.case.has_shadows,
            "{name} tests nothing"
        );
        traced
    }
}

fn ring(radius: f64) -> impl Iterator<Item = DVec2> {
    (0..9).filter(|&at| at != 4).map(move |at| (ivec2(at % 3, at / 3) - 1).as_dvec2() * radius)
}

pub fn without_shadows(scene: &Scene) -> Scene {
    with_lights(scene, |light| light.with_shadow(false))
}

pub fn with_lights(scene: &Scene, change: impl Fn(Light) -> Light) -> Scene {
    let mut changed = scene.clone();
    for (handle, light) in scene.lights.iter() {
        changed.lights.set(handle, change(light)).unwrap();
    }
    changed
}

/// A case with its reference pictures.
pub struct Traced {
    pub case: Case,
    pub expected: Rgb32FImage,
    /// Each channel's range around each pixel's centre.
    pub least: Rgb32FImage,
    pub most: Rgb32FImage,
}

impl Traced {
    /// What is wrong with the renderer's picture. It is then saved, beside the reference's.
    pub fn fault_on(&self, renderer: &mut Renderer, path: &str) -> Option<String> {
        let Case { name, scene, camera, settings, side, is_heavy, .. } = &self.case;
        renderer.settings = settings.clone();
        renderer.resize(*side, *side);
        let title = format!("{name}, {}, {path}", renderer.device().backend);
        match renderer.render_radiance(scene, camera) {
            Ok(found) => {
                let fault = self.fault_in(&found)?;
                Some(format!("{title}: {fault}; see {}", save_pair(&title, &found, &self.expected)))
            }
            Err(RenderError::Gpu(GpuError::Limit { .. }))
                if *is_heavy && renderer.device().software =>
            {
                None
            }
            Err(error) => Some(format!("{title}: {error}")),
        }
    }

    fn fault_in(&self, found: &Rgb32FImage) -> Option<String> {
        let level = mean(&self.expected).max_element();
        let allowed = |least: f32, most: f32| match self.case.accuracy {
            _ if most == 0.0 => 0.0..=BLACK,
            Accuracy::Pixels { floor, .. } => {
                0.98 * least - floor * level..=1.02 * most + floor * level + BLACK
            }
            _ => 0.0..=f32::MAX,
        };
        if let Accuracy::Blocks { side, error: most } = self.case.accuracy {
            let error = mean_error(&blocks(found, side), &blocks(&self.expected, side));
            return (error > most || error.is_nan()).then(|| format!("{:.1}% off", 100.0 * error));
        }
        let ranges = self.least.iter().zip(&*self.most).map(|(&least, &most)| allowed(least, most));
        let mut wrong =
            found.iter().zip(ranges).zip(0..).filter(|((value, range), _)| !range.contains(*value));
        let ((value, range), at) = wrong.next()?;
        let (x, y) = (at / 3 % self.case.side, at / 3 / self.case.side);
        Some(format!("{value} at ({x}, {y}) is not in {range:?}, with {} more", wrong.count()))
    }
}

/// The mean size of the difference, as a share of the mean expected value.
pub fn mean_error(found: &[f32], expected: &[f32]) -> f32 {
    let difference: f32 = found.iter().zip(expected).map(|(a, b)| (a - b).abs()).sum();
    difference / expected.iter().sum::<f32>().max(BLACK * expected.len() as f32)
}

fn blocks(image: &Rgb32FImage, side: u32) -> Rgb32FImage {
    let mut means = Rgb32FImage::new(image.width() / side, image.height() / side);
    for (x, y, pixel) in image.enumerate_pixels() {
        let block = &mut means[(x / side, y / side)].0;
        *block = (Vec3::from(*block) + Vec3::from(pixel.0) / (side * side) as f32).into();
    }
    means
}

/// Saves the two side by side, and returns the file's path.
pub fn save_pair(title: &str, found: &Rgb32FImage, expected: &Rgb32FImage) -> String {
    let (width, level) = (found.width(), mean(expected).max_element().max(BLACK));
    let pair = image::RgbImage::from_fn(2 * width, found.height(), |x, y| {
        let pixel = if x < width { found[(x, y)] } else { expected[(x - width, y)] };
        image::Rgb(pixel.0.map(|value| (255.0 * (value / (value + 2.0 * level)).sqrt()) as u8))
    });
    let name = title.replace(|letter: char| !letter.is_alphanumeric(), "-") + ".png";
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    pair.save(&path).unwrap();
    path.display().to_string()
}
