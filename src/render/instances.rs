//! The scene's instances from frame to frame: where they are, what changed, and their draw order.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat4, Vec3, Vec4};
use rayon::prelude::*;

use super::assets::{Assets, Coverage};
use crate::{Frustum, scene::*};

/// Fewer instances than this are not worth waking a thread for.
pub(super) const INSTANCES_PER_JOB: usize = 2048;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct InstanceRecord {
    pub world_from_mesh: [Vec4; 3],
    pub previous_world_from_mesh: [Vec4; 3],
}

/// Instances with equal batches share a draw. Its order keeps changes of pipeline rare.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Batch {
    pub coverage: Coverage,
    pub topology: Topology,
    pub material: MaterialHandle,
    pub mesh: MeshHandle,
    pub mirrored: bool,
}

/// An instance as the last frame drew it.
#[derive(Clone, Copy, PartialEq)]
struct Drawn {
    handle: InstanceHandle,
    world_from_mesh: Affine3A,
    content: [Revision; 2],
    batch: Batch,
    casts_shadow: bool,
}

/// What one job found while it updated its share.
#[derive(Default)]
struct Changes {
    reorder: bool,
    casters: Vec<Aabb>,
}

/// An instance is known by its place in the scene's dense list.
#[derive(Default)]
pub(super) struct Instances {
    /// `None` for one that is hidden.
    drawn: Vec<Option<Drawn>>,
    bounds: Vec<Aabb>,
    /// For each instance, a number that it shares with the rest of its batch.
    batch_numbers: Vec<u32>,
    /// These three are in batch order.
    pub solid: Vec<u32>,
    pub blended: Vec<u32>,
    pub casters: Vec<u32>,
    /// The boxes in which a caster appeared or vanished since the last frame.
    pub disturbed: Vec<Aabb>,
    /// Around all that is drawn, unless nothing is.
    pub extent: Option<Aabb>,
}

impl Instances {
    /// Writes a record for each of the scene's instances, which `assets` must be in step with.
    pub fn update(&mut self, scene: &Scene, assets: &Assets, records: &mut [InstanceRecord]) {
        puffin::profile_scope!("instances");
        let (handles, instances) = scene.instances();
        let mut reorder = instances.len() != self.drawn.len();
        let removed = self.drawn.iter().zip(&self.bounds).skip(instances.len());
        self.disturbed.clear();
        self.disturbed.extend(removed.filter(|(drawn, _)| casts(drawn)).map(|(_, &bounds)| bounds));
        self.drawn.resize(instances.len(), None);
        self.bounds.resize(instances.len(), Aabb::EMPTY);

        let share = INSTANCES_PER_JOB;
        let shares = (
            self.drawn.par_chunks_mut(share),
            self.bounds.par_chunks_mut(share),
            records.par_chunks_mut(share),
        );
        let update_share =
            |(job, (drawn, bounds, records)): (usize, (&mut [_], &mut [_], &mut [_]))| {
                puffin::profile_scope!("update instances");
                let mut changes = Changes::default();
                for at in 0..drawn.len() {
                    let index = job * share + at;
                    let now = Drawn::new(handles[index], &instances[index], assets);
                    records[at] = changes.track(now, &mut drawn[at], &mut bounds[at], assets);
                }
                (changes, bounds.iter().copied().fold(Aabb::EMPTY, Aabb::union))
            };
        let results: Vec<_> = shares.into_par_iter().enumerate().map(update_share).collect();
        let mut extent = Aabb::EMPTY;
        for (changes, bounds) in results {
            reorder |= changes.reorder;
            self.disturbed.extend(changes.casters);
            extent = extent.union(bounds);
        }
        self.extent = (!extent.is_empty()).then_some(extent);
        if reorder {
            self.sort();
        }
    }

    fn sort(&mut self) {
        puffin::profile_scope!("sort instances");
        let shown = (0..)
            .zip(&self.drawn)
            .filter_map(|(index, drawn)| drawn.map(|d| (d.batch, index, d.casts_shadow)));
        let mut order: Vec<(Batch, u32, bool)> = shown.collect();
        order.par_sort_unstable();
        self.batch_numbers.resize(self.drawn.len(), 0);
        [&mut self.solid, &mut self.blended, &mut self.casters].into_iter().for_each(Vec::clear);
        for (number, members) in (0..).zip(order.chunk_by(|a, b| a.0 == b.0)) {
            for &(batch, index, casts_shadow) in members {
                self.batch_numbers[index as usize] = number;
                if batch.coverage == Coverage::Blend { &mut self.blended } else { &mut self.solid }
                    .push(index);
                self.casters.extend(casts_shadow.then_some(index));
            }
        }
    }

