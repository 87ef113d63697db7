use std::f32::consts::FRAC_1_SQRT_2;
use std::sync::Mutex;

use froxel::{LightKind, Stage};
use serde_json::json;

use crate::file::*;

/// A quarter turn about +Y, which takes -Z to -X.
pub const QUARTER_TURN: [f32; 4] = [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];

/// Node 1 is turned and scaled. Under it, node 2 holds a spot and node 3 a camera.
pub fn lit() -> File {
    let mut file = File::triangle();
    file.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [
        {"type": "spot", "intensity": 40, "range": 5, "spot": {"innerConeAngle": 0.1, "outerConeAngle": 0.5}},
        {"type": "point", "color": [1, 0, 0]},
    ]}});
    file.push("cameras", json!({"type": "perspective", "perspective": {"yfov": 1, "znear": 0.5}}));
    file.push("cameras", json!({"type": "orthographic", "orthographic": {"xmag": 4, "ymag": 2, "znear": 0, "zfar": 9}}));
    file.root_node(json!({"rotation": QUARTER_TURN, "scale": [2, 2, 2], "children": [2, 3]}));
    file.push(
        "nodes",
        json!({"translation": [0, 0, 1], "extensions": {"KHR_lights_punctual": {"light": 0}}}),
    );
    file.push("nodes", json!({"translation": [0, 1, 0], "camera": 0}));
    file.root_node(json!({"camera": 1, "extensions": {"KHR_lights_punctual": {"light": 1}}}));
    file
}

pub fn light(stage: &Stage, number: u32) -> froxel::Light {
    let mut all = stage.scene.lights.iter();
    all.find(|(handle, _)| stage.light_number(*handle) == Some(number)).unwrap().1
}

#[test]
fn lights_follow_their_nodes_but_ignore_scale() {
    let stage = lit().load();
    let (spot, point) = (light(&stage, 2), light(&stage, 4));
    assert_near(spot.position, [2.0, 0.0, 0.0]);
    assert_near(spot.direction, [-1.0, 0.0, 0.0]);
    assert_eq!(
        (spot.kind, spot.intensity, spot.range),
        (LightKind::Spot { inner: 0.1, outer: 0.5 }, 40.0, 5.0)
    );
    assert_eq!(
        (point.kind, point.color.to_array(), point.range),
        (LightKind::Point, [1.0, 0.0, 0.0], f32::INFINITY)
    );
}

#[test]
fn scattered_lights_are_numbered_after_the_nodes() {
    let mut stage = lit().load();
    stage.scatter_lights(3, 0).unwrap();
    let mut numbers: Vec<_> =
        stage.scene.lights.iter().filter_map(|(l, _)| stage.light_number(l)).collect();
    numbers.sort_unstable();
    assert_eq!(numbers, [2, 4, 5, 6, 7]);
}

#[test]
fn cameras_follow_their_nodes_but_ignore_scale() {
    let [perspective, orthographic] = lit().load().cameras[..] else { panic!("not two cameras") };
    assert_near(perspective.position(), [0.0, 2.0, 0.0]);
    assert_near(perspective.world_from_view.z_axis.truncate(), [1.0, 0.0, 0.0]);
    assert_eq!((perspective.projection.near(), perspective.projection.far()), (0.5, f32::INFINITY));
    assert!(orthographic.projection.is_orthographic() && orthographic.projection.aspect() == 2.0);
}

#[test]
fn an_invisible_node_hides_all_below_it() {
    let mut file = lit();
    file.json["nodes"][1]["extensions"] = json!({"KHR_node_visibility": {"visible": false}});
    file.json["nodes"][3]["mesh"] = 0.into();
    let stage = file.load();
    assert_eq!([2, 4].map(|number| light(&stage, number).enabled), [false, true]);
    assert_eq!(
        stage.scene.instances().1.iter().map(|i| i.visible).collect::<Vec<_>>(),
        [true, false]
    );
}

#[test]
fn only_the_default_scene_is_shown() {
    let mut file = File::triangle();
    let mirrored =
        file.push("nodes", json!({"mesh": 0, "matrix": [-1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,5,1]}));
    file.push("scenes", json!({"name": "empty"}));
    file.json["scene"] = file.push("scenes", json!({"nodes": [mirrored]})).into();
    let stage = file.load();
    assert_eq!(stage.scene.instances().1.len(), 1);
    assert_near(corners(&stage, 0)[1], [-1.0, 0.0, 5.0]);
}

pub fn instanced() -> File {
    let mut file = File::triangle();
    let attributes = json!({
        "TRANSLATION": file.floats(&[[0.0; 3], [0.0, 3.0, 0.0]]),
        "ROTATION": file.floats(&[[0.0, 0.0, 0.0, 1.0], QUARTER_TURN]),
    });
    file.json["nodes"][0]["scale"] = json!([2, 2, 2]);
    file.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    file
}

#[test]
fn instances_share_a_mesh_inside_their_node() {
    let stage = instanced().load();
    assert_eq!(stage.scene.meshes().len(), 1);
    assert_near(corners(&stage, 0)[1], [2.0, 0.0, 0.0]);
    assert_near(corners(&stage, 1)[1], [0.0, 6.0, -2.0]);
}

#[test]
fn nodes_may_nest_to_any_depth() {
    let mut file = File::triangle();
    for child in 0..50_000 {
        file.push("nodes", json!({"translation": [1, 0, 0], "children": [child]}));
    }
    file.json["scenes"][0]["nodes"] = json!([50_000]);
    assert_near(corners(&file.load(), 0)[0], [50_000.0, 0.0, 0.0]);
}

#[test]
fn progress_rises_from_zero_to_one() {
    let path = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&path, crate::materials::textured().glb()).unwrap();
    let reports = Mutex::new(Vec::new());
    Stage::load_with_progress(&path, |done| reports.lock().unwrap().push(done)).unwrap();
    assert_eq!(reports.into_inner().unwrap(), [0.0, 0.25, 0.5, 0.75, 1.0]);
}
