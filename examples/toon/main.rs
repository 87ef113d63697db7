//! Replaces the lighting pass with `lighting.wgsl` from this folder, and saves the town as each back
//! end draws it. `froxel view --shaders examples/toon` shows it live, and reloads it as you edit.

use froxel::{Renderer, RendererOptions, Settings, Stage, render::Backend};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let stage = Stage::demo();
    for backend in Backend::ALL {
        let options = RendererOptions {
            backend: Some(backend),
            shader_overrides: Some(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/toon").into()),
            ..Default::default()
        };
        let mut renderer = Renderer::headless(1280, 720, &options)?;
        renderer.settings = Settings::for_demo();
        let file = format!("toon-{backend}.png").to_lowercase();
        renderer.render_still(&stage.scene, &stage.cameras[0])?.save(&file)?;
        println!("saved {file}");
    }
    Ok(())
}
