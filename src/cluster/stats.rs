use std::time::Duration;

/// The time that each stage of a build took on the caller's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct StageTimes {
    /// The frustum test.
    pub cull: Duration,
    /// The sort by distance.
    pub sort: Duration,
    /// Finding each cluster's lights.
    pub intersect: Duration,
    /// Writing cells and indices.
    pub merge: Duration,
    /// Writing light records.
    pub pack: Duration,
}

impl StageTimes {
    /// The sum of cull to merge.
    pub fn build(&self) -> Duration {
        self.cull + self.sort + self.intersect + self.merge
    }

    /// Each stage with its name, in order.
    pub fn named(&self) -> [(&'static str, Duration); 5] {
        let Self { cull, sort, intersect, merge, pack } = *self;
        [("cull", cull), ("sort", sort), ("intersect", intersect), ("merge", merge), ("pack", pack)]
    }
}

/// What a build did. All counts are of local lights.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct BuildStats {
    /// Enabled lights.
    pub lights: usize,
    /// Those whose sphere passed the frustum test.
    pub visible: usize,
    /// Those in the output.
    pub kept: usize,
    /// Visible lights that the budget dropped.
    pub dropped: usize,
    /// Lights left out because a column update made their position non-finite.
    pub skipped: usize,
    /// (Cluster, light) pairs: the length of the index list.
    pub pairs: usize,
    /// The threads that the build asked for, the caller's included.
    pub threads: usize,
    /// Merge and pack are zero until the build has been written.
    pub times: StageTimes,
}
