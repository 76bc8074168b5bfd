#version 330 core
#include "common.glsl"

in vec3 v_way;
flat in vec3 v_zenith, v_horizon, v_ground, v_tint;
flat in vec4 v_sun;
uniform samplerCube skybox;
uniform sampler2D panorama;

layout(location = 0) out vec4 out_color;
#ifdef BLOOM
layout(location = 1) out vec4 out_glow;
#endif

void main() {
    vec3 way = unit(v_way);
    float disc = 0.0;
#if defined(PANORAMA)
    vec3 light = textureLod(panorama, on_globe(way), 0.0).rgb * sky_turn.z * picture_exposure;
#if defined(TONE_MAPPING) || defined(FILMIC)
    vec3 color = to_srgb(tone_map(light));
#else
    vec3 color = to_srgb(light);
#endif
#elif defined(SKYBOX)
    vec3 color = to_srgb(texture(skybox, way * vec3(1.0, 1.0, -1.0)).rgb);
#else
    float low = 1.0 - abs(way.y), low2 = low * low;
    vec3 color = way.y > 0.0 ? mix(v_zenith, v_horizon, low2 * low2) : mix(v_ground, v_horizon, low2 * low2 * low2 * low2);
#ifdef SUN
    float off = length(way - v_sun.xyz) * v_sun.w;
    disc = 1.0 - smoothstep(0.85, 1.05, off);
    float halo = 0.75 / (1.0 + 0.12 * off * off);
    color = mix(mix(color, v_tint, halo), 0.7 + 0.3 * v_tint, disc);
#endif
#endif
    out_color = vec4(color, 1.0);
#if defined(BLOOM) && defined(PANORAMA)
    out_glow = vec4(glow_of(light * 0.25), 1.0);
#elif defined(BLOOM)
    out_glow = vec4(color * disc * 3.0, 1.0);
#endif
}
