//! How a shader finds its cluster.

use bytemuck::{Pod, Zeroable};
use glam::{UVec3, Vec2, Vec3};

/// The shader module that reads a build: its structs, bindings, lookup and falloff.
pub const WGSL: &str = include_str!("../../shaders/clusters.wgsl");

/// What a shader needs to find its cluster: 96 bytes, valid as std140 and as an HLSL cbuffer.
///
/// Its methods are the CPU's copy of the lookup in [`WGSL`], and take positions
/// relative to the camera's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct ClusterParams {
    /// Dotted with `(position, 1)`, the column; in perspective, times the depth.
    pub column_plane: [f32; 4],
    /// Likewise the row, with 0 at the top.
    pub row_plane: [f32; 4],
    /// Dotted with `(position, 1)`, the depth in metres.
    pub depth_plane: [f32; 4],
    /// Columns, rows and slices.
    pub grid: [u32; 3],
    /// 1 for an orthographic view, else 0.
    pub orthographic: u32,
    /// The slice is `slice_scale * log2(depth) + slice_bias`, without the log if orthographic.
    pub slice_scale: f32,
    /// See [`Self::slice_scale`].
    pub slice_bias: f32,
    /// The directional lights at the head of the light buffer. The main one is not among them.
    pub global_light_count: u32,
    /// The local lights that follow them.
    pub local_light_count: u32,
    /// 16 while there are at most 65,536 local lights, else 32.
    pub index_bits: u32,
    /// The length of the index list.
    pub index_count: u32,
    /// Zero.
    pub padding: [u32; 2],
}

impl ClusterParams {
    /// The column, row and slice of a position, clamped to the grid.
    pub fn coords_at(&self, position: Vec3) -> UVec3 {
        let dot = |plane: [f32; 4]| position.extend(1.0).dot(plane.into());
        let depth = dot(self.depth_plane);
        let (divisor, spaced) = match self.orthographic {
            0 => (depth.max(1e-30), depth.max(1e-30).log2()),
            _ => (1.0, depth),
        };
        let tile = Vec2::new(dot(self.column_plane), dot(self.row_plane)) / divisor;
        let coords = tile.extend(spaced * self.slice_scale + self.slice_bias).as_uvec3();
        coords.min(UVec3::from(self.grid).saturating_sub(UVec3::ONE))
    }

    /// A cluster's place among the cells.
    pub fn cell_of(&self, coords: UVec3) -> usize {
        ((coords.z * self.grid[1] + coords.y) * self.grid[0] + coords.x) as usize
    }

    /// The place among the cells of the cluster that holds a position.
    pub fn cell_at(&self, position: Vec3) -> usize {
        self.cell_of(self.coords_at(position))
    }
}
