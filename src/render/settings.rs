//! Everything about a frame that is not the scene or the camera.

use std::{sync::Arc, time::Duration};

use glam::Vec3;

use super::environment::EnvironmentMap;
use super::error::RenderError;
use crate::cluster::{Budget, Grid};
use crate::non_exhaustive::NonExhaustive;

/// How frames are drawn. Any field may change between two frames.
#[derive(Clone, Debug)]
pub struct Settings {
    /// How pixels find their lights.
    pub shading: Shading,
    /// The cluster grid. The lighting pass narrows each list to a few pixels, so a finer grid than
    /// the default costs the CPU more than it saves the GPU, even with 131,072 lights.
    pub grid: Grid,
    /// Caps on lights and indices. By default nothing is dropped.
    pub budget: Budget,
    /// From radiance to display white.
    pub exposure: Exposure,
    /// The bounds and speeds of automatic exposure.
    pub metering: Metering,
    /// How radiance past display white is brought into range.
    pub tone_map: ToneMap,
    /// The background, and the ambient light that it gives.
    pub sky: Sky,
    /// Replaces `sky` as the background and as the source of ambient light.
    pub environment: Option<Arc<EnvironmentMap>>,
    /// Scales the sky or the environment map. 0 leaves only the scene's lights.
    pub ambient: f32,
    /// Distance and height fog.
    pub fog: Option<Fog>,
    /// From 0 to 1: how far the main light's diffuse term wraps past the terminator.
    pub wrap: f32,
    /// Shadows.
    pub shadows: Shadows,
    /// From 0.1 to 2: the share of the picture's width and height at which a moving scene is lit.
    /// Anti-aliasing brings it to full size, and the overlay is never scaled.
    pub render_scale: f32,
    /// Temporal anti-aliasing, and several samples a pixel in a still.
    pub anti_aliasing: bool,
    /// The samples that [`Renderer::render_still`](super::Renderer::render_still) takes of a pixel.
    pub still_samples: u32,
    /// From 0 to 1: the share of light that spreads into a glow.
    pub bloom: f32,
    /// Shows one of the frame's inputs in place of the picture.
    pub debug_view: Option<DebugView>,
    /// Whether presenting waits for the display.
    pub vsync: bool,
    /// The time between frames, for exposure and shaders. `None` follows the clock; set it to
    /// make a recording repeatable.
    pub frame_interval: Option<Duration>,
    /// The seconds that shaders see as `frame.time`. `None` counts from the renderer's first frame,
    /// and is 0 in a still.
    pub time: Option<f64>,
    #[doc(hidden)]
    pub _non_exhaustive: NonExhaustive,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            shading: Shading::Deferred,
            grid: Grid::default(),
            budget: Budget::default(),
            exposure: Exposure::Automatic { compensation: 0.0 },
            metering: Metering::default(),
            tone_map: ToneMap::Aces,
            sky: Sky::NIGHT,
            environment: None,
            ambient: 1.0,
            fog: None,
            wrap: 0.0,
            shadows: Shadows::default(),
            render_scale: 1.0,
            anti_aliasing: true,
            still_samples: 8,
            bloom: 0.04,
            debug_view: None,
            vsync: true,
            frame_interval: None,
            time: None,
            _non_exhaustive: NonExhaustive::NEW,
        }
    }
}

impl Settings {
    /// Whether frames read clustered lights. Clusters are built only if they do.
    pub fn reads_clusters(&self) -> bool {
        self.shading != Shading::Forward || self.debug_view.is_some()
    }

