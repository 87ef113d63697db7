//! A scene's instances in their slots: a record on the GPU, and a box and a batch for culling.
//!
//! Slots are taken 64 at a time. Only the chunks that changed are looked at and uploaded, and each
//! chunk, and each group of 64 chunks, has a box that culling tries first.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat4, Vec4};

use super::assets::{SharedMaterial, SharedMesh};
use super::batch::{Batch, Coverage};
use super::bounds::Bounds;
use super::users::Users;
use crate::gpu::{BufferId, GpuError, Memory, Owned, Transfer};
use crate::jobs::Workers;
use crate::render::graph::{Gpu, Staged};
use crate::scene::{Aabb, CHUNK, Instance, InstanceHandle, Revision, Scene, Stamps, Topology};

/// Fewer instances than this are not worth waking a thread for.
const CHUNKS_PER_JOB: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::render) struct InstanceRecord {
    pub world_from_mesh: [Vec4; 3],
    pub previous_world_from_mesh: [Vec4; 3],
}

/// An instance as it was last seen.
#[derive(Clone, Copy)]
struct Held {
    handle: InstanceHandle,
    world_from_mesh: Affine3A,
    /// Its mesh or material has changed since.
    is_stale: bool,
}

/// How a visible instance is drawn.
#[derive(Clone, Copy, PartialEq)]
struct Drawn {
    batch: Batch,
    casts_shadow: bool,
}

/// The assets that instances name, by slot.
#[derive(Clone, Copy)]
pub(super) struct Slots<'a> {
    pub meshes: &'a [Option<SharedMesh>],
    pub materials: &'a [Option<SharedMaterial>],
}

/// The runs of chunks that a frame writes, and the memory that their records go to.
pub(in crate::render) struct InstanceUpdate {
    runs: Vec<Range<usize>>,
    pub(super) staged: Staged,
}

impl InstanceUpdate {
    pub fn instances(&self) -> usize {
        self.staged.len / size_of::<InstanceRecord>()
    }
}

/// What one job found.
#[derive(Default)]
struct Changes {
    any: bool,
    casters: Vec<Bounds>,
    /// Slots whose instance came or went.
    relinked: Vec<usize>,
    moved_chunks: Vec<usize>,
}

#[derive(Default)]
pub(in crate::render) struct Instances {
    seen: Stamps,
    held: Vec<Option<Held>>,
    drawn: Vec<Option<Drawn>>,
    bounds: Vec<Bounds>,
    chunk_bounds: Vec<Bounds>,
    group_bounds: Vec<Bounds>,
    /// Chunks to write although the scene has not changed them: an asset has, or they have just
    /// moved and their previous transforms must catch up.
    due: Vec<usize>,
    mesh_users: Users,
    material_users: Users,
    /// The records, and how many it has room for.
    buffer: Option<(Owned<BufferId>, usize)>,
    /// Around all that is drawn, unless nothing is.
    pub extent: Option<Aabb>,
    /// Changes with anything that is drawn.
    pub revision: Revision,
    /// The revision before, and the boxes in which a caster has appeared or vanished since.
    disturbed: (Revision, Vec<Vec<Bounds>>),
}

impl Instances {
    pub(super) fn buffer(&self) -> Option<BufferId> {
        self.buffer.as_ref().map(|(buffer, _)| buffer.id())
    }

    pub fn slot_count(&self) -> usize {
        self.held.len()
    }

    pub(super) fn mesh_changed(&mut self, slot: usize) {
        mark_stale(self.mesh_users.of(slot), &mut self.held, &mut self.due);
    }

    pub(super) fn material_changed(&mut self, slot: usize) {
        mark_stale(self.material_users.of(slot), &mut self.held, &mut self.due);
    }

    /// Finds what has changed, and records the copies that will take its records to the GPU.
    pub(super) fn begin_update(
        &mut self,
        gpu: &mut Gpu,
        scene: &Scene,
    ) -> Result<InstanceUpdate, GpuError> {
        const CHUNK_BYTES: usize = CHUNK * size_of::<InstanceRecord>();
        let buffer = self.make_room(gpu, scene.instances.slot_count())?;
        let mut chunks = std::mem::take(&mut self.due);
        self.seen.follow(scene.instances.stamps(), |slots| chunks.push(slots.start / CHUNK));
        chunks.sort();
        chunks.dedup();
        let staged = gpu.stage(chunks.len() * CHUNK_BYTES)?;
        let (mut runs, mut offset) = (Vec::new(), staged.offset);
        for run in chunks.chunk_by(|a, b| a + 1 == *b) {
            let bytes = run.len() * CHUNK_BYTES;
            gpu.copy(
                "upload",
                Transfer::bytes((staged.buffer, offset), (buffer, run[0] * CHUNK_BYTES), bytes),
            );
            runs.extend(run.chunks(CHUNKS_PER_JOB).map(|part| part[0]..part[0] + part.len()));
            offset += bytes;
        }
        Ok(InstanceUpdate { runs, staged })
    }

