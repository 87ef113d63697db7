//! The children by which an instance enters the top level.
//!
//! Large instances overlap, so each enters as many subtrees, which the top level sorts among those
//! of the others: Benthin and others, "Improved Two-Level BVHs using Partial Re-Braiding", 2017.

use std::collections::BinaryHeap;

use glam::Affine3A;

use super::format::{Child, INSTANCE_IS_SMALL, INSTANCE_MIRRORS, Link, places, used};

/// Of half the diagonal of an instance's box, in metres.
const SMALL: f32 = 0.75;

/// The one piece that holds all of an instance.
pub(super) fn whole(root: &Child, slot: usize, transform: &Affine3A) -> Child {
    let bounds = root.bounds().transformed(transform);
    let mut determinant = f64::from(transform.matrix3.determinant());
    if !(determinant as f32).is_normal() {
        determinant = transform.matrix3.as_dmat3().determinant();
    }
    let mirrors = u32::from(determinant < 0.0);
    let is_small = u32::from(bounds.half_size().length_squared() <= SMALL * SMALL);
    let instance = slot as u32 | (mirrors * INSTANCE_MIRRORS) | (is_small * INSTANCE_IS_SMALL);
    Child { instance, ..root.with_bounds(bounds) }
}

/// Opens the largest pieces first, until there are no more than `budget`.
pub(super) fn open(
    whole: Child,
    transform: &Affine3A,
    children: &[Child],
    budget: usize,
) -> Vec<Child> {
    let (mut pieces, mut largest) = (vec![whole], BinaryHeap::from([(0, 0)]));
    while let Some((_, at)) = largest.pop() {
        let Link::Node(node) = pieces[at].link() else { continue };
        let node = &children[places(node)];
        if pieces.len() - 1 + used(node).count() > budget {
            continue;
        }
        for (slot, child) in used(node).enumerate() {
            let bounds = child.bounds().transformed(transform);
            let piece = Child { instance: whole.instance, ..child.with_bounds(bounds) };
            largest.push((bounds.area().to_bits(), if slot == 0 { at } else { pieces.len() }));
            if slot == 0 { pieces[at] = piece } else { pieces.push(piece) }
        }
    }
    pieces
}
