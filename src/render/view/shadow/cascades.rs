//! The main light's cascades. Each is a square around the sphere that holds a slice of the view,
//! so turning the camera does not resize it, and it moves by whole texels.

use glam::{DMat4, DVec3, DVec4, Mat3, UVec2, Vec3};

use super::map::{CascadePlan, Map, Redraw};
use super::splits::{CascadeSplits, round_up};
use crate::render::{view::shot::Shot, world::World};
use crate::scene::Revision;
use crate::{Camera, gpu::Rect, jobs::Workers};

/// Texels kept free around the sphere, for snapping, the filter and the normal offset.
const MARGIN: f64 = 6.0;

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
        // Casters nearer the light are flattened onto its near plane.
        let start = (z / radius).floor() - 2.0;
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
pub(in crate::render) struct Cascades {
    maps: Vec<(Placement, Map)>,
    /// The instances that they show.
    revision: Revision,
}

impl Cascades {
    pub fn plan(&mut self, shot: &Shot, world: &World, workers: Workers) -> CascadePlan {
        puffin::profile_scope!("cascades");
        let (camera, settings, instances) =
            (&shot.view.camera, &shot.settings.shadows, &world.instances);
        let Self { maps: held, revision: since } = std::mem::take(self);
        let sun = shot.scene.lights.main_directional().filter(|(_, light)| light.casts_shadow);
        let Some(((_, sun), scene)) = sun.zip(instances.extent) else {
            return CascadePlan::default();
        };
        let splits = CascadeSplits::new(camera, settings, &scene);
        let atlas_size = UVec2::splat(settings.cascade_size * splits.count.min(2));
        let plan_one = |index: u32| {
            puffin::profile_scope!("cull casters");
            let at = index as usize;
            let depths =
                [if at == 0 { splits.start } else { splits.fades[at - 1] }, splits.ends[at]];
            let size = UVec2::splat(settings.cascade_size);
            let area = Rect { origin: UVec2::new(index % 2, index / 2) * size, size };
            let placement = Placement::new(camera, depths, sun.direction, area, atlas_size);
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
        let (maps, redraws): (Vec<_>, Vec<_>) =
            workers.map(0..splits.count, plan_one).into_iter().unzip();
        let views = maps.iter().map(|(_, map)| map.view).collect();
        *self = Self { maps, revision: instances.revision };
        let redraws: Vec<_> = redraws.into_iter().flatten().collect();
        CascadePlan::new(world, splits, atlas_size, views, &redraws)
    }
}
