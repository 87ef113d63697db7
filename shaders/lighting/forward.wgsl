// Lights meshes as they are drawn: all of a forward frame, and the transparent surfaces of any.
#include mesh.wgsl
#include light_loops.wgsl

struct ForwardLightBlock {
    lights: array<Light, 16>,
    directional_count: u32,
    local_count: u32,
    count: u32,
    padding: u32,
}

@group(0) @binding(5) var<uniform> light_block: ForwardLightBlock;

struct Targets {
    @location(0) radiance: vec4f,
#if MOTION
    @location(1) motion: vec4f,
#endif
#if VERIFY
    @location(1) probe: vec4f,
#endif
}

fn block_lights(surface: Surface) -> Gathered {
    var sum = LocalLight();
    for (var index = light_block.directional_count; index < light_block.count; index++) {
        add_local_light(&sum, surface, light_block.lights[index]);
    }
    for (var index = 1u; index < light_block.directional_count; index++) {
        sum.light = add_directional_light(sum.light, surface, light_block.lights[index]);
    }
    return add_main_light(sum.light, surface, light_block.lights[0]);
}

@fragment
fn fragment(fragment: Fragment, @builtin(front_facing) front_facing: bool) -> Targets {
    let sampled = sample_material(fragment, front_facing);
    let surface = sampled.surface;
    var out: Targets;
#if LIGHT_BLOCK
    out.radiance = finish(surface, block_lights(surface));
#else
    let local = local_lights(surface);
    out.radiance = finish(surface, add_global_lights(local.light, surface));
#endif
#if SHORT_LOOPS
    report_if_run_out(1u);
#endif
#if VERIFY
    // With no alpha, blending adds it to what the surfaces behind reported.
    out.probe = vec4f(probe_of(surface, local).x, 0.0, 0.0, 0.0);
#endif
#if BLEND
    let coverage = sampled.alpha;
    out.radiance = vec4f(out.radiance.rgb, 1.0) * coverage;
#else
    let coverage = 1.0;
#endif
#if MOTION
    // History follows whichever surface makes up most of the pixel.
    out.motion = vec4f(motion_of(fragment), 0.0, 1.0) * step(0.5, coverage);
#endif
    return out;
}
