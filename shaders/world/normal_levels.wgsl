// One mipmap of a normal map. Bumps that a texel averages away still spread the highlight, so their
// variance is kept as roughness (Toksvig, 2005): alpha holds the GGX alpha that it amounts to.

@group(1) @binding(0) var finer: texture_storage_2d<rgba8unorm, read>;
@group(1) @binding(1) var coarser: texture_storage_2d<rgba8unorm, write>;

// GGX has longer tails than bumps do, so a little less than their variance fits them best.
const ALPHA2_PER_VARIANCE = 0.9;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(coarser);
    if any(id.xy >= size) {
        return;
    }
    // Two texels a side, or three at the end of an odd one.
    let end = select(2u * id.xy + 2u, textureDimensions(finer), id.xy + 1u == size);
    var sum = vec4f(0.0);
    var count = 0.0;
    for (var y = 2u * id.y; y < end.y; y++) {
        for (var x = 2u * id.x; x < end.x; x++) {
            let texel = textureLoad(finer, vec2u(x, y));
            sum += vec4f(normalize(texel.xyz * 2.0 - 1.0), texel.w * texel.w);
            count += 1.0;
        }
    }
    let mean = sum / count;
    let length2 = max(dot(mean.xyz, mean.xyz), 1e-12);
    let alpha2 = mean.w + ALPHA2_PER_VARIANCE * max(1.0 - length2, 0.0);
    textureStore(coarser, id.xy, vec4f(0.5 + 0.5 * mean.xyz * inverseSqrt(length2), sqrt(alpha2)));
}
