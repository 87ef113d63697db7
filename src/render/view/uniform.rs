//! The block that every pass reads: `Frame` in `frame.wgsl`.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};

use super::{shadow::CascadeSplits, shot::Shot};
use crate::{GpuLight, scene::Aabb};

/// Shaders' time starts again after this many seconds, so that an `f32` keeps a quarter millisecond.
const TIME_PERIOD: f64 = 3600.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::render) struct FrameUniform {
    pub clip_from_relative: Mat4,
    pub relative_from_clip: Mat4,
    pub previous_clip_from_relative: Mat4,
    pub main_light: GpuLight,
    pub eye: Vec3,
    pub exposure: f32,
    pub depth_axis: Vec3,
    pub orthographic: u32,
    pub right: Vec3,
    pub wrap: f32,
    pub zenith: Vec3,
    pub stars: f32,
    pub horizon: Vec3,
    pub ambient: f32,
    pub ground: Vec3,
    pub bloom: f32,
    pub fog_color: Vec3,
    pub fog_density: f32,
    pub jitter: Vec2,
    pub size: UVec2,
    pub height_fog_density: f32,
    pub height_fog_falloff: f32,
    pub height_fog_base: f32,
    pub exposure_change: f32,
    pub cascade_fades: Vec4,
    pub cascade_ends: Vec4,
    pub cascade_count: u32,
    pub frame_weight: f32,
    pub time: f32,
    pub delta_time: f32,
    pub output_size: UVec2,
    pub exposes_unlit: u32,
    pub scene_reach: f32,
    pub pixel_size: Vec2,
    pub depth_error: f32,
    pub edge_slack: f32,
    pub ray_budget: f32,
    padding: [u32; 3],
}

impl FrameUniform {
    pub(super) fn new(shot: &Shot, splits: &CascadeSplits, extent: Option<Aabb>) -> Self {
        let &Shot { view, settings, .. } = shot;
        let main_light = shot
            .scene
            .lights
            .main_directional()
            .map(|(_, light)| GpuLight::new(&light, Vec3::ZERO, view.exposure));
        let (camera, previous) = (view.camera, shot.previous.unwrap_or(view));
        let jitter = 2.0 * shot.jitter / shot.size.as_vec2();
        let clip_from_relative =
            Mat4::from_translation(jitter.extend(0.0)) * camera.clip_from_relative();
        let travelled = Mat4::from_translation(camera.position() - previous.camera.position());
        let (lens, axes) = (camera.projection, camera.world_from_view);
        let pixel = |depth: f32| {
            let (min, max) = lens.window_at(depth);
            ((max - min) / shot.size.as_vec2()).max_element()
        };
        let scale = axes.y_axis.length();
        let (pixel_size, depth_error) = match lens.is_orthographic() {
            true => (
                Vec2::X * pixel(0.0) * scale,
                4.0 * f32::EPSILON * (lens.far() - lens.near()) * scale,
            ),
            false => (Vec2::Y * pixel(1.0), 0.0),
        };
        let reach = |extent: Aabb| {
            extent.center().distance(camera.position()) + extent.half_size().length()
        };
        let fog = settings.fog.unwrap_or_default();
        Self {
            clip_from_relative,
            relative_from_clip: clip_from_relative.as_dmat4().inverse().as_mat4(),
            previous_clip_from_relative: previous.camera.clip_from_relative() * travelled,
            main_light: main_light.unwrap_or_default(),
            eye: camera.position(),
            exposure: view.exposure,
            depth_axis: -camera.view_from_relative().row(2).truncate(),
            orthographic: camera.projection.is_orthographic().into(),
            right: camera.world_from_view.x_axis.truncate().normalize(),
            wrap: settings.wrap,
            zenith: settings.sky.zenith,
            stars: settings.sky.stars,
            horizon: settings.sky.horizon,
            ambient: settings.ambient,
            ground: settings.sky.ground,
            bloom: settings.bloom,
            fog_color: fog.color,
            fog_density: fog.density,
            jitter,
            size: shot.size,
            height_fog_density: fog.height_density,
            height_fog_falloff: fog.height_falloff,
            height_fog_base: fog.base_height,
            exposure_change: view.exposure / previous.exposure,
            cascade_fades: splits.fades,
            cascade_ends: splits.ends,
            cascade_count: splits.count,
            frame_weight: shot.frame_weight.unwrap_or(1.0),
            time: shot.clock.time.rem_euclid(TIME_PERIOD) as f32,
            delta_time: shot.clock.elapsed,
            output_size: shot.output_size,
            exposes_unlit: shot.exposes_unlit.into(),
            scene_reach: extent.map_or(1.0, reach).min(1e12),
            pixel_size,
            depth_error,
            edge_slack: shot.edge_slack,
            ray_budget: settings.shadows.rays.unwrap_or(0) as f32,
            padding: [0; 3],
        }
    }
}
