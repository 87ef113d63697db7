use froxel::glam::Vec3;
use froxel::scene::Topology;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use serde_json::json;

use crate::file::*;

#[test]
fn buffers_may_be_binary_embedded_or_external_with_any_name() {
    let file = File::triangle();
    let escaped = format!("data:,{}", percent_encode(&file.buffer, NON_ALPHANUMERIC));
    let base64 =
        "data:application/gltf-buffer;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA";
    let beside =
        |uri: &str, name| load_files(&[("a ♻.gltf", &file.gltf(uri)), (name, &file.buffer)]);
    for stage in [
        file.try_load(),
        beside(&escaped, "unused"),
        beside(base64, "unused"),
        beside("my%20%E2%9D%A4.bin", "my ❤.bin"),
        beside("my ❤ 100%.bin", "my ❤ 100%.bin"),
        beside("data\\a.bin", "data/a.bin"),
    ] {
        assert_eq!(corners(&stage.unwrap(), 0), TRIANGLE.map(Vec3::from));
    }
}

#[test]
fn a_byte_order_mark_and_decimal_integers_are_accepted() {
    let mut file = File::triangle();
    file.json["accessors"][0]["count"] = json!(3.0);
    let text = ["\u{feff}".as_bytes(), &file.gltf("a.bin")].concat();
    let stage = load_files(&[("a.gltf", &text), ("a.bin", &file.buffer)]).unwrap();
    assert_eq!(corners(&stage, 0), TRIANGLE.map(Vec3::from));
}

#[test]
fn missing_attributes_get_neutral_values() {
    let vertex = first_mesh(&File::triangle().load()).vertices()[1];
    assert_eq!((vertex.normal, vertex.tangent, vertex.color), ([0.0; 3], [0.0; 4], [1.0; 4]));
}

pub fn quantized() -> File {
    let mut file = File::triangle();
    let interleaved = [[-5i16, 2, 3, 0, 32767, -32768]; 3];
    let view = file.view(bytemuck::cast_slice(&interleaved));
    file.json["bufferViews"][view]["byteStride"] = 12.into();
    let position = json!({"bufferView": view, "componentType": I16, "type": "VEC3", "count": 3});
    let uv = json!({"bufferView": view, "byteOffset": 8, "componentType": I16, "normalized": true, "type": "VEC2", "count": 3});
    file.primitive()["attributes"] = json!({
        "POSITION": file.push("accessors", position),
        "TEXCOORD_0": file.push("accessors", uv),
        "NORMAL": file.normalized(I8, &[[0i8, -127, 0]; 3]),
        "TANGENT": file.normalized(I8, &[[127i8, 0, 0, -127]; 3]),
        "COLOR_0": file.normalized(U16, &[[65535u16, 13107, 0]; 3]),
        "_CUSTOM": 0,
    });
    file
}

#[test]
fn quantized_and_interleaved_attributes_are_decoded() {
    let vertex = first_mesh(&quantized().load()).vertices()[2];
    assert_eq!(vertex.position, [-5.0, 2.0, 3.0]);
    assert_eq!(vertex.uv[0], [1.0, -1.0]);
    assert_eq!(vertex.normal, [0.0, -1.0, 0.0]);
    assert_eq!(vertex.tangent, [1.0, 0.0, 0.0, -1.0]);
    assert_eq!(vertex.color, [1.0, 0.2, 0.0, 1.0]);
}

pub fn sparse() -> File {
    let mut file = File::triangle();
    let (indices, values) = (file.view(&[2]), file.view(bytemuck::bytes_of(&[7f32, 8.0, 9.0])));
    file.json["accessors"][0]["sparse"] = json!({"count": 1, "indices": {"bufferView": indices, "componentType": U8}, "values": {"bufferView": values}});
    file
}

#[test]
fn sparse_values_replace_a_view_or_zeros() {
    let mut file = sparse();
    assert_eq!(corners(&file.load(), 0), [Vec3::ZERO, Vec3::X, Vec3::new(7.0, 8.0, 9.0)]);
    file.json["accessors"][0].as_object_mut().unwrap().remove("bufferView");
    assert_eq!(corners(&file.load(), 0), [Vec3::ZERO, Vec3::ZERO, Vec3::new(7.0, 8.0, 9.0)]);
}

#[test]
fn every_mode_becomes_a_list() {
    let expected: [(Topology, &[u32]); 7] = [
        (Topology::Points, &[0, 1, 2, 3]),
        (Topology::Lines, &[0, 1, 2, 3]),
        (Topology::Lines, &[0, 1, 1, 2, 2, 3, 3, 0]),
        (Topology::Lines, &[0, 1, 1, 2, 2, 3]),
        (Topology::Triangles, &[0, 1, 2]),
        (Topology::Triangles, &[0, 1, 2, 1, 3, 2]),
        (Topology::Triangles, &[1, 2, 0, 2, 3, 0]),
    ];
    for (mode, (topology, indices)) in expected.into_iter().enumerate() {
        let mut file = File::with_positions(&vec![[0.0; 3]; if mode == 4 { 3 } else { 4 }]);
        file.primitive()["mode"] = mode.into();
        let stage = file.load();
        assert_eq!(
            (first_mesh(&stage).topology(), first_mesh(&stage).indices()),
            (topology, indices)
        );
    }
}

#[test]
fn a_primitive_keeps_only_its_part_of_a_shared_vertex_buffer() {
    let positions: Vec<_> = (0..1000).map(|x| [x as f32, 0.0, 0.0]).collect();
    for indices in [[502u16, 500, 501], [999, 3, 400]] {
        let mut file = File::with_positions(&positions);
        file.primitive()["indices"] = file.accessor(U16, &indices.map(|index| [index])).into();
        let stage = file.load();
        assert_eq!(first_mesh(&stage).vertices().len(), 3);
        assert_eq!(corners(&stage, 0), indices.map(|index| Vec3::X * f32::from(index)));
    }
}
