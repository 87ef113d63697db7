//! A view's lights on their way to the GPU: clusters, or the forward block.

use bytemuck::{Pod, Zeroable, cast_slice_mut};

use super::{loop_limit, shadow::ShadowFlags, shot::Shot};
use crate::cluster::{Assignment, BuildStats, Cell, ClusterBuffers, ClusterBuilder};
use crate::render::error::RenderError;
use crate::render::graph::{Bindings, CLUSTER_UNITS, Graph};
use crate::{ForwardLightBlock, GpuLight, LightHandle};

/// The local lights within `all_lights`, which brute force shades.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::render) struct LightRange {
    pub first: u32,
    pub count: u32,
}

/// The lights that a view shows.
pub(super) enum Gathered<'a> {
    Clusters(Assignment<'a>),
    Block(Box<(ForwardLightBlock, [Option<LightHandle>; ForwardLightBlock::CAPACITY])>),
}

/// Lights that are on the GPU.
#[derive(Default)]
pub(super) struct Sent {
    pub bindings: Bindings,
    /// The kept lights as `all_lights`, for brute force.
    pub kept: Bindings,
    pub build: Option<BuildStats>,
}

impl<'a> Gathered<'a> {
    pub fn new(builder: &'a mut ClusterBuilder, shot: &Shot<'a>) -> Result<Self, RenderError> {
        let Shot { scene, settings, view, .. } = shot;
        if !settings.reads_clusters() {
            return Ok(Self::Block(Box::new(ForwardLightBlock::with_handles(
                &scene.lights,
                view,
            )?)));
        }
        builder.set_grid(settings.grid)?;
        builder.set_budget(settings.budget);
        Ok(Self::Clusters(builder.assign(&scene.lights, view)?))
    }

    /// Writes the lights straight into this frame's mapped buffers.
    pub fn send(
        self,
        graph: &mut Graph,
        shadows: &ShadowFlags,
        shot: &Shot,
    ) -> Result<Sent, RenderError> {
        let mut assignment = match self {
            Self::Clusters(assignment) => assignment,
            Self::Block(chosen) => {
                let (mut block, handles) = *chosen;
                for (light, handle) in block.lights.iter_mut().zip(handles) {
                    light.flags |= shadows
                        .iter()
                        .find(|shadow| Some(shadow.0) == handle)
                        .map_or(0, |shadow| shadow.1);
                }
                let bindings =
                    Bindings::default().bind("light_block", graph.upload("light_block", &[block])?);
                return Ok(Sent { bindings, ..Sent::default() });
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
        let (lights, cells, index_words) =
            (cast_slice_mut(lights), cast_slice_mut(cells), cast_slice_mut(indices));
        assignment.write(ClusterBuffers { lights, cells, index_words })?;
        let params = assignment.params();
        if cuts_loops_short {
            let has_heavy_lights = shot.scene.lights.has_area_lights() || !shadows.is_empty();
            loop_limit::check(
                &ClusterBuffers { lights, cells, index_words },
                &params,
                has_heavy_lights,
            )?;
        }
        for &(handle, flags) in shadows {
            if let Some((at, record)) = assignment.find(handle) {
                lights[at].flags = record.flags | flags;
            }
        }
        let mut sent = Sent { build: Some(assignment.stats()), ..Sent::default() };
        sent.bindings = sent.bindings.bind(params_name, graph.upload(params_name, &[params])?);
        for (name, (_, buffer)) in names.into_iter().zip(reserved) {
            sent.bindings = sent.bindings.bind(name, buffer);
        }
        let range =
            LightRange { first: params.global_light_count, count: params.local_light_count };
        sent.kept = sent
            .kept
            .bind("all_lights", reserved[0].1)
            .bind("all_lights_range", graph.upload("all_lights_range", &[range])?);
        Ok(sent)
    }
}
