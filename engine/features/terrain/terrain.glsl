// The surface shader of a Terrain with up to four coats of paint, one mask and no normal map.
#include "coats.glsl"

// Each column of these matrices is about one coat.
uniform mat4 paint_colors;    // linear colour; an alpha of 0 means that there is no such coat
uniform mat4 paint_rules;     // as coat_cover takes them, with 0 repeats for no texture
uniform mat4 paint_channels;  // 1 for the coat's channel of the mask, and 0 for the others
uniform sampler2D paint_0, paint_1, paint_2, paint_3, paint_mask;

// The linear colour of a coat's texture.
vec3 paint_texel(sampler2D picture, Surface s, float repeats, bool is_cliff) {
    vec3 texel;
    if (is_cliff) {
        vec3 along_x = texture(picture, vec2(s.position.x, -s.position.y) * repeats).rgb;
        vec3 along_z = texture(picture, vec2(s.position.z, -s.position.y) * repeats).rgb;
        texel = mix(along_x, along_z, cliff_faces_x(s.normal));
    } else {
        texel = texture(picture, s.uv * terrain_size * repeats).rgb;
    }
    return linear_texel(texel);
}

// The colour after coat `i` has been laid over `under`. The first coat covers everything.
vec3 coat(vec3 under, int i, sampler2D picture, Surface s, float slope, vec4 mask) {
    vec4 color = paint_colors[i];
    vec4 rules = paint_rules[i];
    if (rules.z > 0.0) {
        color.rgb *= paint_texel(picture, s, rules.z, rules.x > CLIFF_SLOPE);
    }
    float cover = color.a * coat_cover(rules, slope, s.position.y, dot(mask, paint_channels[i]));
    return mix(under, color.rgb, i == 0 ? 1.0 : cover);
}

void surface(inout Surface s) {
    vec4 mask = mask_at(paint_mask, s.uv);
    float slope = acos(clamp(s.normal.y, -1.0, 1.0));
    vec3 color = coat(vec3(0.0), 0, paint_0, s, slope, mask);
    color = coat(color, 1, paint_1, s, slope, mask);
    color = coat(color, 2, paint_2, s, slope, mask);
    s.color.rgb *= coat(color, 3, paint_3, s, slope, mask);
}
