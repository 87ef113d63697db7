use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::error::ensure_finite;
use super::{Aabb, SceneError};
use crate::raster::Topology;

/// One vertex, laid out as the GPU reads it.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Vertex {
    /// Metres, in the mesh's own space.
    pub position: [f32; 3],
    /// Zero shades triangles flat, and draws lines and points unlit.
    pub normal: [f32; 3],
    /// The tangent, then the bitangent's sign. Zero derives the frame from the UVs.
    pub tangent: [f32; 4],
    /// Two sets of texture coordinates, with the origin at the image's top left.
    pub uv: [[f32; 2]; 2],
    /// Linear RGBA, multiplied into the base colour.
    pub color: [f32; 4],
}

impl Default for Vertex {
    /// White, and zero otherwise.
    fn default() -> Self {
        Self { color: [1.0; 4], ..Self::zeroed() }
    }
}

/// Indexed geometry whose indices are in range and whose numbers are finite.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
    topology: Topology,
    bounds: Aabb,
}

impl Mesh {
    /// Checks the data and makes a mesh of it. An empty mesh is valid and draws nothing.
    pub fn new(
        vertices: Vec<Vertex>,
        indices: Vec<u32>,
        topology: Topology,
    ) -> Result<Self, SceneError> {
        let corners = match topology {
            Topology::Triangles => 3,
            Topology::Lines => 2,
            Topology::Points => 1,
        };
        if !indices.len().is_multiple_of(corners) {
            return Err(SceneError::IndexCount { count: indices.len(), topology });
        }
        if let Some(index) = indices.iter().copied().max().filter(|&i| i as usize >= vertices.len())
        {
            return Err(SceneError::IndexOutOfRange { index, vertices: vertices.len() });
        }
        let mesh = Self::unchecked(vertices, indices, topology);
        mesh.check_finite()?;
        Ok(mesh)
    }

    /// For indices that are right by construction. The scene checks the numbers when it takes the mesh.
    pub(crate) fn unchecked(vertices: Vec<Vertex>, indices: Vec<u32>, topology: Topology) -> Self {
        let bounds = Aabb::from_points(vertices.iter().map(|v| Vec3::from(v.position)));
        Self { vertices, indices, topology, bounds }
    }

    pub(super) fn check_finite(&self) -> Result<(), SceneError> {
        let numbers: &[f32] = bytemuck::cast_slice(&self.vertices);
        // No early exit, so that the loop is vectorised.
        ensure_finite(numbers.iter().fold(true, |all, x| all & x.is_finite()), "a vertex")
    }

    /// The vertices.
    pub fn vertices(&self) -> &[Vertex] {
        &self.vertices
    }

    /// Positions in [`Self::vertices`].
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// What the indices form.
    pub fn topology(&self) -> Topology {
        self.topology
    }

    /// The box around the vertices.
    pub fn bounds(&self) -> Aabb {
        self.bounds
    }
}
