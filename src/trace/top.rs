//! A tree in world space over pieces of instances, which follows edits.
//!
//! A few edits are made in place, as in an R-tree (Guttman, 1984). The tree is only refitted or
//! built anew in an update that has edits in proportion to its size.

use super::bounds::Bounds;
use super::build::Builder;
use super::format::{Child, Link, MAX_DEPTH, MESH_DEPTH, NONE, WIDTH, node_bounds, places, used};
use super::mirror::{Mirror, merge};
use super::split::{Item, Part};
use crate::jobs::Workers;

/// Node 0 and the mesh take the rest.
const DEPTH: usize = MAX_DEPTH - MESH_DEPTH - 1;
/// An update may pass over the whole tree if it edits one piece in so many.
const PIECES_PER_EDIT: usize = 16;
/// A tree of so many pieces is built well in tens of microseconds.
const FEW: usize = 128;
/// A refitted tree that costs this many times what it did when built is built again.
const MOST_DECAY: f32 = 1.5;

#[derive(Clone, Copy)]
pub(super) enum Motion {
    Still,
    Moving,
}

/// What edits need to know of a node, and rays do not.
#[derive(Clone, Copy, Default)]
struct Ties {
    /// The place of the child that links to it, or `NONE`.
    parent: u32,
    /// The nodes on the longest path down, with itself.
    height: u32,
    /// Which piece each child is, if it is one.
    pieces: [u32; WIDTH],
}

/// A child, and which piece it is, if it is one.
type Entry = (Child, u32);

/// One of the two trees.
#[derive(Default)]
struct Group {
    root: Option<usize>,
    /// Counts those that wait in `added`.
    pieces: usize,
    added: Vec<Entry>,
    moved: Vec<Entry>,
    removed: usize,
    edits_since_build: usize,
    /// The sum of its nodes' areas.
    built_cost: f32,
}

#[derive(Clone, Copy)]
struct Piece {
    /// In the children, or `NONE`.
    place: u32,
    /// The next of its instance or of the free ones, or `NONE`.
    next: u32,
}

pub(super) struct Top {
    /// The meshes' nodes are here too.
    pub children: Mirror<Child>,
    /// By node.
    ties: Vec<Ties>,
    pieces: Vec<Piece>,
    first_free: u32,
    groups: [Group; 2],
}

/// Edits, which take full effect in [`Self::settle`]. An instance is known by its first piece.
impl Top {
    pub fn new() -> Self {
        let children = Mirror::new(&[Child::EMPTY; 2 * WIDTH]);
        let (ties, pieces, groups) = Default::default();
        Self { children, ties, pieces, first_free: NONE, groups }
    }

    pub fn piece_count(&self, motion: Motion) -> usize {
        self.groups[motion as usize].pieces
    }

    pub fn add(&mut self, motion: Motion, pieces: &[Child]) -> u32 {
        let group = &mut self.groups[motion as usize];
        group.pieces += pieces.len();
        pieces.iter().fold(NONE, |next, &child| {
            if self.first_free == NONE {
                self.first_free = self.pieces.len() as u32;
                self.pieces.push(Piece { place: NONE, next: NONE });
            }
            let id = self.first_free;
            self.first_free = std::mem::replace(&mut self.pieces[id as usize].next, next);
            group.added.push((child, id));
            id
        })
    }

    /// Not for an instance that this update has added.
    pub fn remove(&mut self, motion: Motion, mut id: u32) {
        while id != NONE {
            let piece = self.pieces[id as usize];
            self.detach(motion, piece.place as usize);
            let next = std::mem::replace(&mut self.first_free, id);
            self.pieces[id as usize] = Piece { place: NONE, next };
            self.groups[motion as usize].pieces -= 1;
            self.groups[motion as usize].removed += 1;
            id = piece.next;
        }
    }

    /// Gives moving pieces new children.
    pub fn replace(&mut self, pieces: &[(Child, u32)]) {
        self.groups[Motion::Moving as usize].moved.extend_from_slice(pieces);
    }

