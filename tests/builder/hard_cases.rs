//! Inputs that have broken clustered lighting in other engines.

use froxel::glam::{Mat4, Quat, Vec2, Vec3};
use froxel::{
    Camera, CameraError, ClusterError, GpuLight, Grid, Light, LightSet, Projection, View,
};

use crate::check::*;
use crate::random::Random;

/// Verifies a scene that must light something, and returns its listed pairs.
#[track_caller]
fn lit(lights: impl IntoIterator<Item = Light>, view: &View) -> usize {
    let pairs = verify(&set_of(lights), view, Grid::default());
    assert!(pairs.needed > 0);
    pairs.listed
}

/// Points and spots around the origin.
fn cloud(radius: f32, range: f32) -> Vec<Light> {
    let mut random = Random::new(9);
    let light = |index| {
        let position = random.direction() * random.between(0.0, radius);
        let light = spot(position, random.direction(), random.between(5.0, 80.0), range);
        if index % 2 == 0 { point(position, range) } else { light }
    };
    (0..40).map(light).collect()
}

#[test]
fn orthographic_cameras_while_zooming() {
    for (near, half) in
        [0.0, -500.0].into_iter().flat_map(|n| [0.5, 5.0, 50.0, 500.0].map(|h| (n, h)))
    {
        let lens = Projection::orthographic(half * 1.5, half, near, 500.0);
        lit(cloud(20.0, 4.5), &Camera::look_at(Vec3::splat(25.0), Vec3::ZERO, lens).into());
    }
}

#[test]
fn scaled_mirrored_and_off_centre_cameras() {
    let off_centre =
        Projection::perspective_off_center(Vec2::new(0.1, -0.9), Vec2::new(1.4, 0.2), 0.1, 90.0);
    let scales =
        [Vec3::splat(0.1), Vec3::splat(7.0), Vec3::new(-1.0, 1.0, 1.0), Vec3::new(2.0, -0.5, -3.0)];
    for (scale, projection) in
        scales.into_iter().flat_map(|scale| [(scale, lens()), (scale, off_centre)])
    {
        let world_from_view =
            Mat4::from_scale_rotation_translation(scale, Quat::from_rotation_y(0.4), Vec3::X);
        lit(cloud(20.0, 5.0), &Camera { world_from_view, projection }.into());
    }
}

#[test]
fn viewports_of_any_shape_with_jitter() {
    let lights = set_of(cloud(8.0, 3.0));
    let mut builder = builder_on(1);
    for size in [(32, 32), (60, 60), (100, 100), (1, 1), (99, 2), (3, 99), (1, 4999)] {
        let view = view(lens().with_aspect(size.0 as f32 / size.1 as f32));
        verify(&lights, &view, Grid::default());

        // The farthest that jitter takes a sample: the outer edges of the outermost pixels.
        let (_, max) = view.camera.projection.window_at(1.0);
        let rim = (0..=200).flat_map(|step| {
            let along = step as f32 / 100.0 - 1.0;
            [(along, -1.0), (along, 1.0), (-1.0, along), (1.0, along)].map(Vec2::from)
        });
        let rays = rim.map(|at| (at * max).extend(-1.0));
        let points = rays.flat_map(|ray| [1.0, 2.5, 4.0, 6.0].map(|depth| ray * depth));
        assert!(check_lookups(&builder.build(&lights, &view).unwrap(), &lights, &view, points) > 0);
    }
}

#[test]
fn an_empty_viewport_is_refused_and_the_next_frame_works() {
    let (lights, mut builder) = (set_of(cloud(8.0, 3.0)), builder_on(1));
    for aspect in [f32::NAN, 0.0, f32::INFINITY] {
        let refusal = builder.build(&lights, &view(lens().with_aspect(aspect))).err();
        assert_eq!(refusal, Some(ClusterError::Camera(CameraError::Extent)));
    }
    assert!(builder.build(&lights, &view(lens())).unwrap().stats().pairs > 0);
}

#[test]
fn a_light_inside_a_corner_cluster_is_in_that_one_alone() {
    let (view, mut builder) = (view(lens()), builder_on(1));
    for corner in 0..8 {
        let [column, row, slice] =
            [(1, 15), (2, 8), (4, 23)].map(|(bit, last)| if corner & bit == 0 { 0 } else { last });
        let depth = if slice == 0 { 0.5 } else { 450.0 };
        let share = Vec2::new((column as f32 + 0.5) / 8.0 - 1.0, 1.0 - (row as f32 + 0.5) / 4.5);
        let lights =
            set_of([point((lens().window_at(depth).1 * share).extend(-depth), depth / 100.0)]);
        let clusters = builder.build(&lights, &view).unwrap();
        assert_eq!(
            (clusters.stats().pairs, clusters.cells[(slice * 9 + row) * 16 + column].count),
            (1, 1)
        );
    }
}

