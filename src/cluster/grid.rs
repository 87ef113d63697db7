use super::{ClusterError, MAX_CLUSTERS};
use crate::non_exhaustive::NonExhaustive;

/// How the view is cut into clusters: equal screen tiles, by depth slices.
///
/// In perspective the first slice ends at `first_depth` and the others grow exponentially to the
/// far plane. An orthographic view has equal slices, since its tiles do not grow with depth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// Columns, rows and slices. More give shorter lists, and a longer build.
    pub size: [u32; 3],
    /// Where the first slice ends, in metres. If that is not between the near and far planes, all
    /// slices are exponential from the near plane.
    pub first_depth: f32,
    /// Stands in for an infinite far plane when slices are spaced. The last slice still has no end.
    pub horizon: f32,
    #[doc(hidden)]
    pub _non_exhaustive: NonExhaustive,
}

impl Default for Grid {
    /// 16 by 9 by 24.
    fn default() -> Self {
        Self::new(16, 9, 24)
    }
}

impl Grid {
    /// A grid of the given size, with a first depth of 1 m and a horizon of 1 km.
    pub const fn new(columns: u32, rows: u32, slices: u32) -> Self {
        Self {
            size: [columns, rows, slices],
            first_depth: 1.0,
            horizon: 1000.0,
            _non_exhaustive: NonExhaustive::NEW,
        }
    }

    /// The number of clusters.
    pub fn cluster_count(&self) -> usize {
        self.size.iter().fold(1, |count, &side| count.saturating_mul(side as usize))
    }

    /// Checks the size and the depths.
    pub fn validate(&self) -> Result<(), ClusterError> {
        if !(1..=MAX_CLUSTERS).contains(&self.cluster_count()) {
            return Err(ClusterError::GridSize(self.size));
        }
        let valid = |depth: f32| depth > 0.0 && depth.is_finite();
        (valid(self.first_depth) && valid(self.horizon))
            .then_some(())
            .ok_or(ClusterError::GridDepth)
    }

    /// The scale and bias that take a depth (its log2, in perspective) to a slice.
    pub(super) fn slicing(&self, near: f32, far: f32, orthographic: bool) -> (f32, f32) {
        let slices = f64::from(self.size[2]);
        let far = if far.is_finite() { far } else { self.horizon.max(near * 2.0) };
        let log = |depth: f32| f64::from(depth).log2();
        let (first_slice, start, end) = if orthographic {
            (0.0, near.into(), far.into())
        } else if near < self.first_depth && self.first_depth < far && slices > 1.0 {
            (1.0, log(self.first_depth), log(far))
        } else {
            (0.0, log(near), log(far))
        };
        let scale = ((slices - first_slice) / (end - start)).min(1e30);
        (scale as f32, (first_slice - start * scale) as f32)
    }
}
