//! The top level: when its two trees are edited in place, refitted, or built anew.
//!
//! An update passes over a whole tree only if it has edits in proportion to that tree's size.

use super::bounds::Bounds;
use super::build::Builder;
use super::forest::{Entry, Forest, Motion};
use super::format::{Child, Link, MAX_DEPTH, MESH_DEPTH, NONE, WIDTH, node_bounds, places};
use super::order::{Order, Point};
use super::split::Item;
use crate::jobs::Workers;

/// Node 0 and the mesh take the rest.
const DEPTH: usize = MAX_DEPTH - MESH_DEPTH - 1;
/// An update may pass over the whole tree if it edits one piece in so many.
const PIECES_PER_EDIT: usize = 16;
/// A tree of so many pieces is built well in tens of microseconds.
const FEW: usize = 128;
/// When a refitted tree's typical node has doubled its area so many times, work on the next begins.
const WORN: f32 = 0.5;
/// With so many doublings, the next tree cannot wait.
const RUINED: f32 = 1.5;
/// The levels of the next tree that an update sorts.
const LEVELS_PER_UPDATE: usize = 3;

/// One of the two trees.
#[derive(Default)]
struct Group {
    instances: usize,
    /// Counts those that wait in `added`.
    pieces: usize,
    added: Vec<Entry>,
    moved: Vec<Entry>,
    removed: usize,
    edits_since_build: usize,
    /// Since it was built.
    least_size: f32,
    /// Of its next tree, in the making.
    order: Option<Order>,
}

/// The mean of the base-2 logarithms of nodes' areas, which a few huge ones cannot sway.
#[derive(Default)]
struct TypicalSize {
    sum: u64,
    count: u64,
}

impl TypicalSize {
    fn add(&mut self, bounds: Bounds) {
        // A float's bits are its logarithm in fixed point, nearly.
        self.sum += u64::from(bounds.area().to_bits());
        self.count += 1;
    }

    fn get(&self) -> f32 {
        (self.sum / self.count.max(1)) as f32 / (1 << 23) as f32
    }
}

pub(super) struct Top {
    pub forest: Forest,
    groups: [Group; 2],
}

/// Edits, which take full effect in [`Self::settle`]. An instance is known by its first piece.
impl Top {
    pub fn new() -> Self {
        Self { forest: Forest::new(), groups: Default::default() }
    }

    /// How many more pieces there are than instances.
    pub fn extra_pieces(&self) -> usize {
        self.groups.iter().map(|group| group.pieces - group.instances).sum()
    }

    pub fn add(&mut self, motion: Motion, pieces: &[Child]) -> u32 {
        let group = &mut self.groups[motion as usize];
        group.instances += 1;
        group.pieces += pieces.len();
        pieces.iter().fold(NONE, |next, &child| {
            let id = self.forest.new_piece(next);
            group.added.push((child, id));
            id
        })
    }

    /// Not for an instance that this update has added.
    pub fn remove(&mut self, motion: Motion, mut id: u32) {
        let group = &mut self.groups[motion as usize];
        group.instances -= 1;
        while id != NONE {
            id = self.forest.remove_piece(motion, id);
            group.pieces -= 1;
            group.removed += 1;
        }
    }

    /// Gives moving pieces new children.
    pub fn replace(&mut self, pieces: &[Entry]) {
        self.groups[Motion::Moving as usize].moved.extend_from_slice(pieces);
    }

    pub fn settle(&mut self, workers: Workers) {
        puffin::profile_function!();
        let Self { forest, groups: [still, moving] } = self;
        // First, since a piece that was moved and then removed may be waiting to be added anew.
        moving.moved.retain(|&(_, id)| forest.pieces[id as usize].place != NONE);
        still.settle(forest, Motion::Still, workers);
        moving.settle(forest, Motion::Moving, workers);
        forest.join_roots();
    }
}

impl Group {
    fn settle(&mut self, forest: &mut Forest, motion: Motion, workers: Workers) {
        let edits = self.added.len() + std::mem::take(&mut self.removed);
        self.edits_since_build += edits;
        let mut needs_build =
            self.is_many(edits + self.moved.len()) && self.edits_since_build * 8 > self.pieces;
        if self.is_many(self.moved.len()) {
            for (child, id) in self.moved.drain(..) {
                forest.children.unrecorded()[forest.pieces[id as usize].place as usize] = child;
            }
            needs_build = needs_build || !self.refresh(forest, motion, workers);
        }
        self.moved.drain(..).for_each(|entry| forest.move_piece(motion, entry));
        if !needs_build {
            self.added.drain(..).for_each(|entry| forest.insert(motion, entry));
        }
        if needs_build || forest.depth(motion) > DEPTH {
            self.build(forest, motion, workers);
        }
    }

    fn is_many(&self, edits: usize) -> bool {
        edits > 0 && self.pieces <= edits * PIECES_PER_EDIT + FEW
    }