    fn make_room(&mut self, gpu: &mut Gpu, slots: usize) -> Result<BufferId, GpuError> {
        const RECORD: usize = size_of::<InstanceRecord>();
        let slots = slots.max(self.held.len()).max(1).next_multiple_of(CHUNK);
        gpu.device.info().check_storage("instances", slots * RECORD)?;
        self.held.resize(slots, None);
        self.drawn.resize(slots, None);
        self.bounds.resize(slots, Bounds::EMPTY);
        self.chunk_bounds.resize(slots / CHUNK, Bounds::EMPTY);
        self.group_bounds.resize(slots.div_ceil(CHUNK * CHUNK), Bounds::EMPTY);
        if let Some((buffer, capacity)) = &self.buffer
            && slots <= *capacity
        {
            return Ok(buffer.id());
        }
        let most = gpu.device.info().max_storage_buffer_size as usize / RECORD;
        let capacity = (slots + slots / 2).min(most);
        let buffer = gpu.buffer("instances", capacity * RECORD, Memory::Device)?;
        let id = buffer.id();
        if let Some((old, records)) = self.buffer.replace((buffer, capacity)) {
            gpu.copy("upload", Transfer::bytes((old.id(), 0), (id, 0), records * RECORD));
        }
        Ok(id)
    }

    /// Writes the records that [`Self::begin_update`] made room for.
    pub(super) fn update(
        &mut self,
        scene: &Scene,
        assets: Slots,
        update: &InstanceUpdate,
        mut records: &mut [InstanceRecord],
        workers: Workers,
    ) {
        puffin::profile_scope!("instances");
        let runs = &update.runs;
        let mut next_records =
            |run: &Range<usize>| records.split_off_mut(..run.len() * CHUNK).unwrap_or_default();
        let shares = (runs.iter().map(|run| (run.start, next_records(run))))
            .zip(pieces(&mut self.held, runs, CHUNK).zip(pieces(&mut self.drawn, runs, CHUNK)))
            .zip(pieces(&mut self.bounds, runs, CHUNK).zip(pieces(
                &mut self.chunk_bounds,
                runs,
                1,
            )));
        let workers = workers.when(update.instances() > CHUNKS_PER_JOB * CHUNK);
        let found =
            workers.map(shares, |(((first, records), (held, drawn)), (bounds, chunk_bounds))| {
                puffin::profile_scope!("update instances");
                let mut changes = Changes::default();
                for at in 0..records.len() {
                    let slot = first * CHUNK + at;
                    let state = (&mut held[at], &mut drawn[at], &mut bounds[at]);
                    records[at] = changes.track(slot, scene.instances.in_slot(slot), state, assets);
                }
                for (around, chunk) in chunk_bounds.iter_mut().zip(bounds.chunks(CHUNK)) {
                    *around = Bounds::around(chunk);
                }
                changes
            });
        if found.iter().any(|changes| changes.any) {
            self.take_changes(scene, runs, found);
        }
    }

    fn take_changes(&mut self, scene: &Scene, runs: &[Range<usize>], found: Vec<Changes>) {
        let mut groups: Vec<_> =
            runs.iter().flat_map(Range::clone).map(|chunk| chunk / CHUNK).collect();
        groups.dedup();
        for group in groups {
            let chunks = self.chunk_bounds.chunks(CHUNK).nth(group).unwrap_or_default();
            self.group_bounds[group] = Bounds::around(chunks);
        }
        self.extent = Bounds::around(&self.group_bounds).to_aabb();
        self.disturbed = (std::mem::replace(&mut self.revision, Revision::next()), Vec::new());
        for changes in found {
            for slot in changes.relinked {
                let instance = scene.instances.in_slot(slot).map(|(_, instance)| instance);
                self.mesh_users.set(slot, instance.map(|instance| instance.mesh.index()));
                self.material_users.set(slot, instance.map(|instance| instance.material.index()));
            }
            self.due.extend(changes.moved_chunks);
            self.disturbed.1.push(changes.casters);
        }
    }

    /// The boxes in which a caster has appeared or vanished since a revision, if that is known.
    pub fn disturbed_since(
        &self,
        revision: Revision,
    ) -> Option<impl Iterator<Item = &Bounds> + Clone> {
        let boxes = match revision {
            same if same == self.revision => &[][..],
            before if before == self.disturbed.0 => &self.disturbed.1,
            _ => return None,
        };
        Some(boxes.iter().flatten())
    }

