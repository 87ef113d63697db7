//! Morph targets and skinning, on the CPU.

use glam::{Affine3A, Mat3A, Vec3, Vec3A};

use crate::jobs::Workers;
use crate::scene::{Mesh, Vertex};

const VERTICES_PER_JOB: usize = 2048;

/// The offsets of the vertices that a target moves: for positions, normals and tangents.
pub type Morph = [Vec<(u32, Vec3)>; 3];

/// Four of the joints that pull on a vertex.
pub struct Influence {
    pub joints: [u16; 4],
    pub weights: [f32; 4],
}

pub struct Deformable {
    pub rest: Mesh,
    pub morphs: Vec<Morph>,
    /// Sets of one influence a vertex.
    pub influences: Vec<Vec<Influence>>,
}

impl Deformable {
    pub fn is_rigid(&self) -> bool {
        self.morphs.is_empty() && self.influences.is_empty()
    }

    /// How many joints a skin needs for this mesh.
    pub fn joints_needed(&self) -> usize {
        let pulls = self.influences.iter().flatten().flat_map(Influence::pulls);
        pulls.map(|(joint, _)| joint + 1).max().unwrap_or(0)
    }

    /// The mesh under morph `weights`, then skinned unless `joints` is empty.
    pub fn posed(&self, weights: &[f32], joints: &[Affine3A]) -> Mesh {
        let mut vertices = self.rest.vertices().to_vec();
        for (morph, &weight) in self.morphs.iter().zip(weights).filter(|(_, w)| **w != 0.0) {
            for (attribute, offsets) in morph.iter().enumerate() {
                for &(vertex, offset) in offsets {
                    let Vertex { position, normal, tangent, .. } = &mut vertices[vertex as usize];
                    let value = match attribute {
                        0 => &mut position[..],
                        1 => &mut normal[..],
                        _ => &mut tangent[..],
                    };
                    (Vec3::from_slice(value) + offset * weight).write_to_slice(value);
                }
            }
        }
        let shares = vertices.chunks_mut(VERTICES_PER_JOB).enumerate();
        Workers::Current.for_each(shares, |(share, vertices)| {
            for (index, vertex) in (share * VERTICES_PER_JOB..).zip(vertices) {
                transform(vertex, &self.blend(index, joints).unwrap_or(Affine3A::IDENTITY));
            }
        });
        Mesh::unchecked(vertices, self.rest.indices().to_vec(), self.rest.topology())
    }

    /// The weighted mean of a vertex's joints, if any pulls on it.
    fn blend(&self, vertex: usize, joints: &[Affine3A]) -> Option<Affine3A> {
        let (mut matrix3, mut translation, mut total) = (Mat3A::ZERO, Vec3A::ZERO, 0.0);
        for (joint, weight) in self.influences.iter().flat_map(|set| set[vertex].pulls()) {
            let joint = joints.get(joint)?;
            matrix3 += joint.matrix3 * weight;
            translation += joint.translation * weight;
            total += weight;
        }
        // Quantized weights do not quite sum to one.
        (total > 0.0)
            .then(|| Affine3A { matrix3: matrix3 / total, translation: translation / total })
    }
}

impl Influence {
    fn pulls(&self) -> impl Iterator<Item = (usize, f32)> {
        self.joints
            .map(usize::from)
            .into_iter()
            .zip(self.weights)
            .filter(|&(_, weight)| weight > 0.0)
    }
}

fn transform(vertex: &mut Vertex, by: &Affine3A) {
    let Mat3A { x_axis: x, y_axis: y, z_axis: z } = by.matrix3;
    // The inverse transpose, but for a positive factor.
    let for_normals =
        Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y)) * by.matrix3.determinant().signum();
    vertex.position = by.transform_point3(vertex.position.into()).into();
    vertex.normal = (for_normals * Vec3::from(vertex.normal)).normalize_or_zero().into();
    let tangent = by.transform_vector3(Vec3::from_slice(&vertex.tangent));
    tangent.normalize_or_zero().write_to_slice(&mut vertex.tangent);
}
