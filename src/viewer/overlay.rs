//! Lays out the overlay, and connects egui to the window and the renderer.

use std::{
    fmt::Display,
    sync::Arc,
    time::{Duration, Instant},
};

use egui::{Align2, Color32, Frame, RichText, Ui};
use glam::Vec2;
use winit::{event::WindowEvent, window::Window};

use super::{
    controls, figures,
    flame_graph::FlameGraph,
    history::History,
    input::{Action, Input, MOVES, Requests, SHORTCUTS},
    loader::Loader,
    show::Show,
};
use crate::{
    Renderer,
    render::{DeviceInfo, RenderError},
};

const PANEL_WIDTH: f32 = 290.0;
const PANEL_FILL: Color32 = Color32::from_rgba_premultiplied(13, 14, 19, 232);
const NEWS_LASTS: Duration = Duration::from_secs(4);

/// What the overlay tells of, and does not change.
pub struct Status<'a> {
    pub history: &'a History,
    pub gpu_memory: u64,
    pub loading: Option<&'a Loader>,
}

/// Messages over the picture, which also go to the log. An error stays until it is dismissed.
#[derive(Default)]
pub struct Notices {
    news: Option<(String, Instant)>,
    error: Option<String>,
}

impl Notices {
    pub fn tell(&mut self, news: String) {
        log::info!("{news}");
        self.news = Some((news, Instant::now()));
    }

    /// News that makes the last error out of date.
    pub fn tell_mended(&mut self, news: String) {
        self.error = None;
        self.tell(news);
    }

    pub fn complain(&mut self, error: impl Display) {
        log::error!("{error}");
        (self.news, self.error) = (None, Some(error.to_string()));
    }

    fn show(&mut self, context: &egui::Context, loading: Option<&Loader>, with_news: bool) {
        self.news.take_if(|(_, since)| !with_news || since.elapsed() > NEWS_LASTS);
        let hovering = context.input(|input| !input.raw.hovered_files.is_empty());
        if self.news.is_none() && self.error.is_none() && loading.is_none() && !hovering {
            return;
        }
        let free = context.available_rect();
        let area = egui::Area::new("notices".into()).pivot(Align2::CENTER_TOP).fade_in(false);
        area.fixed_pos(free.center_top() + egui::vec2(0.0, 12.0)).show(context, |ui| {
            Frame::popup(ui.style()).show(ui, |ui| {
                ui.set_max_width((free.width() - 40.0).clamp(120.0, 640.0));
                if hovering {
                    ui.label("Drop a .gltf or .glb file to open it");
                }
                if let Some(loader) = loading {
                    ui.label(format!("Loading {}", loader.file.display()));
                    ui.add(egui::ProgressBar::new(loader.progress()).show_percentage());
                }
                if let Some((news, _)) = &self.news {
                    ui.label(news);
                }
                if let Some(error) = &self.error {
                    ui.label(RichText::new(error).monospace().color(Color32::LIGHT_RED));
                    if ui.button("Dismiss").clicked() {
                        self.error = None;
                    }
                }
            });
        });
    }
}

pub struct Overlay {
    pub visible: bool,
    pub notices: Notices,
    /// The middle of what the panels leave free, from the window's, in its widths and heights. +Y is up.
    pub middle: Vec2,
    flame_graph: Option<FlameGraph>,
    input: Input,
    device: String,
    state: egui_winit::State,
    window: Arc<Window>,
}

impl Overlay {
    pub fn new(window: Arc<Window>, device: &DeviceInfo, flame_graph: bool) -> Self {
        let context = egui::Context::default();
        context.set_theme(egui::Theme::Dark);
        context.style_mut(|style| {
            style.visuals.panel_fill = PANEL_FILL;
            style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(190);
            style.visuals.slider_trailing_fill = true;
            style.interaction.selectable_labels = false;
        });
        let (scale, side) = (window.scale_factor() as f32, device.max_texture_size as usize);
        let root = egui::ViewportId::ROOT;
        Self {
            visible: true,
            notices: Notices::default(),
            middle: Vec2::ZERO,
            flame_graph: flame_graph.then(FlameGraph::open),
            input: Input::default(),
            device: format!("{} on {}", device.backend, device.name),
            state: egui_winit::State::new(context, root, &window, Some(scale), None, Some(side)),
            window,
        }
    }

    pub fn take_event(&mut self, event: &WindowEvent) {
        let _ = self.state.on_window_event(&self.window, event);
    }

