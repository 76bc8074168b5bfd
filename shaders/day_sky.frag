#version 330 core
// The sky of a Daylight: a gradient, the glow of dawn and dusk, the sun, the moon and the stars.
#include "common.glsl"

in vec3 v_direction;
in vec3 v_among_stars;
flat in vec3 v_zenith;
flat in vec3 v_horizon;
flat in vec3 v_sunset_glow;
flat in vec3 v_sun_tint;
flat in float v_darkness;
flat in float v_pixel;

layout(location = 0) out vec4 out_color;
#ifdef BLOOM
layout(location = 1) out vec4 out_glow;
#endif

const float SUN_RADIUS = 0.028;
const float MOON_RADIUS = 0.03;
const vec3 MOON_COLOR = vec3(0.8, 0.85, 0.95);
const float STAR_CELLS = 42.0;  // for each unit of length

// Three numbers from 0 to 1 that seem random.
vec3 scrambled(vec3 cell) {
    vec3 mixed = fract(cell * vec3(0.1031, 0.1137, 0.0973));
    mixed += dot(mixed, mixed.yzx + 31.17);
    return fract((mixed.xxy + mixed.yzz) * mixed.zyx);
}

// Space is cut into cubes, with a point in each. A fifth of those near the unit sphere are stars.
vec3 stars(vec3 direction) {
    vec3 cell = floor(direction * STAR_CELLS);
    vec3 chance = scrambled(cell);
    vec3 point = cell + 0.3 + 0.4 * chance;
    float is_star = step(abs(length(point) - STAR_CELLS), 0.4) * step(fract(53.0 * chance.z), 0.2);
    float radius = clamp(1.2 * v_pixel, 0.0012, 0.005);  // over a pixel, so that it doesn't flicker
    float cover = max(1.0 - length(direction - normalize(point)) / radius, 0.0);
    float magnitude = fract(17.0 * chance.x + 29.0 * chance.y);
    vec3 tint = mix(vec3(0.7, 0.8, 1.0), vec3(1.0, 0.9, 0.75), chance.z);
    return tint * is_star * cover * cover * (0.1 + 1.2 * magnitude * magnitude * magnitude);
}

float disc(float away, float radius) {
    return 1.0 - smoothstep(radius - v_pixel, radius + v_pixel, away);
}

// The moon's brightness at a place on its face, whose radius is 1. It has three dark seas.
float moon_face(vec2 place) {
    float seas = 1.0 - smoothstep(0.15, 0.5, length(place - vec2(0.3, 0.3)));
    seas += 1.0 - smoothstep(0.1, 0.4, length(place - vec2(-0.35, 0.2)));
    seas += 1.0 - smoothstep(0.05, 0.3, length(place - vec2(0.1, -0.45)));
    return 1.0 - 0.35 * seas;
}

void main() {
    vec3 direction = normalize_or_zero(v_direction);
    vec3 among_stars = normalize_or_zero(v_among_stars);

    // Square roots mix more evenly to the eye. At the horizon and below, the colour is the fog's.
    float lowness = 1.0 - max(direction.y, 0.0);
    float haze = lowness * lowness * lowness * lowness;
    vec3 color = mix(sqrt(v_zenith), sqrt(v_horizon), haze);
    color *= color;

    float sunward = 0.5 + 0.5 * among_stars.x;
    sunward *= sunward;
    color += v_sunset_glow * sunward * sunward * sunward * haze * haze * smoothstep(-0.02, 0.05, direction.y);

    float is_above = smoothstep(-0.004, 0.008, direction.y);
    float from_sun = length(among_stars - vec3(1.0, 0.0, 0.0));
    float halo = 0.8 * (1.0 - v_darkness) / (1.0 + 260.0 * from_sun * from_sun);
    color = mix(color, v_sun_tint, halo * smoothstep(-0.03, 0.02, direction.y));
    float sun = disc(from_sun, SUN_RADIUS) * is_above;
    color = mix(color, 0.5 + 0.9 * v_sun_tint, sun);

    if (v_darkness > 0.0) {
        float from_moon = length(among_stars + vec3(1.0, 0.0, 0.0));
        float moon = disc(from_moon, MOON_RADIUS) * is_above;
        vec3 night = color + stars(among_stars) * v_darkness * smoothstep(0.0, 0.2, direction.y);
        night += MOON_COLOR * 0.06 * is_above / (1.0 + 300.0 * from_moon * from_moon);
        night = mix(night, MOON_COLOR * moon_face(among_stars.yz / MOON_RADIUS), moon);
        color = mix(color, night, v_darkness);
    }

    out_color = vec4(to_srgb(color), 1.0);
#ifdef BLOOM
    out_glow = vec4(v_sun_tint * sun * 3.0, 1.0);
#endif
}
