//! Boxes, frusta, and lists of instances that keep their batches as they are narrowed.

use glam::{Mat4, Vec3, Vec3A, Vec4};

use super::assets::Coverage;
use crate::{Frustum, scene::*};

/// A box along the world's axes, in the form that is quickest to test.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub center: Vec3A,
    pub half_size: Vec3A,
}

impl From<Aabb> for Bounds {
    fn from(aabb: Aabb) -> Self {
        Self { center: aabb.center().into(), half_size: aabb.half_size().into() }
    }
}

impl Bounds {
    pub const EMPTY: Self = Self { center: Vec3A::ZERO, half_size: Vec3A::NEG_INFINITY };

    pub fn transformed(&self, by: &glam::Affine3A) -> Self {
        Self {
            center: by.transform_point3a(self.center),
            half_size: by.matrix3.abs() * self.half_size,
        }
    }

    pub fn around(all: &[Self]) -> Aabb {
        let grow = |(min, max): (Vec3A, Vec3A), one: &Self| {
            (min.min(one.center - one.half_size), max.max(one.center + one.half_size))
        };
        let (min, max) = all.iter().fold((Vec3A::INFINITY, Vec3A::NEG_INFINITY), grow);
        Aabb { min: min.into(), max: max.into() }
    }
}

/// A frustum around an origin of its own, which keeps it precise far from the world's.
#[derive(Clone, Copy)]
pub(super) struct Volume {
    /// A plane in each row, so that one product tests four.
    planes: [Mat4; 2],
    origin: Vec3A,
}

impl Volume {
    pub fn new(clip_from_offset: Mat4, origin: Vec3) -> Self {
        let [left, right, bottom, top, near, far] =
            Frustum::from_clip_from_world(clip_from_offset).planes;
        let planes =
            [Mat4::from_cols(left, right, bottom, top), Mat4::from_cols(near, far, near, far)];
        Self { planes: planes.map(|rows| rows.transpose()), origin: origin.into() }
    }

    #[inline]
    pub fn touches(&self, bounds: &Bounds) -> bool {
        let (center, half_size) =
            ((bounds.center - self.origin).extend(1.0), bounds.half_size.extend(0.0));
        let depth_inside = |planes: &Mat4| planes * center + planes.abs() * half_size;
        depth_inside(&self.planes[0]).min(depth_inside(&self.planes[1])).cmpge(Vec4::ZERO).all()
    }
}

/// Instances with equal batches share a draw. Its order keeps changes of pipeline rare.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Batch {
    pub coverage: Coverage,
    pub topology: Topology,
    /// `None` for a shadow caster that hides all behind it, whatever it is made of.
    pub material: Option<MaterialHandle>,
    pub mesh: MeshHandle,
    pub two_sided: bool,
    pub mirrored: bool,
}

/// Instances of one batch, seen from one view.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub batch: &'a Batch,
    /// The batch's place in the list that this one was selected from, which is quicker to sort by.
    pub rank: u32,
    pub members: &'a [u32],
    /// Its place among the frame's shadow views, if it is drawn into a map.
    pub shadow_view: u32,
}

/// Instances in the order in which they are drawn, each known by its place in the scene's list.
#[derive(Default)]
pub(super) struct Runs {
    pub members: Vec<u32>,
    /// Each run's batch and rank, and where its members end.
    ends: Vec<(Batch, u32, usize)>,
}

impl Runs {
    pub fn new(in_order: &[(Batch, u32)]) -> Self {
        let mut runs = Self::default();
        for (run, rank) in in_order.chunk_by(|a, b| a.0 == b.0).zip(0..) {
            runs.members.extend(run.iter().map(|&(_, member)| member));
            runs.ends.push((run[0].0, rank, runs.members.len()));
        }
        runs
    }

    pub fn iter(&self) -> impl Iterator<Item = Run<'_>> {
        self.ends.iter().scan(0, |start, &(ref batch, rank, end)| {
            let members = &self.members[std::mem::replace(start, end)..end];
            Some(Run { batch, rank, members, shadow_view: 0 })
        })
    }

    /// The members whose boxes pass the test.
    pub fn select(&self, bounds: &[Bounds], test: impl Fn(&Bounds) -> bool) -> Self {
        let (mut members, mut ends, mut count) = (vec![0; self.members.len()], Vec::new(), 0);
        for run in self.iter() {
            let start = count;
            // No branch, since the outcome is as good as random.
            for &member in run.members {
                members[count] = member;
                count += usize::from(test(&bounds[member as usize]));
            }
            ends.extend((count > start).then_some((*run.batch, run.rank, count)));
        }
        members.truncate(count);
        Self { members, ends }
    }

    /// How many selections one job should make from this list, to be worth waking a thread.
    pub fn lists_per_job(&self) -> usize {
        const TESTS_PER_JOB: usize = 8192;
        TESTS_PER_JOB.div_ceil(self.members.len().max(1))
    }

    pub fn back_to_front(&self, bounds: &[Bounds], forward: Vec3) -> Self {
        let mut all: Vec<_> = self
            .iter()
            .flat_map(|run| run.members.iter().map(move |&member| (*run.batch, member)))
            .collect();
        let depth = |member: u32| bounds[member as usize].center.dot(forward.into());
        all.sort_by(|a, b| depth(b.1).total_cmp(&depth(a.1)));
        Self::new(&all)
    }
}
