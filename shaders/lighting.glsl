// Metallic-roughness shading. A light of intensity 1 shows a matte surface in its own colour.
uniform sampler2DShadow shadow_map;
uniform samplerCube skybox;
uniform sampler2D sky_light_map, occlusion_picture;

#ifdef CASCADES
float sunlit(vec3 position, vec3 normal) {
    float depth = -dot(position, camera_back);
    vec4 scale = shadow_scale[0], offset = shadow_offset[0];
    for (int i = 1; i < CASCADES; i++) {
        bool beyond = depth > shadow_offset[i - 1].w;
        scale = beyond ? shadow_scale[i] : scale;
        offset = beyond ? shadow_offset[i] : offset;
    }
    // Lifting the point by the filter's reach keeps a surface from shading itself.
    vec3 lifted = position + normal * scale.w * (0.5 + 0.6 * SOFTNESS);
    vec3 at = mat3(shadow_rotation) * lifted * scale.xyz + offset.xyz;
    float lit = 0.0;
    for (int x = 0; x < SOFTNESS; x++)
        for (int y = 0; y < SOFTNESS; y++)
            lit += texture(shadow_map, at + vec3((vec2(x, y) - 0.5 * (SOFTNESS - 1)) * scale.xy * scale.w, 0.0));
    float end = shadow_offset[CASCADES - 1].w;
#ifdef PARALLEL
    depth -= shadows_begin;
    end -= shadows_begin;
#endif
    float fade = clamp(depth / end * 6.0 - 5.0, 0.0, 1.0);
    return mix(lit / (SOFTNESS * SOFTNESS), 1.0, fade);
}
#endif

// Lambert plus a GGX highlight, with Schlick's Fresnel and Smith's height-correlated visibility.
vec3 reflected(vec3 diffuse, vec3 f0, float a, vec3 n, vec3 v, vec3 l, float highlights) {
    float nl = max(dot(n, l), 0.0);
#ifdef MATTE
    return diffuse * nl;
#else
    vec3 h = unit(l + v);
    float nh = dot(n, h), nv = abs(dot(n, v));
    float d = nh * nh * (a * a - 1.0) + 1.0;
    float edge = 1.0 - max(dot(v, h), 0.0), edge2 = edge * edge;
    float lobe = 0.5 * a * a / (d * d * (mix(2.0 * nl * nv, nl + nv, a) + 1e-4));
    return (diffuse + mix(f0, vec3(1.0), edge2 * edge2 * edge) * lobe * highlights) * nl;
#endif
}

#include "lamps.glsl"

vec3 surroundings(vec3 way, float roughness) {
#ifdef SKY_LIGHT
    return textureLod(sky_light_map, on_globe(way), roughness * SKY_LIGHT).rgb * sky_light + ambient_up;
#elif defined(SKYBOX)
    return textureLod(skybox, way * vec3(1.0, 1.0, -1.0), sqrt(roughness) * skybox_levels).rgb;
#else
    float blur = 0.04 + roughness * roughness;
    vec3 above = mix(sky_horizon, sky_zenith, sqrt(clamp(way.y + 0.2 * blur, 0.0, 1.0)));
    return mix(sky_ground, above, smoothstep(-blur, blur, way.y));
#endif
}

vec3 shade(Surface s, vec3 position, vec3 face_normal) {
#ifdef PARALLEL
    vec3 n = s.normal, v = camera_back;
#else
    vec3 n = s.normal, v = unit(-position);
#endif
    vec3 diffuse = s.color.rgb * (1.0 - s.metallic), f0 = mix(vec3(0.04), s.color.rgb, s.metallic);
    float a = max(s.roughness * s.roughness, 0.004);
#ifdef SKY_LIGHT
    vec3 light = diffuse * surroundings(n, 1.0);
#else
    vec3 light = diffuse * mix(ambient_down, ambient_up, 0.5 + 0.5 * n.y);
#endif
#if defined(REFLECTIVE) || (defined(SKY_LIGHT) && !defined(MATTE))
    float edge = 1.0 - abs(dot(n, v)), gloss = 1.0 - s.roughness;
    vec3 fresnel = mix(f0, max(f0, gloss * gloss), edge * edge * edge * edge * edge);
#ifdef SKY_LIGHT
    light *= 1.0 - fresnel;  // what is mirrored is not scattered too, and a rough lobe leans toward the normal
    light += fresnel * surroundings(unit(mix(reflect(-v, n), n, a * a)), s.roughness);
#else
    light += fresnel * surroundings(reflect(-v, n), s.roughness);
#endif
#endif
    float openness = 1.0;
#ifdef OCCLUSION
    openness = textureLod(occlusion_picture, (gl_FragCoord.xy - viewport_corner) / viewport_size, 0.0).r;
#endif
    light *= s.occlusion * openness;
    for (int i = 0; i < SUNS; i++) {
#ifdef RIG_TOWARD
        vec4 toward = RIG_TOWARD[i];
        vec3 sun = RIG_COLOR[i].rgb;
#else
        vec4 toward = sun_toward[i];
        vec3 sun = sun_color[i].rgb;
#endif
#ifdef CASCADES
        if (i == 0) sun *= sunlit(position, face_normal);
#endif
        light += sun * reflected(diffuse, f0, a, n, v, toward.xyz, toward.w);
    }
#ifdef LAMPS
    // Half of the corners' shade falls on lamplight, in place of the light that would bounce about a room.
    light += lamplight(position, face_normal, diffuse, f0, a, n, v) * (0.5 + 0.5 * openness);
#endif
    return light;
}
