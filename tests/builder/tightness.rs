//! Lists hold little more than they must.

use froxel::glam::{Vec2, Vec3};
use froxel::{Grid, Light, Projection};

use crate::check::*;
use crate::random::Random;
use crate::workloads::{STANDARD, Workload};

fn looseness(workload: (&str, usize)) -> f64 {
    let workload = Workload::new(workload);
    let pairs = verify(&workload.set(), &workload.view(3), Grid::default());
    pairs.listed as f64 / pairs.needed as f64
}

#[test]
fn the_standard_workloads_are_within_8_percent_of_exact() {
    for workload in STANDARD {
        let looseness = looseness(workload);
        assert!(looseness <= 1.08, "{workload:?}: {looseness}");
    }
}

#[test]
fn spots_that_point_anywhere_are_within_20_percent_of_exact() {
    let looseness = looseness(("spots", 2048));
    assert!(looseness <= 1.2, "{looseness}");
}

#[test]
fn a_one_sided_area_light_is_cut_by_its_plane() {
    let mut random = Random::new(5);
    let view = view(lens());
    let panels = (0..200).map(|_| {
        let ((position, width), facing) = (random.place(&view.camera, 1.0), random.direction());
        Light::area(
            position,
            facing,
            facing.any_orthogonal_vector(),
            Vec2::splat(width / 50.0),
            Vec3::ONE,
            1.0,
        )
        .with_range(width / 10.0)
    });
    let pairs = verify(&set_of(panels), &view, Grid::default());
    assert!(pairs.listed as f64 <= pairs.needed as f64 * 1.15, "{pairs:?}");
}

#[test]
fn every_pair_passes_the_test_of_sphere_against_box() {
    let mut builder = builder_on(1);
    let mut random = Random::new(6);
    for lens in [lens(), Projection::orthographic(30.0, 20.0, -10.0, 90.0)] {
        let view = view(lens);
        let lights = random.lights(&view.camera, 500);
        let clusters = builder.build(&lights, &view).unwrap();
        for cell in 0..clusters.cells.len() {
            let tile = Vec2::new((cell % 16) as f32, (8 - cell / 16 % 9) as f32);
            let corners = clusters.depth_edges()[cell / 144..][..2].iter().flat_map(|&depth| {
                let (min, max) = lens.window_at(depth);
                [tile, tile + 1.0]
                    .map(|at| (min + (max - min) * at / Vec2::new(16.0, 9.0)).extend(-depth))
            });
            let (min, max) = corners.fold((Vec3::MAX, Vec3::MIN), |(a, b), p| (a.min(p), b.max(p)));
            for light in clusters.list(cell).map(|index| clusters.lights[index as usize]) {
                let gap = light.position.clamp(min, max).distance(light.position) - light.reach;
                let rounding = 2e-4 * (light.position.length() + light.reach);
                assert!(gap <= rounding, "cell {cell} is {gap} from {light:?}");
            }
        }
    }
}
