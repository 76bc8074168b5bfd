#version 330 core
#include "common.glsl"
#include "instance.glsl"

uniform mat4 to_cascade;
out vec2 v_uv;

void main() {
    v_uv = in_uv;
    vec3 normal;
    gl_Position = to_cascade * vec4(place_vertex(normal), 1.0);
}