    pub(super) fn check(&self) -> Result<(), RenderError> {
        const AMOUNT: &str = "finite and not negative";
        let amount = |value: f32| (0.0..=f32::MAX).contains(&value);
        let color = |color: Vec3| color.to_array().into_iter().all(amount);
        let Self { sky, shadows, metering, .. } = self;
        let (Exposure::Ev100(stops) | Exposure::Automatic { compensation: stops }) = self.exposure;
        let fog_is_valid = self.fog.is_none_or(|fog| {
            color(fog.color)
                && fog.base_height.is_finite()
                && [fog.density, fog.height_density, fog.height_falloff].into_iter().all(amount)
        });
        let side = |size: u32| size.is_power_of_two() && (256..=8192).contains(&size);
        [
            (stops.abs() <= 40.0, "the exposure", "between -40 and 40 stops"),
            (
                [sky.zenith, sky.horizon, sky.ground, Vec3::splat(sky.stars)]
                    .into_iter()
                    .all(color),
                "the sky",
                AMOUNT,
            ),
            (
                -40.0 <= metering.min_ev100
                    && metering.min_ev100 <= metering.max_ev100
                    && metering.max_ev100 <= 40.0,
                "the metering's minimum and maximum",
                "in order, and between -40 and 40",
            ),
            (
                metering.speed_to_light >= 0.0 && metering.speed_to_dark >= 0.0,
                "the metering's speeds",
                "0 or more",
            ),
            (amount(self.ambient), "the ambient factor", AMOUNT),
            (fog_is_valid, "the fog", AMOUNT),
            ((0.1..=2.0).contains(&self.render_scale), "the render scale", "between 0.1 and 2"),
            (self.time.is_none_or(f64::is_finite), "the time", "finite"),
            ((0.0..=1.0).contains(&self.wrap), "the wrap", "between 0 and 1"),
            ((0.0..=1.0).contains(&self.bloom), "the bloom", "between 0 and 1"),
            (
                (1..=256).contains(&self.still_samples),
                "the samples of a still",
                "between 1 and 256",
            ),
            (shadows.cascades <= Shadows::MAX_CASCADES, "the number of cascades", "at most 4"),
            (shadows.distance > 0.0, "the shadow distance", "above 0"),
            (side(shadows.cascade_size), "the cascade size", "a power of two from 256 to 8192"),
            (shadows.rays != Some(0), "the rays of a pixel", "at least 1"),
        ]
        .into_iter()
        .try_for_each(|(valid, name, expected)| RenderError::unless(valid, name, expected))
    }
}

/// How pixels find their local lights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shading {
    /// Through the clusters, whose lists each few pixels narrow further.
    Deferred,
    /// No clusters and no G-buffer: 16 lights in all, the nearest local ones among them.
    Forward,
    /// Deferred, with every pixel shading every visible light. A reference.
    BruteForce,
    /// Deferred, with every pixel walking its cluster's whole list. A reference.
    PlainLoop,
}

/// How bright the picture is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exposure {
    /// Follows the picture's brightness.
    Automatic {
        /// In stops. Positive is brighter.
        compensation: f32,
    },
    /// A photographic exposure value at ISO 100: `1.2 * 2^ev` cd/m² is display white.
    Ev100(f32),
}

impl Exposure {
    /// `None` unless it is automatic.
    pub(super) fn compensation(self) -> Option<f32> {
        if let Self::Automatic { compensation } = self { Some(compensation) } else { None }
    }

    /// The factor from cd/m² to display white at an exposure value.
    pub fn factor_of_ev100(ev100: f32) -> f32 {
        1.0 / (1.2 * ev100.exp2())
    }

    /// The exposure value of a factor from cd/m² to display white.
    pub fn ev100_of_factor(factor: f32) -> f32 {
        -(1.2 * factor).log2()
    }
}

/// The bounds and speeds of [`Exposure::Automatic`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Metering {
    /// The lowest exposure value, before compensation. Anything darker looks dark.
    pub min_ev100: f32,
    /// The highest exposure value, before compensation. Anything brighter looks bright.
    pub max_ev100: f32,
    /// How fast the picture recovers on walking into light: about two thirds of the change are made
    /// up in one over this many seconds. 0 holds the exposure, and infinity follows at once.
    pub speed_to_light: f32,
    /// The same, on walking into the dark.
    pub speed_to_dark: f32,
    #[doc(hidden)]
    pub _non_exhaustive: NonExhaustive,
}

impl Default for Metering {
    /// Wide enough for a candle in a scene modelled in millimetres, and for the sun.
    fn default() -> Self {
        Self {
            min_ev100: -40.0,
            max_ev100: 40.0,
            speed_to_light: 3.0,
            speed_to_dark: 1.5,
            _non_exhaustive: NonExhaustive::NEW,
        }
    }
}

