//! Where along the view each cascade ends.

use glam::{Mat3, Vec4};

use crate::{Camera, render::settings::Shadows, scene::Aabb};

/// How much farther each cascade of a perspective view ends than the one before: more in a long
/// view, so that the first still ends within about `FIRST_END` metres.
const GROWTH: (f32, f32) = (3.2, 10.0);
const FIRST_END: f32 = 10.0;
/// The share of a cascade, at its far end, over which it gives way to the next.
const BLEND: f32 = 0.15;

/// View depths, as the shaders take them.
#[derive(Clone, Copy)]
pub(in crate::render) struct CascadeSplits {
    pub count: u32,
    pub(super) start: f32,
    pub fades: Vec4,
    pub ends: Vec4,
}

impl Default for CascadeSplits {
    fn default() -> Self {
        Self { count: 0, start: 0.0, fades: Vec4::MAX, ends: Vec4::MAX }
    }
}

impl CascadeSplits {
    pub(super) fn new(camera: &Camera, settings: &Shadows, scene: &Aabb) -> Self {
        let lens = camera.projection;
        let view_scale = camera.view_from_relative().row(2).length();
        let (to_center, radius) =
            (scene.center() - camera.position(), scene.half_size().length() * view_scale);
        let (start, end) = if lens.is_orthographic() {
            // Only the stretch of the view that passes through the scene's box.
            let ((min, max), axes) = (lens.window_at(0.0), camera.world_from_view);
            let from = axes.transform_vector3(min.midpoint(max).extend(0.0)) - to_center;
            let half_window = Mat3::from_mat4(axes).abs() * ((max - min) / 2.0).extend(0.0);
            let reach = (scene.half_size() + half_window) * 1.01 + 0.01 * half_window.max_element();
            let [one, other] = [reach, -reach].map(|side| (from - side) / axes.z_axis.truncate());
            let start = one.min(other).max_element().max(lens.near());
            (start, start + round_up(one.max(other).min_element() - start, 1.0))
        } else {
            // Constant while the camera is anywhere near the scene, so that texels keep their size.
            let farthest = to_center.length() * view_scale + radius;
            // One thing very far off must not stretch the near cascades until nothing shows in them.
            let longest = FIRST_END.max(100.0 * lens.near())
                * GROWTH.1.powi(Shadows::MAX_CASCADES as i32 - 1);
            let length = settings.distance.min(longest);
            (lens.near(), round_up(farthest.max(3.0 * radius), 2.0).min(lens.near() + length))
        };
        let length = end.min(lens.far()) - start;
        if !(length > 0.0 && length.is_finite()) {
            return Self::default();
        }
        let mut splits = Self { count: settings.cascades, start, ..Self::default() };
        let steps = settings.cascades.saturating_sub(1).max(1) as f32;
        let growth =
            (length / FIRST_END.max(100.0 * start)).powf(steps.recip()).clamp(GROWTH.0, GROWTH.1);
        let mut before = start;
        for index in 0..settings.cascades as usize {
            let share = match lens.is_orthographic() {
                true => (index + 1) as f32 / settings.cascades as f32,
                false => growth.powi(index as i32 + 1 - settings.cascades as i32),
            };
            // The last one reaches a little farther, so that it fades out behind what it must cover.
            let end = start + length * share / (1.0 - BLEND);
            (splits.fades[index], splits.ends[index]) = (end - BLEND * (end - before), end);
            before = end;
        }
        splits
    }
}

/// To the next of `steps` sizes in each doubling.
pub(super) fn round_up(value: f32, steps: f32) -> f32 {
    ((value.log2() * steps).ceil() / steps).exp2()
}
