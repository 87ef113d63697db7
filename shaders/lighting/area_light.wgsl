// Rectangular lights, integrated over their area with no table.
//
// Diffuse is Lambert's formula for a polygon. Specular uses the same formula: stretched by
// 1 / alpha, GGX's distribution of half vectors becomes a cosine, so its integral over the light is
// the form factor of the light's outline in that space. The outline is curved there, so it is cut
// into thin wedges, and each wedge takes the rest of the BRDF from its own mean direction.
#include surface.wgsl

// The longest chord between half vectors that one wedge spans, and the most wedges to an edge.
const WEDGE_CHORD = 0.25;
const WEDGES_PER_EDGE = 4.0;

fn distance2_to_rectangle(light: Light, position: vec3f) -> f32 {
    let offset = position - light.position;
    let right = light.shape.xyz;
    let up = half_height_axis(light);
    let along = vec2f(dot(offset, right), dot(offset, up)) / max(vec2f(dot(right, right), dot(up, up)), vec2f(1e-30));
    let nearest = clamp(along, vec2f(-1.0), vec2f(1.0));
    let gap = offset - right * nearest.x - up * nearest.y;
    return dot(gap, gap);
}

// 1 at the rectangle, falling to 0 at its range; 0 behind a one-sided light.
fn area_window(light: Light, position: vec3f) -> f32 {
    let in_front = dot(position - light.position, light.direction) > 0.0;
    let window = light_window(distance2_to_rectangle(light, position), light.softness);
    return select(0.0, window, in_front | ((light.flags & LIGHT_TWO_SIDED) != 0u));
}

// An edge's share of a polygon's irradiance vector, between two unit directions.
fn arc(a: vec3f, b: vec3f) -> vec3f {
    // Through the difference, so that short edges keep their precision.
    let normal = cross(a, b - a);
    let cosine = dot(a, b);
    // angle / sine, as a series in the sine of a quarter of the angle: exact to 0.03% up to pi.
    let half_cos = sqrt(max(0.5 + 0.5 * cosine, 1e-12));
    let quarter_sin2 = 0.5 - 0.5 * half_cos;
    let series = 1.0 + quarter_sin2 * (1.0 / 6.0 + quarter_sin2 * (0.0707 + quarter_sin2 * 0.0775));
    return normal * (0.5 * series * inverseSqrt(1.0 - quarter_sin2) / half_cos);
}

struct Rectangle {
    center: vec3f,
    right: vec3f,
    up: vec3f,
}

// The edges of the part above the horizon: the rectangle's four, then the horizon's.
struct Outline {
    start: vec3f,
    end: vec3f,
    exists: bool,
    sets: vec3f,
    rises: vec3f,
}

fn corner(rectangle: Rectangle, index: u32) -> vec3f {
    let x = select(-1.0, 1.0, ((index + 1u) & 2u) != 0u);
    let y = select(-1.0, 1.0, (index & 2u) != 0u);
    return rectangle.center + rectangle.right * x + rectangle.up * y;
}

fn next_edge(before: Outline, rectangle: Rectangle, index: u32) -> Outline {
    var edge = before;
    var a = corner(rectangle, index);
    var b = corner(rectangle, index + 1u);
    edge.exists = max(a.z, b.z) > 0.0;
    if index == 4u {
        a = edge.sets;
        b = edge.rises;
        edge.exists = any(a != b);
    } else if edge.exists && min(a.z, b.z) <= 0.0 {
        let on_horizon = mix(a, b, a.z / (a.z - b.z));
        if a.z > 0.0 {
            b = on_horizon;
            edge.sets = on_horizon;
        } else {
            a = on_horizon;
            edge.rises = on_horizon;
        }
    }
    edge.start = a * inverseSqrt(max(dot(a, a), 1e-30));
    edge.end = b * inverseSqrt(max(dot(b, b), 1e-30));
    return edge;
}

fn stretched_half(to_light: vec3f, to_eye: vec3f, alpha: f32) -> vec3f {
    return normalize((normalize(to_light) + to_eye) * vec3f(1.0, 1.0, alpha));
}

