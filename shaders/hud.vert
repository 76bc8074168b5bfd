#version 330 core
// Each instance is a rectangle, in pixels from the top left. engine/graphics/canvas.py fills them in.
in vec4 box;        // left, top, width and height
in vec4 source;     // the same for the part of the image that it shows, in texels
in vec4 color;
in vec4 shape;      // its angle, its corners' radius, its outline's width or 0 to fill it, and 1 for a glyph
in vec4 clip;       // the box that it is cut to
uniform vec2 size;  // of the whole picture

out vec2 v_texel;
out vec2 v_local;   // pixels from the rectangle's middle
flat out vec4 v_color;
flat out vec4 v_shape;  // half its width and height, its corners' radius, and its outline's width
flat out float v_is_glyph;

void main() {
    vec2 box_start = box.xy;
    vec2 box_size = box.zw;
    // A corner runs from 0 to 1 across the box. Clipping moves it inward.
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    vec2 clipped = clamp(box_start + corner * box_size, clip.xy, clip.xy + clip.zw);
    corner = (clipped - box_start) / (box_size + 1e-20);

    v_texel = source.xy + corner * source.zw;
    v_local = (corner - 0.5) * box_size;
    v_color = color;
    v_shape = vec4(0.5 * box_size, shape.yz);
    v_is_glyph = shape.w;

    float cosine = cos(shape.x);
    float sine = sin(shape.x);
    vec2 pixel = box_start + 0.5 * box_size + mat2(cosine, -sine, sine, cosine) * v_local;
    gl_Position = vec4((pixel / size * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
