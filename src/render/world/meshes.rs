//! Meshes in the geometry arena: each is its vertices, then its indices, in units of one vertex.

use std::ops::Range;

use super::arena::{Arena, Lease};
use super::bounds::Bounds;
use crate::gpu::{Attribute, DeviceInfo, GpuError, VertexLayout};
use crate::render::graph::Gpu;
use crate::scene::{Mesh, Topology, Vertex};

pub(in crate::render) const VERTEX_LAYOUT: VertexLayout = {
    use std::mem::offset_of;
    VertexLayout {
        stride: size_of::<Vertex>() as u32,
        attributes: &[
            (offset_of!(Vertex, position) as u32, Attribute::Float3),
            (offset_of!(Vertex, normal) as u32, Attribute::Float3),
            (offset_of!(Vertex, tangent) as u32, Attribute::Float4),
            (offset_of!(Vertex, uv) as u32, Attribute::Float4),
            (offset_of!(Vertex, color) as u32, Attribute::Float4),
        ],
    }
};

pub(in crate::render) struct GpuMesh {
    /// Its indices, counted in words from the start of its page.
    pub elements: Range<u32>,
    pub vertex_count: usize,
    pub topology: Topology,
    pub bounds: Bounds,
    lease: Lease,
}

impl GpuMesh {
    pub(super) fn arena(device: &DeviceInfo) -> Arena {
        /// A page is copied as it grows, so this also bounds the memory that growing takes.
        const LARGEST_PAGE: u64 = 1 << 30;
        let most = device.max_storage_buffer_size.min(LARGEST_PAGE) as usize / size_of::<Vertex>();
        Arena::new("geometry", size_of::<Vertex>(), 1 << 14..=most as u32)
    }

    pub(super) fn upload(gpu: &mut Gpu, arena: &mut Arena, mesh: &Mesh) -> Result<Self, GpuError> {
        let vertices: &[u8] = bytemuck::cast_slice(mesh.vertices());
        let indices: &[u8] = bytemuck::cast_slice(mesh.indices());
        let (lease, _, memory) = arena.store(gpu, vertices.len() + indices.len())?;
        memory[..vertices.len()].copy_from_slice(vertices);
        memory[vertices.len()..].copy_from_slice(indices);
        let first =
            (lease.range.start as usize * size_of::<Vertex>() + vertices.len()) / size_of::<u32>();
        Ok(Self {
            elements: first as u32..(first + mesh.indices().len()) as u32,
            vertex_count: mesh.vertices().len(),
            topology: mesh.topology(),
            bounds: mesh.bounds().into(),
            lease,
        })
    }

    pub fn page(&self) -> usize {
        self.lease.page
    }

    pub fn first_vertex(&self) -> u32 {
        self.lease.range.start
    }
}
