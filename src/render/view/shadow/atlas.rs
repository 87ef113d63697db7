//! Hands out the squares of an atlas: a buddy allocator over a quadtree.

use std::collections::BTreeSet;

use glam::UVec2;

use crate::gpu::Rect;

const QUARTERS: [UVec2; 4] = [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE];

#[derive(Default)]
pub(super) struct Atlas {
    pub size: u32,
    /// Side, then corner, so that the smallest square that fits is found first.
    free: BTreeSet<(u32, [u32; 2])>,
}

impl Atlas {
    pub fn new(size: u32) -> Self {
        Self { size, free: [(size, [0, 0])].into() }
    }

    /// `side` is a power of two. Asked for largest first, squares fit until the atlas is full.
    pub fn take(&mut self, side: u32) -> Option<Rect> {
        let (mut found, corner) = *self.free.range((side, [0, 0])..).next()?;
        self.free.remove(&(found, corner));
        let origin = UVec2::from(corner);
        while found > side {
            found /= 2;
            self.free.extend(
                QUARTERS[1..].iter().map(|&quarter| (found, (origin + quarter * found).to_array())),
            );
        }
        Some(Rect { origin, size: UVec2::splat(side) })
    }

    pub fn give_back(&mut self, area: Rect) {
        let side = area.size.x;
        self.free.insert((side, area.origin.into()));
        let parent = Rect { origin: area.origin & !(2 * side - 1), size: area.size * 2 };
        let siblings = QUARTERS.map(|quarter| (side, (parent.origin + quarter * side).to_array()));
        if siblings.iter().all(|sibling| self.free.contains(sibling)) {
            siblings.iter().for_each(|sibling| _ = self.free.remove(sibling));
            self.give_back(parent);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn squares_never_overlap_and_all_space_comes_back() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut atlas = Atlas::new(256);
        let mut held: Vec<Rect> = Vec::new();
        for _ in 0..2000 {
            if random.u8(..3) == 0 && !held.is_empty() {
                atlas.give_back(held.swap_remove(random.usize(..held.len())));
            } else if let Some(area) = atlas.take(8 << random.u32(..4)) {
                let end = |area: &Rect| area.origin + area.size;
                assert!(end(&area).max_element() <= 256);
                assert!(held.iter().all(|other| end(other).cmple(area.origin).any()
                    || end(&area).cmple(other.origin).any()));
                held.push(area);
            }
        }
        held.into_iter().for_each(|area| atlas.give_back(area));
        assert_eq!(atlas.take(256), Some(Rect::whole(UVec2::splat(256))));
    }
}
