//! Builds a wide tree over boxes, from the top down, within a depth.

use super::format::{Child, Link, Node, WIDTH};
use super::split::{Item, Part};
use crate::jobs::Workers;

/// Smaller subtrees are one job.
const FEWEST_SHARED: usize = 2048;
/// A leaf takes a spare slot if its halves have less than this share of its area.
const SPARSE: f32 = 0.7;

#[derive(Clone, Copy)]
pub(super) struct Builder<'a> {
    /// The most items in a leaf.
    pub leaf: usize,
    pub workers: Workers<'a>,
}

/// A node's children in the making.
struct Parts {
    all: [Part; WIDTH],
    len: usize,
}

impl Parts {
    const EMPTY: Self = Self { all: [Part::EMPTY; WIDTH], len: 0 };

    fn push(&mut self, part: Part) {
        self.all[self.len] = part;
        self.len += 1;
    }

    fn remove(&mut self, at: usize) -> Part {
        self.len -= 1;
        self.all.swap(at, self.len);
        self.all[self.len]
    }

    fn used(&self) -> &[Part] {
        &self.all[..self.len]
    }
}

impl Builder<'_> {
    /// The nodes, each before its descendants. Leaves are ranges of `items`, which it reorders.
    /// They must be at least one, and fit in `depth` levels of full nodes.
    pub fn build(&self, items: &mut [Item], depth: usize) -> Vec<Node> {
        let mut nodes = Vec::with_capacity(items.len() / (6 * self.leaf) + 1);
        self.add_node(items, Part::new(items, 0..items.len()), depth, &mut nodes);
        nodes
    }

    fn add_node(&self, items: &mut [Item], whole: Part, depth: usize, nodes: &mut Vec<Node>) {
        let mut parts = self.divide(items, whole, depth);
        let own = nodes.len();
        nodes.push([Child::EMPTY; WIDTH]);
        let mut subtrees = Vec::new().into_iter();
        if whole.len >= FEWEST_SHARED && self.workers.threads() > 1 {
            parts.all[..parts.len].sort_unstable_by_key(|part| part.start);
            subtrees = self.subtrees(&mut items[whole.range()], &parts, depth - 1).into_iter();
        }
        for (slot, part) in parts.used().iter().enumerate() {
            let (first, subtree) = (nodes.len(), subtrees.next());
            let link =
                if part.len <= self.leaf { Link::Leaf(part.range()) } else { Link::Node(first) };
            if let Some(subtree) = subtree {
                let shifted = |child: Child| child.shifted(first as u32, part.start as u32);
                nodes.extend(subtree.iter().map(|node| node.map(shifted)));
            } else if part.len > self.leaf {
                self.add_node(items, *part, depth - 1, nodes);
            }
            nodes[own][slot] = Child::new(part.bounds, link);
        }
    }

    /// Builds a tree of its own for each part, as jobs. A leaf's is empty.
    fn subtrees(&self, mut items: &mut [Item], parts: &Parts, depth: usize) -> Vec<Vec<Node>> {
        let shares = parts.used().iter().map(|part| items.split_off_mut(..part.len));
        self.workers.map(Vec::from_iter(shares.flatten()).into_iter(), |items| {
            puffin::profile_scope_if!(items.len() >= FEWEST_SHARED, "subtree");
            if items.len() > self.leaf { self.build(items, depth) } else { Vec::new() }
        })
    }

    fn divide(&self, items: &mut [Item], whole: Part, depth: usize) -> Parts {
        let capacity = |depth: usize| self.leaf.saturating_mul(WIDTH.saturating_pow(depth as u32));
        let mut parts = Parts::EMPTY;
        self.divide_by_area(items, whole, &mut parts);
        if parts.used().iter().all(|part| part.len <= capacity(depth - 1)) {
            return parts;
        }
        parts.len = 0;
        let unit = (0..depth).map(capacity).find(|unit| unit * WIDTH >= whole.len);
        Self::divide_by_count(items, whole, unit.expect("the items fit"), &mut parts);
        parts
    }

    /// Every part but one gets exactly `unit` items, so the nodes below are full.
    fn divide_by_count(items: &mut [Item], part: Part, unit: usize, parts: &mut Parts) {
        if unit == 1 {
            part.range().for_each(|at| parts.push(Part::new(items, at..at + 1)));
        } else if part.len <= unit {
            parts.push(part);
        } else {
            for half in part.split_at(items, part.len.div_ceil(unit) / 2 * unit) {
                Self::divide_by_count(items, half, unit, parts);
            }
        }
    }

    /// Cuts the largest part until the node is full. A part that makes one good node of leaves is
    /// opened wholly or not at all, since half of it would make a poor one.
    fn divide_by_area(&self, items: &mut [Item], whole: Part, parts: &mut Parts) {
        // Triangles seldom fall into full leaves, so they are left some slack.
        let one_node = if self.leaf == 1 { WIDTH } else { self.leaf * (WIDTH - 2) };
        if whole.len <= one_node {
            return self.open(items, whole, WIDTH, parts);
        }
        parts.push(whole);
        while parts.len < WIDTH {
            let slots = WIDTH - parts.len + 1;
            let can_cut = |len| len > one_node || (len > self.leaf && len <= slots * self.leaf);
            let candidates = parts.used().iter().enumerate().filter(|(_, part)| can_cut(part.len));
            let largest =
                candidates.max_by_key(|(_, part)| (part.bounds.area().to_bits(), part.len));
            let Some((at, _)) = largest else { break };
            let part = parts.remove(at);
            if part.len > one_node {
                let halves = part.split_binned(items, self.leaf, self.workers);
                halves.into_iter().for_each(|half| parts.push(half));
            } else {
                self.open(items, part, slots, parts);
            }
        }
    }

    /// Adds at most `slots` leaves.
    fn open(&self, items: &mut [Item], part: Part, slots: usize, parts: &mut Parts) {
        if self.leaf == 1 || part.len == 1 {
            return Self::divide_by_count(items, part, 1, parts);
        }
        if slots == 1 {
            return parts.push(part);
        }
        let mut halves = part.split_swept(items, self.leaf, slots);
        let areas = halves.map(|half| half.bounds.area());
        if part.len <= self.leaf && areas[0] + areas[1] >= SPARSE * part.bounds.area() {
            return parts.push(part);
        }
        // The larger half has the first call on spare slots.
        halves.swap(0, usize::from(areas[1] > areas[0]));
        let end = parts.len + slots;
        self.open(items, halves[0], slots - halves[1].len.div_ceil(self.leaf), parts);
        self.open(items, halves[1], end - parts.len, parts);
    }
}
