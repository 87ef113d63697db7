//! Keeps the tree in step with a scene.

use std::collections::VecDeque;
use std::ops::Range;

use super::forest::Motion;
use super::format::{Child, INSTANCE_INDEX, INSTANCE_IS_SMALL, Triangle};
use super::mask::Surface;
use super::members::Members;
use super::mirror::Mirror;
use super::pieces;
use super::shapes::Shapes;
use super::top::Top;
use crate::jobs::Workers;
use crate::scene::{Instance, InstanceHandle, Revision, Scene, Stamps, Topology};

/// An instance counts as moving for so many updates after it moved or its mesh changed.
pub(super) const REST: u64 = 256;
/// The most moving instances that an update looks at, to see whether they have come to rest.
const RESTS_PER_UPDATE: usize = 256;
/// The pieces that the instances of one mesh share among them.
const PIECES_PER_MESH: usize = 4096;
/// The pieces that opening may add in all. An instance takes at most a 32nd of what is left, so
/// late ones are opened less, rather than not at all.
const MOST_EXTRA_PIECES: usize = 1 << 18;
/// Fewer slots take less time to compare than a thread takes to wake.
const FEWEST_SHARED: usize = 4096;
const SLOTS_PER_JOB: usize = 512;

/// Which of the visible instances of triangles a tree holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Contents {
    /// Those that cast shadows and are not blended.
    #[cfg_attr(not(feature = "render"), allow(dead_code))]
    Casters,
    Visible,
}

/// An instance slot as the tree last saw it.
#[derive(Clone, Default)]
struct Record {
    instance: Option<(InstanceHandle, Instance)>,
    shape: Option<u32>,
    first_piece: Option<(Motion, u32)>,
    /// The update from which it counts as still.
    rests_at: u64,
    is_watched: bool,
}

/// What a table's slots held when the tree last looked, and the instances that use them.
#[derive(Default)]
struct Assets<T> {
    stamps: Stamps,
    seen: Vec<T>,
    members: Members,
}

impl<T: Clone + Default + PartialEq> Assets<T> {
    /// Returns the instances of the assets for which `read` now gives something else.
    fn follow(&mut self, stamps: &Stamps, read: impl Fn(usize) -> Option<T>) -> Vec<u32> {
        let mut touched = Vec::new();
        self.stamps.follow(stamps, |slots| {
            self.seen.resize(self.seen.len().max(slots.end), T::default());
            for slot in slots {
                let now = read(slot).unwrap_or_default();
                if self.seen[slot] != now {
                    self.seen[slot] = now;
                    touched.extend(self.members.of(slot));
                }
            }
        });
        touched
    }
}

pub(crate) struct Tree {
    contents: Contents,
    updates: u64,
    meshes: Assets<Revision>,
    materials: Assets<Surface>,
    instance_stamps: Stamps,
    /// By slot.
    records: Vec<Record>,
    /// Moving instances, each with the update in which to look at it again.
    watched: VecDeque<(u64, u32)>,
    shapes: Shapes,
    top: Top,
}

impl Tree {
    pub fn new(contents: Contents) -> Self {
        Self {
            contents,
            updates: 0,
            meshes: Assets::default(),
            materials: Assets::default(),
            instance_stamps: Stamps::default(),
            records: Vec::new(),
            watched: VecDeque::new(),
            shapes: Shapes::new(),
            top: Top::new(),
        }
    }

    pub fn children(&self) -> &Mirror<Child> {
        &self.top.forest.children
    }

    pub fn triangles(&self) -> &Mirror<Triangle> {
        &self.shapes.triangles
    }

    pub fn masks(&self) -> &Mirror<u32> {
        &self.shapes.masks
    }

    /// Takes time in proportion to what differs from the scene that it last saw. The arrays can
    /// also change when the scene has not, as instances come to rest.
    pub fn update(&mut self, scene: &Scene, workers: Workers) {
        puffin::profile_function!();
        self.top.forest.children.begin(self.updates == 0);
        self.shapes.triangles.begin(self.updates == 0);
        self.shapes.masks.begin(self.updates == 0);
        self.updates += 1;

        let revision = |slot| Some(scene.meshes.in_slot(slot)?.1.revision());
        let mut touched = self.meshes.follow(scene.meshes.stamps(), revision);
        for &slot in &touched {
            self.records[slot as usize].rests_at = self.updates + REST;
        }
        let surface = |slot| Some(Surface::of(scene.materials.in_slot(slot)?.1));
        touched.extend(self.materials.follow(scene.materials.stamps(), surface));
        let has_moves = self.follow_instances(scene, workers, &mut touched);
        self.find_resting(&mut touched);

        if !touched.is_empty() {
            puffin::profile_scope!("place instances");
            touched.sort_unstable();
            touched.dedup();
            touched.iter().for_each(|&slot| self.enrol(slot as usize, scene));
            self.shapes.settle(scene, &mut self.top.forest.children, workers);
            touched.iter().for_each(|&slot| self.place(slot as usize));
        }
        if has_moves || !touched.is_empty() {
            self.top.settle(workers);
        }
        self.top.forest.children.finish();
        self.shapes.triangles.finish();
        self.shapes.masks.finish();
    }

