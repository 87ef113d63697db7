//! The scene's instances from frame to frame: where they are, what changed, and their draw order.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat4, Vec4};

use super::{
    assets::{Assets, Coverage},
    culling::{Batch, Bounds, Runs},
};
use crate::{jobs::Workers, scene::*};

/// Fewer instances than this are not worth waking a thread for.
pub(super) const INSTANCES_PER_JOB: usize = 1024;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct InstanceRecord {
    pub world_from_mesh: [Vec4; 3],
    pub previous_world_from_mesh: [Vec4; 3],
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
    casters: Vec<Bounds>,
    extent: Option<Aabb>,
}

/// An instance is known by its place in the scene's dense list.
#[derive(Default)]
pub(super) struct Instances {
    /// `None` for one that is hidden.
    drawn: Vec<Option<Drawn>>,
    pub bounds: Vec<Bounds>,
    pub solid: Runs,
    pub blended: Runs,
    pub casters: Runs,
    /// One for each job, kept for its memory.
    changes: Vec<Changes>,
    removed_casters: Vec<Bounds>,
    /// Around all that is drawn, unless nothing is.
    pub extent: Option<Aabb>,
}

impl Instances {
    /// Writes a record for each of the scene's instances, which `assets` must be in step with.
    pub fn update(
        &mut self,
        scene: &Scene,
        assets: &Assets,
        records: &mut [InstanceRecord],
        workers: Workers,
    ) {
        puffin::profile_scope!("instances");
        let (handles, instances) = scene.instances();
        let resized = instances.len() != self.drawn.len();
        let removed = self.drawn.iter().zip(&self.bounds).skip(instances.len());
        self.removed_casters =
            removed.filter(|(drawn, _)| casts(drawn)).map(|(_, &bounds)| bounds).collect();
        self.drawn.resize(instances.len(), None);
        self.bounds.resize(instances.len(), Bounds::EMPTY);

        let share = INSTANCES_PER_JOB;
        self.changes.resize_with(instances.len().div_ceil(share), Changes::default);
        let shares = (self.changes.iter_mut().zip(self.drawn.chunks_mut(share)))
            .zip(self.bounds.chunks_mut(share).zip(records.chunks_mut(share)));
        workers.for_each(shares.enumerate(), |(job, ((changes, drawn), (bounds, records)))| {
            puffin::profile_scope!("update instances");
            changes.reorder = false;
            changes.casters.clear();
            for at in 0..drawn.len() {
                let index = job * share + at;
                let now = Drawn::new(handles[index], &instances[index], assets);
                records[at] = changes.track(now, &mut drawn[at], &mut bounds[at], assets);
            }
            changes.extent = Some(Bounds::around(bounds)).filter(|extent| !extent.is_empty());
        });
        self.extent = self.changes.iter().filter_map(|job| job.extent).reduce(Aabb::union);
        if resized || self.changes.iter().any(|job| job.reorder) {
            self.sort();
        }
    }

    fn sort(&mut self) {
        puffin::profile_scope!("sort instances");
        let sorted = |batch_of: fn(&Drawn) -> Option<Batch>| {
            let batches = self.drawn.iter().map(|drawn| drawn.as_ref().and_then(batch_of));
            let mut order: Vec<_> =
                batches.zip(0..).filter_map(|(batch, index)| Some((batch?, index))).collect();
            order.sort();
            order
        };
        let seen = sorted(|drawn| Some(drawn.batch));
        let (solid, blended) =
            seen.split_at(seen.partition_point(|(batch, _)| batch.coverage != Coverage::Blend));
        let casters = sorted(|&Drawn { batch, casts_shadow, .. }| {
            let material = batch.material.filter(|_| batch.coverage == Coverage::Mask);
            casts_shadow.then_some(Batch { material, ..batch })
        });
        [self.solid, self.blended, self.casters] = [solid, blended, &casters].map(Runs::new);
    }

    /// The boxes in which a caster appeared or vanished since the last frame.
    pub fn disturbed(&self) -> impl Iterator<Item = &Bounds> {
        self.changes.iter().flat_map(|job| &job.casters).chain(&self.removed_casters)
    }
}

fn casts(drawn: &Option<Drawn>) -> bool {
    drawn.as_ref().is_some_and(|drawn| drawn.casts_shadow)
}

impl Drawn {
    fn new(handle: InstanceHandle, instance: &Instance, assets: &Assets) -> Option<Self> {
        let (mesh, material) =
            (&assets.meshes[&instance.mesh], &assets.materials[&instance.material]);
        let blocks_light =
            mesh.topology == Topology::Triangles && material.coverage != Coverage::Blend;
        (instance.visible && !mesh.elements.is_empty()).then(|| Self {
            handle,
            world_from_mesh: instance.world_from_mesh,
            content: [mesh.revision, material.revision],
            batch: Batch {
                coverage: material.coverage,
                topology: mesh.topology,
                material: Some(instance.material),
                mesh: instance.mesh,
                two_sided: material.two_sided,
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
        bounds: &mut Bounds,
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
            *bounds = now.as_ref().map_or(Bounds::EMPTY, |now| {
                assets.meshes[&now.batch.mesh].bounds.transformed(&now.world_from_mesh)
            });
            self.casters.extend(casts(&now).then_some(*bounds));
            *held = now;
        }
        record
    }
}
