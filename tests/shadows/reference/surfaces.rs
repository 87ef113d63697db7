//! A scene's triangles: what a camera sees of them, and what they stop.

use froxel::glam::{DVec2, DVec3, DVec4, Vec2, Vec3, Vec4};
use froxel::scene::{AlphaMode, Material, Scene, Topology, Vertex};

use super::grid::Grid;
use super::triangle::{Ray, Triangle};

struct Face<'a> {
    vertices: [&'a Vertex; 3],
    normals: [DVec3; 3],
    material: &'a Material,
    casts_shadow: bool,
}

/// A point that a camera sees.
pub struct Hit {
    pub t: f64,
    pub position: DVec3,
    /// Interpolated.
    pub normal: DVec3,
    /// The triangle's own, toward the camera.
    pub flat_normal: DVec3,
    pub albedo: DVec3,
    pub coverage: f64,
}

pub struct Surfaces<'a> {
    scene: &'a Scene,
    triangles: Vec<Triangle>,
    faces: Vec<Face<'a>>,
    grid: Grid,
}

impl<'a> Surfaces<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let (mut triangles, mut faces) = (Vec::new(), Vec::new());
        for instance in scene.instances().1.iter().filter(|instance| instance.visible) {
            let mesh = scene.mesh(instance.mesh).unwrap();
            assert_eq!(mesh.topology(), Topology::Triangles);
            let material = &**scene.material(instance.material).unwrap();
            let place = instance.world_from_mesh.as_daffine3();
            let turn = place.matrix3.inverse().transpose();
            for &[a, b, c] in mesh.indices().as_chunks().0 {
                let order = if place.matrix3.determinant() < 0.0 { [a, c, b] } else { [a, b, c] };
                let vertices = order.map(|index| &mesh.vertices()[index as usize]);
                let corners = vertices.map(|v| place.transform_point3(wide(v.position)));
                let Some(triangle) = Triangle::new(corners) else { continue };
                let flat = triangle.normal.normalize();
                let normals = vertices.map(|v| (turn * wide(v.normal)).normalize_or(flat));
                triangles.push(triangle);
                faces.push(Face {
                    vertices,
                    normals,
                    material,
                    casts_shadow: instance.casts_shadow,
                });
            }
        }
        Self { scene, grid: Grid::new(&triangles), triangles, faces }
    }

    /// The nearest surface that is drawn.
    pub fn seen(&self, mut ray: Ray) -> Option<Hit> {
        let mut nearest = None;
        for (cell, leaves) in self.grid.walk(ray) {
            for &index in cell {
                let (triangle, face) = (&self.triangles[index], &self.faces[index]);
                let Some((t, weights)) = triangle.hit(&ray) else { continue };
                let side = -triangle.normal.dot(ray.direction).signum();
                let color = self.color(face, weights);
                if (side > 0.0 || face.material.two_sided) && color.w > 0.0 {
                    ray.end = t;
                    nearest = Some(Hit {
                        t,
                        position: ray.origin + t * ray.direction,
                        normal: side * mix(face.normals, weights).normalize(),
                        flat_normal: side * triangle.normal.normalize(),
                        albedo: color.truncate(),
                        coverage: color.w,
                    });
                }
            }
            if ray.end <= leaves {
                break;
            }
        }
        nearest
    }

    /// Whether either side of a caster is in the way.
    pub fn stops(&self, ray: Ray) -> bool {
        let blocks = |&index: &usize| {
            let is_solid = |(_, weights)| self.color(&self.faces[index], weights).w > 0.0;
            self.casts(index) && self.triangles[index].hit(&ray).is_some_and(is_solid)
        };
        self.grid.walk(ray).any(|(cell, _)| cell.iter().any(blocks))
    }

    /// The distance to the nearest caster, or `most`.
    pub fn clearance(&self, point: DVec3, most: f64) -> f64 {
        let casters = self.grid.near(point, most).filter(|&index| self.casts(index));
        casters.map(|index| self.triangles[index].distance(point)).fold(most, f64::min)
    }

    fn casts(&self, index: usize) -> bool {
        self.faces[index].casts_shadow && self.faces[index].material.alpha != AlphaMode::Blend
    }

    /// Albedo and coverage. A texture gives only alpha, from the nearest texel.
    fn color(&self, face: &Face, weights: DVec3) -> DVec4 {
        let painted = mix(face.vertices.map(|v| Vec4::from(v.color).as_dvec4()), weights);
        let mut color = painted * face.material.base_color.as_dvec4();
        if let Some(slot) = face.material.base_color_texture {
            let uvs = face.vertices.map(|v| Vec2::from(v.uv[usize::from(slot.uv_set)]));
            let uv = mix(uvs.map(|uv| slot.transform.transform_point2(uv).as_dvec2()), weights);
            let texture = self.scene.texture(slot.texture).unwrap();
            let size = DVec2::new(texture.width().into(), texture.height().into());
            let texel = (uv.fract_gl() * size).min(size - 1.0).floor();
            color.w *=
                f64::from(texture.rgba8()[4 * (texel.y * size.x + texel.x) as usize + 3]) / 255.0;
        }
        color.with_w(match face.material.alpha {
            AlphaMode::Blend => color.w,
            AlphaMode::Mask(cutoff) => f64::from(color.w >= f64::from(cutoff)),
            _ => 1.0,
        })
    }
}

fn wide(vector: [f32; 3]) -> DVec3 {
    Vec3::from(vector).as_dvec3()
}

fn mix<T>([a, b, c]: [T; 3], weights: DVec3) -> T
where
    T: std::ops::Add<Output = T> + std::ops::Mul<f64, Output = T>,
{
    a * weights.x + b * weights.y + c * weights.z
}