    pub fn toggle_flame_graph(&mut self) {
        if self.flame_graph.take().filter(|_| self.visible).is_none() {
            (self.flame_graph, self.visible) = (Some(FlameGraph::open()), true);
        }
    }

    /// Takes the input since the last frame, and gives the renderer this frame's overlay.
    pub fn run(
        &mut self,
        show: &mut Show,
        status: &Status,
        renderer: &mut Renderer,
    ) -> Result<Requests, RenderError> {
        puffin::profile_scope!("overlay");
        let context = self.state.egui_ctx().clone();
        let typing = context.wants_keyboard_input() || egui::Popup::is_any_open(&context);
        let mut requests = Requests::default();
        let output = context.run(self.state.take_egui_input(&self.window), |context| {
            if self.visible {
                self.panels(context, show, status, &mut requests.actions);
            }
            self.notices.show(context, status.loading, self.visible);
            self.input.read(context, typing, &mut requests);
            let (whole, free) = (context.content_rect(), context.available_rect());
            let shift = (free.center() - whole.center()) / whole.size();
            self.middle =
                if free.is_positive() { Vec2::new(shift.x, -shift.y) } else { Vec2::ZERO };
        });
        self.state.handle_platform_output(&self.window, output.platform_output);
        let primitives = context.tessellate(output.shapes, output.pixels_per_point);
        renderer.set_overlay(primitives, &output.textures_delta, output.pixels_per_point)?;
        Ok(requests)
    }

    fn panels(
        &mut self,
        context: &egui::Context,
        show: &mut Show,
        status: &Status,
        actions: &mut Vec<Action>,
    ) {
        let side = egui::SidePanel::left("controls").resizable(false).exact_width(PANEL_WIDTH);
        side.show(context, |ui| {
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                ui.add_space(6.0);
                self.toolbar(ui, actions);
                figures::frame_times(ui, status.history);
                section(ui, "Lights", true, |ui| {
                    controls::lights(ui, &mut show.knobs);
                    figures::counts(ui, status.history, status.gpu_memory);
                });
                section(ui, "Times", true, |ui| figures::times(ui, status.history));
                let latest = status.history.latest();
                section(ui, "Clusters and shading", false, |ui| {
                    controls::clusters(ui, &mut show.knobs);
                });
                section(ui, "Sun and shadows", false, |ui| controls::sun(ui, &mut show.knobs));
                section(ui, "Fog, exposure and post", false, |ui| {
                    controls::picture(ui, &mut show.knobs.settings, latest);
                });
                section(ui, "Mouse and keys", false, help);
            });
        });
        if let Some(flame_graph) = &mut self.flame_graph {
            let height = 0.45 * context.content_rect().height();
            let bottom = egui::TopBottomPanel::bottom("flame graph").resizable(true);
            bottom.default_height(height).show(context, |ui| {
                flame_graph.show(ui);
                ui.take_available_space();
            });
        }
    }

    fn toolbar(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        ui.horizontal(|ui| {
            ui.heading(RichText::new("froxel").strong());
            let buttons = [
                ("Flame graph", self.flame_graph.is_some(), Action::ToggleFlameGraph),
                ("Screenshot", false, Action::Screenshot),
                ("Hide", false, Action::ToggleOverlay),
            ];
            for (label, selected, action) in buttons {
                let key = SHORTCUTS.iter().find(|row| row.1 == action).map(|row| row.0.name());
                let button = ui.add(egui::Button::new(label).selected(selected));
                if button.on_hover_text(format!("Key: {}", key.unwrap_or("none"))).clicked() {
                    actions.push(action);
                }
            }
        });
        ui.add(egui::Label::new(RichText::new(&self.device).weak()).truncate());
    }
}

fn section(ui: &mut Ui, title: &str, open: bool, contents: impl FnOnce(&mut Ui)) {
    let header = egui::CollapsingHeader::new(RichText::new(title).strong()).default_open(open);
    header.show_unindented(ui, contents);
}

fn help(ui: &mut Ui) {
    let keys = SHORTCUTS.iter().map(|&(key, _, effect)| (key.symbol_or_name(), effect));
    egui::Grid::new("help").striped(true).show(ui, |ui| {
        for (input, effect) in MOVES.into_iter().chain(keys) {
            ui.monospace(input);
            ui.label(effect);
            ui.end_row();
        }
    });
    ui.label("Drop a glTF file on the window to open it.");
}
