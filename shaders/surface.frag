#version 330 core
// Shades one pixel of a mesh, a sprite or a decal: its material, then light, tone mapping, fog and blending.
#include "common.glsl"
#include "material.glsl"
#ifdef RELAYED
#define RELAY in
#include "relay.glsl"
#endif
#include "surface.glsl"
#include "lighting.glsl"
#ifdef CUTAWAY
#include "cutaway.glsl"
#endif

uniform sampler2D scene_depth;  // of the solid things, in metres

layout(location = 0) out vec4 out_color;
#ifdef BLOOM
layout(location = 1) out vec4 out_glow;
#endif

#ifdef LAYERED
bool paints_layer(float layer) {
    if (v_layer_bits.x < 0.0) return true;
    if (layer < 0.0 || layer > 63.0) return false;
    int bit = int(layer);
    return ((int(v_layer_bits[bit >> 4]) >> (bit & 15)) & 1) == 1;
}
#endif

#ifdef ALPHA_DECAL
// A decal is drawn as a box, and paints the solid point that shows through each of the box's pixels.
Surface read_decal(out vec3 position, out vec3 normal) {
    float depth = min(texelFetch(scene_depth, ivec2(gl_FragCoord.xy), 0).r, 1e12);
    position = mat3(camera_right, camera_up, camera_back) * unproject_to_camera(place_in_viewport(), depth);
    normal = normalize_or_zero(cross(dFdx(position), dFdy(position)));
    vec3 in_box = v_to_decal * (position - v_decal_origin);
    Surface s = read_surface(position, normal, vec2(0.5 + in_box.x, 0.5 - in_box.y));

    // It fades on surfaces that are edge-on to it, where it would be streaks.
    vec3 decal_back = normalize_or_zero(transpose(v_to_decal)[2]);
    s.color.a *= smoothstep(0.1, 0.3, dot(normal, decal_back));
    if (any(greaterThan(abs(in_box), vec3(0.5)))) discard;
#ifdef LAYERED
    if (!paints_layer(texelFetch(scene_depth, ivec2(gl_FragCoord.xy), 0).g)) discard;
#endif
    return s;
}
#endif

void main() {
#ifdef CUTAWAY
    float left_by_cutaway = cutaway_opacity();  // It takes derivatives, so it must come before any discard.
#endif
#ifdef ALPHA_DECAL
    vec3 position;
    vec3 normal;
    Surface s = read_decal(position, normal);
#else
    vec3 position = v_position;
    vec3 normal = geometry_normal();
    Surface s = read_surface(position, normal, v_uv);
#endif
#ifdef GLOWING
    s.emissive += v_mesh_glow;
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

    float fog = 0.0;
#ifdef FOG
    fog = clamp((length(position) - fog_start) * fog_per_metre, 0.0, 1.0);
#ifndef ALPHA_ADD
    color = mix(min(color, 1.0), fog_color, fog);
#endif
#endif

    // The output is premultiplied, so one blend function serves every mode:
    // result = color * contribution + what was behind * (1 - opacity).
#if defined(ALPHA_ADD)
    float contribution = s.color.a * (1.0 - fog);
    float opacity = 0.0;
    glow += 0.2 * min(color, 1.0);
#elif defined(ALPHA_BLEND) || defined(ALPHA_DECAL)
    float contribution = s.color.a;
    float opacity = s.color.a;
#else
    float contribution = 1.0;
    float opacity = 1.0;
#endif
#ifdef ALPHA_MASK
    if (s.color.a < alpha_cutoff) discard;
#endif
#if defined(CUTAWAY) && defined(ALPHA_BLEND)
    contribution *= left_by_cutaway;
    opacity *= left_by_cutaway;
#elif defined(CUTAWAY)
    if (left_by_cutaway < cutaway_threshold()) discard;
#endif

    out_color = vec4(to_srgb(color) * contribution, opacity);
#ifdef BLOOM
    out_glow = vec4(glow * (1.0 - fog) * contribution, opacity);
#endif
#if defined(LOG_DEPTH) && !defined(ALPHA_DECAL)
    write_log_depth();
#endif
}
