// Mesa's software drivers silently end a shader's loops after 65,535 turns in all, which the rays of
// many lights can pass. There the lighting pass takes each list in several rounds, and a shader that
// still runs out says so, so that the renderer can use more rounds or refuse the frame.

struct Round {
    index: u32,
    count: u32,
}

@group(2) @binding(8) var<uniform> lighting_round: Round;
// Set if the lighting pass ran out, and if a pass that has no rounds did.
@group(2) @binding(9) var<storage, read_write> loops_ran_out: array<u32, 2>;

// `two` must be 2, and unknown to the compiler. Once the turns are used up, every loop runs once.
fn has_run_out(two: u32) -> bool {
    var turns = 0u;
    while turns < two {
        turns++;
    }
    return turns < two;
}

fn report_if_run_out(flag: u32) {
    if has_run_out(min(lighting_round.count + 1u, 2u)) {
        loops_ran_out[flag] = 1u;
    }
}

// This round's part of a list, as its offset and count.
fn round_of(list: vec2u) -> vec2u {
#if SHORT_LOOPS
    let each = (list.y + lighting_round.count - 1u) / lighting_round.count;
    let skipped = min(each * lighting_round.index, list.y);
    return vec2u(list.x + skipped, min(each, list.y - skipped));
#else
    return list;
#endif
}
