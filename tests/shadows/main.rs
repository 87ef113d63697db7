//! Shadows against a CPU ray tracer, on both back ends.
//!
//! A software driver takes seconds to compile each shader, so one renderer draws all the cases, and
//! a test reports every one that is wrong.

mod case;
mod cases;
#[allow(dead_code)]
#[path = "../render/common.rs"]
mod common;
mod levels;
mod live;
mod props;
mod reference;
mod verification;

use std::sync::LazyLock;

use case::{Accuracy, Case, SIDE, Traced, without_shadows};
use common::*;

static CASES: LazyLock<Vec<Traced>> =
    LazyLock::new(|| cases::all().into_iter().map(Case::traced).collect());

fn check(cases: &[Traced], path: &str, forced_paths: ForcedPaths) {
    let options = RendererOptions { forced_paths, ..RendererOptions::default() };
    let faults = with_options([SIDE; 2], options, |renderer| {
        Vec::from_iter(cases.iter().filter_map(|case| case.fault_on(renderer, path)))
    });
    let faults = faults.concat();
    assert!(faults.is_empty(), "{} are wrong:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn the_tuned_path_matches_the_reference() {
    check(&CASES, "tuned", ForcedPaths::default());
}

#[test]
fn the_plain_path_matches_the_reference() {
    check(&CASES, "plain", ForcedPaths { no_subgroups: true, ..ForcedPaths::default() });
}

/// If this fails too, the fault is not in the shadows.
#[test]
fn lights_without_shadows_match_the_reference() {
    let unshadowed = |case: Case| {
        let scene = without_shadows(&case.scene);
        Case { scene, ..case }.with(Accuracy::EXACT).all_lit().traced()
    };
    let cases = cases::all().into_iter().map(unshadowed);
    check(&cases.collect::<Vec<_>>(), "no shadows", ForcedPaths::default());
}
