// Fills the G-buffer.
#include mesh.wgsl
#include gbuffer.wgsl

struct Targets {
    @location(0) surface: vec4u,
#if MOTION
    @location(1) motion: vec2f,
#if GBUFFER_EXTRA
    @location(2) extra: u32,
#endif
#else
#if GBUFFER_EXTRA
    @location(1) extra: u32,
#endif
#endif
}

@fragment
fn fragment(fragment: Fragment, @builtin(front_facing) front_facing: bool) -> Targets {
    var out: Targets;
    let surface = sample_material(fragment, front_facing).surface;
    out.surface = pack_surface(surface);
#if GBUFFER_EXTRA
    out.extra = pack_extra(surface);
#endif
#if MOTION
    out.motion = motion_of(fragment);
#endif
    return out;
}
