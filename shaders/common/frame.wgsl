// What every pass knows about the frame. Positions are along the world's axes, relative to the eye.
#include clusters.wgsl

const PI = 3.14159265;
// The largest half float.
const BRIGHTEST = 65504.0;

struct Frame {
    // These two include the frame's jitter.
    clip_from_relative: mat4x4f,
    relative_from_clip: mat4x4f,
    // Where a point that has not moved was in the frame before, without jitter.
    previous_clip_from_relative: mat4x4f,
    main_light: Light,
    eye: vec3f,
    exposure: f32,
    // Its dot product with a position is that position's view depth.
    depth_axis: vec3f,
    orthographic: u32,
    right: vec3f,
    wrap: f32,
    zenith: vec3f,
    stars: f32,
    horizon: vec3f,
    ambient: f32,
    ground: vec3f,
    bloom: f32,
    fog_color: vec3f,
    fog_density: f32,
    // In clip units.
    jitter: vec2f,
    size: vec2u,
    height_fog_density: f32,
    height_fog_falloff: f32,
    height_fog_base: f32,
    // This frame's exposure over that of the frame before.
    exposure_change: f32,
    // The view depths at which each cascade starts to give way to the next, and at which it ends.
    cascade_fades: vec4f,
    cascade_ends: vec4f,
    cascade_count: u32,
    // The share of this frame in the anti-aliased picture.
    frame_weight: f32,
    // In seconds. It starts again from 0 every hour.
    time: f32,
    // Since this view's last frame.
    delta_time: f32,
    // Of the finished picture. `size` is this times the render scale.
    output_size: vec2u,
    // Set if the frame is read back as radiance, and so will be divided by its exposure.
    exposes_unlit: u32,
    // No caster is farther from the eye than this.
    scene_reach: f32,
    // A pixel's width at the eye, and how that grows with distance.
    pixel_size: vec2f,
    // How far the depth buffer can be wrong in an orthographic view.
    depth_error: f32,
    // For verification: 1 or -1 grows or shrinks each triangle by its rounding error.
    edge_slack: f32,
    // About how many rays a pixel may trace, with RAY_BUDGET.
    ray_budget: f32,
}

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var smooth_sampler: sampler;

fn uv_of_pixel(pixel: vec2u) -> vec2f {
    return (vec2f(pixel) + 0.5) / vec2f(frame.size);
}

fn uv_of_clip(clip: vec4f) -> vec2f {
    return clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5;
}

// Homogeneous, so that depth 0 of an infinite projection is a direction.
fn unproject(uv: vec2f, depth: f32) -> vec4f {
    return frame.relative_from_clip * vec4f((uv - 0.5) * vec2f(2.0, -2.0), depth, 1.0);
}

fn position_at(uv: vec2f, depth: f32) -> vec3f {
    let position = unproject(uv, depth);
    return position.xyz / position.w;
}

fn pixel_size_at(position: vec3f) -> f32 {
    return frame.pixel_size.x + frame.pixel_size.y * length(position);
}

// The unit direction in which the camera looks at a position.
fn ray_to(position: vec3f) -> vec3f {
    return normalize(select(position, frame.depth_axis, frame.orthographic != 0u));
}

fn ray_through(uv: vec2f) -> vec3f {
    return ray_to(position_at(uv, 1.0));
}

// How far a point has moved on screen, in UV units, given its clip positions then and now.
fn screen_motion(previous: vec4f, now: vec4f) -> vec2f {
    let moved = uv_of_clip(now) - frame.jitter * vec2f(0.5, -0.5) - uv_of_clip(previous);
    // What was behind the camera has no history: send it off the screen.
    return select(vec2f(2.0), clamp(moved, vec2f(-2.0), vec2f(2.0)), previous.w > 0.0);
}

fn luminance(color: vec3f) -> f32 {
    return dot(color, vec3f(0.2126, 0.7152, 0.0722));
}

fn brightest(color: vec3f) -> f32 {
    return max(color.r, max(color.g, color.b));
}

// From 0 up to 1, the same on every device.
fn noise(seed: vec3u) -> f32 {
    var bits = (seed.x * 0x9e3779b1u) ^ (seed.y * 0x85ebca77u) ^ (seed.z * 0xc2b2ae3du);
    bits = (bits ^ (bits >> 16u)) * 0x7feb352du;
    bits = (bits ^ (bits >> 15u)) * 0x846ca68bu;
    return f32(bits >> 8u) / 16777216.0;
}
