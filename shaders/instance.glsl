// One vertex of one instance, shared by the surface and shadow passes.
layout(location = 0) in vec3 in_position;
layout(location = 1) in vec3 in_normal;
layout(location = 2) in vec2 in_uv;
layout(location = 3) in vec4 in_color;
layout(location = 4) in vec4 to_x;  // the three columns of the instance's matrix
layout(location = 5) in vec4 to_y;
layout(location = 6) in vec4 to_z;
layout(location = 7) in vec4 in_tint;

#ifdef INFLUENCES
#include "skin.glsl"
#endif
#ifdef USER_VERTEX
#define time game_time
#include USER_VERTEX
#endif

// Also gives the normal, in the model's space.
vec3 place_vertex(out vec3 normal) {
    vec4 local = vec4(in_position, 1.0);
    normal = in_normal;
#ifdef INFLUENCES
    vec3 posed = in_position;
    skin(posed, normal);
    local.xyz = posed;
#endif
#ifdef USER_VERTEX
    local.xyz = displace(local.xyz, normal, in_uv);
#endif
#ifdef BILLBOARD
    return vec3(to_x.w, to_y.w, to_z.w)
        + camera_right * local.x * length(vec3(to_x.x, to_y.x, to_z.x))
        + camera_up * local.y * length(vec3(to_x.y, to_y.y, to_z.y));
#else
    return vec3(dot(to_x, local), dot(to_y, local), dot(to_z, local));
#endif
}