#[test]
fn a_light_that_ends_on_an_edge_is_listed_on_both_sides() {
    let (view, mut builder) = (view(lens()), builder_on(1));
    let edges = builder.build(&LightSet::new(), &view).unwrap().depth_edges().to_vec();
    let mut pairs = |light| builder.build(&set_of([light]), &view).unwrap().stats().pairs;
    for depth in edges[1..24].iter().copied() {
        let (range, tile) = (depth / 100.0, depth / 16.0);
        assert_eq!(pairs(point([tile, 0.0, range - depth], range)), 2);
        assert_eq!(pairs(point([tile, 0.0, -range - depth], range)), 2);
        assert_eq!(pairs(point([range, 0.0, -1.1 * depth], range)), 2);
        assert_eq!(pairs(spot([0.0, 0.0, -1.1 * depth], Vec3::X, 30.0, range)), 2);
    }
}

#[test]
fn wide_spots_from_every_side() {
    let mut random = Random::new(3);
    for degrees in [75.0, 89.0, 90.0, 120.0, 179.0, 180.0] {
        let axes = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
        let directions = axes.chain([(); 6].map(|()| random.direction()));
        lit(directions.map(|toward| spot([1.0, 0.5, -9.0], toward, degrees, 6.0)), &view(lens()));
    }
}

/// The shader's ramp, at an angle from the axis.
fn ramp(inner: f32, outer: f32, angle: f32) -> f32 {
    let record = GpuLight::new(
        &Light::spot(Vec3::ZERO, Vec3::X, Vec3::ONE, 1.0, inner, outer),
        Vec3::ZERO,
        1.0,
    );
    let chord = Vec2::from_angle(angle).extend(0.0) - record.direction;
    ((record.shape[0] - chord.length_squared() / 2.0) * record.shape[1]).clamp(0.0, 1.0).powi(2)
}

#[test]
fn narrow_spots() {
    let mut random = Random::new(4);
    for degrees in [0.001, 0.1, 0.49] {
        let spots = (0..30).map(|_| spot([0.3, 0.2, -9.0], random.direction(), degrees, 30.0));
        assert!(lit(spots, &view(lens())) < 30 * 80);
        let outer = degrees.to_radians();
        for inner in [0.0, outer / 2.0, outer] {
            assert!(ramp(inner, outer, inner * 0.99) > 0.999);
            assert_eq!(ramp(inner, outer, outer * 1.01), 0.0);
        }
    }
    assert_eq!([0.0, 1e-6, 1.0].map(|angle| ramp(0.0, 0.0, angle)), [0.0; 3]);
    verify(&set_of([spot([0.0, 0.0, -5.0], Vec3::X, 0.0, 9.0)]), &view(lens()), Grid::default());
}

#[test]
fn the_camera_inside_a_light() {
    let view = view(lens().with_depth_range(0.1, 50.0));
    let directions = [Vec3::NEG_Z, Vec3::Z, Vec3::X, Vec3::new(0.3, -0.4, -1.0)];
    lit(
        directions
            .into_iter()
            .flat_map(|to| [10.0, 45.0, 100.0].map(|angle| spot(Vec3::ZERO, to, angle, 20.0))),
        &view,
    );
    assert_eq!(lit([point([3.0, 1.0, -20.0], 200.0)], &view), 16 * 9 * 24);
    lit([point([0.0, 0.0, 4.0], 6.0)], &view);
    lit([spot([1.0, 0.0, 4.0], Vec3::NEG_Z, 20.0, 9.0)], &view);
}

#[test]
fn far_lights() {
    for depth in [495.0, 500.0, 511.0] {
        lit(
            [point([5.0, 0.0, -depth], 12.0), spot([0.0, 9.0, -depth], Vec3::Z, 30.0, 12.0)],
            &view(lens()),
        );
    }
    let mut random = Random::new(7);
    for _ in 0..24 {
        let camera = Camera::look_at(random.direction() * 50.0, random.direction() * 20.0, lens());
        lit([point(Vec3::ZERO, 12.0)], &camera.into());
    }
}

#[test]
fn an_infinite_view_lists_lights_at_any_depth() {
    let view = view(lens().with_depth_range(0.1, f32::INFINITY));
    let places =
        [50.0, 999.0, 1e4, 1e9, 1e17, 2e19].map(|depth| Vec3::new(0.3, -0.2, -1.0) * depth);
    let both = |at: Vec3| {
        [point(at, at.z / -100.0), spot(at - Vec3::X * at.z / 200.0, -Vec3::X, 30.0, at.z / -100.0)]
    };
    let lights = set_of(places.into_iter().flat_map(both));
    verify(&lights, &view, Grid::default());
    let mut builder = builder_on(1);
    let clusters = builder.build(&lights, &view).unwrap();
    assert_eq!(check_lookups(&clusters, &lights, &view, places), 12);
    assert!(clusters.depth_edges()[24] > 2e19);
}

#[test]
fn extreme_fields_of_view_while_walking_up_to_a_spot() {
    for degrees in [1f32, 170.0] {
        let lens = Projection::perspective(degrees.to_radians(), 16.0 / 9.0, 0.1, 500.0);
        for distance in [300.0, 40.0, 6.0, 2.0, 0.5, 0.0] {
            let camera = Camera::look_at(Vec3::Z * distance, Vec3::NEG_Z, lens);
            lit([spot([0.0, 2.0, 0.0], Vec3::NEG_Y, 35.0, 8.0)], &camera.into());
        }
    }
}

