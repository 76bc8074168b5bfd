// Metallic-roughness shading. A light of intensity 1 shows a matte surface in its own colour.
uniform sampler2DShadow shadow_map;
uniform samplerCube skybox;
uniform sampler2D sky_light_map;      // the background as a panorama, with a mipmap for each roughness
uniform sampler2D occlusion_picture;  // ambient occlusion over the viewport, where 1 is open

// What decides how one point reflects light.
struct BrdfInputs {
    vec3 diffuse;
    vec3 f0;      // the share of light that it mirrors when seen head-on
    float alpha;  // GGX's roughness, which is the material's, squared
    vec3 normal;
    vec3 to_eye;
};

// Where this pixel is, from (0, 0) at the viewport's bottom left to (1, 1) at its top right.
vec2 place_in_viewport() {
    return (gl_FragCoord.xy - viewport_corner) / viewport_size;
}

#ifdef CASCADES
// The share of the first sun's light that reaches a point.
float sun_visibility(vec3 position, vec3 normal) {
    float depth = -dot(position, camera_back);
    vec4 scale = shadow_scale[0];
    vec4 offset = shadow_offset[0];
    for (int i = 1; i < CASCADES; i++) {
        bool is_past_previous = depth > shadow_offset[i - 1].w;
        scale = is_past_previous ? shadow_scale[i] : scale;
        offset = is_past_previous ? shadow_offset[i] : offset;
    }
    float texel = scale.w;

    // Lifting the point by the filter's reach keeps a surface from shading itself.
    vec3 lifted = position + normal * texel * (0.5 + 0.6 * SOFTNESS);
    vec3 in_map = mat3(shadow_rotation) * lifted * scale.xyz + offset.xyz;
    float lit = 0.0;
    for (int x = 0; x < SOFTNESS; x++) {
        for (int y = 0; y < SOFTNESS; y++) {
            vec2 texels_off = vec2(x, y) - 0.5 * (SOFTNESS - 1);
            lit += texture(shadow_map, in_map + vec3(texels_off * scale.xy * texel, 0.0));
        }
    }

    // Shadows fade out over the last sixth of their distance.
    float end = shadow_offset[CASCADES - 1].w;
#ifdef ORTHOGRAPHIC
    depth -= shadows_begin;
    end -= shadows_begin;
#endif
    float fade = clamp(depth / end * 6.0 - 5.0, 0.0, 1.0);
    return mix(lit / (SOFTNESS * SOFTNESS), 1.0, fade);
}
#endif

// The share of a light that is reflected to the eye: Lambert plus a GGX highlight, with Schlick's Fresnel and
// Smith's height-correlated visibility.
vec3 reflected_light(BrdfInputs inputs, vec3 to_light, float highlights) {
    float n_dot_l = max(dot(inputs.normal, to_light), 0.0);
#ifdef MATTE
    return inputs.diffuse * n_dot_l;
#else
    float alpha = inputs.alpha;
    vec3 halfway = normalize_or_zero(to_light + inputs.to_eye);
    float n_dot_h = dot(inputs.normal, halfway);
    float n_dot_v = abs(dot(inputs.normal, inputs.to_eye));

    float ggx_divisor = n_dot_h * n_dot_h * (alpha * alpha - 1.0) + 1.0;
    float smith_divisor = mix(2.0 * n_dot_l * n_dot_v, n_dot_l + n_dot_v, alpha) + 1e-4;
    float lobe = 0.5 * alpha * alpha / (ggx_divisor * ggx_divisor * smith_divisor);

    float grazing = 1.0 - max(dot(inputs.to_eye, halfway), 0.0);
    float grazing_squared = grazing * grazing;
    vec3 fresnel = mix(inputs.f0, vec3(1.0), grazing_squared * grazing_squared * grazing);
    return (inputs.diffuse + fresnel * lobe * highlights) * n_dot_l;
#endif
}

#include "lamps.glsl"
#ifdef PROBES
#include "probes.glsl"
#endif

// The background in a direction, blurred for a roughness.
vec3 blurred_background(vec3 direction, float roughness) {
#ifdef SKY_LIGHT
    return textureLod(sky_light_map, panorama_uv(direction), roughness * SKY_LIGHT).rgb * sky_light + ambient_up;
#elif defined(SKYBOX)
    return textureLod(skybox, direction * vec3(1.0, 1.0, -1.0), sqrt(roughness) * skybox_levels).rgb;
#else
    float blur = 0.04 + roughness * roughness;
    vec3 above = mix(sky_horizon, sky_zenith, sqrt(clamp(direction.y + 0.2 * blur, 0.0, 1.0)));
    return mix(sky_ground, above, smoothstep(-blur, blur, direction.y));
#endif
}

// Ambient light, and the reflection of the background.
vec3 light_from_surroundings(BrdfInputs inputs, float roughness, vec3 position, vec3 face_normal) {
    vec3 normal = inputs.normal;
#ifdef SKY_LIGHT
    vec3 light = inputs.diffuse * blurred_background(normal, 1.0);
#else
    vec3 light = inputs.diffuse * mix(ambient_down, ambient_up, 0.5 + 0.5 * normal.y);
#endif
#ifdef PROBES
    BakedLight baked = baked_light(position, face_normal, normal, inputs.to_eye);
    light = mix(light, inputs.diffuse * baked.light, baked.share);
#endif

#if defined(REFLECTIVE) || (defined(SKY_LIGHT) && !defined(MATTE))
    float grazing = 1.0 - abs(dot(normal, inputs.to_eye));
    float gloss = 1.0 - roughness;
    vec3 fresnel = mix(inputs.f0, max(inputs.f0, gloss * gloss), grazing * grazing * grazing * grazing * grazing);
    vec3 mirrored = reflect(-inputs.to_eye, normal);
#ifdef SKY_LIGHT
    light *= 1.0 - fresnel;  // what is mirrored is not scattered too
    // A rough surface's lobe leans toward the normal.
    mirrored = normalize_or_zero(mix(mirrored, normal, inputs.alpha * inputs.alpha));
#endif
    vec3 reflection = blurred_background(mirrored, roughness);
#ifdef PROBES
    reflection = mix(reflection, baked.light, baked.share * (1.0 - baked.openness));  // no sky shows indoors
#endif
    light += fresnel * reflection;
#endif
    return light;
}

// All the light that a surface reflects to the eye. `face_normal` is its normal before any normal map.
vec3 shade(Surface s, vec3 position, vec3 face_normal) {
    BrdfInputs inputs;
    inputs.normal = s.normal;
#ifdef ORTHOGRAPHIC
    inputs.to_eye = camera_back;
#else
    inputs.to_eye = normalize_or_zero(-position);
#endif
    inputs.diffuse = s.color.rgb * (1.0 - s.metallic);
    inputs.f0 = mix(vec3(0.04), s.color.rgb, s.metallic);  // a non-metal mirrors 4%
    inputs.alpha = max(s.roughness * s.roughness, 0.004);

    vec3 light = light_from_surroundings(inputs, s.roughness, position, face_normal);
    float openness = 1.0;
#ifdef OCCLUSION
    openness = textureLod(occlusion_picture, place_in_viewport(), 0.0).r;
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
        if (i == 0) sun *= sun_visibility(position, face_normal);
#endif
        light += sun * reflected_light(inputs, toward.xyz, toward.w);
    }

#ifdef LAMPS
    // Occlusion darkens lamplight by half as much, in place of the light that would bounce about a room.
    light += light_from_lamps(position, face_normal, inputs) * (0.5 + 0.5 * openness);
#endif
    return light;
}
