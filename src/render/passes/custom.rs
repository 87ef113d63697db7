//! A game's own passes, at named points of every view's frame.

use std::sync::atomic::{AtomicU64, Ordering};

use super::lighting::{Lights, Lit, precision_of};
use crate::Camera;
use crate::render::error::RenderError;
use crate::render::graph::{Bindings, Defines, Graph, PassBuilder, Shader, TextureRef};
use crate::render::view::PreparedView;
use crate::scene::Scene;

/// Where in a view's frame a game's pass runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PassPoint {
    /// The solid surfaces and the sky are lit. The colour is radiance at the render scale.
    AfterOpaque,
    /// Transparent surfaces are drawn too. What is added here is anti-aliased and metered.
    AfterTransparent,
    /// The colour is anti-aliased radiance at the picture's size. What is added here glows.
    BeforeToneMapping,
    /// The colour is the finished picture, in sRGB-encoded `Rgba8`, without the overlay.
    AfterToneMapping,
}

/// Names a pass that [`Renderer::add_pass`](crate::Renderer::add_pass) added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PassHandle(u64);

/// What a view has made by the time a game's pass runs.
pub struct PassInputs<'a> {
    /// What the frame goes on with. Draw over it, or put another texture of the same size and
    /// format in its place.
    pub color: TextureRef,
    /// Reverse-Z at the render scale, and 0 where nothing solid was drawn.
    pub depth: TextureRef,
    /// The view's place in the list that was given to `render_views`; 0 for other calls.
    pub view: usize,
    /// The view's camera.
    pub camera: Camera,
    /// The scene that it shows.
    pub scene: &'a Scene,
    bindings: Bindings,
    defines: Defines,
}

impl PassInputs<'_> {
    /// Starts a pass whose shader can use the built-in includes: all that they declare is bound, but
    /// for `radiance_out` and `picture_out`, and the view's features are set for `#if`.
    pub fn pass<'g>(
        &self,
        graph: &'g mut Graph,
        name: &'static str,
        shader: Shader,
    ) -> PassBuilder<'g> {
        graph.pass(name, shader).defines(self.defines).with(&self.bindings)
    }
}

type Record = Box<dyn FnMut(&mut Graph, &mut PassInputs) -> Result<(), RenderError>>;

#[derive(Default)]
pub(in crate::render) struct CustomPasses(Vec<(PassHandle, PassPoint, Record)>);

impl CustomPasses {
    pub fn add(&mut self, point: PassPoint, record: Record) -> PassHandle {
        static ADDED: AtomicU64 = AtomicU64::new(0);
        let handle = PassHandle(ADDED.fetch_add(1, Ordering::Relaxed));
        self.0.push((handle, point, record));
        handle
    }

    pub fn remove(&mut self, handle: PassHandle) -> bool {
        self.0.extract_if(.., |(held, ..)| *held == handle).count() > 0
    }

    /// Records the passes at a point, in the order of their addition, and returns the colour.
    pub fn run(
        &mut self,
        point: PassPoint,
        graph: &mut Graph,
        view: &PreparedView,
        lights: &Lights,
        lit: &Lit,
        mut color: TextureRef,
    ) -> Result<TextureRef, RenderError> {
        for (.., record) in self.0.iter_mut().filter(|(_, at, _)| *at == point) {
            let mut inputs = PassInputs {
                color,
                depth: lit.surfaces.depth,
                view: view.shot.index,
                camera: view.shot.view.camera,
                scene: view.shot.scene,
                bindings: lights.bindings(graph, view)?.with(&lit.surfaces.bindings()),
                defines: view.features
                    | lights.defines
                    | lit.surfaces.defines
                    | precision_of(color),
            };
            record(graph, &mut inputs)?;
            let is_alike = inputs.color.can_replace(&color);
            RenderError::unless(
                is_alike,
                "the colour that a pass leaves",
                "a texture that this frame's graph made, of the same size and format",
            )?;
            color = inputs.color;
        }
        Ok(color)
    }
}
