//! One shadow map: a square of an atlas, and the view that is drawn in it.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec2, Vec2, Vec3};

use super::splits::CascadeSplits;
use crate::gpu::Rect;
use crate::render::view::draw_list::DrawList;
use crate::render::world::{Volume, World};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::render) struct ShadowView {
    pub clip_from_offset: Mat4,
    pub origin: Vec3,
    pub texel: f32,
    pub corner: Vec2,
    pub width: f32,
    padding: f32,
}

/// A square of an atlas, and the view that is drawn in it.
#[derive(Clone, Copy)]
pub(super) struct Map {
    pub view: ShadowView,
    pub volume: Volume,
}

impl Map {
    /// `half_width` is that of the view where clip W is 1.
    pub fn new(
        clip_from_offset: Mat4,
        origin: Vec3,
        half_width: f32,
        area: Rect,
        atlas_size: UVec2,
    ) -> Self {
        let view = ShadowView {
            clip_from_offset,
            origin,
            texel: 2.0 * half_width / area.size.x as f32,
            corner: area.origin.as_vec2() / atlas_size.as_vec2(),
            width: area.size.x as f32 / atlas_size.x as f32,
            padding: 0.0,
        };
        Self { view, volume: Volume::new(clip_from_offset, origin).without_near_plane() }
    }
}

/// A map that is out of date, and the slots of the instances in it.
pub(super) struct Redraw {
    /// Its place among the view's shadow views.
    pub view: u32,
    pub instances: Vec<u32>,
}

/// What the cascades give a frame.
#[derive(Default)]
pub(in crate::render) struct CascadePlan {
    /// Zero if the atlas is not in use.
    pub size: UVec2,
    pub splits: CascadeSplits,
    pub views: Vec<ShadowView>,
    /// The shadow views that are out of date.
    pub redrawn: Vec<u32>,
    pub casters: DrawList,
}

impl CascadePlan {
    pub(super) fn new(
        world: &World,
        splits: CascadeSplits,
        size: UVec2,
        views: Vec<ShadowView>,
        redraws: &[Redraw],
    ) -> Self {
        let casters = redraws.iter().flat_map(|Redraw { view, instances }| {
            instances
                .iter()
                .filter_map(|&slot| Some((world.instances.caster_batch(slot)?, slot, *view)))
        });
        let redrawn = redraws.iter().map(|redraw| redraw.view).collect();
        Self { size, splits, views, redrawn, casters: DrawList::batched(world, casters) }
    }

    /// Whether nothing in the atlas is kept, so that one clear serves all its maps.
    pub fn starts_afresh(&self) -> bool {
        self.redrawn.len() == self.views.len()
    }
}
