//! The arrays that shaders and CPU rays read. All links are absolute.
//!
//! A node is [`WIDTH`] consecutive children, used ones first, and node 0 is the root. `mask` lays
//! out the third array.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::Vec3A;

use super::bounds::Bounds;

/// No path from the root has more nodes.
pub(crate) const MAX_DEPTH: usize = 20;
/// The part of that depth that a mesh's tree may take.
pub(super) const MESH_DEPTH: usize = 9;
/// The most children of a node, and triangles of a leaf.
pub(super) const WIDTH: usize = 8;
/// What a leaf's link can reach without looking empty.
pub(super) const MAX_TRIANGLES: u32 = (1 << 28) - WIDTH as u32;

pub(super) const NONE: u32 = u32::MAX;
const LEAF: u32 = 1 << 31;

pub(super) const INSTANCE_INDEX: u32 = (1 << 28) - 1;
pub(super) const INSTANCE_MIRRORS: u32 = 1 << 28;
pub(super) const INSTANCE_IS_SMALL: u32 = 1 << 29;

pub(super) type Node = [Child; WIDTH];

/// A box in the space of the node that holds it, and what is inside.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct Child {
    pub center: [f32; 3],
    /// `u32::MAX` if unused, `1 << 31 | first_triangle << 3 | count - 1`, or a node's index.
    pub link: u32,
    pub half_size: [f32; 3],
    /// `u32::MAX`, unless the link leads from world space into a mesh's tree. Then it is the
    /// instance's index, with bit 28 if it mirrors and bit 29 if it is small.
    pub instance: u32,
}

pub(super) enum Link {
    Node(usize),
    Leaf(Range<usize>),
}

impl Child {
    pub(super) const EMPTY: Self =
        Self { center: [0.0; 3], link: NONE, half_size: [0.0; 3], instance: NONE };

    pub(super) fn new(bounds: Bounds, link: Link) -> Self {
        let link = match link {
            Link::Node(node) => node as u32,
            Link::Leaf(leaf) => LEAF | (leaf.start << 3 | (leaf.len() - 1)) as u32,
        };
        Self { link, ..Self::EMPTY }.with_bounds(bounds)
    }

    pub(super) fn with_bounds(self, bounds: Bounds) -> Self {
        Self { center: bounds.center().into(), half_size: bounds.padded_half_size().into(), ..self }
    }

    pub(super) fn bounds(&self) -> Bounds {
        Bounds::around(self.center.into(), self.half_size.into())
    }

    pub(super) fn is_used(&self) -> bool {
        self.link != NONE
    }

    pub(super) fn enters_instance(&self) -> bool {
        self.instance != NONE
    }

    /// Of a child that is used.
    pub(super) fn link(&self) -> Link {
        if self.link & LEAF == 0 {
            return Link::Node(self.link as usize);
        }
        let first = (self.link & !LEAF) as usize >> 3;
        Link::Leaf(first..first + (self.link & 7) as usize + 1)
    }

    /// For a tree whose nodes and triangles have moved by so many places. The sums wrap.
    pub(super) fn shifted(self, nodes: u32, triangles: u32) -> Self {
        let shift = match self.link {
            NONE => 0,
            LEAF.. => triangles << 3,
            _ => nodes,
        };
        Self { link: self.link.wrapping_add(shift), ..self }
    }
}

pub(super) fn used(node: &[Child]) -> impl Iterator<Item = &Child> {
    node.iter().take_while(|child| child.is_used())
}

pub(super) fn node_bounds(node: &[Child]) -> Bounds {
    Bounds::of(used(node).map(Child::bounds))
}

/// The positions of a node's children.
pub(super) fn places(node: usize) -> Range<usize> {
    node * WIDTH..(node + 1) * WIDTH
}

/// In mesh space, with the mesh's winding.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct Triangle {
    pub a: [f32; 3],
    /// Its number in its mesh.
    pub index: u32,
    pub b: [f32; 3],
    /// The word of the masks where its corners start, or 0 if it is opaque.
    pub corners: u32,
    pub c: [f32; 3],
    /// The word of the masks where its image's header starts.
    pub image: u32,
}

impl Triangle {
    pub(super) fn points(&self) -> [Vec3A; 3] {
        [self.a.into(), self.b.into(), self.c.into()]
    }

    pub(super) fn bounds(&self) -> Bounds {
        Bounds::of(self.points().map(Bounds::point))
    }
}