    pub fn settle(&mut self, workers: Workers) {
        puffin::profile_function!();
        // First, since a piece that was moved and then removed may be waiting to be added anew.
        let moved = &mut self.groups[Motion::Moving as usize].moved;
        moved.retain(|&(_, id)| self.pieces[id as usize].place != NONE);
        self.settle_group(Motion::Still, workers);
        self.settle_group(Motion::Moving, workers);
        self.join_roots();
    }

    fn settle_group(&mut self, motion: Motion, workers: Workers) {
        let group = &mut self.groups[motion as usize];
        let (mut added, mut moved) =
            (std::mem::take(&mut group.added), std::mem::take(&mut group.moved));
        let edits = added.len() + std::mem::take(&mut group.removed);
        group.edits_since_build += edits;
        let is_many = |edits: usize| edits > 0 && group.pieces <= edits * PIECES_PER_EDIT + FEW;
        let mut needs_build =
            is_many(edits + moved.len()) && group.edits_since_build * 8 > group.pieces;
        if let Some(root) = group.root.filter(|_| is_many(moved.len())) {
            let most_cost = MOST_DECAY * group.built_cost;
            let children = self.children.unrecorded();
            moved
                .drain(..)
                .for_each(|(child, id)| children[self.pieces[id as usize].place as usize] = child);
            needs_build |= self.refit_below(root).1 > most_cost;
        }
        for &entry in &moved {
            self.move_piece(motion, entry);
        }
        moved.clear();
        self.groups[motion as usize].moved = moved;
        if !needs_build {
            added.drain(..).for_each(|entry| self.insert(motion, entry));
        }
        let root = self.groups[motion as usize].root;
        if needs_build || root.is_some_and(|root| self.ties[root].height as usize > DEPTH) {
            self.build(motion, added, workers);
        }
    }

    /// Node 0 holds the children of one tree's root, and the other tree. Node 1 takes any excess.
    fn join_roots(&mut self) {
        let mut roots = self.groups.iter().filter_map(|group| group.root);
        let mut joined = [Child::EMPTY; 2 * WIDTH];
        if let Some(first) = roots.next() {
            joined[..WIDTH].copy_from_slice(self.node(first));
        }
        if let Some(second) = roots.next() {
            let mut count = used(&joined).count();
            if count == WIDTH {
                joined[..WIDTH].sort_by(|a, b| b.bounds().area().total_cmp(&a.bounds().area()));
                joined.copy_within(WIDTH - 2..WIDTH, WIDTH);
                joined[WIDTH - 2] = Child::new(node_bounds(&joined[WIDTH..]), Link::Node(1));
                count -= 1;
            }
            let fits = count + self.count(second) <= WIDTH;
            let link = [self.link_to(second).0];
            let rest = used(if fits { self.node(second) } else { &link });
            joined[count..].iter_mut().zip(rest).for_each(|(out, child)| *out = *child);
        }
        if self.children[..2 * WIDTH] != joined {
            self.children.write(0..2 * WIDTH).copy_from_slice(&joined);
        }
    }
}

/// Passes over a whole tree.
impl Top {
    /// Returns the node's box, and the sum of the areas of all nodes from it down.
    fn refit_below(&mut self, node: usize) -> (Bounds, f32) {
        let (mut bounds, mut cost) = (Bounds::EMPTY, 0.0);
        self.children.write(places(node));
        for place in places(node) {
            let child = self.children[place];
            if child.enters_instance() {
                bounds = bounds.union(child.bounds());
            } else if child.is_used() {
                let below = self.refit_below(child.link as usize);
                self.children.unrecorded()[place] = child.with_bounds(below.0);
                (bounds, cost) = (bounds.union(below.0), cost + below.1);
            }
        }
        (bounds, cost + bounds.area())
    }

