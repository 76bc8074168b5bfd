#version 330 core
#include "common.glsl"
#include "material.glsl"
#ifdef RELAYED
#define RELAY in
#include "relay.glsl"
#endif
#include "surface.glsl"
#include "lighting.glsl"

uniform sampler2D scene_depth;

layout(location = 0) out vec4 out_color;
#ifdef BLOOM
layout(location = 1) out vec4 out_glow;
#endif

void main() {
#ifdef ALPHA_DECAL
    float behind = texelFetch(scene_depth, ivec2(gl_FragCoord.xy), 0).r;
    vec3 seen = seen_at((gl_FragCoord.xy - viewport_corner) / viewport_size, min(behind, 1e12));
    vec3 position = mat3(camera_right, camera_up, camera_back) * seen, inside = v_to_decal * (position - v_decal_origin);
    vec3 normal = unit(cross(dFdx(position), dFdy(position)));
    Surface s = read_surface(position, normal, vec2(0.5 + inside.x, 0.5 - inside.y));
    s.color.a *= smoothstep(0.1, 0.3, dot(normal, unit(transpose(v_to_decal)[2])));  // no streaks down a side
    if (any(greaterThan(abs(inside), vec3(0.5)))) discard;
#else
    vec3 position = v_position, normal = own_normal();
    Surface s = read_surface(position, normal, v_uv);
#endif

#ifdef UNLIT
    vec3 color = s.color.rgb + s.emissive;
#else
    vec3 color = shade(s, position, normal) + s.emissive;
#ifdef EXPOSURE
    color *= picture_exposure;
#endif
#endif
    vec3 glow = glow_of(color);
#if (defined(TONE_MAPPING) || defined(FILMIC)) && !defined(UNLIT)
    color = tone_map(color);
#endif

    float haze = 0.0;
#ifdef FOG
    haze = clamp((length(position) - fog_start) * fog_per_metre, 0.0, 1.0);
#endif
    // The output is premultiplied, so one blend function serves every mode.
#if defined(ALPHA_ADD)
    vec2 cover = vec2(s.color.a * (1.0 - haze), 0.0);
    glow += 0.2 * min(color, 1.0);
#else
#ifdef FOG
    color = mix(min(color, 1.0), fog_color, haze);
#endif
#if defined(ALPHA_BLEND) || defined(ALPHA_DECAL)
    vec2 cover = s.color.aa;
#else
    vec2 cover = vec2(1.0);
#endif
#endif
#ifdef ALPHA_MASK
    if (s.color.a < alpha_cutoff) discard;
#endif
    out_color = vec4(to_srgb(color) * cover.x, cover.y);
#ifdef BLOOM
    out_glow = vec4(glow * (1.0 - haze) * cover.x, cover.y);
#endif
#if defined(LOG_DEPTH) && !defined(ALPHA_DECAL)
    float depth = log_depth(1.0 / gl_FragCoord.w);
    if (depth > 1.0) discard;
    gl_FragDepth = depth;
#endif
}
