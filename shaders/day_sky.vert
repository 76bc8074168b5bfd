#version 330 core
// One triangle over the whole viewport, at the far plane, for the sky of a Daylight.
// The uniforms go on as flat outputs, for the reason that relay.glsl gives.
#include "common.glsl"

uniform vec3 to_sun;  // these three are at right angles, and turn with the sky
uniform vec3 to_ahead;
uniform vec3 to_pole;
uniform vec3 sunset_glow;
uniform float darkness;  // from 0 at sunset to 1 at night

out vec3 v_direction;
out vec3 v_among_stars;  // the same direction along the sky's own axes, where the sun is at +X
flat out vec3 v_zenith;
flat out vec3 v_horizon;
flat out vec3 v_sunset_glow;
flat out vec3 v_sun_tint;
flat out float v_darkness;
flat out float v_pixel;  // the angle that a pixel spans

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
    vec2 slope = vec2(view_half_width, view_half_height) * corner + view_shift;
    v_direction = mat3(camera_right, camera_up, camera_back) * vec3(slope, -1.0);
    v_among_stars = v_direction * mat3(to_sun, to_ahead, to_pole);
    v_zenith = sky_zenith;
    v_horizon = sky_horizon;
    v_sunset_glow = sunset_glow;
    v_sun_tint = mix(vec3(1.0, 0.42, 0.12), vec3(1.0, 0.94, 0.8), smoothstep(0.0, 0.4, to_sun.y));
    v_darkness = darkness;
    v_pixel = 2.0 * view_half_height / viewport_size.y;
    gl_Position = vec4(corner, 1.0, 1.0);
}