    /// Moves the instances that were moving already, and returns whether there were any. All
    /// others that changed are `touched`.
    fn follow_instances(
        &mut self,
        scene: &Scene,
        workers: Workers,
        touched: &mut Vec<u32>,
    ) -> bool {
        let mut runs: Vec<Range<usize>> = Vec::new();
        self.instance_stamps.follow(scene.instances.stamps(), |slots| match runs.last_mut() {
            Some(run) if run.end == slots.start && run.len() < SLOTS_PER_JOB => run.end = slots.end,
            _ => runs.push(slots),
        });
        let Some(last) = runs.last() else { return false };
        puffin::profile_function!();
        self.records.resize(self.records.len().max(last.end), Record::default());
        let (mut rest, mut end) = (&mut self.records[..], 0);
        let jobs = Vec::from_iter(runs.iter().map(|run| {
            let records;
            (records, rest) = std::mem::take(&mut rest)[run.start - end..].split_at_mut(run.len());
            end = run.end;
            (run.start, records)
        }));
        let workers = workers.when(runs.iter().map(Range::len).sum::<usize>() >= FEWEST_SHARED);
        let results = workers.map(jobs.into_iter(), |(first, records)| {
            let (mut moved, mut touched) = (Vec::with_capacity(records.len()), Vec::new());
            for (slot, record) in (first..).zip(records) {
                match (&mut record.instance, scene.instances.in_slot(slot)) {
                    (None, None) => {}
                    (Some((seen, old)), Some((handle, new))) if *seen == handle => {
                        let transform = new.world_from_mesh;
                        let has_moved = old.world_from_mesh != transform;
                        if has_moved {
                            (old.world_from_mesh, record.rests_at) =
                                (transform, self.updates + REST);
                        }
                        match (record.shape, record.first_piece) {
                            _ if old != new => touched.push(slot as u32),
                            _ if !has_moved => {}
                            (Some(shape), Some((Motion::Moving, piece))) => {
                                let root = &self.shapes.get(shape).root;
                                moved.push((pieces::whole(root, slot, &transform), piece));
                            }
                            _ => touched.push(slot as u32),
                        }
                    }
                    _ => {
                        record.rests_at = 0;
                        touched.push(slot as u32);
                    }
                }
            }
            (moved, touched)
        });
        for (moved, others) in &results {
            self.top.replace(moved);
            touched.extend(others);
        }
        results.iter().any(|(moved, _)| !moved.is_empty())
    }

    fn find_resting(&mut self, touched: &mut Vec<u32>) {
        for _ in 0..RESTS_PER_UPDATE {
            let Some((_, slot)) = self.watched.pop_front_if(|(due, _)| *due <= self.updates) else {
                return;
            };
            let record = &mut self.records[slot as usize];
            record.is_watched = record.rests_at > self.updates;
            if record.is_watched {
                self.watched.push_back((self.updates + REST, slot));
            } else if let Some((Motion::Moving, _)) = record.first_piece {
                touched.push(slot);
            }
        }
    }

    /// Takes note of what a slot now holds, and of the shape that it needs.
    fn enrol(&mut self, slot: usize, scene: &Scene) {
        let record = &mut self.records[slot];
        if let Some((_, old)) = record.instance {
            self.meshes.members.remove(old.mesh.index(), slot);
            self.materials.members.remove(old.material.index(), slot);
        }
        record.shape.take().inspect(|&shape| self.shapes.release(shape));
        record.instance = scene.instances.in_slot(slot).map(|(handle, new)| (handle, *new));
        let Some((_, new)) = record.instance else { return };
        self.meshes.members.add(new.mesh.index(), slot);
        self.materials.members.add(new.material.index(), slot);

        let surface = self.materials.seen[new.material.index()];
        let is_wanted = match self.contents {
            Contents::Casters => new.casts_shadow && surface != Surface::Blended,
            Contents::Visible => true,
        };
        let is_solid =
            scene.mesh(new.mesh).is_some_and(|mesh| mesh.topology() == Topology::Triangles);
        if new.visible && is_wanted && is_solid && slot <= INSTANCE_INDEX as usize {
            let key = (new.mesh, surface.mask().map(|_| new.material));
            record.shape = Some(self.shapes.acquire(key));
        }
    }

    /// Gives a slot the pieces that it now needs.
    fn place(&mut self, slot: usize) {
        let record = &mut self.records[slot];
        let shape = record.shape.map(|shape| self.shapes.get(shape));
        let wanted = shape.filter(|shape| shape.root.is_used()).zip(record.instance.as_ref());
        let wanted = wanted.map(|(shape, (_, Instance { world_from_mesh, .. }))| {
            (pieces::whole(&shape.root, slot, world_from_mesh), world_from_mesh, shape.users)
        });
        let is_moving = record.rests_at > self.updates;
        match (record.first_piece, wanted) {
            (Some((Motion::Moving, piece)), Some((whole, ..))) if is_moving => {
                return self.top.replace(&[(whole, piece)]);
            }
            (Some((motion, piece)), _) => self.top.remove(motion, piece),
            (None, _) => {}
        }
        let motion = if is_moving { Motion::Moving } else { Motion::Still };
        record.first_piece = wanted.map(|(whole, transform, users)| {
            let room = (MOST_EXTRA_PIECES - self.top.extra_pieces()) / 32;
            let budget = room.min(PIECES_PER_MESH / users);
            if is_moving || budget < 2 || whole.instance & INSTANCE_IS_SMALL != 0 {
                return (motion, self.top.add(motion, &[whole]));
            }
            let pieces = pieces::open(whole, transform, &self.top.forest.children, budget);
            (motion, self.top.add(motion, &pieces))
        });
        if is_moving && !std::mem::replace(&mut record.is_watched, true) {
            self.watched.push_back((self.updates + REST, slot as u32));
        }
    }
}
