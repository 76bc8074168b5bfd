#version 330 core
// Draws where things are, and not how they look. For a shadow map, it fills only the depth buffer.
#include "common.glsl"
#include "material.glsl"
#include "surface.glsl"
#ifdef CUTAWAY
#include "cutaway.glsl"
#endif

#ifdef DISTANCE
out vec4 out_place;  // r: the depth in metres; with ENTITIES, g and b: the two halves of the entity's id
#endif

void main() {
#ifdef CUTAWAY
    float left_by_cutaway = cutaway_opacity();
#endif
#ifdef ALPHA_MASK
    if (read_surface(v_position, geometry_normal(), v_uv).color.a < alpha_cutoff) discard;
#endif
#ifdef CUTAWAY
    if (left_by_cutaway < 0.5) discard;  // as for what is blended
#endif
#ifdef DISTANCE
    out_place = vec4(-dot(v_position, camera_back), 0.0, 0.0, 1.0);
#endif
#ifdef ENTITIES
    out_place.gb = v_entity;
#endif
#ifdef LOG_DEPTH
    write_log_depth();
#endif
}
