#version 330 core
// Fills a rectangle of the HUD with a picture (TEXTURE), or else with a shape or a glyph (GLYPHS).
in vec2 v_texel;
in vec2 v_local;
flat in vec4 v_color;
flat in vec4 v_shape;
flat in float v_is_glyph;
uniform sampler2D image;  // the picture, or the atlas of glyphs
out vec4 out_color;

// An alpha, times the share of this pixel that is inside the rounded rectangle, or its outline if it has one.
float with_shape_coverage(float alpha) {
    vec2 half_size = v_shape.xy;
    float radius = v_shape.z;
    float outline = v_shape.w;
    vec2 past_corner = abs(v_local) - half_size + radius;
    // The distance to the shape's edge in pixels, which is negative inside it.
    float outside = length(max(past_corner, 0.0)) + min(max(past_corner.x, past_corner.y), 0.0) - radius;
    if (radius > 0.0) alpha *= clamp(0.5 - outside, 0.0, 1.0);
    if (outline > 0.0) alpha *= clamp(0.5 + outside + outline, 0.0, 1.0);
    return alpha;
}

#ifdef SHRUNK
flat in vec4 v_source;
flat in vec2 v_texels_per_pixel;

// The mean of the glyph's texels under this pixel. The atlas has no mipmaps, and no gaps between its glyphs.
float glyph_coverage() {
    if (v_is_glyph == 0.0) return 1.0;
    vec2 low = max(v_texel - 0.5 * v_texels_per_pixel, v_source.xy);
    vec2 high = min(v_texel + 0.5 * v_texels_per_pixel, v_source.xy + v_source.zw);
    float sum = 0.0;
    for (float y = floor(low.y); y < high.y; y++) {
        for (float x = floor(low.x); x < high.x; x++) {
            vec2 overlap = min(vec2(x, y) + 1.0, high) - max(vec2(x, y), low);
            sum += overlap.x * overlap.y * texelFetch(image, ivec2(x, y), 0).r;
        }
    }
    return sum / (v_texels_per_pixel.x * v_texels_per_pixel.y);
}
#else
float glyph_coverage() {
    return mix(1.0, texelFetch(image, ivec2(v_texel), 0).r, v_is_glyph);
}
#endif

void main() {
    vec4 color = v_color;
#ifdef TEXTURE
    color *= texture(image, v_texel / vec2(textureSize(image, 0)));
#else
#ifdef GLYPHS
    color.a *= glyph_coverage();
#endif
    color.a = with_shape_coverage(color.a);
#endif
    out_color = vec4(color.rgb * color.a, color.a);
}
