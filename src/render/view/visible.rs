//! The instances that a camera sees.

use super::draw_list::DrawList;
use crate::Camera;
use crate::render::world::{Coverage, Volume, World};
use crate::scene::Revision;

#[derive(Default)]
pub(in crate::render) struct Visible {
    pub solid: DrawList,
    /// Back to front.
    pub blended: DrawList,
    /// What was culled, and for which camera.
    source: Option<(Revision, Camera)>,
}

impl Visible {
    pub(super) fn is_current(&self, world: &World, camera: &Camera) -> bool {
        self.source == Some((world.instances.revision, *camera))
    }

    pub(super) fn cull(world: &World, camera: &Camera) -> Self {
        puffin::profile_scope!("cull instances");
        let instances = &world.instances;
        let volume = Volume::new(camera.clip_from_relative(), camera.position());
        let slots = instances.select(|bounds| volume.touches(bounds));
        let mut blended = Vec::new();
        let members = slots.iter().filter_map(|&slot| Some((instances.batch(slot)?, slot, 0)));
        let solid = members.filter(|&member| {
            blended.extend((member.0.coverage == Coverage::Blend).then_some(member));
            member.0.coverage != Coverage::Blend
        });
        let solid = DrawList::batched(world, solid);
        let depth = |slot: u32| instances.bounds(slot).center.dot(camera.forward().into());
        let mut blended: Vec<_> =
            blended.into_iter().map(|member| (depth(member.1), member)).collect();
        blended.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.0.cmp(&b.1.0)));
        let blended = DrawList::in_order(world, blended.into_iter().map(|(_, member)| member));
        Self { solid, blended, source: Some((instances.revision, *camera)) }
    }
}
