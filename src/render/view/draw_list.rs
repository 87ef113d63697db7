//! Instances sorted into batches, ready to be drawn.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::render::world::{Batch, World};
use crate::scene::Revision;

/// What a draw's `instance_index` stands for.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::render) struct DrawItem {
    pub instance: u32,
    pub shadow_view: u32,
    /// From a vertex to its place in the mesh's last frame.
    pub previous_vertex_offset: i32,
}

#[derive(Default)]
pub(in crate::render) struct DrawList {
    pub items: Vec<DrawItem>,
    /// Each batch's items.
    pub batches: Vec<(Batch, Range<u32>)>,
    pub revision: Revision,
}

impl DrawList {
    /// Takes each instance's batch, slot and shadow view, in the order in which they are to be drawn.
    pub fn in_order(world: &World, members: impl IntoIterator<Item = (Batch, u32, u32)>) -> Self {
        let mut list = Self { revision: Revision::next(), ..Self::default() };
        let mut previous_vertex_offset = 0;
        for (batch, instance, shadow_view) in members {
            let at = list.items.len() as u32;
            match list.batches.last_mut() {
                Some((last, items)) if *last == batch => items.end = at + 1,
                _ => {
                    list.batches.push((batch, at..at + 1));
                    let first = world.mesh(batch.mesh).first_vertex();
                    let before =
                        world.previous_mesh(batch.mesh).map_or(first, |mesh| mesh.first_vertex());
                    previous_vertex_offset = before.wrapping_sub(first).cast_signed();
                }
            }
            list.items.push(DrawItem { instance, shadow_view, previous_vertex_offset });
        }
        list
    }

    /// The same, in as few batches as there can be. Within each the order stays, so that surfaces in
    /// one plane cover each other alike in every frame.
    pub fn batched(world: &World, members: impl IntoIterator<Item = (Batch, u32, u32)>) -> Self {
        // Neighbouring slots are mostly of one batch, so there are far fewer runs to sort than items.
        let Self { items, mut batches, revision } = Self::in_order(world, members);
        if batches.is_sorted_by_key(|(batch, _)| *batch) {
            return Self { items, batches, revision };
        }
        batches.sort_by_key(|(batch, _)| *batch);
        let mut list =
            Self { items: Vec::with_capacity(items.len()), batches: Vec::new(), revision };
        for runs in batches.chunk_by(|a, b| a.0 == b.0) {
            let start = list.items.len() as u32;
            for (_, run) in runs {
                list.items.extend_from_slice(&items[run.start as usize..run.end as usize]);
            }
            list.batches.push((runs[0].0, start..list.items.len() as u32));
        }
        list
    }
}
