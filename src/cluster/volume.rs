//! The geometry of one build, in the space where the kernels work: metres from the eye, with x to
//! the right, y down and z into the screen. The camera's scale is folded into the window.

use glam::{Mat3, Vec2, Vec3};

use super::{ClusterParams, Grid};
use crate::camera::Camera;

/// How far a lookup may stray, as a share of its distance from the eye. It covers the rounding of
/// the kernels and of a GPU's `log2` and division.
const ROUNDING: f32 = 2e-5;

/// Where an infinite view ends. Up to here, a sphere with its margin has a finite square.
const FARTHEST: f32 = 1e22;

/// Two opposite sides of the view. A camera-relative position is at least
/// `|position.dot(across) + shift| - (depth * spread + half_width)` outside them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sides {
    pub across: Vec3,
    pub shift: f32,
    pub spread: f32,
    pub half_width: f32,
}

#[derive(Debug, Default)]
pub(super) struct ViewVolume {
    pub eye: Vec3,
    /// Dotted with a camera-relative position, these give x, y and z.
    pub axes: [Vec3; 3],
    /// A sheared camera turns spheres into ellipsoids, up to this much longer.
    pub stretch: f32,
    /// A point's slope is its x or y over `orthographic + perspective * z`. One of these is 1 and
    /// the other 0, so that one kernel serves both lenses.
    pub orthographic: f32,
    pub perspective: f32,
    /// The slopes of the screen's top left and bottom right corners.
    pub min: Vec2,
    pub max: Vec2,
    /// A point's column and row are `slope * tile_scale + tile_offset`.
    pub tile_scale: Vec2,
    pub tile_offset: Vec2,
    pub sides: [Sides; 2],
    pub columns: usize,
    pub rows: usize,
    /// The depths that bound the slices.
    pub edges: Vec<f32>,
    /// A point at depth z may be looked up `slack_per_depth * |z| + slack` from where it is.
    pub slack_per_depth: f32,
    pub slack: f32,
    pub params: ClusterParams,
}

impl ViewVolume {
    pub fn update(&mut self, camera: &Camera, grid: &Grid) {
        let basis = Mat3::from_mat4(camera.world_from_view);
        let [(right, scale_x), (up, scale_y), (back, scale_z)] =
            [basis.x_axis, basis.y_axis, basis.z_axis].map(Vec3::normalize_and_length);
        let inverse = Mat3::from_cols(right, -up, -back).as_dmat3().inverse().as_mat3();
        let axes = [0, 1, 2].map(|row| inverse.row(row));
        // Gershgorin's bound on the largest eigenvalue of the axes' Gram matrix.
        let row_sums = axes.map(|a| axes.iter().map(|b| a.dot(*b).abs()).sum::<f32>());
        self.stretch = Vec3::from(row_sums).max_element().sqrt();
        (self.eye, self.axes) = (camera.position(), axes);

        let lens = camera.projection;
        let orthographic = lens.is_orthographic();
        self.orthographic = f32::from(orthographic);
        self.perspective = 1.0 - self.orthographic;
        let scale = Vec2::new(scale_x, scale_y) / if orthographic { 1.0 } else { scale_z };
        let (low, high) = lens.window_at(1.0);
        let (min, max) = (Vec2::new(low.x, -high.y) * scale, Vec2::new(high.x, -low.y) * scale);
        (self.min, self.max) = (min, max);
        self.sides = [self.sides(0), self.sides(1)];
        (self.columns, self.rows) = (grid.size[0] as usize, grid.size[1] as usize);
        self.tile_scale = Vec2::new(self.columns as f32, self.rows as f32) / (max - min);
        self.tile_offset = -min * self.tile_scale;

        let (near, far) = (lens.near() * scale_z, lens.far() * scale_z);
        let corner = self.min.abs().max(self.max.abs());
        let rounding = ROUNDING * self.stretch;
        (self.slack_per_depth, self.slack) = match orthographic {
            true => (rounding, rounding * (corner.length() + near.abs() / 16.0)),
            false => (rounding * corner.extend(1.0).length(), 0.0),
        };

        let (slice_scale, slice_bias) = grid.slicing(near, far, orthographic);
        self.place_edges(grid.size[2], (slice_scale, slice_bias), near, far);
        let tile_plane = |axis: usize| {
            let (scale, offset) = (self.tile_scale[axis], self.tile_offset[axis]);
            let normal = axes[axis] * scale + axes[2] * offset * self.perspective;
            normal.extend(offset * self.orthographic).to_array()
        };
        self.params = ClusterParams {
            column_plane: tile_plane(0),
            row_plane: tile_plane(1),
            depth_plane: axes[2].extend(0.0).to_array(),
            grid: grid.size,
            orthographic: orthographic.into(),
            slice_scale,
            slice_bias,
            ..ClusterParams::default()
        };
    }

    /// Inverts the shader's own rounded mapping, so that the two agree.
    fn place_edges(&mut self, slices: u32, (scale, bias): (f32, f32), near: f32, far: f32) {
        let far = far.min(FARTHEST).max(near);
        let (step, first) = (1.0 / f64::from(scale), -f64::from(bias) / f64::from(scale));
        let (mut edge, ratio, step) = match self.orthographic > 0.0 {
            true => (first, 1.0, step),
            false => (first.exp2(), step.exp2(), 0.0),
        };
        self.edges.clear();
        self.edges.push(near);
        self.edges.extend((1..slices).map(|_| {
            edge = edge * ratio + step;
            (edge as f32).max(near).min(far)
        }));
        self.edges.push(far);
    }

    pub fn slices(&self) -> usize {
        self.edges.len() - 1
    }

    /// Whether the last slice has no end.
    pub fn is_endless(&self) -> bool {
        self.edges[self.slices()] >= FARTHEST
    }

    /// Whether angles survive the change of space, as cones need.
    pub fn keeps_angles(&self) -> bool {
        self.stretch < 1.0001
    }

    /// The slope of the top of a row.
    pub fn row_edge(&self, row: usize) -> f32 {
        (row as f32 - self.tile_offset.y) / self.tile_scale.y
    }

    /// The plane of the points with a given slope along x or y: the weights of that coordinate, of
    /// z and of 1 in the signed distance to it.
    pub fn side_plane(&self, slope: f32) -> Vec3 {
        let plane = Vec3::new(1.0, -slope * self.perspective, -slope * self.orthographic);
        plane / plane.truncate().length()
    }

    fn sides(&self, axis: usize) -> Sides {
        let (min, max) = (self.min[axis], self.max[axis]);
        let (middle, half) = ((max + min) / 2.0, (max - min) / 2.0);
        // The more slanted side gives the shorter distances, which errs toward visible.
        let scale = self.side_plane(middle.abs() + half).x;
        Sides {
            across: (self.axes[axis] - self.axes[2] * middle * self.perspective) * scale,
            shift: -middle * self.orthographic * scale,
            spread: half * self.perspective * scale,
            half_width: half * self.orthographic * scale,
        }
    }
}
