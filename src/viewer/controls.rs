//! The overlay's sliders and switches.

use std::ops::RangeInclusive;

use egui::{ComboBox, DragValue, Slider, SliderClamping, Ui, emath::Numeric};
use glam::Vec3;

use super::show::{Knobs, MOST_LIGHTS, SHADINGS};
use crate::{
    Settings,
    render::{DebugView, Exposure, Fog, FrameReport, Shadows, ToneMap},
};

/// A slider that leaves alone a value that came from the command line or a file.
fn slider<'a, T: Numeric>(value: &'a mut T, range: RangeInclusive<T>, label: &str) -> Slider<'a> {
    Slider::new(value, range)
        .text(label)
        .clamping(SliderClamping::Edits)
        .update_while_editing(false)
}

pub fn lights(ui: &mut Ui, knobs: &mut Knobs) {
    ui.add(slider(&mut knobs.lights, 0..=MOST_LIGHTS, "moving lights").logarithmic(true));
    ui.horizontal(|ui| {
        let mut capped = knobs.is_capped();
        let hint = "Keeps the nearest visible lights, and fades the farthest of them";
        if ui.checkbox(&mut capped, "Cap").on_hover_text(hint).changed() {
            knobs.set_capped(capped);
        }
        let mut cap = knobs.settings.budget.max_lights;
        if cap <= MOST_LIGHTS && ui.add(DragValue::new(&mut cap).speed(8)).changed() {
            knobs.scale_cap(|_| cap);
        }
        ui.checkbox(&mut knobs.playing, "Animate");
        ui.checkbox(&mut knobs.settings.vsync, "Vsync");
    });
}

pub fn clusters(ui: &mut Ui, knobs: &mut Knobs) {
    let Settings { shading, debug_view, grid, .. } = &mut knobs.settings;
    choose(ui, "shading", shading, SHADINGS.map(|(mode, name)| (mode, name.to_owned())));
    let views = DebugView::ALL.map(|view| (Some(view), format!("{view:?}")));
    choose(ui, "debug view", debug_view, [(None, "None".to_owned())].into_iter().chain(views));

    ui.horizontal(|ui| {
        for (side, most) in grid.size.iter_mut().zip([128, 128, 64]) {
            ui.add(DragValue::new(side).range(1..=most).clamp_existing_to_range(false).speed(0.2));
        }
        ui.label("grid");
    });
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    ui.add(slider(&mut knobs.threads, 1..=cores, "threads"));
}

fn choose<T: PartialEq + Copy>(
    ui: &mut Ui,
    label: &str,
    value: &mut T,
    choices: impl IntoIterator<Item = (T, String)>,
) {
    let choices: Vec<_> = choices.into_iter().collect();
    let current = choices.iter().find(|(choice, _)| choice == value).map_or("", |(_, name)| name);
    ComboBox::from_label(label).width(150.0).selected_text(current).show_ui(ui, |ui| {
        for (choice, name) in &choices {
            ui.selectable_value(value, *choice, name);
        }
    });
}

pub fn sun(ui: &mut Ui, Knobs { sun, settings, .. }: &mut Knobs) {
    let lux = slider(&mut sun.intensity, 0.0..=100_000.0, "lux");
    ui.add(lux.logarithmic(true).smallest_positive(0.01));
    let toward = -sun.direction.normalize();
    let mut azimuth = toward.x.atan2(toward.z).to_degrees();
    let mut elevation = toward.y.clamp(-1.0, 1.0).asin().to_degrees();
    let mut angle = |value, range, label| ui.add(slider(value, range, label).suffix("°")).changed();
    if angle(&mut azimuth, -180.0..=180.0, "azimuth")
        | angle(&mut elevation, -10.0..=89.0, "elevation")
    {
        let ((x, z), (y, level)) =
            (azimuth.to_radians().sin_cos(), elevation.to_radians().sin_cos());
        sun.direction = -Vec3::new(x * level, y, z * level);
    }
    ui.add(slider(&mut settings.wrap, 0.0..=1.0, "wrap"));
    ui.add(
        slider(&mut settings.ambient, 0.0..=100.0, "sky").logarithmic(true).smallest_positive(0.01),
    );
    ui.add(slider(&mut settings.shadows.cascades, 0..=4, "cascades"));
    let Shadows { local_lights, rays, .. } = &mut settings.shadows;
    let qualities = [(None, "exact".into()), (Shadows::FEW_RAYS, "few rays".into())];
    choose(ui, "shadows", rays, qualities);
    let mut is_capped = *local_lights < usize::MAX;
    if ui.checkbox(&mut is_capped, "only the nearest lights").changed() {
        *local_lights = if is_capped { 16 } else { usize::MAX };
    }
    if is_capped {
        ui.add(slider(local_lights, 0..=1024, "lights with shadows").logarithmic(true));
    }
}

pub fn picture(ui: &mut Ui, settings: &mut Settings, latest: Option<&FrameReport>) {
    let clear = Fog { color: settings.sky.horizon, height_falloff: 0.25, ..Fog::default() };
    let mut fog = settings.fog.unwrap_or(clear);
    let mut density = |value, label| {
        ui.add(slider(value, 0.0..=1.0, label).logarithmic(true).smallest_positive(1e-4)).changed()
    };
    if density(&mut fog.density, "fog") | density(&mut fog.height_density, "ground fog") {
        settings.fog = (fog.density + fog.height_density > 0.0).then_some(fog);
    }

    let mut automatic = matches!(settings.exposure, Exposure::Automatic { .. });
    if ui.checkbox(&mut automatic, "Automatic exposure").changed() {
        let in_use = latest.map_or(0.0, |report| Exposure::ev100_of_factor(report.exposure));
        settings.exposure = match automatic {
            true => Exposure::Automatic { compensation: 0.0 },
            false => Exposure::Ev100(in_use),
        };
    }
    ui.add(match &mut settings.exposure {
        Exposure::Automatic { compensation } => slider(compensation, -6.0..=6.0, "stops"),
        Exposure::Ev100(ev100) => slider(ev100, -10.0..=20.0, "EV100"),
    });
    let curves = ToneMap::ALL.map(|curve| (curve, format!("{curve:?}")));
    choose(ui, "tone map", &mut settings.tone_map, curves);
    ui.add(slider(&mut settings.bloom, 0.0..=0.5, "bloom"));
    ui.add(slider(&mut settings.render_scale, 0.1..=2.0, "render scale").logarithmic(true))
        .on_hover_text("The share of the window's width and height at which the scene is lit");
    ui.checkbox(&mut settings.anti_aliasing, "Temporal anti-aliasing");
}
