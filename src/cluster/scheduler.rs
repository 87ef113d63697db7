//! Decides how many threads a build gets, and for which stages.
//!
//! What sharing work costs depends on the machine: between two dies of one processor, passing the
//! visible lights around can take longer than sorting them. So each plan is tried for a few builds,
//! and the fastest is kept. No plan changes the output.

use std::time::Duration;

use super::BuildStats;

pub(super) const DEFAULT_THRESHOLD: Duration = Duration::from_micros(100);

/// Builds of each plan in a survey. The first only warms threads and caches.
const TRIAL: usize = 4;

/// Builds from one survey to the next.
const PERIOD: usize = 256;

/// The most by which a slow machine, or cold caches, can stretch an estimate.
const SLOWEST: f32 = 3.0;

/// Builds of more nanoseconds than this outgrow one core's cache, and a trial of another plan would
/// be a visible hitch and a second set of buffers.
const ALWAYS_SHARED: f32 = 2e6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Plan {
    /// Every stage is shared.
    Shared,
    /// The caller culls and sorts alone, while helpers wake for the slices.
    SharedSlices,
    Inline,
}

const PLANS: [Plan; 3] = [Plan::Shared, Plan::SharedSlices, Plan::Inline];

/// How the plans have done, as measured time over estimated time. Zero until tried.
#[derive(Default)]
struct PlanHistory {
    costs: [f32; PLANS.len()],
    builds: usize,
}

impl PlanHistory {
    fn is_surveying(&self) -> bool {
        self.builds < TRIAL * PLANS.len()
    }

    fn plan(&self) -> Plan {
        if self.is_surveying() {
            return PLANS[self.builds / TRIAL];
        }
        // Other cores have other work, so sharing has to be a clear gain.
        let cost = |plan| self.costs[plan as usize] * if plan == Plan::Inline { 0.95 } else { 1.0 };
        PLANS.into_iter().min_by(|&a, &b| cost(a).total_cmp(&cost(b))).unwrap_or(Plan::Inline)
    }

    /// Moves a plan's cost a little, so that one interrupted build does not unseat it.
    fn follow(&mut self, plan: Plan, measured: f32) {
        let cost = &mut self.costs[plan as usize];
        *cost += (measured.min(cost.max(1.0) * 2.0) - *cost) / 8.0;
    }

    /// Takes the result of a build that followed [`Self::plan`].
    fn note(&mut self, measured: f32) {
        let plan = self.plan();
        match (self.is_surveying(), self.builds % TRIAL) {
            (true, 0 | 1) => self.costs[plan as usize] = measured,
            (true, _) => self.costs[plan as usize] = self.costs[plan as usize].min(measured),
            (false, _) => self.follow(plan, measured),
        }
        self.builds += 1;
        // A clear winner stays, since trying the others again would only make slow frames.
        let is_clear = self.costs[plan as usize] < 0.65 * self.costs[Plan::Inline as usize];
        if self.builds >= PERIOD && !is_clear {
            self.builds = 0;
        }
    }
}

pub(super) struct Scheduler {
    /// See [`super::ClusterBuilder::set_parallel_threshold`].
    pub threshold: Duration,
    /// For builds that find their helpers asleep, and awake.
    histories: [PlanHistory; 2],
    /// The history that awaits the time of the last build, and whether it chose that build's plan.
    pending: Option<(usize, bool)>,
}

impl Default for Scheduler {
    fn default() -> Self {
        Self { threshold: DEFAULT_THRESHOLD, histories: Default::default(), pending: None }
    }
}

impl Scheduler {
    /// Forgets what was measured.
    pub fn reset(&mut self) {
        *self = Self { threshold: self.threshold, ..Self::default() };
    }

    /// The plan and the threads for a build of `lights`, guessing that it is like the `last`.
    pub fn choose(&mut self, last: &BuildStats, lights: usize, is_awake: bool) -> (Plan, usize) {
        if let Some((history, was_asked)) = self.pending.take() {
            let measured = last.times.build().as_nanos() as f32 / estimate(last);
            match was_asked {
                true => self.histories[history].note(measured),
                false => self.histories[history].follow(Plan::Inline, measured),
            }
        }
        if self.threshold.is_zero() {
            return (Plan::Shared, usize::MAX);
        }
        let nanos = match last.lights {
            0 => 8.0 * lights as f32,
            before => estimate(last) * lights as f32 / before as f32,
        };
        // Threads that are awake pay off five times sooner.
        let threshold = self.threshold.as_secs_f32() * 1e9;
        let least = if is_awake { threshold / 5.0 } else { threshold };
        if nanos * SLOWEST < least {
            return (Plan::Inline, 1);
        }
        if nanos > ALWAYS_SHARED.max(threshold) {
            return (Plan::Shared, usize::MAX);
        }
        let history = &self.histories[usize::from(is_awake)];
        let nanos = nanos * history.costs[Plan::Inline as usize].clamp(1.0, SLOWEST);
        self.pending = Some((usize::from(is_awake), nanos >= least));
        match history.plan() {
            plan if plan == Plan::Inline || nanos < least => (Plan::Inline, 1),
            plan => (plan, (nanos / (threshold / 10.0)) as usize),
        }
    }
}

/// The nanoseconds that a build takes on one fast core.
fn estimate(build: &BuildStats) -> f32 {
    (1 + build.lights / 3 + 2 * build.visible + 5 * build.kept + build.pairs / 2) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The plans chosen for builds that take `micros[plan]`.
    fn run(scheduler: &mut Scheduler, last: &mut BuildStats, micros: [u64; 3]) -> Vec<Plan> {
        let build = |_| {
            let (plan, _) = scheduler.choose(last, last.lights, false);
            last.times.intersect = Duration::from_micros(micros[plan as usize]);
            plan
        };
        (0..600).map(build).collect()
    }

    #[test]
    fn the_fastest_plan_is_kept_and_follows_the_machine() {
        let mut scheduler = Scheduler::default();
        let mut last = BuildStats { lights: 1 << 20, ..Default::default() };
        let machines = [[400, 700, 1000], [1300, 1100, 1000], [1200, 800, 1000]];
        for (micros, best) in
            machines.into_iter().zip([Plan::Shared, Plan::Inline, Plan::SharedSlices])
        {
            let plans = run(&mut scheduler, &mut last, micros);
            let others = plans[300..].iter().filter(|&&plan| plan != best).count();
            assert!(others <= if best == Plan::Shared { 0 } else { 16 }, "{best:?}: {others}");
        }
    }

    #[test]
    fn small_builds_wake_nobody() {
        let mut last = BuildStats {
            lights: 1024,
            visible: 1024,
            kept: 1024,
            pairs: 30_000,
            ..Default::default()
        };
        assert_eq!(run(&mut Scheduler::default(), &mut last, [1, 1, 50]), [Plan::Inline; 600]);
    }
}
