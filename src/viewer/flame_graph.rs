//! puffin's flame graph, kept zoomed on the frame or on the cluster build.

use egui::{Align, Event, Key, Layout, Ui, UiBuilder};
use puffin::{FrameData, FrameView, NanoSecond, Reader, ScopeId};
use puffin_egui::GlobalProfilerUi;

#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Frame,
    Build,
}

/// Profiling is on while one of these exists.
pub struct FlameGraph {
    profiler: GlobalProfilerUi,
    was_profiling: bool,
    /// `None` once the user has paused, panned or zoomed.
    followed: Option<Subject>,
}

impl FlameGraph {
    pub fn open() -> Self {
        let was_profiling = puffin::are_scopes_on();
        puffin::set_scopes_on(true);
        let mut profiler = GlobalProfilerUi::default();
        let options = &mut profiler.profiler_ui.flamegraph_options;
        (options.rect_height, options.spacing, options.rounding) = (15.0, 1.0, 2.0);
        Self { profiler, was_profiling, followed: Some(Subject::Frame) }
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let area = ui.available_rect_before_wrap();
        if let Some(subject) = self.followed {
            let margins = egui::Frame::dark_canvas(ui.style()).total_margin().sum().x;
            self.zoom_to(subject, area.width() - margins);
        }
        self.profiler.ui(ui);

        let hovered = ui.rect_contains_pointer(area);
        let takes_over = |event: &Event| match event {
            Event::PointerButton { pressed: false, .. } => hovered,
            Event::MouseWheel { modifiers, .. } => hovered && modifiers.any(),
            event => matches!(event, Event::Key { key: Key::Space, .. }),
        };
        let dragged = hovered && ui.input(|input| input.pointer.is_decidedly_dragging());
        if dragged || ui.input(|input| input.events.iter().any(takes_over)) {
            self.followed = None;
        }
        // In the free corner beside puffin's first row.
        let corner = UiBuilder::new().max_rect(area).layout(Layout::right_to_left(Align::Min));
        let mut ui = ui.new_child(corner);
        for (subject, label) in [(Subject::Build, "Cluster build"), (Subject::Frame, "Frame")] {
            if ui.selectable_label(self.followed == Some(subject), label).clicked() {
                self.followed = Some(subject);
                self.profiler.profiler_ui.reset();
            }
        }
        ui.label("Follow:");
    }

    /// puffin fits only the first frame, in which a build is narrower than a pixel.
    fn zoom_to(&mut self, subject: Subject, points: f32) {
        let frames = self.profiler.global_frame_view().lock();
        let span = |frame: &FrameData| match subject {
            Subject::Frame => Some((0, frame.duration_ns())),
            Subject::Build => build_span(&frames, frame),
        };
        let Some((start, length)) = frames.latest_frame().and_then(|frame| span(&frame)) else {
            return;
        };
        drop(frames);
        let options = &mut self.profiler.profiler_ui.flamegraph_options;
        // Eased, and with slack, so that the scale stands still while frames are alike.
        let (wanted, width) = (1.15 * length.max(1) as f32, &mut options.canvas_width_ns);
        match *width / wanted {
            0.9..1.15 => {}
            0.4..2.5 => *width += 0.2 * (wanted - *width),
            _ => *width = wanted,
        }
        options.sideways_pan_in_points = points * (0.01 - start as f32 / *width);
    }
}

impl Drop for FlameGraph {
    fn drop(&mut self) {
        puffin::set_scopes_on(self.was_profiling);
    }
}

/// When in a frame its cluster build starts, and how long it is.
fn build_span(frames: &FrameView, frame: &FrameData) -> Option<(NanoSecond, NanoSecond)> {
    let unpacked = frame.unpacked().ok()?;
    let range = |name| {
        let id = *frames.scope_collection().fetch_by_name(name)?;
        let mut lanes = unpacked.thread_streams.values();
        lanes.find_map(|lane| find_scope(&lane.stream, 0, id))
    };
    let (start, end) = (range("cull")?.0, range("pack")?.1);
    Some((start - frame.range_ns().0, end - start))
}

fn find_scope(
    stream: &puffin::Stream,
    offset: u64,
    id: ScopeId,
) -> Option<(NanoSecond, NanoSecond)> {
    Reader::with_offset(stream, offset).ok()?.map_while(Result::ok).find_map(|scope| {
        match scope.id == id {
            true => Some((scope.record.start_ns, scope.record.stop_ns())),
            false => find_scope(stream, scope.child_begin_position, id),
        }
    })
}