    fn build(&mut self, motion: Motion, mut entries: Vec<Entry>, workers: Workers) {
        puffin::profile_function!();
        let group = &mut self.groups[motion as usize];
        group.edits_since_build = 0;
        entries.reserve(group.pieces - entries.len());
        let (mut pending, mut old) = (Vec::from_iter(group.root.take()), Vec::new());
        while let Some(node) = pending.pop() {
            old.push(places(node));
            for (&child, &id) in used(self.node(node)).zip(&self.ties[node].pieces) {
                match child.enters_instance() {
                    true => entries.push((child, id)),
                    false => pending.push(child.link as usize),
                }
            }
        }
        merge(&mut old, 0);
        old.into_iter().for_each(|range| self.children.give_back(range));
        if entries.is_empty() {
            return;
        }

        let item = |(at, (child, _)): (usize, &Entry)| Item::new(child.bounds(), at);
        let mut items = Vec::from_iter(entries.iter().enumerate().map(item));
        // A level is left for insertions to grow into.
        let depth = if items.len() <= WIDTH.pow(DEPTH as u32 - 1) { DEPTH - 1 } else { DEPTH };
        let is_hasty = matches!(motion, Motion::Moving) && items.len() > 2 * FEW;
        let nodes = Builder { leaf: 1, is_hasty, workers }.build(&mut items, depth);
        let root = self.new_nodes(nodes.len());
        let mut cost = node_bounds(&nodes[0]).area();
        self.children.write(root * WIDTH..(root + nodes.len()) * WIDTH);
        for (at, node) in nodes.iter().enumerate().rev() {
            let node = node.map(|child| match child.is_used().then(|| child.link()) {
                Some(Link::Leaf(leaf)) => entries[items[leaf.start].id()],
                Some(Link::Node(_)) => {
                    cost += child.bounds().area();
                    (child.shifted(root as u32, 0), NONE)
                }
                None => (child, NONE),
            });
            self.fill(root + at, &node);
        }
        self.set_root(motion, root);
        self.groups[motion as usize].built_cost = cost;
    }
}

/// Edits in place.
impl Top {
    fn move_piece(&mut self, motion: Motion, entry: Entry) {
        let place = self.pieces[entry.1 as usize].place as usize;
        let parent = self.ties[place / WIDTH].parent;
        if parent == NONE || self.children[parent as usize].bounds().contains(entry.0.bounds()) {
            self.put(place, entry);
            self.refit_above(place / WIDTH);
        } else {
            self.detach(motion, place);
            self.insert(motion, entry);
        }
    }

    fn insert(&mut self, motion: Motion, mut entry: Entry) {
        let Some(mut node) = self.groups[motion as usize].root else {
            let root = self.new_node(&[entry]);
            return self.set_root(motion, root);
        };
        while let Some(below) = self.best_below(node, entry.0.bounds()) {
            node = below;
        }
        while self.count(node) == WIDTH {
            entry = self.split(node, entry);
            let parent = self.ties[node].parent;
            if parent == NONE {
                let root = self.new_node(&[self.link_to(node), entry]);
                return self.set_root(motion, root);
            }
            self.put(parent as usize, self.link_to(node));
            node = parent as usize / WIDTH;
        }
        self.put(node * WIDTH + self.count(node), entry);
        self.refit_above(node);
    }

    /// The node below that a box enlarges least. `None` if the box is better off beside them.
    fn best_below(&self, node: usize, bounds: Bounds) -> Option<usize> {
        let costs = used(self.node(node)).map(|child| {
            let (area, joined) = (child.bounds().area(), child.bounds().union(bounds).area());
            // A piece would need a new node around the two.
            let growth = if child.enters_instance() { joined } else { (joined - area).max(0.0) };
            ((growth.to_bits(), area.to_bits()), child)
        });
        let best = costs.min_by_key(|&(cost, _)| cost)?.1;
        let is_larger = bounds.area() > 2.0 * best.bounds().area();
        (!best.enters_instance() && !is_larger).then_some(best.link as usize)
    }

