// What the two shaders of a Terrain share: the rules by which a coat of paint covers the ground.
uniform vec2 terrain_size;

const float CLIFF_SLOPE = 0.3;   // A coat whose least slope is above this is for cliffs.
const float SLOPE_BLEND = 0.07;  // A coat fades in over so many radians on each side of its least slope,
const float HEIGHT_BLEND = 0.5;  // and over so many metres on each side of its least height.

// `rules` has the least slope, the least height, the repeats in a metre, and 1 if the coat is unmasked.
float coat_cover(vec4 rules, float slope, float height, float masked) {
    float cover = smoothstep(-SLOPE_BLEND, SLOPE_BLEND, slope - rules.x);
    cover *= smoothstep(-HEIGHT_BLEND, HEIGHT_BLEND, height - rules.y);
    return cover * (rules.w + masked);
}

// The sampler repeats, so a mask is read no nearer to its edge than half a texel.
vec4 mask_at(sampler2D mask, vec2 uv) {
    vec2 half_texel = 0.5 / vec2(textureSize(mask, 0));
    return texture(mask, clamp(uv, half_texel, 1.0 - half_texel));
}

// Projected from above, a cliff's picture would be streaks. This is the share that is projected along X.
float cliff_faces_x(vec3 normal) {
    return smoothstep(-0.2, 0.2, abs(normal.x) - abs(normal.z));
}

vec3 linear_texel(vec3 texel) {
    return mix(texel / 12.92, pow((texel + 0.055) / 1.055, vec3(2.4)), step(0.04045, texel));
}
