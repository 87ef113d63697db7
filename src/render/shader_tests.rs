//! The built-in shaders, checked with no GPU.

use std::mem::offset_of;

use naga::{Block, Expression, Function, Module, Statement, TypeInner};
use rayon::prelude::*;

use super::graph::{Defines, Sources, built_in};
use super::passes::SourcesUniform;
use super::view::{DrawItem, FrameUniform, LightRange, MeteringUniform, ShadowView};
use super::world::{InstanceRecord, MaterialRecord};
use crate::trace::{Child, Triangle};
use crate::{ForwardLightBlock, GpuLight, cluster::ClusterParams};

fn everything() -> Defines {
    use Defines as D;
    D::AREA_LIGHTS | D::CASCADES | D::LOCAL_SHADOWS | D::ENVIRONMENT_MAP | D::FOG | D::TRIANGLES
}

/// The shader's struct has the Rust struct's size, and these fields in the same places.
macro_rules! same_layout {
        ($shader:ident, $name:literal, $type:ty, $($field:ident)*) => {
            let (_, found) = $shader.module.types.iter().find(|(_, t)| t.name.as_deref() == Some($name)).unwrap();
            let TypeInner::Struct { members, span } = &found.inner else { panic!("{} is no struct", $name) };
            assert_eq!(*span as usize, size_of::<$type>(), "the size of {}", $name);
            $(
                let member = members.iter().find(|m| m.name.as_deref() == Some(stringify!($field))).unwrap();
                assert_eq!(member.offset as usize, offset_of!($type, $field), "{}", stringify!($field));
            )*
        };
    }

#[test]
fn rust_and_wgsl_structs_have_one_layout() {
    let shader =
        Sources::load(None).unwrap().compile(built_in::FORWARD, everything(), None).unwrap();
    same_layout!(shader, "Frame", FrameUniform,
            clip_from_relative relative_from_clip previous_clip_from_relative main_light eye exposure
            depth_axis orthographic right wrap zenith stars horizon ambient ground bloom fog_color
            fog_density jitter size height_fog_density height_fog_falloff height_fog_base
            exposure_change cascade_fades cascade_ends cascade_count frame_weight time delta_time output_size exposes_unlit scene_reach pixel_size depth_error edge_slack ray_budget);
    let adapt = Sources::load(None).unwrap().compile(built_in::ADAPT, Defines::NONE, None).unwrap();
    same_layout!(adapt, "Metering", MeteringUniform,
            least_factor most_factor share_to_light share_to_dark unlit_level least_level compensation guess);
    let sources =
        Sources::load(None).unwrap().compile(built_in::SOURCES, Defines::NONE, None).unwrap();
    same_layout!(sources, "Sources", SourcesUniform, first count fade_start end scene_size);
    same_layout!(sources, "Child", Child, center link half_size instance);
    same_layout!(sources, "Triangle", Triangle, a index b corners c image);
    same_layout!(shader, "Light", GpuLight, position reach color softness direction flags shape);
    same_layout!(shader, "ForwardLightBlock", ForwardLightBlock, lights directional_count local_count count);
    same_layout!(shader, "ClusterParams", ClusterParams, global_light_count);
    same_layout!(shader, "ShadowView", ShadowView, clip_from_offset origin texel corner width);
    same_layout!(shader, "Instance", InstanceRecord, world_from_mesh previous_world_from_mesh);
    same_layout!(shader, "DrawItem", DrawItem, instance shadow_view previous_vertex_offset);
    same_layout!(shader, "LightRange", LightRange, first count);
    same_layout!(shader, "Material", MaterialRecord,
            base_color emissive alpha_cutoff metallic roughness normal_scale occlusion_strength specular_color specular);
}

#[test]
fn clusters_are_set_4_in_vulkan_and_bindings_7_0_1_2_in_gl() {
    let defines = everything() | Defines::NARROW | Defines::PROBE | Defines::VERIFY;
    let shader = Sources::load(None).unwrap().compile(built_in::LIGHTING, defines, None).unwrap();
    let set_4: Vec<_> =
        shader.slots.iter().filter(|slot| slot.binding.group == 4).map(|slot| slot.unit).collect();
    assert_eq!(set_4, [7, 0, 1, 2]);
}

/// The names of the functions, from `function` down, that branch on what lanes may disagree about.
fn parting(module: &Module, function: &Function, block: &Block, found: &mut Vec<String>) {
    for statement in block {
        match statement {
            Statement::If { condition, accept, reject } => {
                let is_vote = matches!(
                    function.expressions[*condition],
                    Expression::SubgroupOperationResult { .. }
                );
                let ends_loop = matches!(reject[..], [Statement::Break]);
                found.extend(function.name.clone().filter(|_| !is_vote && !ends_loop));
                for block in [accept, reject] {
                    parting(module, function, block, found);
                }
            }
            Statement::Switch { .. } => found.extend(function.name.clone()),
            Statement::Block(block) => parting(module, function, block, found),
            Statement::Loop { body, continuing, .. } => {
                for block in [body, continuing] {
                    parting(module, function, block, found);
                }
            }
            Statement::Call { function, .. } => {
                let called = &module.functions[*function];
                parting(module, called, &called.body, found);
            }
            _ => {}
        }
    }
}

#[test]
fn lanes_never_part_between_subgroup_operations() {
    let tuned = Defines::AREA_LIGHTS | Defines::NARROW;
    for rays in
        [Defines::NONE, Defines::LOCAL_SHADOWS, Defines::LOCAL_SHADOWS | Defines::RAY_BUDGET]
    {
        let (sources, defines) = (Sources::load(None).unwrap(), tuned | rays);
        let module = sources.compile(built_in::LIGHTING, defines, None).unwrap().module;
        let mut functions = module.functions.iter().map(|(_, function)| function);
        let walk = functions.find(|f| f.name.as_deref() == Some("walk_together")).unwrap();
        let mut found = Vec::new();
        parting(&module, walk, &walk.body, &mut found);
        // This one branches on a uniform: the width of the indices.
        assert_eq!(found, ["cluster_local_index"]);
    }
}

/// A debug build refuses to make a pipeline for any other variant.
#[test]
fn every_variant_compiles_for_both_back_ends() {
    let sources = Sources::load(None).unwrap();
    let variants = built_in::ALL
        .iter()
        .flat_map(|&shader| shader.variants().into_iter().map(move |defines| (shader, defines)));
    variants.collect::<Vec<_>>().into_par_iter().for_each(|(shader, defines)| {
        let module = sources
            .compile(shader, defines, None)
            .unwrap_or_else(|error| panic!("{error} with {defines:?}"));
        assert!(!module.module.entry_points.is_empty());
        module.translate().unwrap_or_else(|error| panic!("{error} with {defines:?}"));
    });
}

#[test]
fn an_unused_feature_leaves_no_code() {
    let sources = Sources::load(None).unwrap();
    let glsl =
        |defines| sources.compile(built_in::LIGHTING, defines, None).unwrap().translate().unwrap();
    let (all, none) = (glsl(everything()), glsl(Defines::NONE));
    for call in ["= reflected_from_rectangle(", "= local_shadow(", "= main_shadow(", "clear = exp("]
    {
        assert!(all.contains(call) && !none.contains(call), "{call}");
    }
}
