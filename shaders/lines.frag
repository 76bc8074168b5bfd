#version 330 core
// Fills a line with one colour, with premultiplied alpha.
#include "common.glsl"

flat in vec4 v_color;
out vec4 out_color;

void main() {
    out_color = vec4(v_color.rgb * v_color.a, v_color.a);
#ifdef LOG_DEPTH
    gl_FragDepth = log_depth(0.998 / gl_FragCoord.w);  // a little nearer, as in lines.vert
#endif
}
