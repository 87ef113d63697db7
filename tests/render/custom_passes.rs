//! A game's own passes.

use std::{cell::Cell, rc::Rc};

use froxel::render::graph::*;

use crate::common::*;

const TINT: Shader = Shader::new("tint.wgsl", "#include full_screen.wgsl
@group(1) @binding(0) var<uniform> tint: vec4f;
@fragment fn fragment(@location(0) uv: vec2f) -> @location(0) vec4f { return tint * step(uv.y, 0.5); }");

const COUNT: Shader = Shader::new(
    "count.wgsl",
    "
@group(1) @binding(0) var<storage, read_write> counter: array<atomic<u32>>;
@compute @workgroup_size(2) fn main() { atomicAdd(&counter[0], 1u); }",
);

/// Red is the counter, green the time, and blue grows by a step at each frame of the view.
const SHOW: Shader = Shader::new("show.wgsl", "#include frame.wgsl
#include picture_target.wgsl
@group(1) @binding(0) var<storage, read> counter: array<u32>;
@group(1) @binding(1) var before: texture_2d<f32>;
@group(1) @binding(2) var after: texture_storage_2d<rgba8unorm, write>;
@group(1) @binding(3) var image: texture_2d<f32>;
@compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
    let age = textureLoad(before, id.xy, 0) + textureLoad(image, vec2u(0u), 0);
    textureStore(after, id.xy, age);
    textureStore(picture_out, id.xy, vec4f(f32(counter[0]) / 255.0, frame.time * 1000.0 / 255.0, age.x, 1.0));
}");

#[test]
fn each_point_comes_where_it_says_in_frames_and_stills() {
    let mut scene = floor(9.0, unlit(Vec4::W));
    put(
        &mut scene,
        Mesh::plane(vec2(1.0, 2.0)),
        Material { alpha: AlphaMode::Blend, ..unlit(Vec4::W) },
        vec3(-0.5, 1.0, 0.0),
    );
    on_both([8, 8], |renderer| {
        // A quarter in linear light is 137 once it is encoded, and 64 after that.
        for (point, on_glass, beside) in [
            (PassPoint::AfterOpaque, 0, 137),
            (PassPoint::AfterTransparent, 137, 137),
            (PassPoint::BeforeToneMapping, 137, 137),
            (PassPoint::AfterToneMapping, 64, 64),
        ] {
            let pass = renderer.add_pass(point, |graph, inputs| {
                let tint = graph.upload("tint", &[Vec4::X * 0.25])?;
                graph.pass("tint", TINT).bind("tint", tint).draw(inputs.color, Blend::Over)
            });
            for picture in [
                frame(renderer, &scene, &from_above(1.0)).1,
                renderer.render_still(&scene, &from_above(1.0)).unwrap(),
            ] {
                let found = [(1, 1), (6, 1), (6, 6)].map(|at| picture[at][0]);
                assert!(
                    found.iter().zip([on_glass, beside, 0]).all(|(a, b)| a.abs_diff(b) <= 1),
                    "{point:?}: {found:?}"
                );
            }
            assert!(renderer.finish().unwrap().iter().any(|pass| pass.name == "tint"));
            assert!(renderer.remove_pass(pass) && !renderer.remove_pass(pass));
        }
    });
}

#[test]
fn buffers_are_shared_by_views_and_history_is_each_views_own() {
    let mut scene = Scene::default();
    let step = scene.add_texture(Texture::new(1, 1, vec![10; 4]).unwrap());
    on_both([16, 8], |renderer| {
        renderer.add_pass(PassPoint::AfterToneMapping, move |graph, inputs| {
            let (counter, size) = (graph.buffer("counter", 4)?, inputs.color.size());
            graph
                .pass("count", COUNT)
                .bind("counter", counter)
                .dispatch_workgroups(uvec3(1, 1, 3))?;
            let (history, picture) =
                (graph.history("age", size, Format::Rgba8)?, graph.texture(size, Format::Rgba8)?);
            let image = graph.image(inputs.scene.texture(step).unwrap(), Format::Rgba8)?;
            let show =
                inputs.pass(graph, "show", SHOW).bind("counter", counter).bind("image", image);
            show.bind("before", history.previous)
                .bind("after", history.current)
                .bind("picture_out", picture)
                .dispatch(size)?;
            inputs.color = picture;
            Ok(())
        });
        let [left, right] = [Region::LEFT, Region::RIGHT]
            .map(|region| SceneView::new(from_above(1.0), ViewTarget::Screen(region)));
        renderer.render_views(&scene, &[&left]).unwrap();
        renderer.render_views(&scene, &[&left]).unwrap();
        renderer.capture_next_frame();
        renderer.render_views(&scene, &[&left, &right]).unwrap();
        let picture = renderer.take_captures().unwrap().remove(0);
        assert_eq!([picture[(0, 0)].0, picture[(8, 0)].0], [[18, 32, 30, 255], [24, 32, 10, 255]]);
    });
}

#[test]
fn a_pass_that_does_not_fit_its_shader_is_refused_by_name_and_the_next_frame_works() {
    type Record = fn(&mut Graph, &mut PassInputs, TextureRef) -> Result<(), RenderError>;
    const BIG: Shader = Shader::new(
        "big.wgsl",
        "@group(0) @binding(0) var<storage, read_write> big: array<f32, 999>;
        @compute @workgroup_size(1) fn main() { big[998] = 1.0; }",
    );
    const COPY: Shader = Shader::new("copy.wgsl", "@group(0) @binding(0) var source: texture_2d<f32>;
        @group(0) @binding(1) var copy: texture_storage_2d<rgba8unorm, write>;
        @compute @workgroup_size(1) fn main() { textureStore(copy, vec2u(0u), textureLoad(source, vec2u(0u), 0)); }");
    fn copy(graph: &mut Graph, source: TextureRef, copy: TextureRef) -> Result<(), RenderError> {
        graph.pass("mine", COPY).bind("source", source).bind("copy", copy).dispatch(UVec2::ONE)
    }
    let faults: [(Record, &str); 9] = [
        (|graph, _, _| graph.pass("mine", COUNT).dispatch(UVec2::ONE), "no buffer named `counter`"),
        (
            |graph, inputs, _| copy(graph, inputs.color, inputs.color),
            "reads `source` while it writes it",
        ),
        (|graph, inputs, _| copy(graph, inputs.color, inputs.depth), "`copy` is not declared as"),
        (|graph, inputs, old| copy(graph, old, inputs.color), "`source` is from another frame"),
        (
            |graph, inputs, _| {
                inputs.pass(graph, "mine", COPY).bind("frame", inputs.color).dispatch(UVec2::ONE)
            },
            "`frame` is bound twice",
        ),
        (
            |graph, _, _| {
                graph
                    .buffer("big", 16)
                    .and_then(|big| graph.pass("mine", BIG).bind("big", big).dispatch(UVec2::ONE))
            },
            "needs 3996 bytes",
        ),
        (
            |graph, _, _| {
                graph
                    .buffer("big", 4000)
                    .and_then(|big| graph.pass("mine", BIG).bind("big", big).dispatch(UVec2::MAX))
            },
            "workgroups",
        ),
        (
            |graph, _, _| {
                graph.pass("mine", Shader::new("typo.wgsl", "\nfn (")).dispatch(UVec2::ONE)
            },
            "typo.wgsl:2: ",
        ),
        (
            |graph, inputs, _| {
                graph.texture(UVec2::ONE, Format::Rgba8).map(|small| inputs.color = small)
            },
            "same size and format",
        ),
    ];
    let (scene, camera) = (floor(9.0, unlit(Vec4::ONE)), from_above(1.0));
    on_both([8, 8], |renderer| {
        let old = Rc::new(Cell::new(None));
        let keep = old.clone();
        renderer.add_pass(PassPoint::AfterOpaque, move |_, inputs| {
            keep.set(keep.get().or(Some(inputs.color)));
            Ok(())
        });
        for (record, cause) in faults {
            assert_eq!(lit_share(&frame(renderer, &scene, &camera).1), 1.0);
            let old = old.get().unwrap();
            let pass = renderer.add_pass(PassPoint::AfterToneMapping, move |graph, inputs| {
                record(graph, inputs, old)
            });
            let message = renderer.render(&scene, &camera).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
            renderer.remove_pass(pass);
        }
    });
}
