// What a material makes of one pixel, before any light. Shadows and depth use it too, for their alpha.
#define PASSED in
#include "varyings.glsl"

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

uniform sampler2D texture_map, metallic_roughness_map, normal_map, occlusion_map, emissive_map;

#ifdef USER_FRAGMENT
#define time game_time
#ifdef VALUES
#define values v_values
#else
#define values vec4(0.0)
#endif
#include USER_FRAGMENT
#endif

vec2 wrap_uv(vec2 uv) {
    uv *= tiling;
#ifdef MIRROR_U
    uv.x = 1.0 - abs(mod(uv.x, 2.0) - 1.0);
#endif
#ifdef MIRROR_V
    uv.y = 1.0 - abs(mod(uv.y, 2.0) - 1.0);
#endif
    return uv;
}

// Tangents come from how the UVs change across the screen, so meshes need not store any.
vec3 bumped(vec3 n, vec3 position, vec2 raw, vec2 uv, float strength) {
    vec3 across = cross(dFdy(position), n), along = cross(n, dFdx(position));
    vec3 right = unit(across * dFdx(raw).x + along * dFdy(raw).x);
    vec3 down = unit(across * dFdx(raw).y + along * dFdy(raw).y);
    vec3 bump = texture(normal_map, uv).xyz * 2.0 - 1.0;
#ifdef DOUBLE_SIDED
    strength *= gl_FrontFacing ? 1.0 : -1.0;
#endif
    return unit((right * bump.x - down * bump.y) * strength + n * bump.z);
}

vec3 own_normal() {
#ifdef FACETED
    return unit(cross(dFdx(v_position), dFdy(v_position)));
#elif defined(DOUBLE_SIDED)
    return unit(v_normal) * (gl_FrontFacing ? finish.w : -finish.w);
#else
    return unit(v_normal) * finish.w;
#endif
}

Surface read_surface(vec3 position, vec3 normal, vec2 raw) {
    vec3 place = position + camera_position, numbers = finish.xyz;
#ifdef VARIED
    numbers = v_finish;
#endif
#ifdef TRIPLANAR
    // The colour blends the views along the three axes. The other maps take the nearest of them.
    vec2 from_x = -place.zy * vec2(sign(normal.x), 1.0), from_z = place.xy * vec2(sign(normal.z), -1.0);
    vec3 share = pow(abs(normal) + 1e-6, vec3(8.0));
    share /= share.x + share.y + share.z;
    raw = share.x > max(share.y, share.z) ? from_x : share.y > share.z ? place.xz : from_z;
#endif
    vec2 uv = wrap_uv(raw);
    Surface s = Surface(place, normal, uv, v_tint, numbers.x, numbers.y, 1.0, vec3(0.0));
#if defined(BASE_COLOR) && !defined(VARIED)
    s.color *= base_color;
#endif
#if defined(TEXTURE) && defined(TRIPLANAR)
    s.color *= texture(texture_map, wrap_uv(from_x)) * share.x + texture(texture_map, wrap_uv(place.xz)) * share.y
        + texture(texture_map, wrap_uv(from_z)) * share.z;
#elif defined(TEXTURE)
    s.color *= texture(texture_map, uv);
#endif
#if defined(EMISSIVE) && defined(VARIED)
    s.emissive = v_glow;
#elif defined(EMISSIVE)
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
    s.normal = bumped(normal, position, raw, uv, numbers.z);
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
    return s;
}
