// Samples the picture's brightness on a grid, for automatic exposure.
#include gbuffer.wgsl
#include environment.wgsl

const GRID = vec2u(48u, 32u);

@group(1) @binding(2) var radiance: texture_2d<f32>;
// After exposure. Negative for the sky, and zero for what exposure does not change.
@group(1) @binding(3) var<storage, read_write> readings: array<f32>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    // Staggered, so that no row of windows can hide between the samples.
    let place = (vec2f(id.xy) + vec2f(noise(vec3u(id.xy, 0u)), noise(vec3u(id.xy, 1u)))) / vec2f(GRID);
    let pixel = min(vec2u(place * vec2f(frame.size)), frame.size - 1u);
    let color = textureLoad(radiance, pixel, 0);
    let brightness = mix(luminance(color.rgb), brightest(color.rgb), 0.5) * step(0.99, color.a);
    // Transparent surfaces leave no depth.
    let is_sky = depth_at(pixel) == 0.0 && all(abs(color - sky(uv_of_pixel(pixel))) <= 0.02 * color + 1e-6);
    readings[id.y * GRID.x + id.x] = select(brightness, -brightness, is_sky);
}
