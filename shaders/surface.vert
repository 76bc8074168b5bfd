#version 330 core
// The vertex shader of every mesh, sprite and decal, for both surface.frag and depth.frag.
#include "common.glsl"
#include "instance.glsl"
#ifdef RELAYED
#define RELAY out
#define RELAY_SENDS
#include "material.glsl"
#include "relay.glsl"
#endif

#define PASSED out
#include "varyings.glsl"
#ifdef CASTING
#include "tiles.glsl"
#endif

void main() {
    vec3 normal;
    v_position = place_vertex(normal);
    // The cofactor matrix keeps normals right under any scale, and needs no division.
    v_normal = vec3(dot(cross(to_y.xyz, to_z.xyz), normal),
                    dot(cross(to_z.xyz, to_x.xyz), normal),
                    dot(cross(to_x.xyz, to_y.xyz), normal));
#ifdef WINDOWED
    v_uv = in_uv * in_window.xy + in_window.zw;  // a scale and an offset
#else
    v_uv = in_uv;
#endif
    v_color = in_color;
    v_tint = vec4(in_tint.rgb, abs(in_tint.a));  // the sign marks what a Cutaway spares
#ifdef CUTAWAY
    v_may_fade = step(0.0, in_tint.a);
#endif
#ifdef VALUES
    v_values = in_values;
#endif
#ifdef VARIED
    v_finish = in_finish.xyz;
    v_emissive = in_glow.rgb;
#endif
#ifdef GLOWING
    v_mesh_glow = instance_glow();
#endif
#ifdef ENTITIES
    v_entity = in_marks.zw;
#endif
#ifdef ALPHA_DECAL
    v_to_decal = inverse(transpose(mat3(to_x.xyz, to_y.xyz, to_z.xyz)));
    v_decal_origin = instance_origin();
#endif
#ifdef LAYERED
    v_layer_bits = in_window;
#endif
#ifdef RELAYED
    relay();
#endif
#ifdef CASTING
    // A caster's tile takes the place of its tint's alpha. That would be 1, or else its own material's.
    gl_Position = project_to_tile(v_position, int(in_tint.a));
#ifdef VARIED
    v_tint.a = in_finish.w;
#else
    v_tint.a = 1.0;
#endif
#else
    gl_Position = project(v_position);
#endif
#ifdef HIDING
    if (is_section_hidden()) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);  // all its triangle's corners go here
#endif
}
