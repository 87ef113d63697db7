//! `verify` checks beams against single rays.

use std::fs;

use fastrand::Rng;

use crate::{case::SIDE, common::*, props::*};

#[test]
fn beams_agree_with_single_rays_and_a_beam_that_loses_triangles_is_caught() {
    let random = &mut Rng::with_seed(12);
    let scene = lit(rubble(random, 200, 0.4).0, lamps(random, 24, 6.0));
    let red_pixels = |options: RendererOptions| {
        let options = RendererOptions { backend: Some(Backend::Vulkan), ..options };
        let mut renderer = Renderer::headless(SIDE, SIDE, &options).unwrap();
        renderer.settings = shadowed_settings();
        renderer.verify(&scene, &overview()).unwrap().red_pixels
    };
    assert_eq!(red_pixels(RendererOptions::default()), 0);

    let folder = tempfile::tempdir().unwrap();
    let (name, source) = built_in_shaders().find(|(name, _)| *name == "beams.wgsl").unwrap();
    let broken = source.replace("from_back | from_front", "from_back & from_front");
    fs::write(folder.path().join(name), broken).unwrap();
    let shader_overrides = Some(folder.path().into());
    assert!(red_pixels(RendererOptions { shader_overrides, ..RendererOptions::default() }) > 50);
}
