#version 330 core
// Each instance is a rectangle, in pixels from the top left.
in vec4 box;     // left, top, width, height
in vec4 source;  // the same, in texels
in vec4 color;
in vec4 shape;   // angle, corner radius, the outline's width or 0 to fill, and whether it is a glyph
in vec4 clip;    // the box that it is cut to
uniform vec2 size;
out vec2 v_texel, v_local;
flat out vec4 v_color, v_shape;
flat out float v_is_glyph;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    corner = (clamp(box.xy + corner * box.zw, clip.xy, clip.xy + clip.zw) - box.xy) / (box.zw + 1e-20);
    v_is_glyph = shape.w;
    v_texel = source.xy + corner * source.zw;
    v_local = (corner - 0.5) * box.zw;
    v_color = color;
    v_shape = vec4(0.5 * box.zw, shape.yz);
    float c = cos(shape.x), s = sin(shape.x);
    vec2 pixel = box.xy + 0.5 * box.zw + mat2(c, -s, s, c) * v_local;
    gl_Position = vec4((pixel / size * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
