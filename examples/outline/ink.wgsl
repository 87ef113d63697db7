// Draws the marked pixels in a colour that pulses.
#include frame.wgsl
#include full_screen.wgsl

@group(1) @binding(0) var edges: texture_2d<f32>;
// In shares of display white.
@group(1) @binding(1) var<uniform> ink: vec4f;

@fragment
fn fragment(@location(0) uv: vec2f) -> @location(0) vec4f {
    let coverage = textureSampleLevel(edges, smooth_sampler, uv, 0.0).x;
    return vec4f(ink.rgb * (0.75 + 0.25 * sin(4.0 * frame.time)), 1.0) * coverage;
}