/// A curve from exposed radiance to the display.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToneMap {
    /// Film-like contrast. Bright red turns orange, and bright blue lilac.
    Aces,
    /// Soft contrast. Bright colours go to white, with little change of hue.
    Agx,
    /// Khronos PBR Neutral: base colours show as they are, and no hue changes.
    PbrNeutral,
}

impl ToneMap {
    /// Every curve.
    pub const ALL: [Self; 3] = [Self::Aces, Self::Agx, Self::PbrNeutral];
}

/// A gradient sky, in linear cd/m². It lights surfaces as two hemispheres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sky {
    /// Straight up.
    pub zenith: Vec3,
    /// All around.
    pub horizon: Vec3,
    /// Straight down.
    pub ground: Vec3,
    /// The brightest stars. They give no light.
    pub stars: f32,
}

impl Sky {
    /// A clear night over a town.
    pub const NIGHT: Self = Self {
        zenith: Vec3::new(0.018, 0.032, 0.085),
        horizon: Vec3::new(0.075, 0.085, 0.16),
        ground: Vec3::new(0.025, 0.022, 0.028),
        stars: 6.0,
    };

    /// Daylight at the scale that glTF viewers use, where an emissive factor of 1 shows clearly.
    pub const DAY: Self = Self {
        zenith: Vec3::new(0.14, 0.22, 0.42),
        horizon: Vec3::new(0.3, 0.35, 0.44),
        ground: Vec3::new(0.13, 0.125, 0.12),
        stars: 0.0,
    };

    /// The same radiance from every direction.
    pub const fn uniform(radiance: Vec3) -> Self {
        Self { zenith: radiance, horizon: radiance, ground: radiance, stars: 0.0 }
    }
}

/// Fog whose density is an even part plus a part that thins with height.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fog {
    /// The radiance of thick fog, in linear cd/m².
    pub color: Vec3,
    /// The even part: extinction per metre.
    pub density: f32,
    /// The other part's extinction per metre at `base_height`.
    pub height_density: f32,
    /// That part thins by `e^-height_falloff` for each metre above `base_height`.
    pub height_falloff: f32,
    /// A world Y.
    pub base_height: f32,
    #[doc(hidden)]
    pub _non_exhaustive: NonExhaustive,
}

/// The main light has shadow maps, and rays are traced to every other light that `casts_shadow`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shadows {
    /// The main light's cascades, up to 4. 0 turns its shadow off.
    pub cascades: u32,
    /// Texels along a cascade's side.
    pub cascade_size: u32,
    /// The view depth that cascades reach at most. Less is sharper. In a smaller scene they shrink.
    pub distance: f32,
    /// The most local lights that cast shadows: the nearest ones in view. The rest shine through walls.
    pub local_lights: usize,
    /// `None` traces a ray from every pixel to every light that reaches it. For a small GPU, a number
    /// gives a pixel its own rays to so many of its brightest lights, and it shares one ray to each
    /// other light with its neighbours. A device without subgroup operations always traces them all.
    pub rays: Option<u32>,
    #[doc(hidden)]
    pub _non_exhaustive: NonExhaustive,
}

impl Shadows {
    pub(super) const MAX_CASCADES: u32 = 4;

    /// The cheaper level of [`Self::rays`].
    pub const FEW_RAYS: Option<u32> = Some(4);
}

impl Default for Shadows {
    fn default() -> Self {
        Self {
            cascades: Self::MAX_CASCADES,
            cascade_size: 2048,
            distance: 250.0,
            local_lights: usize::MAX,
            rays: None,
            _non_exhaustive: NonExhaustive::NEW,
        }
    }
}

/// Something to show in place of the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugView {
    /// Lights in each pixel's cluster, as a heat map with a legend.
    LightCount,
    /// The grid's depth slices.
    Slices,
    /// The main light's cascades.
    Cascades,
    /// Base colour.
    Albedo,
    /// World-space normals.
    Normals,
    /// Occlusion in red, roughness in green, metalness in blue.
    Material,
    /// Emission after exposure.
    Emission,
    /// View depth: white at the eye, black at 1 km.
    Depth,
}

impl DebugView {
    /// Every view.
    pub const ALL: [Self; 8] = [
        Self::LightCount,
        Self::Slices,
        Self::Cascades,
        Self::Albedo,
        Self::Normals,
        Self::Material,
        Self::Emission,
        Self::Depth,
    ];
}
