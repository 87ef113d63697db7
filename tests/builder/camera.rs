//! Projections, frusta and other engines' matrices.

use froxel::glam::{Mat4, Vec3, Vec4, camera};
use froxel::{Camera, CameraError, DepthConvention, Frustum, Projection, View};

use crate::check::*;
use crate::random::Random;

#[test]
fn projections_are_reverse_z_and_frusta_follow_them() {
    let mut random = Random::new(20);
    for _ in 0..200 {
        let lens = random.projection();
        let (matrix, near, far) = (lens.clip_from_view(), lens.near(), lens.far().min(1e9));
        let corners = [lens.window_at(near).0.extend(-near), lens.window_at(far).1.extend(-far)];
        assert!(matrix.project_point3(corners[0]).abs_diff_eq(Vec3::new(-1.0, -1.0, 1.0), 1e-4));
        assert!(matrix.project_point3(corners[1]).abs_diff_eq(Vec3::new(1.0, 1.0, 0.0), 1e-4));

        let frustum = Frustum::from_clip_from_world(matrix);
        let (inside, width) = random.place(&view(lens).camera, 0.9);
        let (beside, before) = (inside + Vec3::X * width * 2.0, inside.with_z(1.0 - near));
        assert!(frustum.intersects_sphere(inside, 0.0));
        assert!(frustum.intersects_sphere(beside, width * 2.0));
        assert!(!frustum.intersects_sphere(beside, width * 1e-3));
        assert!(!frustum.intersects_sphere(before, 0.9));
    }
}

#[test]
fn an_engines_matrices_give_the_clusters_that_its_pixels_lie_in() {
    use DepthConvention::*;
    use camera::{lh, rh};
    let (eye, target) = (Vec3::new(3.0, 4.0, 5.0), Vec3::new(-2.0, 1.0, 0.0));
    let right = rh::view::look_at_mat4(eye, target, Vec3::Y);
    let left = lh::view::look_at_mat4(eye, target, Vec3::Y);
    let endless = f32::INFINITY;
    let cases = [
        (right, rh::proj::directx::perspective(1.0, 1.5, 0.5, 80.0), ZeroToOne, 80.0),
        (right, rh::proj::directx::perspective(1.0, 1.5, 80.0, 0.5), OneToZero, 80.0),
        (right, rh::proj::directx::perspective_infinite(1.0, 1.5, 0.5), ZeroToOne, endless),
        (right, rh::proj::directx::perspective_infinite_reverse(1.0, 1.5, 0.5), OneToZero, endless),
        (right, rh::proj::vulkan::perspective(1.0, 1.5, 0.5, 80.0), ZeroToOne, 80.0),
        (right, rh::proj::opengl::perspective(1.0, 1.5, 0.5, 80.0), NegativeOneToOne, 80.0),
        (right, rh::proj::opengl::frustum(-0.1, 0.4, -0.3, 0.1, 0.5, 80.0), NegativeOneToOne, 80.0),
        (
            right,
            rh::proj::opengl::orthographic(-3.0, 9.0, -4.0, 2.0, 0.5, 80.0),
            NegativeOneToOne,
            80.0,
        ),
        (right, rh::proj::vulkan::orthographic(-3.0, 9.0, -4.0, 2.0, 80.0, 0.5), OneToZero, 80.0),
        (left, lh::proj::directx::perspective(1.0, 1.5, 0.5, 80.0), ZeroToOne, 80.0),
        (left, lh::proj::directx::perspective_infinite_reverse(1.0, 1.5, 0.5), OneToZero, endless),
        (left, lh::proj::directx::frustum(-0.1, 0.4, -0.3, 0.1, 0.5, 80.0), ZeroToOne, 80.0),
        (left, lh::proj::directx::orthographic(-3.0, 9.0, -4.0, 2.0, 0.5, 80.0), ZeroToOne, 80.0),
    ];
    let mut builder = builder_on(1);
    for (case, (view_from_world, clip_from_view, convention, far)) in cases.into_iter().enumerate()
    {
        let camera = Camera::from_matrices(view_from_world, clip_from_view, convention).unwrap();
        let lens = camera.projection;
        assert!(
            (lens.near() - 0.5).abs() < 1e-4 && (1.0 / lens.far() - 1.0 / far).abs() < 1e-5,
            "{case}"
        );
        assert!(camera.position().abs_diff_eq(eye, 1e-4), "{case}");

        // The middle of column 12 and row 1, as the engine sees it.
        let clip = Vec3::new(12.5 / 8.0 - 1.0, 1.0 - 1.5 / 4.5, 0.5);
        let place = (clip_from_view * view_from_world).inverse().project_point3(clip);
        let lights = set_of([point(place, 1e-3)]);
        let clusters = builder.build(&lights, &camera.into()).unwrap();
        let cell = clusters.params().cell_at(place - eye);
        assert_eq!((cell % 144, clusters.cells[cell].count), (16 + 12, 1), "{case}");
    }
}

#[test]
fn matrices_that_are_no_projection_are_refused() {
    let reversed = lens().clip_from_view();
    let oblique = Mat4 { x_axis: reversed.x_axis + Vec4::Z * 0.2, ..reversed };
    let camera = |view, clip| Camera::from_matrices(view, clip, DepthConvention::OneToZero);
    for matrix in [Mat4::ZERO, Mat4::NAN, oblique, reversed * Mat4::from_rotation_y(1.0)] {
        assert_eq!(camera(Mat4::IDENTITY, matrix), Err(CameraError::Matrix));
    }
    assert_eq!(camera(Mat4::ZERO, reversed), Err(CameraError::Transform));
    let wrong_way = Camera::from_matrices(Mat4::IDENTITY, reversed, DepthConvention::ZeroToOne);
    assert_eq!(wrong_way, Err(CameraError::Matrix));
}

#[test]
fn degenerate_views_are_refused_by_name() {
    for fov in [0.0, 3.2, 45.0, f32::NAN] {
        assert_eq!(
            Projection::perspective(fov, 1.0, 0.1, 9.0).validate(),
            Err(CameraError::Extent)
        );
    }
    for (near, far) in [(0.0, 9.0), (-1.0, 9.0), (9.0, 9.0), (9.0, 1.0)] {
        assert_eq!(
            lens().with_depth_range(near, far).validate(),
            Err(CameraError::DepthRange { near, far })
        );
    }
    assert!(Projection::orthographic(1.0, 1.0, 0.0, f32::INFINITY).validate().is_err());
    for world_from_view in
        [Mat4::NAN, Mat4::from_scale(Vec3::new(1.0, 0.0, 1.0)), lens().clip_from_view()]
    {
        assert_eq!(
            Camera { world_from_view, projection: lens() }.validate(),
            Err(CameraError::Transform)
        );
    }
    assert_eq!(View { exposure: 0.0, ..view(lens()) }.validate(), Err(CameraError::Exposure(0.0)));
    for target in [Vec3::Y, Vec3::NEG_Y, Vec3::ZERO] {
        assert_eq!(Camera::look_at(Vec3::ZERO, target, lens()).validate(), Ok(()));
    }
}
