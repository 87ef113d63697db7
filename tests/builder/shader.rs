//! The shader module agrees with the Rust structs, and translates.

use std::mem::offset_of;

use froxel::{ClusterParams, GpuLight};
use naga::back::{glsl, hlsl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

const USER: &str = "
@group(0) @binding(0) var<storage, read_write> sum: vec3f;
@compute @workgroup_size(1)
fn main() {
    let cell = cluster_cell(cluster_coords(sum));
    let light = cluster_lights[cluster_light_index(cell.x)];
    sum = light.color * light_falloff(light, 1.0) * light_spot_ramp(light, sum) * f32(light_kind(light));
}";

fn module() -> naga::Module {
    naga::front::wgsl::parse_str(&[froxel::cluster::WGSL, USER].concat()).unwrap()
}

macro_rules! assert_layout {
    ($name:literal, $type:ty, $($field:ident)*) => {
        let module = module();
        let (_, found) = module.types.iter().find(|(_, t)| t.name.as_deref() == Some($name)).unwrap();
        let naga::TypeInner::Struct { members, span } = &found.inner else { panic!("not a struct") };
        let members = members.iter().map(|m| (m.name.as_deref().unwrap(), m.offset as usize));
        assert_eq!(members.collect::<Vec<_>>(), [$((stringify!($field), offset_of!($type, $field))),*]);
        assert_eq!(*span as usize, size_of::<$type>());
    };
}

#[test]
fn the_structs_match() {
    assert_layout!("Light", GpuLight, position reach color softness direction flags shape);
    assert_layout!("ClusterParams", ClusterParams, column_plane row_plane depth_plane grid orthographic
        slice_scale slice_bias global_light_count local_light_count index_bits index_count padding);
}

#[test]
fn the_module_translates_to_spirv_glsl_and_hlsl() {
    let module = module();
    let info =
        Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module).unwrap();
    assert!(!spv::write_vec(&module, &info, &spv::Options::default(), None).unwrap().is_empty());

    let (mut as_glsl, mut as_hlsl) = (String::new(), String::new());
    let options = glsl::Options { version: glsl::Version::Desktop(450), ..Default::default() };
    let entry = glsl::PipelineOptions {
        shader_stage: naga::ShaderStage::Compute,
        entry_point: "main".into(),
        multiview: None,
    };
    glsl::Writer::new(&mut as_glsl, &module, &info, &options, &entry, Default::default())
        .unwrap()
        .write()
        .unwrap();
    hlsl::Writer::new(&mut as_hlsl, &Default::default(), &Default::default())
        .write(&module, &info, None)
        .unwrap();
    assert!(as_glsl.contains("cluster_coords(") && as_hlsl.contains("cluster_coords("));
}
