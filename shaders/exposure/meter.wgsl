// Samples the picture's brightness on a grid, for automatic exposure.
#include frame.wgsl
#include readings.wgsl

@group(1) @binding(2) var radiance: texture_2d<f32>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    // Staggered, so that no row of windows can hide between the samples.
    let place = (vec2f(id.xy) + vec2f(noise(vec3u(id.xy, 0u)), noise(vec3u(id.xy, 1u)))) / vec2f(GRID);
    let pixel = min(vec2u(place * vec2f(frame.size)), frame.size - 1u);
    let color = textureLoad(radiance, pixel, 0);
    let brightness = mix(luminance(color.rgb), brightest(color.rgb), 0.5) * step(0.99, color.a);
    meter.readings[id.y * GRID.x + id.x] = select(0.0, brightness / frame.exposure, brightness > 0.0);
}