// For a wedge with this irradiance vector among stretched half vectors: the rest of the BRDF, and
// that times the grazing term.
fn wedge_weights(irradiance: vec3f, to_eye: vec3f, alpha: f32) -> vec2f {
    let mean = irradiance * vec3f(alpha, alpha, 1.0) * sign(irradiance.z);
    let half_vector = mean * inverseSqrt(max(dot(mean, mean), 1e-36));
    let cos_half = saturate(dot(half_vector, to_eye));
    let cos_light = saturate(2.0 * cos_half * half_vector.z - to_eye.z);
    let below = occultation(alpha * alpha, cos_light, to_eye.z) * max(half_vector.z, 1e-6);
    return vec2f(1.0, grazing(cos_half)) * (4.0 * cos_half * cos_light / below);
}

// The weights of a rectangle of 1 cd/m².
fn reflected_from_rectangle(surface: Surface, light: Light) -> vec3f {
    // Axes with the normal as Z and the eye in the XZ plane.
    let n = surface.normal;
    let sideways = cross(n, surface.to_eye);
    let fallback = cross(n, select(vec3f(1.0, 0.0, 0.0), vec3f(0.0, 1.0, 0.0), abs(n.x) > 0.7));
    let y = normalize(select(fallback, sideways, dot(sideways, sideways) > 1e-8));
    let axes = mat3x3f(cross(y, n), y, n);
    let to_eye = vec3f(dot(surface.to_eye, axes[0]), 0.0, cos_to_eye(surface));
    let center = light.position - surface.position;
    // Wound so that its irradiance vector points toward it from either side.
    let winding = sign(dot(center, light.direction));
    let rectangle = Rectangle(center * axes, light.shape.xyz * axes, (half_height_axis(light) * winding) * axes);

    var edge = Outline();
    var irradiance = vec3f(0.0);
    for (var index = 0u; index < 5u; index++) {
        edge = next_edge(edge, rectangle, index);
        irradiance += select(vec3f(0.0), arc(edge.start, edge.end), edge.exists);
    }
    if irradiance.z <= 1e-12 {
        return vec3f(0.0);
    }
    let mean = normalize(irradiance);
    let matte = weights_of(irradiance.z, 0.0, grazing(0.5 * length(mean + to_eye)), surface).x;

    let alpha = alpha_of(surface.roughness);
    let hub = stretched_half(mean, to_eye, alpha);
    // Seen nearly edge on, some wedges wind backward. Their signs count toward the outline's form
    // factor, but not in the mean of their weights.
    var glossy = vec2f(0.0);
    var form_factor = 0.0;
    var total = 1e-30;
    for (var index = 0u; index < 5u; index++) {
        edge = next_edge(edge, rectangle, index);
        if !edge.exists {
            continue;
        }
        // Half vectors turn fastest opposite the eye, so the steps crowd toward that end.
        let reach = vec2f(length(edge.start + to_eye), length(edge.end + to_eye));
        let chord = distance((edge.start + to_eye) / reach.x, (edge.end + to_eye) / reach.y);
        let wedges = clamp(ceil(chord / WEDGE_CHORD), 1.0, WEDGES_PER_EDGE);
        let start = edge.start * reach.y;
        let stride = (edge.end * reach.x - start) / wedges;
        var first = stretched_half(start, to_eye, alpha);
        var spoke = arc(hub, first);
        for (var wedge = 1.0; wedge <= wedges; wedge += 1.0) {
            let middle = stretched_half(start + stride * (wedge - 0.5), to_eye, alpha);
            let last = stretched_half(start + stride * wedge, to_eye, alpha);
            let next_spoke = arc(hub, last);
            // Extrapolating from one chord and two gives the curve, as Archimedes did for a parabola.
            let rim = (4.0 * (arc(first, middle) + arc(middle, last)) - arc(first, last)) / 3.0;
            let share = spoke + rim - next_spoke;
            glossy += wedge_weights(share, to_eye, alpha) * abs(share.z);
            form_factor += share.z;
            total += abs(share.z);
            first = last;
            spoke = next_spoke;
        }
    }
    return vec3f(matte, vec2f(glossy.x - glossy.y, glossy.y) * saturate(form_factor / total));
}