    /// Shares a full node's children and one more with a new node, and returns the link to that.
    fn split(&mut self, node: usize, extra: Entry) -> Entry {
        let entries: [Entry; WIDTH + 1] =
            std::array::from_fn(
                |at| if at < WIDTH { self.entry(node * WIDTH + at) } else { extra },
            );
        let mut items: [Item; WIDTH + 1] =
            std::array::from_fn(|at| Item::new(entries[at].0.bounds(), at));
        // Two leaves of at most six leave at least three in each.
        let [left, _] = Part::new(&items, 0..WIDTH + 1).split_swept(&mut items, WIDTH - 2, 2);
        let sorted = items.map(|item| entries[item.id()]);
        self.fill(node, &sorted[..left.len]);
        let new = self.new_node(&sorted[left.len..]);
        self.link_to(new)
    }

    /// Takes a child out. A node whose other children fit in its parent goes too.
    fn detach(&mut self, motion: Motion, place: usize) {
        let node = place / WIDTH;
        let count = self.count(node) - 1;
        self.put(place, self.entry(node * WIDTH + count));
        self.children.set(node * WIDTH + count, Child::EMPTY);
        let parent = Some(self.ties[node].parent).filter(|&parent| parent != NONE);
        match parent.map(|parent| parent as usize) {
            Some(parent) if count == 0 => self.detach(motion, parent),
            Some(parent) if self.count(parent / WIDTH) + count <= WIDTH + 1 => {
                let free = places(parent / WIDTH).skip(self.count(parent / WIDTH));
                for (at, place) in std::iter::once(parent).chain(free).take(count).enumerate() {
                    self.put(place, self.entry(node * WIDTH + at));
                }
                self.refit_above(parent / WIDTH);
            }
            None if count == 0 => self.groups[motion as usize].root = None,
            None if count == 1 && !self.node(node)[0].enters_instance() => {
                self.set_root(motion, self.node(node)[0].link as usize);
            }
            _ => return self.refit_above(node),
        }
        self.children.give_back(places(node));
    }

    fn refit_above(&mut self, mut node: usize) {
        loop {
            let height = self.height(node);
            let is_as_high = std::mem::replace(&mut self.ties[node].height, height) == height;
            let (parent, link) = (self.ties[node].parent, self.link_to(node).0);
            if parent == NONE || (is_as_high && self.children[parent as usize] == link) {
                return;
            }
            self.children.set(parent as usize, link);
            node = parent as usize / WIDTH;
        }
    }
}

/// Single nodes.
impl Top {
    fn node(&self, node: usize) -> &[Child] {
        &self.children[places(node)]
    }

    fn count(&self, node: usize) -> usize {
        used(self.node(node)).count()
    }

    fn height(&self, node: usize) -> u32 {
        let below = used(self.node(node)).filter(|child| !child.enters_instance());
        1 + below.map(|child| self.ties[child.link as usize].height).max().unwrap_or(0)
    }

    fn entry(&self, place: usize) -> Entry {
        (self.children[place], self.ties[place / WIDTH].pieces[place % WIDTH])
    }

    fn link_to(&self, node: usize) -> Entry {
        (Child::new(node_bounds(self.node(node)), Link::Node(node)), NONE)
    }

    fn put(&mut self, place: usize, (child, id): Entry) {
        self.children.set(place, child);
        self.ties[place / WIDTH].pieces[place % WIDTH] = id;
        if child.enters_instance() {
            self.pieces[id as usize].place = place as u32;
        } else if child.is_used() {
            self.ties[child.link as usize].parent = place as u32;
        }
    }

    fn fill(&mut self, node: usize, entries: &[Entry]) {
        for (at, place) in places(node).enumerate() {
            self.put(place, entries.get(at).copied().unwrap_or((Child::EMPTY, NONE)));
        }
        self.ties[node].height = self.height(node);
    }

    /// Returns the first.
    fn new_nodes(&mut self, count: usize) -> usize {
        let first = self.children.take(count * WIDTH).start / WIDTH;
        self.ties.resize(self.children.len() / WIDTH, Ties::default());
        first
    }

    fn new_node(&mut self, entries: &[Entry]) -> usize {
        let node = self.new_nodes(1);
        self.fill(node, entries);
        node
    }

    fn set_root(&mut self, motion: Motion, node: usize) {
        self.ties[node].parent = NONE;
        self.groups[motion as usize].root = Some(node);
    }
}
