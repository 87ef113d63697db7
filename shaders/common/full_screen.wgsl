// The vertex shader of a pass that covers its target. UV (0, 0) is the top left corner.

struct FullScreen {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> FullScreen {
    let uv = vec2f(vec2u(index << 1u, index) & vec2u(2u));
    return FullScreen(vec4f((uv - 0.5) * vec2f(2.0, -2.0), 0.0, 1.0), uv);
}
