//! Every scene that is compared with the reference.

mod casters;
mod extremes;
mod fixtures;
mod lights;
mod precision;

use crate::case::Case;

/// Clones of one scene stand in the order of its edits, so that a renderer has to follow them.
pub fn all() -> Vec<Case> {
    let groups = [
        lights::seeded,
        lights::soft,
        lights::opting_out,
        lights::suns,
        lights::other_passes,
        lights::cheaper_level,
        precision::at_every_scale,
        precision::shared_edges,
        precision::terminator,
        precision::walls_and_shadow_lengths,
        casters::transformed,
        casters::masked,
        casters::edited,
        fixtures::bulbs,
        fixtures::rooms,
        extremes::triangles,
        extremes::crowd_of_lights,
    ];
    groups.into_iter().flat_map(|group| group()).collect()
}
