// The deferred lighting pass: from the G-buffer to radiance.
#include gbuffer.wgsl
#include radiance_target.wgsl
#include light_loops.wgsl
#if NARROW
#include narrowing.wgsl
#endif

@group(1) @binding(3) var probe_out: texture_storage_2d<rgba32float, write>;
// With SHORT_LOOPS: what the rounds before this one found, and that with this one's.
@group(1) @binding(4) var earlier_rounds: texture_2d<f32>;
@group(1) @binding(5) var rounds_out: texture_storage_2d<rgba32float, write>;

// The pixels of a workgroup. With area lights, NVIDIA's OpenGL driver needs 40% less time for the larger.
#if LOCAL_SHADOWS
const TILE = vec2u(8u, 8u);
#else
#if AREA_LIGHTS
const TILE = vec2u(16u, 16u);
#else
const TILE = vec2u(8u, 8u);
#endif
#endif

// Subgroup operations need the workgroup declared as a row.
@compute @workgroup_size(TILE.x * TILE.y)
fn main(
#if NARROW
    @builtin(subgroup_invocation_id) lane: u32,
#endif
    @builtin(workgroup_id) tile: vec3u,
    @builtin(local_invocation_index) index: u32,
) {
    // Z order keeps a subgroup of any size close to a square.
    let bits = vec2u(index, index >> 1u);
    let pairs = (bits & vec2u(0x111u)) | ((bits >> vec2u(1u)) & vec2u(0x22u));
    let pixel = tile.xy * TILE + ((pairs & vec2u(3u)) | ((pairs >> vec2u(2u)) & vec2u(12u)) | ((pairs >> vec2u(4u)) & vec2u(16u)));
    let on_screen = all(pixel < frame.size);
    let depth = depth_at(pixel);
    var surface = surface_at(pixel, depth);
    let lit = on_screen && depth > 0.0 && !surface.unlit;

    var local = LocalLight();
#if NARROW
    let ray = ray_through(vec2f(tile.xy * TILE + TILE / 2u) / vec2f(frame.size));
    local = narrowed_lights(surface, lit, ray, lane);
#else
    if lit {
        local = local_lights(surface);
    }
#endif
    if !on_screen {
        return;
    }
#if SHORT_LOOPS
    let earlier = select(vec3f(0.0), textureLoad(earlier_rounds, pixel, 0).rgb, lighting_round.index > 0u);
    if lighting_round.index + 1u < lighting_round.count {
        textureStore(rounds_out, pixel, vec4f(earlier + radiance_of(surface, local.light) * frame.exposure, 0.0));
        report_if_run_out(0u);
        return;
    }
    surface.emission += earlier;
#endif

    if depth > 0.0 {
        textureStore(radiance_out, pixel, finish(surface, add_global_lights(local.light, surface)));
    } else {
        textureStore(radiance_out, pixel, sky(uv_of_pixel(pixel)));
    }
#if SHORT_LOOPS
    report_if_run_out(0u);
#endif
#if PROBE
    var probe = vec4f(0.0);
    if lit {
        probe = vec4f(probe_of(surface, local), 1.0);
    }
    textureStore(probe_out, pixel, probe);
#endif
}