    /// After many moves, refits the tree and works on the next one, or changes to that. Returns
    /// whether this was enough.
    fn refresh(&mut self, forest: &mut Forest, motion: Motion, workers: Workers) -> bool {
        if let Some(order) = self.order.take_if(|order| order.is_done()) {
            let mut slots = Slots::new(&order, forest);
            let mut walked = Vec::with_capacity(self.pieces);
            forest.take_apart(motion, |entry| walked.push(entry));
            self.added.extend(walked.into_iter().filter(|&entry| !slots.put(entry, forest)));
            self.least_size = slots.pack(forest, motion);
            self.edits_since_build = 0;
            return true;
        }
        let mut size = TypicalSize::default();
        if let Some(root) = forest.root(motion) {
            refit(forest, root, &mut size);
        }
        self.least_size = self.least_size.min(size.get());
        let decay = size.get() - self.least_size;
        if decay > if self.pieces > 2 * FEW { RUINED } else { WORN } {
            return false;
        }
        if let Some(order) = &mut self.order {
            for Point { position, id } in &mut order.points {
                let child = forest.children.get(forest.pieces[*id as usize].place as usize);
                *position = child.map_or(*position, |child| child.center.into());
            }
            order.advance(LEVELS_PER_UPDATE, workers);
        } else if decay > WORN {
            let mut points = Vec::with_capacity(self.pieces);
            forest.walk(motion, |entry| points.push(point(&entry)));
            self.order = Some(Order::new(points));
        }
        true
    }

    fn build(&mut self, forest: &mut Forest, motion: Motion, workers: Workers) {
        puffin::profile_function!();
        (self.edits_since_build, self.order) = (0, None);
        let mut entries = std::mem::take(&mut self.added);
        entries.reserve(self.pieces - entries.len());
        forest.take_apart(motion, |entry| entries.push(entry));
        if matches!(motion, Motion::Moving) && entries.len() > 2 * FEW {
            let mut order = Order::new(entries.iter().map(point).collect());
            order.advance(usize::MAX, workers);
            let mut slots = Slots::new(&order, forest);
            entries.into_iter().for_each(|entry| _ = slots.put(entry, forest));
            self.least_size = slots.pack(forest, motion);
        } else if !entries.is_empty() {
            self.least_size = build_by_area(forest, motion, &entries, workers);
        }
    }
}

fn point(&(child, id): &Entry) -> Point {
    Point { position: child.center.into(), id }
}

/// Returns the node's box.
fn refit(forest: &mut Forest, node: usize, size: &mut TypicalSize) -> Bounds {
    let mut bounds = Bounds::EMPTY;
    forest.children.write(places(node));
    for place in places(node) {
        let child = forest.children[place];
        if child.enters_instance() {
            bounds = bounds.union(child.bounds());
        } else if child.is_used() {
            let below = refit(forest, child.link as usize, size);
            forest.children.unrecorded()[place] = child.with_bounds(below);
            bounds = bounds.union(below);
        }
    }
    size.add(bounds);
    bounds
}

/// Returns the new tree's typical size.
fn build_by_area(forest: &mut Forest, motion: Motion, entries: &[Entry], workers: Workers) -> f32 {
    let item = |(at, (child, _)): (usize, &Entry)| Item::new(child.bounds(), at);
    let mut items = Vec::from_iter(entries.iter().enumerate().map(item));
    // A level is left for insertions to grow into.
    let depth = if items.len() <= WIDTH.pow(DEPTH as u32 - 1) { DEPTH - 1 } else { DEPTH };
    let nodes = Builder { leaf: 1, workers }.build(&mut items, depth);
    let (root, mut size) = (forest.new_nodes(nodes.len()), TypicalSize::default());
    forest.children.write(root * WIDTH..(root + nodes.len()) * WIDTH);
    for (at, node) in nodes.iter().enumerate().rev() {
        size.add(node_bounds(node));
        let node = node.map(|child| match child.is_used().then(|| child.link()) {
            Some(Link::Leaf(leaf)) => entries[items[leaf.start].id()],
            _ => (child.shifted(root as u32, 0), NONE),
        });
        forest.fill(root + at, &node);
    }
    forest.set_root(motion, root);
    size.get()
}

/// Pieces in the sequence of an [`Order`], with gaps for those that have gone since it began.
struct Slots(Vec<Entry>);

impl Slots {
    fn new(order: &Order, forest: &mut Forest) -> Self {
        for (rank, point) in order.points.iter().enumerate() {
            forest.pieces[point.id as usize].rank = rank as u32;
        }
        Self(vec![(Child::EMPTY, NONE); order.points.len()])
    }

    /// Returns whether the order knows the piece.
    fn put(&mut self, entry: Entry, forest: &Forest) -> bool {
        let slot = self.0.get_mut(forest.pieces[entry.1 as usize].rank as usize);
        slot.map(|slot| *slot = entry).is_some()
    }

    /// Makes a node of every run of eight, and so on upward. Returns the tree's typical size.
    fn pack(self, forest: &mut Forest, motion: Motion) -> f32 {
        puffin::profile_function!();
        let (Self(mut level), mut size) = (self, TypicalSize::default());
        let most = level.len() / (WIDTH - 1) + DEPTH;
        let first = forest.new_nodes(most);
        forest.children.write(first * WIDTH..(first + most) * WIDTH);
        let mut next = first;
        while level.len() > 1 {
            let nodes = level.chunks_mut(WIDTH).map(|run| {
                if !run.iter().all(|(child, _)| child.is_used()) {
                    run.sort_by_key(|(child, _)| !child.is_used());
                }
                if !run[0].0.is_used() {
                    return run[0];
                }
                forest.fill(next, run);
                let link = forest.link_to(next);
                size.add(link.0.bounds());
                next += 1;
                link
            });
            level = nodes.collect();
        }
        forest.children.give_back(next * WIDTH..(first + most) * WIDTH);
        if next > first {
            forest.set_root(motion, next - 1);
        }
        size.get()
    }
}
