// A Terrain's coats of paint, one in each column of these.
uniform mat4 paint_colors;    // linear; an alpha of 0 is no coat
uniform mat4 paint_rules;     // the least slope, the least height, repeats a metre (0 for no texture), 1 if unmasked
uniform mat4 paint_channels;  // picks its channel of the mask
uniform sampler2D paint_0, paint_1, paint_2, paint_3, paint_mask;
uniform vec2 terrain_size;

vec3 coat(vec3 under, int i, sampler2D picture, Surface s, float slope, vec4 mask) {
    vec4 color = paint_colors[i], rule = paint_rules[i];
    if (rule.z > 0.0) {
        vec2 place = s.uv * terrain_size;
        vec3 texel;
        if (rule.x > 0.3) {  // seen from above, a cliff's picture would be streaks
            float side = smoothstep(-0.2, 0.2, abs(s.normal.x) - abs(s.normal.z));
            texel = mix(texture(picture, vec2(s.position.x, -s.position.y) * rule.z).rgb,
                        texture(picture, vec2(s.position.z, -s.position.y) * rule.z).rgb, side);
        } else {
            texel = texture(picture, place * rule.z).rgb;
        }
        color.rgb *= mix(texel / 12.92, pow((texel + 0.055) / 1.055, vec3(2.4)), step(0.04045, texel));
    }
    float cover = smoothstep(-0.07, 0.07, slope - rule.x) * smoothstep(-0.5, 0.5, s.position.y - rule.y);
    cover *= color.a * (rule.w + dot(mask, paint_channels[i]));
    return mix(under, color.rgb, i == 0 ? 1.0 : cover);
}

void surface(inout Surface s) {
    vec2 texel = 0.5 / vec2(textureSize(paint_mask, 0));
    vec4 mask = texture(paint_mask, clamp(s.uv, texel, 1.0 - texel));
    float slope = acos(clamp(s.normal.y, -1.0, 1.0));
    vec3 color = coat(vec3(0.0), 0, paint_0, s, slope, mask);
    color = coat(color, 1, paint_1, s, slope, mask);
    color = coat(color, 2, paint_2, s, slope, mask);
    s.color.rgb *= coat(color, 3, paint_3, s, slope, mask);
}
