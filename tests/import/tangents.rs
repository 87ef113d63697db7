//! Tangents for files that have none.

use bevy_mikktspace::{Geometry, TangentSpace, generate_tangents};
use froxel::Stage;
use froxel::glam::{Vec3, Vec4};
use froxel::scene::{Mesh, Vertex};
use image::ImageFormat;
use serde_json::json;

use crate::file::*;

/// The normal texture is on UV set 2, and set 0 is a decoy.
fn normal_mapped(vertices: &[Vertex], indices: &[u32]) -> File {
    let mut file = File::with_positions(&Vec::from_iter(vertices.iter().map(|v| v.position)));
    file.attribute("NORMAL", &Vec::from_iter(vertices.iter().map(|v| v.normal)));
    file.attribute(
        "TEXCOORD_0",
        &Vec::from_iter(vertices.iter().map(|v| [v.uv[0][1], v.uv[0][0]])),
    );
    file.attribute("TEXCOORD_2", &Vec::from_iter(vertices.iter().map(|v| v.uv[0])));
    file.primitive()["indices"] = file.accessor(5125, indices.as_chunks::<1>().0).into();
    file.texture(&image(ImageFormat::Png, &[[128, 128, 255, 255]]));
    file.material(json!({
        "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}},
        "normalTexture": {"index": 0, "texCoord": 2},
    }));
    file
}

fn vertex(position: [f32; 3], uv: [f32; 2]) -> Vertex {
    Vertex { position, normal: [0.0, 0.0, 1.0], uv: [uv; 2], ..Vertex::default() }
}

fn corner_vertices(mesh: &Mesh) -> Vec<Vertex> {
    mesh.indices().iter().map(|&index| mesh.vertices()[index as usize]).collect()
}

fn tangents(stage: &Stage) -> Vec<[f32; 4]> {
    corner_vertices(first_mesh(stage)).iter().map(|vertex| vertex.tangent).collect()
}

#[test]
fn a_mirrored_seam_splits_its_vertices_and_morphs_and_skins_follow() {
    // The picture stands upright, and is mirrored left of the Y axis.
    let vertices = [[0.0f32, 0.0], [1.0, 0.0], [0.0, 1.0], [-1.0, 0.0]]
        .map(|[x, y]| vertex([x, y, 0.0], [x.abs(), 1.0 - y]));
    let mut file = normal_mapped(&vertices, &[0, 1, 2, 0, 2, 3]);
    let stage = file.load();
    assert_eq!(tangents(&stage), [[[1.0, 0.0, 0.0, 1.0]; 3], [[-1.0, 0.0, 0.0, -1.0]; 3]].concat());
    assert_eq!(first_mesh(&stage).vertices().len(), 6);

    let lift = file.floats(&[1.0, 2.0, 3.0, 4.0].map(|z| [0.0, 0.0, z]));
    file.primitive()["targets"] = json!([{"POSITION": lift}]);
    file.json["meshes"][0]["weights"] = json!([1]);
    file.primitive()["attributes"]["JOINTS_0"] =
        file.accessor(U8, &[[0u8; 4], [0; 4], [1; 4], [0; 4]]).into();
    file.attribute("WEIGHTS_0", &[[1.0, 0.0, 0.0, 0.0]; 4]);
    let joints = [0, 10].map(|z| file.root_node(json!({"translation": [0, 0, z]})));
    file.json["nodes"][0]["skin"] = file.push("skins", json!({"joints": joints})).into();
    let heights: Vec<_> = corners(&file.load(), 0).iter().map(|corner| corner.z).collect();
    assert_eq!(heights, [1.0, 2.0, 13.0, 1.0, 13.0, 4.0]);
}

#[test]
fn a_files_own_tangents_stay() {
    let mut file = normal_mapped(&TRIANGLE.map(|at| vertex(at, [at[0], at[1]])), &[0, 1, 2]);
    file.attribute("TANGENT", &[[0.0, 1.0, 0.0, 1.0]; 3]);
    assert_eq!(tangents(&file.load()), [[0.0, 1.0, 0.0, 1.0]; 3]);
}

/// One run of MikkTSpace over a whole mesh, as an exporter makes it.
struct Corners(Vec<Vertex>);

impl Geometry for Corners {
    fn num_faces(&self) -> usize {
        self.0.len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.0[3 * face + corner].position
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.0[3 * face + corner].normal
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let [u, v] = self.0[3 * face + corner].uv[0];
        [u, 1.0 - v]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        self.0[3 * face + corner].tangent = space.unwrap().tangent_encoded();
    }
}

#[test]
fn a_mesh_of_many_jobs_gets_the_tangents_of_one_run() {
    const SIDE: u32 = 90;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut point = |index: u32| {
        let [x, y] = [index % SIDE, index / SIDE].map(|step| step as f32);
        let uv = [(x - 40.0).abs() + 0.3 * rng.f32(), y + 0.3 * rng.f32()];
        let normal = Vec3::new(rng.f32(), rng.f32(), 4.0).normalize().into();
        Vertex { normal, ..vertex([x, y, rng.f32()], uv) }
    };
    let vertices: Vec<_> = (0..SIDE * SIDE).map(&mut point).collect();
    let cells = (0..SIDE * (SIDE - 1)).filter(|index| index % SIDE < SIDE - 1);
    let mut triangles: Vec<_> =
        cells.flat_map(|i| [[i, i + 1, i + SIDE], [i + 1, i + SIDE + 1, i + SIDE]]).collect();
    rng.shuffle(&mut triangles);
    let mut expected =
        Corners(triangles.as_flattened().iter().map(|&i| vertices[i as usize]).collect());
    // With no vertex shared, as many exporters write it.
    let file = normal_mapped(&expected.0, &Vec::from_iter(0..expected.0.len() as u32));
    generate_tangents(&mut expected).unwrap();
    let found = tangents(&file.load());
    assert_eq!(found.len(), expected.0.len());
    for (found, expected) in found.into_iter().zip(expected.0) {
        assert!(
            Vec4::from(found).abs_diff_eq(expected.tangent.into(), 1e-3),
            "{found:?} for {expected:?}"
        );
    }
}

#[test]
fn a_huge_fan_is_left_to_the_shader() {
    let rim = (0..50_000).map(|step| (step as f32 * 1e-4).sin_cos());
    let points = [(0.0, 0.0)].into_iter().chain(rim);
    let vertices: Vec<_> = points.map(|(y, x)| vertex([x, y, 0.0], [x, y])).collect();
    let indices: Vec<_> = (1..50_000).flat_map(|step| [0, step, step + 1]).collect();
    assert_eq!(tangents(&normal_mapped(&vertices, &indices).load()), vec![[0.0; 4]; indices.len()]);
}
