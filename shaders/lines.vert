#version 330 core
// Each instance is a segment, widened on screen: core OpenGL has no wide lines.
#include "common.glsl"

in vec3 start, end;
in vec4 color;
uniform float width;
flat out vec4 v_color;

void main() {
    vec4 a = project(start), b = project(end);
    float inside_a = a.z + a.w, inside_b = b.z + b.w;  // negative behind the near plane
    if (inside_a < 0.0 != inside_b < 0.0) {
        vec4 cut = mix(a, b, inside_a / (inside_a - inside_b));
        if (inside_a < 0.0) a = cut; else b = cut;
    }
    vec2 along = unit(vec3((b.xy / b.w - a.xy / a.w) * viewport_size, 0.0)).xy;
    gl_Position = gl_VertexID < 2 ? a : b;
    gl_Position.xy += vec2(-along.y, along.x) * ((gl_VertexID & 1) * 2 - 1) * width / viewport_size * gl_Position.w;
    gl_Position.z -= 2e-3 * (1.0 - gl_Position.z / gl_Position.w) * gl_Position.w * (1.0 - is_orthographic);
    v_color = color;
}
