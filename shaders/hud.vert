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

#ifdef PROBED
in vec4 probe;  // where its item stands, as shares of the view and a depth, and its opacity if covered
in vec2 owner;  // the two halves of the id of the entity that the item follows
uniform sampler2D scene_depth;  // r: the depth in metres; g and b: the owner that is drawn there

const int PROBE_REACH = 2;        // texels to each side, so that an item fades as it passes an edge
const float DEPTH_SHARE = 0.99;   // what is about as far as the point, such as the ground, doesn't cover it
const float DEPTH_MARGIN = 0.05;

// Every rectangle of an item reads the same texels, so the item fades as a whole.
float probed_opacity() {
    if (probe.w >= 1.0) return 1.0;
    ivec2 texels = textureSize(scene_depth, 0);
    ivec2 above_point = ivec2(probe.xy * vec2(texels)) + ivec2(0, 1);
    float covered = 0.0;
    for (int across = -PROBE_REACH; across <= PROBE_REACH; across++) {
        vec4 drawn = texelFetch(scene_depth, clamp(above_point + ivec2(across, 0), ivec2(0), texels - 1), 0);
        if (drawn.r < probe.z * DEPTH_SHARE - DEPTH_MARGIN && drawn.gb != owner) covered += 1.0;
    }
    return mix(1.0, probe.w, covered / float(2 * PROBE_REACH + 1));
}
#endif
#ifdef SHRUNK
flat out vec4 v_source;
flat out vec2 v_texels_per_pixel;
#endif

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
#ifdef PROBED
    v_color.a *= probed_opacity();
#endif
#ifdef SHRUNK
    v_source = source;
    v_texels_per_pixel = source.zw / (box_size + 1e-20);
#endif

    float cosine = cos(shape.x);
    float sine = sin(shape.x);
    vec2 pixel = box_start + 0.5 * box_size + mat2(cosine, -sine, sine, cosine) * v_local;
    gl_Position = vec4((pixel / size * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