    /// The slots of the visible instances whose boxes pass the test, in order. The test must also
    /// pass any box around one that does.
    pub fn select(&self, test: impl Fn(&Bounds) -> bool) -> Vec<u32> {
        let mut slots = Vec::new();
        let groups = self.group_bounds.iter().zip(self.chunk_bounds.chunks(CHUNK)).enumerate();
        for (group, (_, chunks)) in groups.filter(|(_, (around, _))| test(around)) {
            for (chunk, _) in (group * CHUNK..).zip(chunks).filter(|(_, around)| test(around)) {
                let (mut passed, mut count) = ([0; CHUNK + 1], 0);
                // No branch, since the outcome is as good as random.
                for (slot, bounds) in (chunk * CHUNK..).zip(&self.bounds[chunk * CHUNK..][..CHUNK])
                {
                    passed[count] = slot as u32;
                    count += usize::from(test(bounds));
                }
                slots.extend_from_slice(&passed[..count]);
            }
        }
        slots
    }

    pub fn bounds(&self, slot: u32) -> &Bounds {
        &self.bounds[slot as usize]
    }

    /// `None` for an instance that is not drawn.
    pub fn batch(&self, slot: u32) -> Option<Batch> {
        self.drawn[slot as usize].map(|drawn| drawn.batch)
    }

    /// `None` for an instance that casts no shadow.
    pub fn caster_batch(&self, slot: u32) -> Option<Batch> {
        self.drawn[slot as usize]
            .filter(|drawn| drawn.casts_shadow)
            .map(|drawn| drawn.batch.as_caster())
    }
}

fn mark_stale(slots: &[u32], held: &mut [Option<Held>], due: &mut Vec<usize>) {
    for &slot in slots {
        held[slot as usize].iter_mut().for_each(|held| held.is_stale = true);
        due.push(slot as usize / CHUNK);
    }
}

/// The parts of `all` at rising `runs`, which count `unit` values at a time.
fn pieces<'a, T>(
    mut all: &'a mut [T],
    runs: &[Range<usize>],
    unit: usize,
) -> impl ExactSizeIterator<Item = &'a mut [T]> {
    let mut passed = 0;
    runs.iter().map(move |run| {
        let taken = all.split_off_mut(..(run.end - passed) * unit).unwrap_or_default();
        &mut taken[(run.start - std::mem::replace(&mut passed, run.end)) * unit..]
    })
}

impl Drawn {
    /// With the box of its mesh.
    fn new(instance: &Instance, assets: Slots) -> Option<(Self, Bounds)> {
        let mesh = assets.meshes[instance.mesh.index()].as_ref()?;
        let material = assets.materials[instance.material.index()].as_ref()?;
        let blocks_light =
            mesh.topology == Topology::Triangles && material.coverage != Coverage::Blend;
        let batch = Batch {
            coverage: material.coverage,
            topology: mesh.topology,
            material: Some(instance.material.index() as u32),
            mesh: instance.mesh.index() as u32,
            two_sided: material.two_sided,
            mirrored: instance.world_from_mesh.matrix3.determinant() < 0.0,
        };
        let drawn = Self { batch, casts_shadow: instance.casts_shadow && blocks_light };
        (instance.visible && !mesh.elements.is_empty()).then_some((drawn, mesh.bounds))
    }
}

impl Changes {
    fn track(
        &mut self,
        slot: usize,
        now: Option<(InstanceHandle, &Instance)>,
        (held, drawn, bounds): (&mut Option<Held>, &mut Option<Drawn>, &mut Bounds),
        assets: Slots,
    ) -> InstanceRecord {
        let next = now.map(|(handle, instance)| Held {
            handle,
            world_from_mesh: instance.world_from_mesh,
            is_stale: false,
        });
        let before = std::mem::replace(held, next);
        let is_same = before.map(|held| held.handle) == next.map(|held| held.handle);
        let transform = next.map_or(Affine3A::ZERO, |held| held.world_from_mesh);
        let previous = before
            .filter(|_| is_same && drawn.is_some())
            .map_or(transform, |held| held.world_from_mesh);
        let has_moved = previous != transform;
        if has_moved && self.moved_chunks.last() != Some(&(slot / CHUNK)) {
            self.moved_chunks.push(slot / CHUNK);
        }
        self.relinked.extend((!is_same).then_some(slot));

        let shown = now.and_then(|(_, instance)| Drawn::new(instance, assets));
        let is_stale = before.is_some_and(|held| held.is_stale);
        if has_moved || !is_same || is_stale || shown.map(|(drawn, _)| drawn) != *drawn {
            let casts = |drawn: &Option<Drawn>| drawn.is_some_and(|drawn| drawn.casts_shadow);
            self.casters.extend(casts(drawn).then_some(*bounds));
            *drawn = shown.map(|(drawn, _)| drawn);
            *bounds = shown.map_or(Bounds::EMPTY, |(_, mesh)| mesh.transformed(&transform));
            self.casters.extend(casts(drawn).then_some(*bounds));
            self.any = true;
        }
        InstanceRecord {
            world_from_mesh: rows(transform),
            previous_world_from_mesh: rows(previous),
        }
    }
}

fn rows(transform: Affine3A) -> [Vec4; 3] {
    let rows = Mat4::from(transform).transpose();
    [rows.x_axis, rows.y_axis, rows.z_axis]
}
