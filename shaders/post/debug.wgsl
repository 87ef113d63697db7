// Shows one thing that the frame knows, in place of the picture.
#include gbuffer.wgsl
#include shadows.wgsl
#include picture_target.wgsl

// The heat map runs over counts from 1 to 2 to this power.
const HEAT_STEPS = 10u;

fn hue(turns: f32) -> vec3f {
    return saturate(abs(fract(turns + vec3f(0.0, 2.0, 1.0) / 3.0) * 6.0 - 3.0) - 1.0);
}

fn heat(count: u32) -> vec3f {
    let share = saturate(log2(f32(max(count, 1u))) / f32(HEAT_STEPS));
    return select(hue(0.7 - 0.7 * share), vec3f(0.02), count == 0u);
}

// Whether a dot of a number's label is set. Digits are 3 by 5 dots, 4 apart.
fn label_dot(number: u32, dot: vec2u) -> bool {
    var glyphs = array(0x7b6fu, 0x749au, 0x73e7u, 0x79e7u, 0x49edu, 0x79cfu, 0x7bcfu, 0x4927u, 0x7befu, 0x79efu);
    var places = array(1u, 10u, 100u, 1000u);
    let digits = 1u + u32(number >= 10u) + u32(number >= 100u) + u32(number >= 1000u);
    if dot.x / 4u >= digits || dot.x % 4u == 3u || dot.y >= 5u {
        return false;
    }
    let digit = number / places[digits - 1u - dot.x / 4u] % 10u;
    return ((glyphs[digit] >> (dot.y * 3u + dot.x % 4u)) & 1u) != 0u;
}

// A row of labelled swatches along the bottom: 0, 1, 2, 4 and so on.
fn with_legend(color: vec3f, pixel: vec2u) -> vec3f {
    let swatch_dots = vec2u(19u, 11u);
    let legend_dots = swatch_dots * vec2u(HEAT_STEPS + 2u, 1u);
    let scale = max(frame.size.x / (2u * legend_dots.x), 1u);
    let corner = vec2i(frame.size) - vec2i((legend_dots + 4u) * scale);
    // Left of or above the legend, the difference wraps around to a large number.
    let dot = bitcast<vec2u>(vec2i(pixel) - corner) / scale;
    if any(dot >= legend_dots) {
        return color;
    }
    let count = (1u << (dot.x / swatch_dots.x)) >> 1u;
    if dot.y >= 7u {
        return heat(count);
    }
    return vec3f(f32(label_dot(count, vec2u(dot.x % swatch_dots.x, dot.y) - vec2u(2u, 1u))));
}

fn shown(surface: Surface) -> vec3f {
    let relief = 0.55 + 0.45 * abs(dot(surface.normal, surface.to_eye));
    let coords = cluster_coords(surface.position);
#if VIEW_LIGHT_COUNT
    return heat(cluster_cell(coords).y) * relief;
#endif
#if VIEW_SLICES
    return hue(f32(coords.z) * 0.382) * relief;
#endif
#if VIEW_CASCADES
    let cascade = cascade_at(dot(surface.position, frame.depth_axis));
    return select(hue(f32(cascade) * 0.22), vec3f(0.5), cascade == frame.cascade_count) * relief;
#endif
#if VIEW_ALBEDO
    return encode_srgb(surface.albedo);
#endif
#if VIEW_NORMALS
    return 0.5 + 0.5 * surface.normal;
#endif
#if VIEW_MATERIAL
    return vec3f(surface.occlusion, surface.roughness, surface.metallic);
#endif
#if VIEW_EMISSION
    return encode_srgb(surface.emission);
#endif
#if VIEW_DEPTH
    return vec3f(1.0 - log2(1.0 + max(dot(surface.position, frame.depth_axis), 0.0)) / 10.0);
#endif
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= frame.size) {
        return;
    }
    let depth = depth_at(id.xy);
    var color = select(vec3f(0.0), shown(surface_at(id.xy, depth)), depth > 0.0);
#if VIEW_LIGHT_COUNT
    color = with_legend(color, id.xy);
#endif
    textureStore(picture_out, id.xy, vec4f(color, 1.0));
}
