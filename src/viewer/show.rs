//! An exhibit while it is shown: its simulation, its camera, and the knobs that the user turns.

use std::path::PathBuf;

use glam::Vec3;

use super::{error::ViewerError, exhibit::Exhibit, navigator::Navigator, recipe::Recipe};
use crate::{
    Budget, Light, Settings, Stage,
    light::QueuedLight,
    render::{DebugView, Exposure, Shading},
    stage::Simulation,
};

/// Where the light slider ends.
pub const MOST_LIGHTS: usize = 131_072;

pub const SHADINGS: [(Shading, &str); 4] = [
    (Shading::Deferred, "Deferred"),
    (Shading::Forward, "Forward, 16 lights"),
    (Shading::PlainLoop, "Plain cluster loop"),
    (Shading::BruteForce, "Brute force"),
];

/// Everything that the overlay and the keys change.
#[derive(Clone)]
pub struct Knobs {
    pub settings: Settings,
    /// The number of scattered lights.
    pub lights: usize,
    pub sun: Light,
    pub threads: usize,
    pub playing: bool,
    /// The budget that switching the cap on brings back.
    last_cap: Budget,
}

impl Knobs {
    pub fn double_lights(&mut self) {
        self.lights = (2 * self.lights).clamp(64, MOST_LIGHTS).max(self.lights);
    }

    pub fn is_capped(&self) -> bool {
        self.settings.budget != Budget::UNLIMITED
    }

    pub fn set_capped(&mut self, capped: bool) {
        if self.is_capped() {
            self.last_cap = self.settings.budget;
        }
        self.settings.budget = if capped { self.last_cap } else { Budget::UNLIMITED };
    }

    /// Switches the cap on, and changes its number of lights. Its indices follow in proportion.
    pub fn scale_cap(&mut self, scale: impl FnOnce(usize) -> usize) {
        self.set_capped(true);
        let budget = &mut self.settings.budget;
        let before = budget.max_lights.clamp(1, MOST_LIGHTS);
        budget.max_lights = scale(before).clamp(1, MOST_LIGHTS);
        if budget.max_indices != usize::MAX {
            budget.max_indices = budget.max_indices.saturating_mul(budget.max_lights) / before;
        }
    }

    pub fn next_shading(&mut self) {
        let mut rest = SHADINGS.iter().skip_while(|(mode, _)| *mode != self.settings.shading);
        self.settings.shading = rest.nth(1).unwrap_or(&SHADINGS[0]).0;
    }

    pub fn next_debug_view(&mut self) {
        let now = DebugView::ALL.iter().position(|&view| Some(view) == self.settings.debug_view);
        self.settings.debug_view = DebugView::ALL.get(now.map_or(0, |at| at + 1)).copied();
    }
}

pub struct Show {
    pub knobs: Knobs,
    pub navigator: Navigator,
    pub simulation: Simulation,
    pub file: Option<PathBuf>,
    pub recipe: Recipe,
    first_exposure: Exposure,
    time: f64,
    /// The main light, once the scene has one.
    sun: Option<QueuedLight>,
    /// The knobs as the simulation last heard of them.
    sent: Knobs,
    /// The knobs of the last frame that did not fail.
    drawn: Knobs,
}

impl Show {
    pub fn new(
        Exhibit { stage, camera, settings, file, recipe, .. }: Exhibit,
    ) -> Result<Self, ViewerError> {
        let main_light = stage.scene.lights.main_directional();
        let unlit = Light::directional(Vec3::new(-0.4, -0.7, -0.6), Vec3::ONE, 0.0);
        let knobs = Knobs {
            settings,
            lights: stage.scattered_light_count(),
            sun: main_light.map_or(unlit, |(_, light)| light),
            threads: rayon::current_num_threads(),
            playing: true,
            last_cap: Budget::PRESET,
        };
        Ok(Self {
            navigator: Navigator::new(camera, &stage.cameras, stage.scene.bounds()),
            time: stage.time(),
            simulation: Simulation::start(stage, Stage::set_time).map_err(ViewerError::Thread)?,
            file,
            recipe,
            first_exposure: knobs.settings.exposure,
            sun: main_light.map(|(handle, _)| handle.into()),
            sent: knobs.clone(),
            drawn: knobs.clone(),
            knobs,
        })
    }

    /// Keeps what does not belong to a scene. The same file, loaded again, also keeps its view.
    pub fn carry_on_from(&mut self, before: &Self) {
        let Knobs { threads, playing, last_cap, .. } = before.knobs;
        self.knobs = Knobs { threads, playing, last_cap, ..self.knobs.clone() };
        if self.file == before.file {
            // The sun and the sky follow the file's lights, and so does an exposure that nobody chose.
            let kept = &before.knobs.settings;
            let is_chosen = matches!(kept.exposure, Exposure::Ev100(_))
                || kept.exposure != before.first_exposure;
            let exposure = if is_chosen { kept.exposure } else { self.first_exposure };
            let settings = Settings { sky: self.knobs.settings.sky, exposure, ..kept.clone() };
            self.knobs = Knobs { settings, sun: self.knobs.sun, ..before.knobs.clone() };
            self.navigator.carry_on_from(&before.navigator);
            self.time = before.time;
        }
    }

    pub fn name(&self) -> String {
        let name = self.file.as_ref().and_then(|file| file.file_name());
        name.unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn title(&self) -> String {
        if self.file.is_some() { format!("{} - froxel", self.name()) } else { "froxel".into() }
    }

    /// Takes the simulation's finished frame, and sets it to work on the next.
    pub fn advance(&mut self, seconds: f32) {
        let Knobs { lights, sun, .. } = self.knobs;
        if std::mem::replace(&mut self.sent.lights, lights) != lights {
            let recipe = Recipe { lights: Some(lights), ..self.recipe };
            self.simulation.edit(move |stage| {
                if let Err(error) = recipe.apply_to_lights(stage) {
                    log::error!("{error}");
                }
            });
        }
        if std::mem::replace(&mut self.sent.sun, sun) != sun {
            let queue = self.simulation.lights();
            let queued = match &self.sun {
                Some(target) => queue.set(target, sun),
                None => queue.add(sun).map(|added| self.sun = Some(added)),
            };
            if let Err(error) = queued {
                log::error!("{error}");
            }
        }
        if self.knobs.playing {
            self.time += f64::from(seconds);
        }
        if let Some(error) = &self.simulation.advance(self.time).light_error {
            log::error!("{error}");
        }
    }

    pub fn next_camera(&mut self) {
        self.navigator.next_camera(&self.simulation.current().cameras);
    }

    pub fn mark_drawn(&mut self) {
        self.drawn.clone_from(&self.knobs);
    }

    pub fn go_back(&mut self) {
        self.knobs.clone_from(&self.drawn);
    }
}
