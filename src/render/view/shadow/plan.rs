//! Decides which shadow maps a view has, and which are out of date.

use super::cascades::{CascadeSplits, Cascades};
use super::local::{LocalShadows, ShadowFlags};
use super::map::{AtlasPlan, ShadowView};
use crate::jobs::Workers;
use crate::render::graph::Defines;
use crate::render::view::shot::Shot;
use crate::render::world::World;
use crate::scene::Revision;

/// What a frame draws into the two atlases, and the views that it reads them through.
pub(in crate::render) struct ShadowPlan {
    pub cascades: AtlasPlan,
    pub local: AtlasPlan,
    pub splits: CascadeSplits,
    pub lights_redrawn: usize,
    pub flags: ShadowFlags,
    pub defines: Defines,
}

impl ShadowPlan {
    pub fn views(&self) -> Vec<ShadowView> {
        [&self.cascades.views[..], &self.local.views].concat()
    }
}

/// What the atlases hold, from frame to frame.
#[derive(Default)]
pub(in crate::render) struct ShadowMaps {
    cascades: Cascades,
    local: LocalShadows,
    /// The instances that they show.
    revision: Revision,
}

impl ShadowMaps {
    pub fn skip_fades(&mut self) {
        self.local.cut = true;
    }

    pub fn plan(&mut self, shot: &Shot, world: &World, workers: Workers) -> ShadowPlan {
        let (lights, settings) = (&shot.scene.lights, &shot.settings.shadows);
        let since = std::mem::replace(&mut self.revision, world.instances.revision);
        let sun =
            lights.main_directional().map(|(_, light)| light).filter(|light| light.casts_shadow);
        let scene = sun.and(world.instances.extent);
        let splits = scene
            .map(|scene| CascadeSplits::new(&shot.view.camera, settings, &scene))
            .unwrap_or_default();
        // Whether any local light asks for a shadow, in view or not, so that turning compiles nothing.
        let uses_local = settings.local_lights > 0 && lights.shadow_casters().next().is_some();
        match uses_local {
            true => self.local.choose(shot),
            false => self.local = LocalShadows::default(),
        }
        let direction = sun.map_or(glam::Vec3::NEG_Y, |light| light.direction);
        let (cascades, (local, lights_redrawn)) =
            workers.when(uses_local && splits.count > 0).beside(
                || self.cascades.plan(shot, direction, &splits, world, since, workers),
                || self.local.plan(world, since, splits.count, workers),
            );
        let defines =
            Defines::CASCADES.when(splits.count > 0) | Defines::LOCAL_SHADOWS.when(uses_local);
        ShadowPlan {
            cascades,
            local,
            splits,
            lights_redrawn,
            flags: self.local.flags(splits.count),
            defines,
        }
    }
}
