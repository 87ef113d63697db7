//! MikkTSpace tangents (Mikkelsen, "Simulation of Wrinkled Surfaces Revisited", 2008), which glTF
//! asks for where a file gives none.
//!
//! A corner's tangent depends only on the triangles around its vertex. So each job takes some of the
//! vertices with all their triangles, and the result is that of one run over the whole mesh.

use std::collections::HashMap;

use bevy_mikktspace::{Geometry, TangentSpace, generate_tangents};
use glam::Vec3;
use rayon::prelude::*;

use crate::scene::Vertex;

const TRIANGLES_PER_JOB: usize = 4096;
/// The work at a vertex grows with the square of its triangles. Past this many they get no tangent,
/// and the shader derives one.
const MOST_TRIANGLES_AROUND: u32 = 1024;

/// Gives every vertex its tangent, and copies those whose triangles disagree about it. Returns the
/// original of each copy.
pub fn generate(vertices: &mut Vec<Vertex>, indices: &mut [u32], uv_set: usize) -> Vec<u32> {
    puffin::profile_function!();
    let tangents = of_corners(vertices, indices.as_chunks().0, uv_set);
    let mut is_set = vec![false; vertices.len()];
    let (mut copies, mut originals) = (HashMap::new(), Vec::new());
    for (index, tangent) in indices.iter_mut().zip(tangents) {
        let vertex = &mut vertices[*index as usize];
        if !std::mem::replace(&mut is_set[*index as usize], true) {
            vertex.tangent = tangent;
        } else if vertex.tangent != tangent {
            let copy = Vertex { tangent, ..*vertex };
            *index = *copies.entry((*index, tangent.map(f32::to_bits))).or_insert_with(|| {
                originals.push(*index);
                vertices.push(copy);
                vertices.len() as u32 - 1
            });
        }
    }
    originals
}

/// What MikkTSpace sees of a vertex: position, normal and UV. Equal ones count as one.
type Point = [f32; 8];

fn of_corners(vertices: &[Vertex], triangles: &[[u32; 3]], uv_set: usize) -> Vec<[f32; 4]> {
    let point = |vertex: &Vertex| {
        let ([x, y, z], [i, j, k], [u, v]) = (vertex.position, vertex.normal, vertex.uv[uv_set]);
        // MikkTSpace's V points up and glTF's down. Adding zero makes the two zeros one.
        [x, y, z, i, j, k, u, -v].map(|number| number + 0.0)
    };
    let points: Vec<Point> = vertices.iter().map(point).collect();
    let mut firsts = HashMap::with_capacity(points.len());
    let weld =
        |(index, point): (usize, &Point)| *firsts.entry(point.map(f32::to_bits)).or_insert(index);
    let welded: Vec<usize> = points.iter().enumerate().map(weld).collect();
    let corners = |triangle: usize| triangles[triangle].map(|index| welded[index as usize]);

    // A triangle with two corners in one place draws nothing, and MikkTSpace would search the whole
    // mesh for each.
    let drawn = (0..triangles.len()).filter(|&triangle| {
        let [a, b, c] = corners(triangle).map(|index| &points[index][..3]);
        a != b && b != c && c != a
    });
    let mut around = vec![0; points.len()];
    drawn.clone().flat_map(corners).for_each(|index| around[index] += 1);
    let mut owners = vec![None; points.len()];
    let mut jobs = vec![Vec::new(); triangles.len().div_ceil(TRIANGLES_PER_JOB)];
    for triangle in
        drawn.filter(|&it| corners(it).iter().all(|&i| around[i] <= MOST_TRIANGLES_AROUND))
    {
        for index in corners(triangle) {
            let job = &mut jobs[*owners[index].get_or_insert(triangle / TRIANGLES_PER_JOB)];
            job.extend((job.last() != Some(&triangle)).then_some(triangle));
        }
    }

    let run = |job: &Vec<usize>| {
        let points = job.iter().map(|&triangle| corners(triangle).map(|index| points[index]));
        let mut patch =
            Patch { triangles: points.collect(), tangents: vec![[[0.0; 4]; 3]; job.len()] };
        // Its error type has no values.
        generate_tangents(&mut patch).ok();
        patch.tangents
    };
    let results: Vec<_> = jobs.par_iter().map(run).collect();
    let mut tangents = vec![[0.0; 4]; 3 * triangles.len()];
    for (number, (job, found)) in jobs.iter().zip(results).enumerate() {
        for (&triangle, found) in job.iter().zip(found) {
            for corner in (0..3).filter(|&corner| owners[corners(triangle)[corner]] == Some(number))
            {
                tangents[3 * triangle + corner] = found[corner];
            }
        }
    }
    tangents
}

struct Patch {
    triangles: Vec<[Point; 3]>,
    tangents: Vec<[[f32; 4]; 3]>,
}

impl Geometry for Patch {
    fn num_faces(&self) -> usize {
        self.triangles.len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        let [position @ .., _, _, _, _, _] = self.triangles[face][corner];
        position
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        let [_, _, _, normal @ .., _, _] = self.triangles[face][corner];
        normal
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let [.., u, v] = self.triangles[face][corner];
        [u, v]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        let usable = space.filter(|space| Vec3::from(space.tangent()).is_normalized());
        self.tangents[face][corner] = usable.map_or([0.0; 4], |space| space.tangent_encoded());
    }
}
