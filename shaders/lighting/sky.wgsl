// The background of a forward frame.
#include environment.wgsl
#include radiance_target.wgsl

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < frame.size) {
        textureStore(radiance_out, id.xy, sky(uv_of_pixel(id.xy)));
    }
}