#[test]
fn a_far_plane_under_a_metre() {
    lit(cloud(0.4, 0.1), &view(lens().with_depth_range(0.001, 0.5)));
}

#[test]
fn crowds_in_one_cluster_as_their_count_jumps() {
    let view = view(lens());
    let mut builders = [1, 8].map(builder_on);
    for count in [255, 256, 257, 514, 65_535, 65_536, 65_537, 131_074, 3] {
        let lights =
            set_of((0..count).map(|i| point([3.0, 0.0, -48.0 - (i % 977) as f32 / 200.0], 0.1)));
        for builder in &mut builders {
            let clusters = builder.build(&lights, &view).unwrap();
            check_form(&clusters);
            assert_eq!(clusters.params().index_bits, if count > 65_536 { 32 } else { 16 });
            assert!(
                clusters.list(clusters.params().cell_at(Vec3::new(3.0, 0.0, -50.0))).eq(0..count)
            );
            assert_eq!(clusters.stats().pairs, count as usize);
        }
    }
}

#[test]
fn wide_indices_over_the_whole_screen() {
    let workload = crate::workloads::Workload::new(("tiny", 72_000));
    let (lights, view) = (workload.set(), workload.view(0));
    assert_eq!(builder_on(1).build(&lights, &view).unwrap().params().index_bits, 32);
    verify(&lights, &view, Grid::new(27, 7, 5));
}

#[test]
fn extreme_numbers() {
    let view = view(lens());
    let listed = |light| verify(&set_of([light]), &view, Grid::default()).listed;
    assert_eq!(listed(point([0.0, 0.0, -5.0], 0.0)), 0);
    assert_eq!(listed(point([0.0, 0.0, -5.0], f32::MAX)), 16 * 9 * 24);
    assert_eq!(listed(Light::point(Vec3::NEG_Z, Vec3::ONE, f32::MAX)), 16 * 9 * 24);
    assert_eq!(listed(Light::point(Vec3::NEG_Z, Vec3::ONE, 68_000.0)), 16 * 9 * 24);
    assert!((1..16 * 9 * 12).contains(&listed(spot([0.0, 0.0, -5.0], Vec3::X, 30.0, f32::MAX))));
    for far_off in
        Vec3::AXES.into_iter().flat_map(|axis| [2e19, -2e19, f32::MAX].map(|by| axis * by))
    {
        assert_eq!(
            listed(point(far_off, 10.0)) + listed(spot(far_off, -far_off, 30.0, f32::MAX)),
            0
        );
    }
}

#[test]
fn a_scene_10_km_from_the_origin_is_as_tight() {
    let pairs = [Vec3::ZERO, Vec3::new(1e4, 0.0, -1e4)].map(|origin| {
        let moved =
            cloud(10.0, 1.0).into_iter().map(|l| Light { position: l.position + origin, ..l });
        lit(moved, &Camera::look_at(origin + Vec3::splat(6.0), origin, lens()).into())
    });
    assert!(pairs[0].abs_diff(pairs[1]) <= pairs[0] / 50, "{pairs:?}");
}

#[test]
fn nothing_to_light_with() {
    let (view, mut builder) = (view(lens()), builder_on(2));
    let mut emptied = set_of(cloud(10.0, 4.0));
    assert!(builder.build(&emptied, &view).unwrap().stats().pairs > 0);
    emptied.clear();
    for lights in [emptied, LightSet::new(), set_of([point([0.0, 0.0, 9.0], 2.0)])] {
        let clusters = builder.build(&lights, &view).unwrap();
        check_form(&clusters);
        assert_eq!(
            (clusters.lights.len(), clusters.index_words.len(), clusters.cells.len()),
            (0, 0, 3456)
        );
    }
}

#[test]
fn grids_at_the_limit() {
    let lights = set_of(cloud(9.0, 2.0).into_iter().take(24));
    let (view, mut builder, mut random) = (view(lens()), builder_on(2), Random::new(8));
    for [x, y, z] in [[1, 1, 1], [1 << 20, 1, 1], [1, 1 << 20, 1], [1, 1, 1 << 20], [128, 128, 64]]
    {
        builder.set_grid(Grid::new(x, y, z)).unwrap();
        let clusters = builder.build(&lights, &view).unwrap();
        check_form(&clusters);
        let points = (0..3000).map(|_| random.place(&view.camera, 1.0).0);
        assert!(check_lookups(&clusters, &lights, &view, points) > 50);
    }
    for size @ [x, y, z] in [[0, 9, 24], [1025, 1024, 1], [u32::MAX; 3]] {
        assert_eq!(builder.set_grid(Grid::new(x, y, z)), Err(ClusterError::GridSize(size)));
    }
    let no_depth = Grid { first_depth: f32::NAN, ..Grid::default() };
    assert_eq!(builder.set_grid(no_depth), Err(ClusterError::GridDepth));
}
