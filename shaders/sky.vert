#version 330 core
// One triangle at the far plane. The colours go on as flat outputs, for the reason in relay.glsl.
#include "common.glsl"

uniform vec3 zenith, horizon, ground;  // sRGB, so that they come out as given
uniform float sun_size;
out vec3 v_way;
flat out vec3 v_zenith, v_horizon, v_ground, v_tint;
flat out vec4 v_sun;

void main() {
    vec2 at = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
    v_way = mat3(camera_right, camera_up, camera_back) * vec3(vec2(view_half_width, view_half_height) * at + view_shift, -1.0);
    v_zenith = zenith;
    v_horizon = horizon;
    v_ground = ground;
    vec3 sun = sun_color[0].rgb;
    v_tint = sqrt(max(sun, 0.0) / max(max(sun.r, sun.g), max(sun.b, 1e-6)));
    v_sun = vec4(sun_toward[0].xyz, 1.0 / max(sun_size, 1e-6));
    gl_Position = vec4(at, 1.0, 1.0);
}
