#version 330 core
#include "common.glsl"
#include "material.glsl"
#ifdef RELAYED
#define RELAY in
#include "relay.glsl"
#endif
#include "base_color.glsl"
#include "lighting.glsl"

in vec3 v_position;
in vec3 v_normal;
in vec2 v_uv;
in vec4 v_color;
flat in vec4 v_tint;

uniform sampler2D metallic_roughness_map, normal_map, occlusion_map, emissive_map;

layout(location = 0) out vec4 out_color;
#ifdef BLOOM
layout(location = 1) out vec4 out_glow;
#endif

#ifdef USER_FRAGMENT
#define time game_time
#include USER_FRAGMENT
#endif

// Tangents come from how the UVs change across the screen, so meshes need not store any.
vec3 bumped(vec3 n, vec2 uv) {
    vec3 across = cross(dFdy(v_position), n), along = cross(n, dFdx(v_position));
    vec3 right = unit(across * dFdx(v_uv).x + along * dFdy(v_uv).x);
    vec3 down = unit(across * dFdx(v_uv).y + along * dFdy(v_uv).y);
    vec3 bump = texture(normal_map, uv).xyz * 2.0 - 1.0;
    return unit((right * bump.x - down * bump.y) * finish.z + n * bump.z);
}

void main() {
#ifdef FACETED
    vec3 normal = unit(cross(dFdx(v_position), dFdy(v_position)));
#else
    vec3 normal = unit(v_normal) * finish.w;
#ifdef DOUBLE_SIDED
    normal = gl_FrontFacing ? normal : -normal;
#endif
#endif
    vec2 uv = wrap_uv(v_uv);
    Surface s = Surface(v_position + camera_position, normal, uv, color_at(uv) * v_tint,
                        finish.x, finish.y, 1.0, vec3(0.0));
#ifdef EMISSIVE
    s.emissive = emissive_color;
#endif
#ifdef VERTEX_COLORS
    s.color *= v_color;
#endif
#ifdef METALLIC_ROUGHNESS_MAP
    vec4 packed_finish = texture(metallic_roughness_map, uv);
    s.metallic *= packed_finish.b;
    s.roughness *= packed_finish.g;
#endif
#ifdef NORMAL_MAP
    s.normal = bumped(normal, uv);
#endif
#ifdef OCCLUSION_MAP
    s.occlusion = texture(occlusion_map, uv).r;
#endif
#ifdef EMISSIVE_MAP
    s.emissive *= texture(emissive_map, uv).rgb;
#endif
#ifdef USER_FRAGMENT
    surface(s);
#endif

#ifdef UNLIT
    vec3 color = s.color.rgb + s.emissive;
#else
    vec3 color = shade(s, v_position, normal) + s.emissive;
#ifdef EXPOSURE
    color *= picture_exposure;
#endif
#endif
    float peak = max(max(color.r, color.g), max(color.b, 1.0));
    vec3 glow = sqrt(max(color, 0.0) / peak) * min(sqrt(peak) - 1.0, 3.0);  // in its own hue
#if defined(TONE_MAPPING) && !defined(UNLIT)
    color = tone_map(color);
#endif

    float haze = 0.0;
#ifdef FOG
    haze = clamp((length(v_position) - fog_start) * fog_per_metre, 0.0, 1.0);
#endif
    // The output is premultiplied, so one blend function serves every mode.
#if defined(ALPHA_ADD)
    vec2 cover = vec2(s.color.a * (1.0 - haze), 0.0);
    glow += 0.2 * min(color, 1.0);
#else
#ifdef FOG
    color = mix(min(color, 1.0), fog_color, haze);
#endif
#if defined(ALPHA_BLEND)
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
#ifdef LOG_DEPTH
    float depth = log_depth(1.0 / gl_FragCoord.w);
    if (depth > 1.0) discard;
    gl_FragDepth = depth;
#endif
}
