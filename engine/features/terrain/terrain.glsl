// The surface shader of a Terrain, which lays up to four coats of paint over each other.
// Each column of these matrices is about one coat.
uniform mat4 paint_colors;    // linear colour; an alpha of 0 means that there is no such coat
uniform mat4 paint_rules;     // least slope, least height, repeats a metre (0 for no texture), 1 if unmasked
uniform mat4 paint_channels;  // 1 for the coat's channel of the mask, and 0 for the others
uniform sampler2D paint_0, paint_1, paint_2, paint_3, paint_mask;
uniform vec2 terrain_size;

const float CLIFF_SLOPE = 0.3;   // A coat whose least slope is above this is for cliffs.
const float SLOPE_BLEND = 0.07;  // A coat fades in over so many radians on each side of its least slope,
const float HEIGHT_BLEND = 0.5;  // and over so many metres on each side of its least height.

// The linear colour of a coat's texture.
vec3 paint_texel(sampler2D picture, Surface s, float repeats, bool is_cliff) {
    vec3 texel;
    if (is_cliff) {  // Projected from above, a cliff's picture would be streaks.
        float faces_x = smoothstep(-0.2, 0.2, abs(s.normal.x) - abs(s.normal.z));
        vec3 along_x = texture(picture, vec2(s.position.x, -s.position.y) * repeats).rgb;
        vec3 along_z = texture(picture, vec2(s.position.z, -s.position.y) * repeats).rgb;
        texel = mix(along_x, along_z, faces_x);
    } else {
        texel = texture(picture, s.uv * terrain_size * repeats).rgb;
    }
    return mix(texel / 12.92, pow((texel + 0.055) / 1.055, vec3(2.4)), step(0.04045, texel));
}

// The colour after coat `i` has been laid over `under`. The first coat covers everything.
vec3 coat(vec3 under, int i, sampler2D picture, Surface s, float slope, vec4 mask) {
    vec4 color = paint_colors[i];
    float least_slope = paint_rules[i].x;
    float least_height = paint_rules[i].y;
    float repeats = paint_rules[i].z;
    float unmasked = paint_rules[i].w;
    if (repeats > 0.0) {
        color.rgb *= paint_texel(picture, s, repeats, least_slope > CLIFF_SLOPE);
    }
    float cover = smoothstep(-SLOPE_BLEND, SLOPE_BLEND, slope - least_slope);
    cover *= smoothstep(-HEIGHT_BLEND, HEIGHT_BLEND, s.position.y - least_height);
    cover *= color.a * (unmasked + dot(mask, paint_channels[i]));
    return mix(under, color.rgb, i == 0 ? 1.0 : cover);
}

void surface(inout Surface s) {
    // The sampler repeats, so the mask is read no nearer to its edge than half a texel.
    vec2 half_texel = 0.5 / vec2(textureSize(paint_mask, 0));
    vec4 mask = texture(paint_mask, clamp(s.uv, half_texel, 1.0 - half_texel));
    float slope = acos(clamp(s.normal.y, -1.0, 1.0));
    vec3 color = coat(vec3(0.0), 0, paint_0, s, slope, mask);
    color = coat(color, 1, paint_1, s, slope, mask);
    color = coat(color, 2, paint_2, s, slope, mask);
    s.color.rgb *= coat(color, 3, paint_3, s, slope, mask);
}
