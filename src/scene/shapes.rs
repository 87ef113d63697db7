//! Simple meshes, centred on the origin.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, vec2, vec3};

use super::{Mesh, Topology, Vertex};

impl Mesh {
    /// A rectangle in the XZ plane, facing +Y.
    pub fn plane(size: Vec2) -> Self {
        let mut shape = Shape::default();
        shape.rectangle(Vec3::ZERO, Vec3::X * size.x, Vec3::NEG_Z * size.y);
        shape.into_mesh()
    }

    /// A box with the whole texture on each face.
    pub fn cuboid(size: Vec3) -> Self {
        let mut shape = Shape::default();
        for (center, right, up) in cuboid_faces(size) {
            shape.rectangle(center, right, up);
        }
        shape.into_mesh()
    }

    /// A sphere with its poles on the Y axis.
    pub fn sphere(radius: f32) -> Self {
        Shape::sphere(radius, 48).into_mesh()
    }

    /// A closed cylinder along the Y axis.
    pub fn cylinder(radius: f32, height: f32) -> Self {
        let (top, bottom) = (height / 2.0, -height / 2.0);
        let outline = [(0.0, top), (radius, top), (radius, bottom), (0.0, bottom)];
        let mut shape = Shape::default();
        shape.turned(&outline.map(Vec2::from), 32);
        shape.into_mesh()
    }
}

/// The centre, right edge and up edge of each face of a box.
pub(crate) fn cuboid_faces(size: Vec3) -> [(Vec3, Vec3, Vec3); 6] {
    [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z, Vec3::Y, Vec3::NEG_Y].map(|normal| {
        let up = if normal.y == 0.0 { Vec3::Y } else { Vec3::NEG_Z };
        (normal * size / 2.0, up.cross(normal) * size, up * size)
    })
}

/// Triangles under construction.
#[derive(Clone, Default)]
pub(crate) struct Shape {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
}

impl Shape {
    pub fn sphere(radius: f32, segments: u32) -> Self {
        let rings = segments / 2;
        let profile = (0..=rings).map(|ring| {
            let normal = Vec2::from((PI * ring as f32 / rings as f32).sin_cos());
            (normal * radius, normal)
        });
        let mut shape = Self::default();
        shape.revolve(&profile.collect::<Vec<_>>(), segments);
        shape
    }

    /// A flat convex polygon of positions and UVs, counter-clockwise.
    pub fn polygon(&mut self, corners: &[(Vec3, Vec2)]) {
        let first = self.vertices.len() as u32;
        let normal = (corners[1].0 - corners[0].0).cross(corners[2].0 - corners[0].0);
        self.vertices.extend(corners.iter().map(|&(p, uv)| vertex(p, normal, uv)));
        for corner in first + 2..self.vertices.len() as u32 {
            self.indices.extend([first, corner - 1, corner]);
        }
    }

    /// A rectangle with edges `right` and `up` that shows the whole texture.
    pub fn rectangle(&mut self, center: Vec3, right: Vec3, up: Vec3) {
        let uvs = [Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO];
        self.polygon(&uvs.map(|uv| (center + right * (uv.x - 0.5) + up * (0.5 - uv.y), uv)));
    }

    /// Turns an outline of (radius, height) points, top first, about the Y axis, with sharp rims.
    pub fn turned(&mut self, outline: &[Vec2], segments: u32) {
        for edge in outline.windows(2) {
            let normal = (edge[1] - edge[0]).perp();
            self.revolve(&[(edge[0], normal), (edge[1], normal)], segments);
        }
    }

    fn revolve(&mut self, profile: &[(Vec2, Vec2)], segments: u32) {
        for (ring, &(point, normal)) in profile.iter().enumerate() {
            for segment in 0..=segments {
                let uv = vec2(
                    segment as f32 / segments as f32,
                    ring as f32 / (profile.len() - 1) as f32,
                );
                // The seam's two sides share one angle, so that no crack opens between them.
                let (sin, cos) = (TAU * uv.x.fract()).sin_cos();
                let around = |v: Vec2| vec3(v.x * sin, v.y, v.x * cos);
                let here = self.vertices.len() as u32;
                self.vertices.push(vertex(around(point), around(normal), uv));
                if ring > 0 && segment > 0 {
                    let above = here - segments - 1;
                    self.indices.extend([above - 1, here - 1, here, above - 1, here, above]);
                }
            }
        }
    }

    pub fn into_mesh(self) -> Mesh {
        Mesh::unchecked(self.vertices, self.indices, Topology::Triangles)
    }
}

fn vertex(position: Vec3, normal: Vec3, uv: Vec2) -> Vertex {
    Vertex {
        position: position.into(),
        normal: normal.normalize_or_zero().into(),
        uv: [uv.into(); 2],
        ..Vertex::default()
    }
}
