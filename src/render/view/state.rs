//! What a view carries from one frame to the next.

use std::sync::{Arc, Weak};

use glam::{UVec2, Vec2};

use super::exposure::Meter;
use super::loop_limit::LoopWatch;
use super::scene_view::SceneView;
use super::shadow::Cascades;
use super::shot::{Clock, Shot, jitter};
use super::visible::Visible;
use crate::render::graph::{Gpu, Kept};
use crate::{ClusterBuilder, View};

/// The share of a new frame in a moving picture.
const TEMPORAL_WEIGHT: f32 = 0.1;
/// Jitter repeats after this many frames.
const PHASES: u32 = 16;

#[derive(Default)]
pub(in crate::render) struct ViewState {
    pub kept: Kept,
    pub meter: Meter,
    pub(super) builder: ClusterBuilder,
    pub(super) cascades: Cascades,
    pub loop_watch: LoopWatch,
    pub(super) visible: Arc<Visible>,
    /// The view and the picture's size of the frame that the anti-aliasing history ends with.
    history: Option<(View, UVec2)>,
    /// When it was last drawn, by the renderer's clock.
    drawn_at: Option<f64>,
    phase: u32,
}

impl ViewState {
    /// Keeps the cascades, which are still right.
    pub fn cut(&mut self) {
        (self.history, self.phase) = (None, 0);
        self.meter.cut();
    }

    /// After a failed frame, or new shaders: nothing that frames left on the GPU can be trusted.
    pub fn forget_pictures(&mut self) {
        (self.kept, self.cascades, self.history) = Default::default();
        self.meter.discard_readings();
    }

    /// Makes a shot the next of a moving picture. `now` is the renderer's clock.
    pub fn continue_with<'a>(&mut self, gpu: &mut Gpu, shot: Shot<'a>, now: f64) -> Shot<'a> {
        let settings = shot.settings;
        let mut shot = shot.with_exposure(self.meter.latest(gpu, &shot));
        shot.clock =
            Clock { elapsed: self.drawn_at.map_or(0.0, |then| (now - then) as f32), ..shot.clock };
        if settings.debug_view.is_some() {
            return shot;
        }
        let scaled = (shot.output_size.as_vec2() * settings.render_scale).round();
        shot.size = scaled.max(Vec2::ONE).as_uvec2();
        shot.frame_weight = (shot.size != shot.output_size).then_some(1.0);
        if settings.anti_aliasing {
            let follows = |&(_, size): &(View, UVec2)| {
                size == shot.output_size && !self.meter.must_start(settings)
            };
            let previous = self.history.filter(follows).map(|(view, _)| view);
            shot.previous = previous.or(Some(shot.view));
            shot.frame_weight = Some(previous.map_or(1.0, |_| TEMPORAL_WEIGHT));
            shot.jitter = previous.map_or(Vec2::ZERO, |_| jitter(self.phase));
        }
        shot
    }

    pub fn end_frame(&mut self, shot: &Shot, now: f64) {
        self.kept.end_frame();
        self.history = shot.previous.map(|_| (shot.view, shot.output_size));
        self.phase = (self.phase + 1) % PHASES;
        self.drawn_at = Some(now);
    }
}

/// The state of each [`SceneView`] that has been drawn and that the game still holds.
#[derive(Default)]
pub(in crate::render) struct ViewStates(Vec<Entry>);

struct Entry {
    identity: Weak<()>,
    cuts: u64,
    state: ViewState,
}

impl ViewStates {
    /// The views' states, in their order. `None` if a view is listed twice.
    pub fn of(&mut self, views: &[&SceneView]) -> Option<Vec<&mut ViewState>> {
        self.0.retain(|entry| entry.identity.strong_count() > 0);
        let is_of = |entry: &Entry, view: &SceneView| {
            entry.identity.as_ptr() == Arc::as_ptr(&view.identity)
        };
        for view in views {
            if !self.0.iter().any(|entry| is_of(entry, view)) {
                let identity = Arc::downgrade(&view.identity);
                self.0.push(Entry { identity, cuts: view.cuts, state: ViewState::default() });
            }
        }
        let mut entries: Vec<_> = self.0.iter_mut().collect();
        let state = |view: &&SceneView| {
            let entry = entries.swap_remove(entries.iter().position(|entry| is_of(entry, view))?);
            if std::mem::replace(&mut entry.cuts, view.cuts) != view.cuts {
                entry.state.cut();
            }
            Some(&mut entry.state)
        };
        views.iter().map(state).collect()
    }

    pub fn all(&mut self) -> impl Iterator<Item = &mut ViewState> {
        self.0.iter_mut().map(|entry| &mut entry.state)
    }
}
