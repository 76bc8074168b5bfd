// What a material makes of one pixel, before any light. depth.frag uses it too, for the alpha of cut-outs.
#define PASSED in
#include "varyings.glsl"

// This is what a game's own `surface` function is given to change.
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

uniform sampler2D texture_map;
uniform sampler2D metallic_roughness_map;
uniform sampler2D normal_map;
uniform sampler2D occlusion_map;
uniform sampler2D emissive_map;

#ifdef USER_FRAGMENT
#define time game_time
#ifdef VALUES
#define values v_values
#else
#define values vec4(0.0)
#endif
#include USER_FRAGMENT
#endif

#ifdef LOG_DEPTH
void write_log_depth() {
    float depth = log_depth(1.0 / gl_FragCoord.w);
    if (depth > 1.0) discard;  // past the far plane, at which project() couldn't clip
    gl_FragDepth = depth;
}
#endif

// Applies the material's tiling, and its mirrored wrapping. The sampler does the other kinds of wrapping.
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
vec3 with_normal_map(vec3 normal, vec3 position, vec2 mesh_uv, vec2 wrapped_uv, float strength) {
    vec3 across = cross(dFdy(position), normal);
    vec3 along = cross(normal, dFdx(position));
    vec3 right = normalize_or_zero(across * dFdx(mesh_uv).x + along * dFdy(mesh_uv).x);
    vec3 down = normalize_or_zero(across * dFdx(mesh_uv).y + along * dFdy(mesh_uv).y);
    vec3 bump = texture(normal_map, wrapped_uv).xyz * 2.0 - 1.0;
#ifdef DOUBLE_SIDED
    strength *= gl_FrontFacing ? 1.0 : -1.0;
#endif
    return normalize_or_zero((right * bump.x - down * bump.y) * strength + normal * bump.z);
}

// The mesh's own unit normal, on the side that is seen.
vec3 geometry_normal() {
#ifdef FACETED
    return normalize_or_zero(cross(dFdx(v_position), dFdy(v_position)));
#else
    float side = finish.w;  // a mirrored instance's normals arrive reversed
#ifdef DOUBLE_SIDED
    side = gl_FrontFacing ? side : -side;
#endif
    return normalize_or_zero(v_normal) * side;
#endif
}

// `position` is relative to the camera.
Surface read_surface(vec3 position, vec3 normal, vec2 mesh_uv) {
    vec3 world_position = position + camera_position;
#ifdef VARIED
    vec3 numbers = v_finish;
#else
    vec3 numbers = finish.xyz;
#endif
    float metallic = numbers.x;
    float roughness = numbers.y;
    float normal_strength = numbers.z;

#ifdef TRIPLANAR
    // The colour blends projections along the three axes. The other maps take the one that counts for most.
    vec2 uv_along_x = -world_position.zy * vec2(sign(normal.x), 1.0);
    vec2 uv_along_y = world_position.xz;
    vec2 uv_along_z = world_position.xy * vec2(sign(normal.z), -1.0);
    vec3 share = pow(abs(normal) + 1e-6, vec3(8.0));
    share /= share.x + share.y + share.z;
    mesh_uv = share.y > share.z ? uv_along_y : uv_along_z;
    if (share.x > max(share.y, share.z)) mesh_uv = uv_along_x;
#endif
    vec2 uv = wrap_uv(mesh_uv);
    Surface s = Surface(world_position, normal, uv, v_tint, metallic, roughness, 1.0, vec3(0.0));

#if defined(BASE_COLOR) && !defined(VARIED)
    s.color *= base_color;  // with VARIED, it is already in the tint
#endif
#if defined(TEXTURE) && defined(TRIPLANAR)
    s.color *= texture(texture_map, wrap_uv(uv_along_x)) * share.x
        + texture(texture_map, wrap_uv(uv_along_y)) * share.y
        + texture(texture_map, wrap_uv(uv_along_z)) * share.z;
#elif defined(TEXTURE)
    s.color *= texture(texture_map, uv);
#endif
#if defined(EMISSIVE) && defined(VARIED)
    s.emissive = v_emissive;
#elif defined(EMISSIVE)
    s.emissive = emissive_color;
#endif
#ifdef VERTEX_COLORS
    s.color *= v_color;
#endif
#ifdef METALLIC_ROUGHNESS_MAP
    vec4 packed_finish = texture(metallic_roughness_map, uv);  // in glTF's channels
    s.metallic *= packed_finish.b;
    s.roughness *= packed_finish.g;
#endif
#ifdef NORMAL_MAP
    s.normal = with_normal_map(normal, position, mesh_uv, uv, normal_strength);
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
