//! The overlay's plot and tables.

use std::time::Duration;

use egui::{Align2, Color32, FontId, Rect, Sense, Ui, pos2, vec2};

use super::history::{History, Row, format_time};

const CPU_COLOR: Color32 = Color32::from_rgb(240, 170, 70);
const GPU_COLOR: Color32 = Color32::from_rgb(90, 170, 250);
const ROW_HEIGHT: f32 = 14.0;

/// The recent frames' times, newest at the right.
pub fn frame_times(ui: &mut Ui, history: &History) {
    let [frame, cpu, gpu] = history.totals();
    let lines = [(&frame, Color32::WHITE), (&cpu, CPU_COLOR), (&gpu, GPU_COLOR)];
    let (response, painter) = ui.allocate_painter(vec2(ui.available_width(), 64.0), Sense::hover());
    painter.rect_filled(response.rect, 3.0, Color32::from_black_alpha(150));
    let plot = response.rect.shrink(3.0);
    let top = 2.0 * frame.median().max(gpu.median()).as_secs_f32().max(1e-4);
    // A few slow frames are spread out, so that the plot is of use from the start.
    let step = plot.width() / frame.times.len().max(30) as f32;
    for (column, (row, color)) in lines.into_iter().enumerate() {
        let point = |(age, time): (usize, &Duration)| {
            let height = (time.as_secs_f32() / top).min(1.0) * (plot.height() - ROW_HEIGHT);
            pos2(plot.right() - age as f32 * step, plot.bottom() - height)
        };
        painter.line(row.times.iter().rev().enumerate().map(point).collect(), (1.0, color));
        let at = plot.left_top() + vec2(plot.width() * [0.0, 0.37, 0.69][column], 0.0);
        let text = format!("{} {}", row.name, format_time(row.median()));
        painter.text(at, Align2::LEFT_TOP, text, FontId::proportional(12.0), color);
    }
}

pub fn counts(ui: &mut Ui, history: &History, gpu_memory: u64) {
    let Some(report) = history.latest() else { return };
    let of_build = history.named_counts().into_iter().flatten();
    let of_frame = [
        ("draws", report.draws),
        ("shadows", report.local_shadows),
        ("GPU MiB", (gpu_memory >> 20) as usize),
    ];
    let counts: Vec<_> = of_build.chain(of_frame).collect();
    ui.columns(2, |columns| {
        for (ui, half) in columns.iter_mut().zip(counts.chunks(counts.len().div_ceil(2))) {
            ui.spacing_mut().item_spacing.y = 1.0;
            for (name, count) in half {
                bar(ui, name, count.to_string(), 0.0, CPU_COLOR);
            }
        }
    });
}

/// The median of each stage and pass, with a bar for its share.
pub fn times(ui: &mut Ui, history: &History) {
    ui.spacing_mut().item_spacing.y = 1.0;
    for (rows, color) in [(history.stages(), CPU_COLOR), (history.passes(), GPU_COLOR)] {
        let medians: Vec<_> = rows.iter().map(Row::median).collect();
        let total = medians.iter().sum::<Duration>().max(Duration::from_nanos(1));
        for (row, median) in rows.iter().zip(medians) {
            bar(ui, row.name, format_time(median), median.div_duration_f32(total), color);
        }
        ui.add_space(4.0);
    }
}

fn bar(ui: &mut Ui, name: &str, value: String, share: f32, color: Color32) {
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
    let (painter, text) = (ui.painter(), ui.visuals().text_color());
    if share > 0.0 {
        let filled = Rect::from_min_size(rect.min, vec2(rect.width() * share, rect.height()));
        painter.rect_filled(filled, 2.0, color.gamma_multiply(0.35));
    }
    let inner = rect.shrink2(vec2(3.0, 0.0));
    painter.text(inner.left_center(), Align2::LEFT_CENTER, name, FontId::proportional(12.0), text);
    let digits = FontId::monospace(11.0);
    painter.text(inner.right_center(), Align2::RIGHT_CENTER, value, digits, Color32::WHITE);
}
