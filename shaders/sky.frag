#version 330 core
// The background: a PANORAMA, a SKYBOX, or else a gradient, perhaps with a SUN.
#include "common.glsl"

in vec3 v_direction;
flat in vec3 v_zenith;
flat in vec3 v_horizon;
flat in vec3 v_ground;
flat in vec3 v_sun_tint;
flat in vec4 v_sun;
uniform samplerCube skybox;
uniform sampler2D panorama;

layout(location = 0) out vec4 out_color;
#ifdef BLOOM
layout(location = 1) out vec4 out_glow;
#endif

// In sRGB. engine/graphics/render/sky_light.py lights the scene with the same gradient.
vec3 gradient(vec3 direction) {
    float lowness = 1.0 - abs(direction.y);
    float squared = lowness * lowness;
    vec3 above = mix(v_zenith, v_horizon, squared * squared);
    vec3 below = mix(v_ground, v_horizon, squared * squared * squared * squared);
    return direction.y > 0.0 ? above : below;
}

// Lays the sun and its halo over a colour, and returns how much of the pixel the disc covers.
float add_sun(inout vec3 color, vec3 direction) {
    float radii_away = length(direction - v_sun.xyz) * v_sun.w;
    float disc = 1.0 - smoothstep(0.85, 1.05, radii_away);
    float halo = 0.75 / (1.0 + 0.12 * radii_away * radii_away);
    color = mix(color, v_sun_tint, halo);
    color = mix(color, 0.7 + 0.3 * v_sun_tint, disc);
    return disc;
}

void main() {
    vec3 direction = normalize_or_zero(v_direction);
    vec3 glow = vec3(0.0);
#if defined(PANORAMA)
    vec3 light = textureLod(panorama, panorama_uv(direction), 0.0).rgb * panorama_intensity * picture_exposure;
    glow = glow_of(light * 0.25);
#if defined(TONE_MAPPING) || defined(FILMIC)
    light = tone_map(light);
#endif
    vec3 color = to_srgb(light);
#elif defined(SKYBOX)
    vec3 color = to_srgb(texture(skybox, direction * vec3(1.0, 1.0, -1.0)).rgb);  // a cube map is left-handed
#else
    vec3 color = gradient(direction);
#ifdef SUN
    float disc = add_sun(color, direction);
    glow = color * disc * 3.0;
#endif
#endif

    out_color = vec4(color, 1.0);
#ifdef BLOOM
    out_glow = vec4(glow, 1.0);
#endif
}
