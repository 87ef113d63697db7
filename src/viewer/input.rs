//! Keys and the mouse, as actions and camera motion.
//!
//! Events are read one by one, so that a tap or a drag that fits inside a slow frame still counts.

use std::{collections::HashSet, path::PathBuf};

use egui::{Event, Key, MouseWheelUnit, PointerButton, Pos2};
use glam::{Vec2, Vec3};

use super::navigator::Motion;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    MoreLights,
    FewerLights,
    ToggleCap,
    RaiseCap,
    LowerCap,
    NextShading,
    NextDebugView,
    ToggleVsync,
    TogglePause,
    NextCamera,
    ResetCamera,
    ToggleOverlay,
    ToggleFlameGraph,
    ToggleFullscreen,
    Screenshot,
    Reload,
    LogFigures,
    LogCamera,
    Quit,
}

pub const MOVES: [(&str, &str); 5] = [
    ("Left drag", "Orbit"),
    ("Right drag", "Look around"),
    ("Middle drag", "Pan"),
    ("Wheel", "Zoom"),
    ("WASD, Q, E", "Fly; Shift is faster"),
];

pub const SHORTCUTS: [(Key, Action, &str); 19] = [
    (Key::Plus, Action::MoreLights, "Twice the lights"),
    (Key::Minus, Action::FewerLights, "Half the lights"),
    (Key::L, Action::ToggleCap, "The cap on or off"),
    (Key::Period, Action::RaiseCap, "Twice the cap"),
    (Key::Comma, Action::LowerCap, "Half the cap"),
    (Key::M, Action::NextShading, "Next shading mode"),
    (Key::B, Action::NextDebugView, "Next debug view"),
    (Key::V, Action::ToggleVsync, "Vsync on or off"),
    (Key::T, Action::TogglePause, "Stop or start time"),
    (Key::C, Action::NextCamera, "Next camera"),
    (Key::R, Action::ResetCamera, "Reset the camera"),
    (Key::H, Action::ToggleOverlay, "Hide the overlay"),
    (Key::P, Action::ToggleFlameGraph, "Flame graph"),
    (Key::I, Action::LogFigures, "Log the counts"),
    (Key::K, Action::LogCamera, "Log --eye and --look-at"),
    (Key::F5, Action::Reload, "Load the file again"),
    (Key::F11, Action::ToggleFullscreen, "Full screen"),
    (Key::F12, Action::Screenshot, "Screenshot"),
    (Key::Escape, Action::Quit, "Quit"),
];

/// By place on the keyboard, whatever its layout.
const FLIGHT: [(&[Key], Vec3); 6] = [
    (&[Key::W, Key::ArrowUp], Vec3::NEG_Z),
    (&[Key::S, Key::ArrowDown], Vec3::Z),
    (&[Key::A, Key::ArrowLeft], Vec3::NEG_X),
    (&[Key::D, Key::ArrowRight], Vec3::X),
    (&[Key::Q], Vec3::NEG_Y),
    (&[Key::E], Vec3::Y),
];
const SPRINT: f32 = 4.0;
const ZOOM_PER_NOTCH: f32 = 0.12;
const POINTS_PER_NOTCH: f32 = 40.0;

/// What the user asked for during one frame.
#[derive(Default)]
pub struct Requests {
    pub actions: Vec<Action>,
    pub motion: Motion,
    pub dropped_file: Option<PathBuf>,
}

#[derive(Default)]
pub struct Input {
    held: HashSet<Key>,
    pointer: Pos2,
    /// The button that went down over the scene.
    dragging: Option<PointerButton>,
}

impl Input {
    /// Call it after the panels are laid out. While `typing`, the keys are the overlay's.
    pub fn read(&mut self, context: &egui::Context, typing: bool, requests: &mut Requests) {
        let (events, shift) = context.input(|input| (input.events.clone(), input.modifiers.shift));
        // The panels' edges can be grabbed from a little outside them.
        let scene = context.available_rect().shrink(6.0);
        let on_scene = |at| {
            let layer = context.layer_id_at(at);
            scene.contains(at) && layer.is_none_or(|layer| layer.order == egui::Order::Background)
        };
        let Requests { actions, motion, dropped_file } = requests;
        let mut tapped = Vec::new();
        for event in events {
            match event {
                Event::Key { key, physical_key, pressed: false, .. } => {
                    self.held.remove(&physical_key.unwrap_or(key));
                }
                Event::Key { key, physical_key, modifiers, .. }
                    if !(typing || modifiers.command || modifiers.alt) =>
                {
                    // egui's own `repeat` sticks when a key goes down as `+` and comes up as `=`.
                    if !self.held.insert(physical_key.unwrap_or(key)) {
                        continue;
                    }
                    tapped.push(physical_key.unwrap_or(key));
                    let key = if key == Key::Equals { Key::Plus } else { key };
                    actions.extend(SHORTCUTS.iter().find(|row| row.0 == key).map(|row| row.1));
                }
                Event::PointerButton { pos, button, pressed, .. } => {
                    self.dragging = (pressed && on_scene(pos)).then_some(button);
                }
                Event::PointerMoved(to) => {
                    let step = to - std::mem::replace(&mut self.pointer, to);
                    let step = Vec2::new(step.x, step.y) / context.content_rect().height();
                    match self.dragging {
                        Some(PointerButton::Primary) if !shift => motion.orbit += step,
                        Some(PointerButton::Secondary) => motion.look += step,
                        Some(_) => motion.pan += step,
                        None => {}
                    }
                }
                Event::MouseWheel { unit, delta, .. } if on_scene(self.pointer) => {
                    let per_notch =
                        if unit == MouseWheelUnit::Point { POINTS_PER_NOTCH } else { 1.0 };
                    motion.zoom += ZOOM_PER_NOTCH * delta.y / per_notch;
                }
                Event::WindowFocused(false) => {
                    self.held.clear();
                    self.dragging = None;
                }
                _ => {}
            }
        }
        let is_down = |key: &Key| self.held.contains(key) || tapped.contains(key);
        let ways = FLIGHT.iter().filter(|(keys, _)| keys.iter().any(is_down)).map(|(_, way)| way);
        motion.fly = ways.sum::<Vec3>().normalize_or_zero() * if shift { SPRINT } else { 1.0 };

        // A .gltf file is often dropped together with its buffers and images.
        let dropped = context.input(|input| input.raw.dropped_files.clone());
        let is_scene = |path: &PathBuf| {
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            extension == "gltf" || extension == "glb"
        };
        let best = dropped.into_iter().filter_map(|file| file.path).max_by_key(is_scene);
        *dropped_file = best.or(dropped_file.take());
    }
}
