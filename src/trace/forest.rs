//! The nodes of the two trees in world space, and edits of them in place, as in an R-tree
//! (Guttman, "R-Trees: A Dynamic Index Structure for Spatial Searching", 1984).

use super::bounds::Bounds;
use super::format::{Child, Link, NONE, WIDTH, node_bounds, places, used};
use super::mirror::{Mirror, merge};
use super::split::{Item, Part};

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
pub(super) type Entry = (Child, u32);

#[derive(Clone, Copy)]
pub(super) struct Piece {
    /// In the children, or `NONE`.
    pub place: u32,
    /// The next of its instance or of the free ones, or `NONE`.
    next: u32,
    /// Its position in the last `Order` that it was part of, or `NONE`.
    pub rank: u32,
}

impl Piece {
    fn unplaced(next: u32) -> Self {
        Self { place: NONE, next, rank: NONE }
    }
}

pub(super) struct Forest {
    /// The meshes' nodes are here too.
    pub children: Mirror<Child>,
    /// By node.
    ties: Vec<Ties>,
    pub pieces: Vec<Piece>,
    first_free: u32,
    roots: [Option<usize>; 2],
}

impl Forest {
    pub fn new() -> Self {
        let children = Mirror::new(&[Child::EMPTY; 2 * WIDTH]);
        Self { children, ties: Vec::new(), pieces: Vec::new(), first_free: NONE, roots: [None; 2] }
    }

    pub fn root(&self, motion: Motion) -> Option<usize> {
        self.roots[motion as usize]
    }

    pub fn depth(&self, motion: Motion) -> usize {
        self.root(motion).map_or(0, |root| self.ties[root].height as usize)
    }

    /// A piece that has no place yet.
    pub fn new_piece(&mut self, next: u32) -> u32 {
        if self.first_free == NONE {
            self.first_free = self.pieces.len() as u32;
            self.pieces.push(Piece::unplaced(NONE));
        }
        let id = self.first_free;
        self.first_free = self.pieces[id as usize].next;
        self.pieces[id as usize] = Piece::unplaced(next);
        id
    }

    /// Returns the next piece of its instance.
    pub fn remove_piece(&mut self, motion: Motion, id: u32) -> u32 {
        let piece = self.pieces[id as usize];
        self.detach(motion, piece.place as usize);
        self.pieces[id as usize] = Piece::unplaced(std::mem::replace(&mut self.first_free, id));
        piece.next
    }

    /// Hands `visit` each piece of a tree, and returns the tree's nodes.
    pub fn walk(&self, motion: Motion, mut visit: impl FnMut(Entry)) -> Vec<usize> {
        let (mut nodes, mut done) = (Vec::from_iter(self.root(motion)), 0);
        while let Some(&node) = nodes.get(done) {
            for (&child, &id) in used(self.node(node)).zip(&self.ties[node].pieces) {
                if child.enters_instance() {
                    visit((child, id))
                } else {
                    nodes.push(child.link as usize)
                }
            }
            done += 1;
        }
        nodes
    }

    /// Frees a tree's nodes. Its pieces then need new places.
    pub fn take_apart(&mut self, motion: Motion, visit: impl FnMut(Entry)) {
        let mut nodes = Vec::from_iter(self.walk(motion, visit).into_iter().map(places));
        merge(&mut nodes, 0);
        for range in nodes {
            // Covers moves that no refit has recorded.
            self.children.write(range.clone());
            self.children.give_back(range);
        }
        self.roots[motion as usize] = None;
    }

    /// Node 0 holds the children of one tree's root, and the other tree. Node 1 takes any excess.
    pub fn join_roots(&mut self) {
        let mut roots = self.roots.into_iter().flatten();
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

/// Edits in place.
impl Forest {
    pub fn move_piece(&mut self, motion: Motion, entry: Entry) {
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

    pub fn insert(&mut self, motion: Motion, mut entry: Entry) {
        let Some(mut node) = self.roots[motion as usize] else {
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
            None if count == 0 => self.roots[motion as usize] = None,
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
impl Forest {
    pub fn node(&self, node: usize) -> &[Child] {
        &self.children[places(node)]
    }

    pub fn count(&self, node: usize) -> usize {
        used(self.node(node)).count()
    }

    fn height(&self, node: usize) -> u32 {
        let below = used(self.node(node)).filter(|child| !child.enters_instance());
        1 + below.map(|child| self.ties[child.link as usize].height).max().unwrap_or(0)
    }

    fn entry(&self, place: usize) -> Entry {
        (self.children[place], self.ties[place / WIDTH].pieces[place % WIDTH])
    }

    pub fn link_to(&self, node: usize) -> Entry {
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

    pub fn fill(&mut self, node: usize, entries: &[Entry]) {
        for (at, place) in places(node).enumerate() {
            self.put(place, entries.get(at).copied().unwrap_or((Child::EMPTY, NONE)));
        }
        self.ties[node].height = self.height(node);
    }

    /// Returns the first.
    pub fn new_nodes(&mut self, count: usize) -> usize {
        let first = self.children.take(count * WIDTH).start / WIDTH;
        self.ties.resize(self.children.len() / WIDTH, Ties::default());
        first
    }

    fn new_node(&mut self, entries: &[Entry]) -> usize {
        let node = self.new_nodes(1);
        self.fill(node, entries);
        node
    }

    pub fn set_root(&mut self, motion: Motion, node: usize) {
        self.ties[node].parent = NONE;
        self.roots[motion as usize] = Some(node);
    }
}
