// Moves the exposure toward what suits the meter's readings.
//
// It exposes for where the light is, however little of the picture that may be: the level is a mean
// of logarithms in which each reading counts by its own brightness. A first, milder mean over what
// is lit sets a cap, so that a lamp or a glint in view does not darken the rest.
#include frame.wgsl
#include readings.wgsl

// Where that level is put, as a share of display white.
const KEY = 0.33;
const MILD_POWER = 0.4;
const CAP_STOPS = 3.3;
const LANES = 256u;

struct Metering {
    least_factor: f32,
    most_factor: f32,
    // How much of the way to go in this frame.
    share_to_light: f32,
    share_to_dark: f32,
    // In cd/m²: what has ambient light alone, and the least level of a picture with little else.
    unlit_level: f32,
    least_level: f32,
    compensation: f32,
    // The factor to start from, or 0 to go on from the last.
    guess: f32,
}

@group(1) @binding(0) var<uniform> metering: Metering;
@group(1) @binding(1) var<storage, read_write> frame_out: Frame;
@group(1) @binding(2) var<storage, read_write> reported_factor: f32;

var<workgroup> sums: array<vec3f, LANES>;
var<workgroup> rows: array<vec3f, 16>;

fn total(lane: u32, own: vec3f) -> vec3f {
    sums[lane] = own;
    workgroupBarrier();
    if lane < 16u {
        var row = vec3f(0.0);
        for (var at = lane; at < LANES; at += 16u) {
            row += sums[at];
        }
        rows[lane] = row;
    }
    workgroupBarrier();
    var sum = vec3f(0.0);
    for (var at = 0u; at < 16u; at++) {
        sum += rows[at];
    }
    return sum;
}

@compute @workgroup_size(LANES)
fn main(@builtin(local_invocation_index) lane: u32) {
    const EACH = GRID.x * GRID.y / LANES;
    var readings: array<f32, EACH>;
    var own = vec3f(0.0);
    for (var turn = 0u; turn < EACH; turn++) {
        readings[turn] = clamp(meter.readings[turn * LANES + lane], 0.0, 1e20);
        let lit = readings[turn] - metering.unlit_level;
        let weighted = vec2f(log2(readings[turn]), 1.0) * pow(lit, MILD_POWER);
        own += select(vec3f(0.0), vec3f(weighted, saturate(0.5 * lit / (metering.unlit_level + 1e-30))), lit > 0.0);
    }
    let mild = total(lane, own);
    let cap = select(0.0, exp2(mild.x / mild.y + CAP_STOPS), mild.y > 0.0);
    own = vec3f(0.0);
    for (var turn = 0u; turn < EACH; turn++) {
        let capped = min(readings[turn], cap);
        own += select(vec3f(0.0), vec3f(log2(capped), 1.0, 0.0) * capped, capped > 0.0);
    }
    let sum = total(lane, own);
    if lane != 0u {
        return;
    }

    let starts = metering.guess > 0.0;
    let before = select(meter.factor, metering.guess, starts);
    // Once a quarter of the picture is clearly lit, its own level can be trusted.
    let least = metering.least_level * saturate(1.0 - 4.0 * mild.z / f32(GRID.x * GRID.y));
    let level = max(select(0.0, exp2(sum.x / sum.y), sum.y > 0.0), select(least, metering.least_level, metering.unlit_level == 0.0));
    // A black picture says nothing.
    let wanted = select(before, KEY / level, level > 0.0);
    let bounded = clamp(wanted, metering.least_factor, metering.most_factor);
    let share = select(metering.share_to_dark, metering.share_to_light, bounded < before);
    let factor = select(before * pow(bounded / before, share), bounded, share == 1.0);
    let exposure = factor * metering.compensation;
    frame_out.exposure = exposure;
    frame_out.exposure_change = select(exposure / meter.exposure, 1.0, starts);
    meter.factor = factor;
    meter.exposure = exposure;
    reported_factor = factor;
}