    /// How many views one job should cull the casters for, to be worth waking a thread.
    pub fn lists_per_job(&self) -> usize {
        INSTANCES_PER_JOB.div_ceil(self.casters.len().max(1))
    }

    /// Those of `list` whose boxes pass the test, in the same order.
    pub fn select(&self, list: &[u32], test: impl Fn(&Aabb) -> bool) -> Vec<u32> {
        let mut selected = Vec::with_capacity(list.len());
        selected.extend(list.iter().filter(|&&index| test(&self.bounds[index as usize])));
        selected
    }

    pub fn sort_back_to_front(&self, list: &mut [u32], eye: Vec3, forward: Vec3) {
        let depth = |index: u32| (self.bounds[index as usize].center() - eye).dot(forward);
        list.sort_by(|&a, &b| depth(b).total_cmp(&depth(a)));
    }

    /// The runs of a list that can each be one draw.
    pub fn runs<'a>(&'a self, list: &'a [u32]) -> impl Iterator<Item = (Batch, &'a [u32])> {
        list.chunk_by(|&a, &b| self.batch_numbers[a as usize] == self.batch_numbers[b as usize])
            .filter_map(|run| Some((self.drawn[run[0] as usize]?.batch, run)))
    }
}

fn casts(drawn: &Option<Drawn>) -> bool {
    drawn.as_ref().is_some_and(|drawn| drawn.casts_shadow)
}

impl Drawn {
    fn new(handle: InstanceHandle, instance: &Instance, assets: &Assets) -> Option<Self> {
        let (mesh, material) =
            (&assets.meshes[instance.mesh], &assets.materials[instance.material]);
        let blocks_light =
            mesh.topology == Topology::Triangles && material.coverage != Coverage::Blend;
        (instance.visible && !mesh.elements.is_empty()).then(|| Self {
            handle,
            world_from_mesh: instance.world_from_mesh,
            content: [mesh.revision, material.revision],
            batch: Batch {
                coverage: material.coverage,
                topology: mesh.topology,
                material: instance.material,
                mesh: instance.mesh,
                mirrored: instance.world_from_mesh.matrix3.determinant() < 0.0,
            },
            casts_shadow: instance.casts_shadow && blocks_light,
        })
    }
}

impl Changes {
    fn track(
        &mut self,
        now: Option<Drawn>,
        held: &mut Option<Drawn>,
        bounds: &mut Aabb,
        assets: &Assets,
    ) -> InstanceRecord {
        let rows = |drawn: &Drawn| {
            let rows = Mat4::from(drawn.world_from_mesh).transpose();
            [rows.x_axis, rows.y_axis, rows.z_axis]
        };
        let record = now.as_ref().map_or(InstanceRecord::zeroed(), |now| InstanceRecord {
            world_from_mesh: rows(now),
            previous_world_from_mesh: rows(
                held.as_ref().filter(|held| held.handle == now.handle).unwrap_or(now),
            ),
        });
        if now != *held {
            let place = |drawn: &Option<Drawn>| {
                drawn.as_ref().map(|drawn| (drawn.batch, drawn.casts_shadow))
            };
            self.reorder |= place(&now) != place(held);
            self.casters.extend(casts(held).then_some(*bounds));
            *bounds = now.as_ref().map_or(Aabb::EMPTY, |now| {
                assets.meshes[now.batch.mesh].bounds.transformed(&now.world_from_mesh)
            });
            self.casters.extend(casts(&now).then_some(*bounds));
            *held = now;
        }
        record
    }
}

/// A frustum around an origin of its own, which keeps it precise far from the world's.
#[derive(Clone, Copy)]
pub(super) struct Volume {
    frustum: Frustum,
    origin: Vec3,
}

impl Volume {
    pub fn new(clip_from_offset: Mat4, origin: Vec3) -> Self {
        Self { frustum: Frustum::from_clip_from_world(clip_from_offset), origin }
    }

    pub fn touches(&self, bounds: &Aabb) -> bool {
        self.frustum.intersects_box(bounds.min - self.origin, bounds.max - self.origin)
    }

    pub fn touches_sphere(&self, center: Vec3, radius: f32) -> bool {
        self.frustum.intersects_sphere(center - self.origin, radius)
    }
}
