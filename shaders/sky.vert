#version 330 core
// One triangle over the whole viewport, at the far plane.
// The colours go on as flat outputs, for the reason that relay.glsl gives.
#include "common.glsl"

// These are sRGB, so that they come out exactly as given.
uniform vec3 zenith;
uniform vec3 horizon;
uniform vec3 ground;
uniform float sun_size;

out vec3 v_direction;
flat out vec3 v_zenith;
flat out vec3 v_horizon;
flat out vec3 v_ground;
flat out vec3 v_sun_tint;
flat out vec4 v_sun;  // xyz: the direction to the sun; w: 1 / its radius

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
    vec2 slope = vec2(view_half_width, view_half_height) * corner + view_shift;
    v_direction = mat3(camera_right, camera_up, camera_back) * vec3(slope, -1.0);
    v_zenith = zenith;
    v_horizon = horizon;
    v_ground = ground;

    vec3 sun = sun_color[0].rgb;
    float peak = max(max(sun.r, sun.g), max(sun.b, 1e-6));
    v_sun_tint = sqrt(max(sun, 0.0) / peak);  // the light's hue at full brightness, roughly in sRGB
    v_sun = vec4(sun_toward[0].xyz, 1.0 / max(sun_size, 1e-6));
    gl_Position = vec4(corner, 1.0, 1.0);
}
