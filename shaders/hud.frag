#version 330 core
in vec2 v_texel, v_local;
flat in vec4 v_color, v_shape;
flat in float v_is_glyph;
uniform sampler2D image;
out vec4 out_color;

void main() {
    vec4 color = v_color;
#ifdef TEXTURE
    color *= texture(image, v_texel / vec2(textureSize(image, 0)));
#else
#ifdef GLYPHS
    color.a *= mix(1.0, texelFetch(image, ivec2(v_texel), 0).r, v_is_glyph);
#endif
    vec2 past = abs(v_local) - v_shape.xy + v_shape.z;
    float outside = length(max(past, 0.0)) + min(max(past.x, past.y), 0.0) - v_shape.z;
    if (v_shape.z > 0.0) color.a *= clamp(0.5 - outside, 0.0, 1.0);
    if (v_shape.w > 0.0) color.a *= clamp(0.5 + outside + v_shape.w, 0.0, 1.0);
#endif
    out_color = vec4(color.rgb * color.a, color.a);
}
