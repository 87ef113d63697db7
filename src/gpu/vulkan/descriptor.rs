//! Descriptor sets, made on demand and kept for as long as frames ask for the same resources.

use std::collections::HashMap;

use ash::vk;

use super::{context::Context, pipeline::descriptor_type, resource::Resources, usage::Usage};
use crate::gpu::{shader::Slot, *};

const SETS_PER_POOL: u32 = 256;
const DESCRIPTORS_PER_SET: u32 = 16;

/// A pipeline and the sets to bind with it, by group, each with its dynamic offsets.
pub(super) struct Bound {
    pub pipeline: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    pub sets: Vec<(u32, vk::DescriptorSet, Vec<u32>)>,
}

/// What a pass binds, in order, and how its shaders use those resources.
#[derive(Default)]
pub(super) struct BoundPass {
    pub binds: Vec<Bound>,
    pub uses: Vec<(Resource, Usage)>,
}

/// A set never changes, so all frames in flight share it. Ids are generational, so a set of dead
/// resources is never found again.
#[derive(Default)]
pub(super) struct DescriptorCache {
    /// Pools that no later frame will use.
    pub retired: Vec<vk::DescriptorPool>,
    pools: Vec<vk::DescriptorPool>,
    room_in_last_pool: u32,
    sets: HashMap<vk::DescriptorSetLayout, HashMap<Vec<Resource>, vk::DescriptorSet>>,
    count: usize,
    lookups: usize,
    most_sets: usize,
}

impl DescriptorCache {
    pub fn new(context: &Context) -> Self {
        /// Later lavapipes map memory for each set, and crash past Linux's 65,530 mappings. While
        /// a full cache is replaced there are two.
        const MOST_MAPPED_SETS: usize = 30_000;
        let maps_sets = context.info.software && !context.recompiles_for_uniforms();
        Self { most_sets: if maps_sets { MOST_MAPPED_SETS } else { usize::MAX }, ..Self::default() }
    }

    pub fn bind_passes(
        &mut self,
        device: &ash::Device,
        resources: &Resources,
        passes: &[Pass],
    ) -> Result<Vec<BoundPass>, GpuError> {
        // Streams have a buffer for each frame in flight, and so as many sets.
        let needed = (FRAMES_IN_FLIGHT + 1) * std::mem::take(&mut self.lookups);
        if self.count > needed + SETS_PER_POOL as usize {
            self.retire();
        }
        let was_empty = self.count == 0;
        match self.bind_all(device, resources, passes) {
            Err(GpuError::Limit { .. }) if !was_empty => {
                self.retire();
                self.bind_all(device, resources, passes)
            }
            bound => bound,
        }
    }

    fn bind_all(
        &mut self,
        device: &ash::Device,
        resources: &Resources,
        passes: &[Pass],
    ) -> Result<Vec<BoundPass>, GpuError> {
        let bind_pass = |pass: &Pass| {
            let mut bound = BoundPass::default();
            match &pass.work {
                Work::Compute(dispatch) => {
                    let scope = Scope::of_dispatch(pass.name, dispatch);
                    self.bind(device, resources, dispatch.pipeline, scope, &mut bound)?;
                }
                Work::Raster(raster) => {
                    for (draw, _) in raster.draws_with_rebinds().filter(|&(_, rebind)| rebind) {
                        let scope = Scope::of_draw(pass.name, raster, draw);
                        self.bind(device, resources, draw.pipeline, scope, &mut bound)?;
                    }
                }
                Work::Copy(_) | Work::Present(_) => {}
            }
            Ok(bound)
        };
        passes.iter().map(bind_pass).collect()
    }

    fn bind(
        &mut self,
        device: &ash::Device,
        resources: &Resources,
        pipeline: PipelineId,
        scope: Scope,
        pass: &mut BoundPass,
    ) -> Result<(), GpuError> {
        let pipeline = &resources.pipelines[pipeline];
        let handle = pipeline.compiled()?;
        // The pass's own bindings hold for as long as the pipeline does.
        let same_pipeline = pass.binds.last().is_some_and(|last| last.pipeline == handle);
        let mut sets = Vec::new();
        for slots in pipeline.shader.slots.chunk_by(|a, b| a.binding.group == b.binding.group) {
            if same_pipeline && slots.iter().all(|slot| scope.is_shared(slot)) {
                continue;
            }
            let group = slots[0].binding.group;
            let layout = pipeline.set_layouts[group as usize];
            let mut contents =
                slots.iter().map(|slot| scope.resolve(slot)).collect::<Result<Vec<_>, _>>()?;
            pass.uses.extend(contents.iter().copied().zip(slots.iter().map(usage)));
            let mut offsets = Vec::new();
            for (slot, resource) in slots.iter().zip(&mut contents) {
                if descriptor_type(slot, pipeline.is_raster)
                    == vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC
                {
                    let offset;
                    (*resource, offset) = match *resource {
                        Resource::Block(id, offset) => (Resource::Buffer(id), offset),
                        whole => (whole, 0),
                    };
                    offsets.push(offset);
                }
            }
            self.lookups += 1;
            let set = match self.sets.get(&layout).and_then(|sets| sets.get(&contents)) {
                Some(&set) => set,
                None => {
                    let set = self.allocate(device, layout)?;
                    for (slot, &resource) in slots.iter().zip(&contents) {
                        write(
                            device,
                            resources,
                            (set, descriptor_type(slot, pipeline.is_raster)),
                            slot,
                            resource,
                            scope.pass,
                        )?;
                    }
                    self.sets.entry(layout).or_default().insert(contents, set);
                    set
                }
            };
            sets.push((group, set, offsets));
        }
        pass.binds.push(Bound { pipeline: handle, layout: pipeline.layout, sets });
        Ok(())
    }

