// Metallic-roughness shading. A light of intensity 1 shows a matte surface in its own colour.
struct Surface {
    vec3 position;  // in world space
    vec3 normal;
    vec2 uv;
    vec4 color;     // linear
    float metallic;
    float roughness;
    float occlusion;
    vec3 emissive;
};

uniform sampler2DShadow shadow_map;
uniform samplerCube skybox;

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
    float fade = clamp(depth / shadow_offset[CASCADES - 1].w * 6.0 - 5.0, 0.0, 1.0);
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

vec3 surroundings(vec3 way, float roughness) {
#ifdef SKYBOX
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
    vec3 light = diffuse * mix(ambient_down, ambient_up, 0.5 + 0.5 * n.y);
#ifdef REFLECTIVE
    float edge = 1.0 - abs(dot(n, v)), gloss = 1.0 - s.roughness;
    vec3 fresnel = mix(f0, max(f0, gloss * gloss), edge * edge * edge * edge * edge);
    light += fresnel * surroundings(reflect(-v, n), s.roughness);
#endif
    light *= s.occlusion;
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
    for (int i = 0; i < int(lamp_count); i++) {
        vec3 toward = lamp_position[i].xyz - position, l = unit(toward);
        float squared = dot(toward, toward), reach = squared * lamp_position[i].w;
        float cone = clamp(lamp_color[i].w - dot(l, lamp_axis[i].xyz), 0.0, 1.0);
        float strength = max(1.0 - reach * reach, 0.0) * cone * cone / max(squared, 0.01);
        light += lamp_color[i].rgb * strength * reflected(diffuse, f0, a, n, v, l, 1.0);
    }
#endif
    return light;
}

// Leaves colours below 0.7 alone, and bends brighter ones toward white without clipping.
vec3 tone_map(vec3 c) {
    float peak = max(max(c.r, c.g), max(c.b, 1e-6)), over = max(peak - 0.7, 0.0);
    float shown = peak - over + 0.3 * over / (over + 0.3);
    return mix(c * shown / peak, vec3(shown), over * over / (over * over + 16.0));
}
