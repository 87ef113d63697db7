//! The block that every pass reads: `Frame` in `frame.wgsl`.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};

use super::{request::Request, shadow::CascadeSplits};
use crate::{GpuLight, View};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FrameUniform {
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
    pub reference_first: u32,
    pub reference_count: u32,
}

/// How a frame samples the scene, and how it joins the frames before it.
pub(super) struct Sampling {
    /// In pixels.
    pub jitter: Vec2,
    pub previous: View,
    pub weight: f32,
}

impl FrameUniform {
    /// `reference` is the local lights within `all_lights`.
    pub fn new(
        request: &Request,
        sampling: &Sampling,
        splits: &CascadeSplits,
        reference: Range<u32>,
    ) -> Self {
        let &Request { view, settings, .. } = request;
        let main_light = request
            .scene
            .lights
            .main_directional()
            .map(|(_, light)| GpuLight::new(&light, Vec3::ZERO, view.exposure));
        let (camera, previous) = (view.camera, sampling.previous);
        let jitter = 2.0 * sampling.jitter / request.size.as_vec2();
        let clip_from_relative =
            Mat4::from_translation(jitter.extend(0.0)) * camera.clip_from_relative();
        let travelled = Mat4::from_translation(camera.position() - previous.camera.position());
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
            size: request.size,
            height_fog_density: fog.height_density,
            height_fog_falloff: fog.height_falloff,
            height_fog_base: fog.base_height,
            exposure_change: view.exposure / previous.exposure,
            cascade_fades: splits.fades,
            cascade_ends: splits.ends,
            cascade_count: splits.count,
            frame_weight: sampling.weight,
            reference_first: reference.start,
            reference_count: reference.len() as u32,
        }
    }
}
