#version 330 core
#include "common.glsl"

in vec2 uv;
uniform vec3 zenith, horizon, ground;  // sRGB, so that they come out as given
uniform float sun_size;
uniform samplerCube skybox;

layout(location = 0) out vec4 out_color;
#ifdef BLOOM
layout(location = 1) out vec4 out_glow;
#endif

void main() {
    vec2 at = uv * 2.0 - 1.0;
    vec3 way = unit(camera_right.xyz * camera_right.w * at.x + camera_up.xyz * camera_up.w * at.y - camera_back.xyz);
    float disc = 0.0;
#ifdef SKYBOX
    vec3 color = to_srgb(texture(skybox, way * vec3(1.0, 1.0, -1.0)).rgb);
#else
    float low = 1.0 - abs(way.y), low2 = low * low;
    vec3 color = way.y > 0.0 ? mix(zenith, horizon, low2 * low2) : mix(ground, horizon, low2 * low2 * low2 * low2);
#ifdef SUN
    float off = length(way - sun_toward[0].xyz) / sun_size;
    vec3 tint = sqrt(sun_color[0].rgb / max(max(sun_color[0].r, sun_color[0].g), max(sun_color[0].b, 1e-6)));
    disc = 1.0 - smoothstep(0.85, 1.05, off);
    float halo = 0.75 / (1.0 + 0.12 * off * off);
    color = mix(mix(color, tint, halo), 0.7 + 0.3 * tint, disc);
#endif
#endif
    out_color = vec4(color, 1.0);
#ifdef BLOOM
    out_glow = vec4(color * disc * 3.0, 1.0);
#endif
}
