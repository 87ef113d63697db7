use froxel::glam::{Mat4, Vec3};
use serde_json::{Value, json};

use crate::file::*;
use crate::nodes::{QUARTER_TURN, light, lit};

fn of_node(node: usize, path: &str) -> Value {
    json!({"node": node, "path": path})
}

#[test]
fn keys_are_interpolated_held_and_looped() {
    let keys = [[0.0; 3], [4.0, 0.0, 0.0]];
    // In-tangent, value and out-tangent: it leaves the first key at 1 m/s.
    let spline = [[9.0; 3], keys[0], [1.0, 0.0, 0.0], [0.0; 3], keys[1], [9.0; 3]];
    for (interpolation, values, midway) in
        [("STEP", &keys[..], 0.0), ("LINEAR", &keys, 2.0), ("CUBICSPLINE", &spline, 2.25)]
    {
        let mut file = File::triangle();
        file.animate(of_node(0, "translation"), interpolation, &[1.0, 3.0], values);
        let mut stage = file.load();
        for (time, x) in [(2.0, midway), (3.0, 4.0), (0.5, 0.0), (3002.0, midway), (-1.0, midway)] {
            stage.set_time(time);
            assert_near(corners(&stage, 0)[0], [x, 0.0, 0.0]);
        }
    }
}

#[test]
fn rotation_takes_the_short_way_at_even_speed_and_carries_lights_and_cameras() {
    let mut file = lit();
    file.animate(
        of_node(1, "rotation"),
        "LINEAR",
        &[0.0, 3.0],
        &[[0.0, 0.0, 0.0, -1.0], QUARTER_TURN],
    );
    let mut stage = file.load();
    stage.set_time(1.0);
    assert_near(light(&stage, 2).position, [1.0, 0.0, 1.732]);
    assert_near(light(&stage, 2).direction, [-0.5, 0.0, -0.866]);
    assert_near(stage.cameras[0].forward(), [-0.5, 0.0, -0.866]);
}

#[test]
fn independent_clips_play_together_and_rival_ones_do_not() {
    let mut file = File::triangle();
    file.animate(of_node(0, "translation"), "STEP", &[0.0], &[[0.0, 1.0, 0.0]]);
    file.animate(of_node(0, "translation"), "STEP", &[0.0], &[[0.0, 7.0, 0.0]]);
    file.animate(of_node(0, "scale"), "STEP", &[0.0], &[[3.0; 3]]);
    assert_near(corners(&file.load(), 0)[1], [3.0, 1.0, 0.0]);
}

pub fn with_pointers() -> File {
    let mut file = lit();
    let times = [0.0, 1.0, 2.0];
    file.animate(
        pointer("/nodes/1/extensions/KHR_node_visibility/visible"),
        "STEP",
        &times,
        &[[1.0], [0.0], [1.0]],
    );
    file.animate(
        pointer("/extensions/KHR_lights_punctual/lights/1/intensity"),
        "LINEAR",
        &times,
        &[[0.0], [2.0], [4.0]],
    );
    file.animate(pointer("/materials/0/alphaCutoff"), "STEP", &[0.0], &[[0.0]]);
    file
}

#[test]
fn pointers_animate_visibility_and_lights() {
    let mut stage = with_pointers().load();
    assert!(light(&stage, 2).enabled);
    stage.set_time(1.5);
    assert!(!light(&stage, 2).enabled);
    assert_eq!(light(&stage, 4).intensity, 3.0);
    assert_eq!(stage.warnings(), ["animation of `alphaCutoff` is not played"]);
}

pub fn morphed() -> File {
    let mut file = File::triangle();
    file.primitive()["targets"] = json!([
        {"POSITION": file.floats(&[[0.0, 0.0, 1.0]; 3])},
        {"POSITION": file.floats(&[[0.0, 2.0, 0.0], [0.0; 3], [0.0; 3]])},
    ]);
    file.json["meshes"][0]["weights"] = json!([0.25, 0]);
    file.root_node(json!({"mesh": 0}));
    file.animate(of_node(0, "weights"), "LINEAR", &[0.0, 1.0], &[[0.0], [0.0], [1.0], [0.5]]);
    file
}

#[test]
fn each_node_morphs_its_own_copy_and_a_still_one_is_left_alone() {
    let mut stage = morphed().load();
    let still = |stage: &froxel::Stage| {
        stage.scene.mesh(stage.scene.instances().1[1].mesh).unwrap().revision()
    };
    let before = still(&stage);
    stage.set_time(0.5);
    assert_near(corners(&stage, 0)[0], [0.0, 0.5, 0.5]);
    assert_near(corners(&stage, 1)[0], [0.0, 0.0, 0.25]);
    assert_eq!(still(&stage), before);
}

/// Vertex 0 follows a still joint, vertex 1 a turning one, and vertex 2 both.
pub fn skinned() -> File {
    let mut file = File::triangle();
    file.json["nodes"][0] = json!({"mesh": 0, "skin": 0, "translation": [50, 0, 0]});
    let joints = [file.root_node(json!({})), file.root_node(json!({"translation": [0, 0, 2]}))];
    let unbind = [Mat4::IDENTITY, Mat4::from_translation(Vec3::NEG_Z)].map(|m| m.to_cols_array());
    let skin = json!({"joints": joints, "inverseBindMatrices": file.floats(&unbind)});
    file.push("skins", skin);
    file.attribute("NORMAL", &[[0.0, 0.0, 1.0]; 3]);
    file.primitive()["attributes"]["JOINTS_0"] = file.accessor(U8, &[[0u8, 1, 9, 9]; 3]).into();
    file.primitive()["attributes"]["WEIGHTS_0"] =
        file.normalized(U8, &[[255u8, 0, 0, 0], [0, 255, 0, 0], [127, 127, 0, 0]]).into();
    file.animate(
        of_node(joints[1], "rotation"),
        "LINEAR",
        &[0.0, 1.0],
        &[[0.0, 0.0, 0.0, 1.0], QUARTER_TURN],
    );
    file
}

#[test]
fn joints_alone_place_a_skinned_mesh() {
    let mut stage = skinned().load();
    assert_near(corners(&stage, 0)[1], [1.0, 0.0, 1.0]);
    stage.set_time(1.0);
    for (found, expected) in
        corners(&stage, 0).into_iter().zip([[0.0; 3], [-1.0, 0.0, 1.0], [-0.5, 1.0, 1.0]])
    {
        assert_near(found, expected);
    }
    assert_near(first_mesh(&stage).vertices()[1].normal, [1.0, 0.0, 0.0]);
}
