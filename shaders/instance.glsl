// Places one vertex of one instance. engine/graphics/render/instances.py declares the inputs.
// to_x, to_y and to_z are the columns of the instance's matrix: x = dot(to_x, vec4(local position, 1)).
#include INPUTS
#if defined(INFLUENCES) || defined(HIDING)
// The bits of hidden sections, and then each instance's pose: three items for each bone's matrix, and its morph
// weights, four to an item.
uniform sampler2D pose_list;
#endif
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

#ifdef HIDING
// Whether the instance hides this vertex's section. Each number of the list has the bits of 16 sections.
bool is_section_hidden() {
    if (in_glow.w < 0.0) return false;
    int section = int(in_lookups.z);
    int bits = int(list_item(pose_list, int(in_glow.w) + (section >> 6))[(section >> 4) & 3]);
    return ((bits >> (section & 15)) & 1) == 1;
}
#endif

#ifdef GLOWING
// Mesh.glow as linear light. It arrives as the number 0xRRGGBB.
vec3 instance_glow() {
    vec3 srgb = vec3((ivec3(in_finish.w) >> ivec3(16, 8, 0)) & 255) / 255.0;
    return mix(srgb / 12.92, pow((srgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, srgb));
}
#endif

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
