//! A frame's lights on their way to the GPU: clusters, or the forward block.

use std::ops::Range;

use bytemuck::cast_slice_mut;

use super::{
    RenderError, Settings,
    graph::Graph,
    loop_limit,
    request::{Goal, Request},
    shadow::ShadowFlags,
    stream::Stream,
};
use crate::{
    Budget, ForwardLightBlock, GpuLight, LightHandle, LightSet, View,
    cluster::{Assignment, BuildStats, Cell, ClusterBuffers, ClusterBuilder, pack_all_local},
    gpu::Resource,
};

/// The OpenGL bindings of the cluster data.
pub(super) const CLUSTER_UNITS: &[(&str, u8)] =
    &[("cluster_params", 7), ("cluster_lights", 0), ("cluster_cells", 1), ("cluster_indices", 2)];

/// The lights that a frame shows.
pub(super) enum Gathered<'a> {
    Clusters(Assignment<'a>),
    Block(Box<(ForwardLightBlock, [Option<LightHandle>; ForwardLightBlock::CAPACITY])>),
}

impl<'a> Gathered<'a> {
    pub fn new(
        builder: &'a mut ClusterBuilder,
        lights: &'a LightSet,
        view: &View,
        settings: &Settings,
    ) -> Result<Self, RenderError> {
        if !settings.reads_clusters() {
            return Ok(Self::Block(Box::new(ForwardLightBlock::with_handles(lights, view)?)));
        }
        builder.set_grid(settings.grid)?;
        builder.set_budget(settings.budget);
        Ok(Self::Clusters(builder.assign(lights, view)?))
    }
}

pub(super) struct LightStreams {
    params: Stream,
    lights: Stream,
    cells: Stream,
    indices: Stream,
    block: Stream,
    all: Stream,
}

/// What a frame learns from sending its lights.
#[derive(Default)]
pub(super) struct Sent {
    pub build: Option<BuildStats>,
    /// The local lights within `all_lights`.
    pub reference: Range<u32>,
}

impl LightStreams {
    pub fn new() -> Self {
        let [params, lights, cells, indices] =
            [0, 1, 2, 3].map(|at| Stream::new(CLUSTER_UNITS[at].0));
        Self {
            params,
            lights,
            cells,
            indices,
            block: Stream::new("light_block"),
            all: Stream::new("all_lights"),
        }
    }

    /// Writes the lights straight into this frame's mapped buffers, and binds them.
    pub fn send(
        &mut self,
        graph: &mut Graph,
        gathered: Gathered,
        shadows: &ShadowFlags,
        request: &Request,
    ) -> Result<Sent, RenderError> {
        let gpu = &mut *graph.gpu;
        let mut assignment = match gathered {
            Gathered::Clusters(assignment) => assignment,
            Gathered::Block(chosen) => {
                let (mut block, handles) = *chosen;
                for (light, handle) in block.lights.iter_mut().zip(handles) {
                    light.flags |= shadows
                        .iter()
                        .find(|shadow| Some(shadow.0) == handle)
                        .map_or(0, |shadow| shadow.1);
                }
                graph.bindings.push(self.block.write(gpu, &[block])?);
                return Ok(Sent::default());
            }
        };
        let (sizes, is_software) = (assignment.sizes(), gpu.device.info().software);
        let reserved = [
            self.lights.reserve(gpu, sizes.lights * size_of::<GpuLight>())?,
            self.cells.reserve(gpu, sizes.cells * size_of::<Cell>())?,
            self.indices.reserve(gpu, sizes.index_words * size_of::<u32>())?,
        ];
        let mut memory = gpu.device.map(&reserved.map(|part| part.mapped)).into_iter();
        let mut next = |len: usize| &mut memory.next().unwrap_or_default()[..len];
        let lights: &mut [GpuLight] = cast_slice_mut(next(sizes.lights * size_of::<GpuLight>()));
        let cells: &mut [Cell] = cast_slice_mut(next(sizes.cells * size_of::<Cell>()));
        let index_words = cast_slice_mut(next(sizes.index_words * size_of::<u32>()));
        assignment.write(ClusterBuffers { lights, cells, index_words })?;
        let params = assignment.params();
        if is_software {
            let has_heavy_lights = request.scene.lights.has_area_lights() || !shadows.is_empty();
            let written = ClusterBuffers { lights, cells, index_words };
            loop_limit::check(&written, &params, has_heavy_lights)?;
        }
        for &(handle, flags) in shadows {
            if let Some((at, record)) = assignment.find(handle) {
                lights[at].flags = record.flags | flags;
            }
        }
        graph.bindings.extend(reserved.map(|part| part.binding()));
        graph.bindings.push(self.params.write(gpu, &[params])?);
        let mut all_lights = ("all_lights", Resource::Buffer(reserved[0].bound));
        let mut reference = params.global_light_count..sizes.lights as u32;
        // With no budget, verification must also catch a light that the cull was wrong to reject.
        if request.goal == (Goal::Probe { verify: true })
            && request.settings.budget == Budget::UNLIMITED
        {
            let records: Vec<_> = pack_all_local(&request.scene.lights, &request.view).collect();
            (all_lights, reference) = (self.all.write(gpu, &records)?, 0..records.len() as u32);
        }
        graph.bindings.push(all_lights);
        Ok(Sent { build: Some(assignment.stats()), reference })
    }
}
