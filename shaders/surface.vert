#version 330 core
#include "common.glsl"
#include "instance.glsl"
#ifdef RELAYED
#define RELAY out
#define RELAY_SENDS
#include "material.glsl"
#include "relay.glsl"
#endif

out vec3 v_position;
out vec3 v_normal;
out vec2 v_uv;
out vec4 v_color;
flat out vec4 v_tint;

void main() {
    vec3 normal;
    v_position = place_vertex(normal);
    // The cofactor matrix keeps normals right under any scale, and needs no division.
    v_normal = vec3(dot(cross(to_y.xyz, to_z.xyz), normal),
                    dot(cross(to_z.xyz, to_x.xyz), normal),
                    dot(cross(to_x.xyz, to_y.xyz), normal));
    v_uv = in_uv;
    v_color = in_color;
    v_tint = in_tint;
#ifdef RELAYED
    relay();
#endif
    gl_Position = project(v_position);
}
