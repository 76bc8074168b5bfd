// One vertex of one instance. engine/render/instances.py declares the inputs.
#include INPUTS
#ifdef INFLUENCES
#include "skin.glsl"
#endif
#ifdef USER_VERTEX
#define time game_time
#define values in_values
#include USER_VERTEX
#endif

// Also gives the normal, in the model's space.
vec3 place_vertex(out vec3 normal) {
    vec3 local = in_position;
    normal = in_normal;
#ifdef INFLUENCES
    skin(local, normal);
#endif
#ifdef USER_VERTEX
    local = displace(local, normal, in_uv);
#endif
#ifdef BILLBOARD
    vec2 corner = local.xy * vec2(length(vec3(to_x.x, to_y.x, to_z.x)), length(vec3(to_x.y, to_y.y, to_z.y)));
#ifdef WINDOWED
    corner = corner * cos(in_glow.w) + vec2(-corner.y, corner.x) * sin(in_glow.w);
#endif
    return vec3(to_x.w, to_y.w, to_z.w) + camera_right * corner.x + camera_up * corner.y;
#else
    return vec3(dot(to_x, vec4(local, 1.0)), dot(to_y, vec4(local, 1.0)), dot(to_z, vec4(local, 1.0)));
#endif
}