    fn allocate(
        &mut self,
        device: &ash::Device,
        layout: vk::DescriptorSetLayout,
    ) -> Result<vk::DescriptorSet, GpuError> {
        if self.count == self.most_sets {
            let (needed, limit) = (self.count as u64 + 1, self.most_sets as u64);
            return Err(GpuError::Limit {
                what: "a frame",
                unit: "or more sets of textures",
                needed,
                limit,
            });
        }
        self.count += 1;
        if self.room_in_last_pool == 0 {
            use vk::DescriptorType as Type;
            let types = [
                Type::UNIFORM_BUFFER,
                Type::UNIFORM_BUFFER_DYNAMIC,
                Type::STORAGE_BUFFER,
                Type::SAMPLED_IMAGE,
                Type::STORAGE_IMAGE,
                Type::SAMPLER,
            ];
            let descriptor_count = SETS_PER_POOL * DESCRIPTORS_PER_SET;
            let sizes = types.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count });
            let info =
                vk::DescriptorPoolCreateInfo::default().max_sets(SETS_PER_POOL).pool_sizes(&sizes);
            // SAFETY: the create info is complete.
            self.pools.push(unsafe { device.create_descriptor_pool(&info, None)? });
            self.room_in_last_pool = SETS_PER_POOL;
        }
        self.room_in_last_pool -= 1;
        let layouts = [layout];
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.pools[self.pools.len() - 1])
            .set_layouts(&layouts);
        // SAFETY: the pool and the layout are alive.
        Ok(unsafe { device.allocate_descriptor_sets(&info)? }[0])
    }

    /// Starts afresh.
    pub fn retire(&mut self) {
        self.retired.append(&mut self.pools);
        self.sets.clear();
        (self.count, self.room_in_last_pool) = (0, 0);
    }
}

/// No frame in flight may use the pools.
pub(super) fn destroy(device: &ash::Device, pools: impl Iterator<Item = vk::DescriptorPool>) {
    // SAFETY: passed on to the caller.
    pools.for_each(|pool| unsafe { device.destroy_descriptor_pool(pool, None) });
}

fn usage(slot: &Slot) -> Usage {
    if slot.kind.writes() { Usage::Storage } else { Usage::Read }
}

fn write(
    device: &ash::Device,
    resources: &Resources,
    (set, ty): (vk::DescriptorSet, vk::DescriptorType),
    slot: &Slot,
    resource: Resource,
    pass: &'static str,
) -> Result<(), GpuError> {
    let range = if slot.kind == SlotKind::Uniform { slot.bytes().into() } else { vk::WHOLE_SIZE };
    let mut buffer = [vk::DescriptorBufferInfo::default().range(range)];
    let mut image = [vk::DescriptorImageInfo::default().image_layout(usage(slot).layout())];
    let level_view = |id: TextureId, level: u32| {
        let unbound =
            || GpuError::Unbound { pass, kind: "storage texture", name: slot.name.clone() };
        resources.textures[id].level_views.get(level as usize).copied().ok_or_else(unbound)
    };
    match resource {
        Resource::Buffer(id) => buffer[0].buffer = resources.buffers[id].raw,
        Resource::Block(id, offset) => {
            (buffer[0].buffer, buffer[0].offset) = (resources.buffers[id].raw, offset.into())
        }
        Resource::Texture(id) if slot.kind == SlotKind::Texture => {
            image[0].image_view = resources.textures[id].view;
        }
        Resource::Texture(id) => image[0].image_view = level_view(id, 0)?,
        Resource::Level(id, level) => image[0].image_view = level_view(id, level)?,
        Resource::Sampler(id) => image[0].sampler = resources.samplers[id],
    }
    let write = vk::WriteDescriptorSet::default()
        .dst_set(set)
        .dst_binding(slot.binding.binding)
        .descriptor_type(ty);
    let write = match resource {
        Resource::Buffer(_) | Resource::Block(..) => write.buffer_info(&buffer),
        _ => write.image_info(&image),
    };
    // SAFETY: the set is new, and `Scope::resolve` matched the resource to the slot's kind.
    unsafe { device.update_descriptor_sets(&[write], &[]) };
    Ok(())
}
