// Fills the G-buffer.
#include mesh.wgsl
#include gbuffer.wgsl

struct Targets {
    @location(0) surface: vec4u,
#if MOTION
    @location(1) motion: vec2f,
#endif
}

@fragment
fn fragment(fragment: Fragment, @builtin(front_facing) front_facing: bool) -> Targets {
    var out: Targets;
    out.surface = pack_surface(sample_material(fragment, front_facing).surface);
#if MOTION
    out.motion = motion_of(fragment);
#endif
    return out;
}
