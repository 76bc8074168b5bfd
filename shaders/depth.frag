#version 330 core
// Where things are: for a shadow, only their depth; otherwise their distance, and perhaps their entity.
#include "common.glsl"
#include "material.glsl"
#include "surface.glsl"

#ifdef DISTANCE
out vec4 out_place;
#endif

void main() {
#ifdef ALPHA_MASK
    if (read_surface(v_position, own_normal(), v_uv).color.a < alpha_cutoff) discard;
#endif
#ifdef DISTANCE
    out_place = vec4(-dot(v_position, camera_back), 0.0, 0.0, 1.0);
#endif
#ifdef ENTITIES
    out_place.gb = v_entity;
#endif
#ifdef LOG_DEPTH
    float depth = log_depth(1.0 / gl_FragCoord.w);
    if (depth > 1.0) discard;
    gl_FragDepth = depth;
#endif
}
