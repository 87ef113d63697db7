//! The main light's cascades. Each is a square around the sphere that holds a slice of the view,
//! so turning the camera does not resize it, and it moves by whole texels.

use glam::{DMat4, DVec3, DVec4, Mat3, UVec2, Vec3, Vec4};

use super::map::{AtlasPlan, Map, Redraw};
use crate::render::{settings::Shadows, view::shot::Shot, world::World};
use crate::scene::{Aabb, Revision};
use crate::{Camera, gpu::Rect, jobs::Workers};

/// How much farther each cascade of a perspective view ends than the one before: more in a long
/// view, so that the first still ends within about `FIRST_END` metres.
const GROWTH: (f32, f32) = (3.2, 10.0);
const FIRST_END: f32 = 10.0;
/// The share of a cascade, at its far end, over which it gives way to the next.
const BLEND: f32 = 0.15;
/// Texels kept free around the sphere, for snapping, the filter and the normal offset.
const MARGIN: f64 = 6.0;

/// View depths, as the shaders take them.
#[derive(Clone, Copy)]
pub(in crate::render) struct CascadeSplits {
    pub count: u32,
    start: f32,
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
            (
                lens.near(),
                round_up(farthest.max(3.0 * radius), 2.0).min(lens.near() + settings.distance),
            )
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
fn round_up(value: f32, steps: f32) -> f32 {
    ((value.log2() * steps).ceil() / steps).exp2()
}

/// Where a cascade lies, along the light's own axes.
#[derive(Clone, Copy, PartialEq)]
struct Placement {
    direction: Vec3,
    half_width: f64,
    /// Sideways, up, and the far end.
    center: DVec3,
    depth: f64,
    area: Rect,
    atlas_size: UVec2,
}

impl Placement {
    fn axes(direction: Vec3) -> [DVec3; 3] {
        let forward = direction.as_dvec3().normalize();
        let (up, right) = forward.any_orthonormal_pair();
        [right, up, forward]
    }

    fn new(
        camera: &Camera,
        depths: [f32; 2],
        direction: Vec3,
        scene: &Aabb,
        area: Rect,
        atlas_size: UVec2,
    ) -> Self {
        let corners = depths.map(|depth| {
            let (min, max) = camera.projection.window_at(depth);
            [min, max, min.with_x(max.x), min.with_y(max.y)].map(|corner| corner.extend(-depth))
        });
        let [near, far] = corners.map(|face| (face[0] + face[1]) / 2.0);
        // As far along as makes both faces equally distant, but not past the far one.
        let [near_size, far_size] = corners.map(|face| face[0].distance_squared(face[1]) / 4.0);
        let middle = near.lerp(
            far,
            (0.5 + (far_size - near_size) / (2.0 * near.distance_squared(far))).min(1.0),
        );
        let relative_from_view = Mat3::from_mat4(camera.world_from_view);
        let distances = corners
            .as_flattened()
            .iter()
            .map(|&corner| (relative_from_view * (corner - middle)).length());
        let radius = f64::from(round_up(distances.fold(1e-6, f32::max), 16.0));

        let texels = f64::from(area.size.x);
        let texel = 2.0 * radius / (texels - 2.0 * MARGIN);
        let axes = Self::axes(direction);
        let center = camera.position().as_dvec3() + (relative_from_view * middle).as_dvec3();
        let [x, y, z] = axes.map(|axis| axis.dot(center));
        // It starts before the whole scene, so that casters outside the view are in it.
        let first_caster = axes[2].dot(scene.center().as_dvec3())
            - axes[2].abs().dot(scene.half_size().as_dvec3());
        let start = (first_caster.min(z - radius) / radius).floor() - 1.0;
        let end = (z / radius).ceil() + 1.1;
        Self {
            direction,
            half_width: texel * texels / 2.0,
            center: DVec3::new(
                (x / texel).round() * texel,
                (y / texel).round() * texel,
                end * radius,
            ),
            depth: (end - start) * radius,
            area,
            atlas_size,
        }
    }

    fn map(&self, origin: Vec3) -> Map {
        let axes = Self::axes(self.direction);
        let row = |axis: usize, scale: f64| {
            axes[axis].extend(axes[axis].dot(origin.as_dvec3()) - self.center[axis]) / scale
        };
        let rows = DMat4::from_cols(
            row(0, self.half_width),
            row(1, self.half_width),
            row(2, -self.depth),
            DVec4::W,
        );
        Map::new(
            rows.transpose().as_mat4(),
            origin,
            self.half_width as f32,
            self.area,
            self.atlas_size,
        )
    }
}

/// The cascades as they were last drawn.
#[derive(Default)]
pub(super) struct Cascades(Vec<(Placement, Map)>);

impl Cascades {
    pub fn atlas_size(settings: &Shadows) -> UVec2 {
        UVec2::splat(settings.cascade_size * settings.cascades.min(2))
    }

    /// `direction` is the way that the light travels.
    pub fn plan(
        &mut self,
        shot: &Shot,
        direction: Vec3,
        splits: &CascadeSplits,
        world: &World,
        since: Revision,
        workers: Workers,
    ) -> AtlasPlan {
        puffin::profile_scope!("cascades");
        let (camera, settings, instances) =
            (&shot.view.camera, &shot.settings.shadows, &world.instances);
        let held = std::mem::take(&mut self.0);
        let Some(scene) = instances.extent.filter(|_| splits.count > 0) else {
            return AtlasPlan::default();
        };
        let plan_one = |index: u32| {
            puffin::profile_scope!("cull casters");
            let at = index as usize;
            let depths =
                [if at == 0 { splits.start } else { splits.fades[at - 1] }, splits.ends[at]];
            let size = UVec2::splat(settings.cascade_size);
            let area = Rect { origin: UVec2::new(index % 2, index / 2) * size, size };
            let placement =
                Placement::new(camera, depths, direction, &scene, area, Self::atlas_size(settings));
            let undisturbed = |map: &Map| {
                instances
                    .disturbed_since(since)
                    .is_some_and(|mut boxes| !boxes.any(|bounds| map.volume.touches(bounds)))
            };
            if let Some(&kept) =
                held.get(at).filter(|(held, map)| *held == placement && undisturbed(map))
            {
                return (kept, None);
            }
            let map = placement.map(camera.position());
            let instances = instances.select(|bounds| map.volume.touches(bounds));
            ((placement, map), Some(Redraw { view: index, instances }))
        };
        let redraws: Vec<_>;
        (self.0, redraws) = workers.map(0..splits.count, plan_one).into_iter().unzip();
        let views = self.0.iter().map(|(_, map)| map.view).collect();
        let redraws: Vec<_> = redraws.into_iter().flatten().collect();
        AtlasPlan::new(world, Self::atlas_size(settings), views, &redraws)
    }
}
