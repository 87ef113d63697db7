//! A view's lights on their way to the GPU: clusters, or the forward block.

use bytemuck::{Pod, Zeroable, cast_slice_mut};

use super::loop_limit::{self, Rounds};
use super::shot::Shot;
use crate::cluster::{Assignment, BuildStats, Cell, ClusterBuffers, ClusterBuilder};
use crate::render::error::RenderError;
use crate::render::graph::{Bindings, BufferRef, CLUSTER_UNITS, Graph};
use crate::{ForwardLightBlock, GpuLight};

/// The local lights within a buffer of lights.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::render) struct LightRange {
    pub first: u32,
    pub count: u32,
}

/// The lights that a view shows.
pub(super) enum Gathered<'a> {
    Clusters(Assignment<'a>),
    Block(Box<ForwardLightBlock>),
}

/// The lights of a view that rays are traced to.
#[derive(Clone)]
pub(in crate::render) struct TracedLights {
    pub buffer: BufferRef,
    pub lights: LightRange,
    /// Under a cap, the local lights from this one on cast no shadow.
    pub end: u32,
    /// How many do.
    pub casting: usize,
    /// Only on a device that cuts loops short.
    pub rounds: Option<Rounds>,
}

/// Lights that are on the GPU.
pub(super) struct Sent {
    pub bindings: Bindings,
    /// The kept lights as `all_lights`, for brute force.
    pub kept: Bindings,
    pub build: Option<BuildStats>,
    pub traced: TracedLights,
    /// Known only on a device that cuts loops short.
    pub longest_list: u32,
}

impl TracedLights {
    /// `casts` says of each local light, nearest first, whether it asks for a shadow.
    fn new(
        shot: &Shot,
        buffer: BufferRef,
        lights: LightRange,
        casts: impl Iterator<Item = bool>,
    ) -> Self {
        let cap = shot.settings.shadows.local_lights;
        let (casting, end) = if shot.scene.lights.local.shadowless == 0 {
            let casting = cap.min(lights.count as usize);
            (casting, casting as u32)
        } else {
            let mut places = (0..).zip(casts).filter(|&(_, casts)| casts).map(|(place, _)| place);
            (places.by_ref().take(cap).count(), places.next().unwrap_or(lights.count))
        };
        Self { buffer, lights, end, casting, rounds: None }
    }
}

impl<'a> Gathered<'a> {
    pub fn new(builder: &'a mut ClusterBuilder, shot: &Shot<'a>) -> Result<Self, RenderError> {
        let Shot { scene, settings, view, .. } = shot;
        if !settings.reads_clusters() {
            return Ok(Self::Block(Box::new(ForwardLightBlock::new(&scene.lights, view)?)));
        }
        builder.set_grid(settings.grid)?;
        builder.set_budget(settings.budget);
        Ok(Self::Clusters(builder.assign(&scene.lights, view)?))
    }

    /// Writes the lights straight into this frame's mapped buffers.
    pub fn send(self, graph: &mut Graph, shot: &Shot) -> Result<Sent, RenderError> {
        let mut assignment = match self {
            Self::Clusters(assignment) => assignment,
            Self::Block(block) => {
                let buffer = graph.upload("light_block", &[*block])?;
                let range = LightRange { first: block.directional_count, count: block.local_count };
                let local = &block.lights[range.first as usize..block.count as usize];
                let casts = local.iter().map(|light| light.flags & GpuLight::NO_SHADOW == 0);
                return Ok(Sent {
                    bindings: Bindings::default().bind("light_block", buffer),
                    kept: Bindings::default(),
                    build: None,
                    traced: TracedLights::new(shot, buffer, range, casts),
                    longest_list: 0,
                });
            }
        };
        let [params_name, names @ ..] = [0, 1, 2, 3].map(|at| CLUSTER_UNITS[at].0);
        let (sizes, cuts_loops_short) =
            (assignment.sizes(), graph.gpu.device.info().cuts_loops_short);
        let bytes = [
            sizes.lights * size_of::<GpuLight>(),
            sizes.cells * size_of::<Cell>(),
            sizes.index_words * size_of::<u32>(),
        ];
        let [lights, cells, indices] = [0, 1, 2].map(|at| graph.reserve(names[at], bytes[at]));
        let reserved = [lights?, cells?, indices?];
        let mut memory = graph.gpu.device.map(&reserved.map(|(mapped, _)| mapped)).into_iter();
        let [lights, cells, indices] =
            bytes.map(|len| &mut memory.next().unwrap_or_default()[..len]);
        let (lights, cells, index_words): (_, &mut [Cell], _) =
            (cast_slice_mut(lights), cast_slice_mut(cells), cast_slice_mut(indices));
        assignment.write(ClusterBuffers { lights, cells, index_words })?;
        let params = assignment.params();
        let mut longest_list = 0;
        if cuts_loops_short {
            longest_list = cells.iter().map(|cell: &Cell| cell.count).max().unwrap_or(0);
            loop_limit::check(
                &ClusterBuffers { lights, cells, index_words },
                &params,
                shot.scene.lights.has_area_lights(),
            )?;
        }
        let mut bindings =
            Bindings::default().bind(params_name, graph.upload(params_name, &[params])?);
        for (name, (_, buffer)) in names.into_iter().zip(reserved) {
            bindings = bindings.bind(name, buffer);
        }
        let (buffer, range) = (
            reserved[0].1,
            LightRange { first: params.global_light_count, count: params.local_light_count },
        );
        let kept = Bindings::default()
            .bind("all_lights", buffer)
            .bind("all_lights_range", graph.upload("all_lights_range", &[range])?);
        let casts = assignment
            .handles()
            .map(|light| shot.scene.lights.get(light).is_ok_and(|light| light.casts_shadow));
        let traced = TracedLights::new(shot, buffer, range, casts);
        Ok(Sent { bindings, kept, build: Some(assignment.stats()), traced, longest_list })
    }
}
