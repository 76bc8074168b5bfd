// Places one vertex of one instance. engine/graphics/render/instances.py declares the inputs.
// to_x, to_y and to_z are the columns of the instance's matrix: x = dot(to_x, vec4(local position, 1)).
#include INPUTS
#ifdef INFLUENCES
#include "skin.glsl"
#endif
#ifdef USER_VERTEX
#define time game_time
#define values in_values
#include USER_VERTEX
#endif

vec3 instance_origin() {
    return vec3(to_x.w, to_y.w, to_z.w);
}

#ifdef BILLBOARD
// A corner of a quad that faces the camera. Of the instance's matrix, it takes only the origin and the scale.
vec3 billboard_corner(vec2 local) {
    vec3 x_axis = vec3(to_x.x, to_y.x, to_z.x);
    vec3 y_axis = vec3(to_x.y, to_y.y, to_z.y);
    vec2 corner = local * vec2(length(x_axis), length(y_axis));
#ifdef WINDOWED
    float roll = in_glow.w;
    corner = corner * cos(roll) + vec2(-corner.y, corner.x) * sin(roll);
#endif
    return instance_origin() + camera_right * corner.x + camera_up * corner.y;
}
#endif

// Returns the vertex's position relative to the camera, and gives its normal in the model's space.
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
    return billboard_corner(local.xy);
#else
    vec4 point = vec4(local, 1.0);
    return vec3(dot(to_x, point), dot(to_y, point), dot(to_z, point));
#endif
}
