// On llvmpipe, a fragment shader pays dearly for each uniform that it reads, and next to nothing for
// a flat input. So for draws with few vertices, the vertex shader relays the uniforms as flat outputs.
//
// Both stages include this file. The vertex shader defines RELAY as `out`, and RELAY_SENDS to get relay().
// The fragment shader defines RELAY as `in`, and gets macros that make each uniform's name mean its copy.
flat RELAY vec3 r_camera_back;
flat RELAY vec4 r_camera_position_and_time;
flat RELAY vec4 r_numbers;  // four floats share an input, since a shader may have few inputs
flat RELAY vec4 r_base_color;
flat RELAY vec4 r_finish;
flat RELAY vec3 r_ambient_up;
flat RELAY vec3 r_ambient_down;
flat RELAY vec3 r_fog_color;
flat RELAY vec3 r_emissive_color;
flat RELAY vec2 r_tiling;
#if SUNS > 0
flat RELAY vec4 r_sun_toward[SUNS];
flat RELAY vec3 r_sun_color[SUNS];
#endif
#ifdef CASCADES
flat RELAY mat3 r_shadow_rotation;
flat RELAY vec4 r_shadow_scale[CASCADES];
flat RELAY vec4 r_shadow_offset[CASCADES];
#endif

#ifdef RELAY_SENDS
void relay() {
    r_camera_back = camera_back;
    r_camera_position_and_time = vec4(camera_position, game_time);
    r_numbers = vec4(fog_start, fog_per_metre, picture_exposure, lamp_count);
    r_base_color = base_color;
    r_finish = finish;
    r_ambient_up = ambient_up;
    r_ambient_down = ambient_down;
    r_fog_color = fog_color;
    r_emissive_color = emissive_color;
    r_tiling = tiling;
#if SUNS > 0
    for (int i = 0; i < SUNS; i++) {
        r_sun_toward[i] = sun_toward[i];
        r_sun_color[i] = sun_color[i].rgb;
    }
#endif
#ifdef CASCADES
    r_shadow_rotation = mat3(shadow_rotation);
    for (int i = 0; i < CASCADES; i++) {
        r_shadow_scale[i] = shadow_scale[i];
        r_shadow_offset[i] = shadow_offset[i];
    }
#endif
}
#else
#define camera_back r_camera_back
#define camera_position r_camera_position_and_time.xyz
#define game_time r_camera_position_and_time.w
#define fog_start r_numbers.x
#define fog_per_metre r_numbers.y
#define picture_exposure r_numbers.z
#define lamp_count r_numbers.w
#define base_color r_base_color
#define finish r_finish
#define ambient_up r_ambient_up
#define ambient_down r_ambient_down
#define fog_color r_fog_color
#define emissive_color r_emissive_color
#define tiling r_tiling
#define shadow_rotation r_shadow_rotation
#define shadow_scale r_shadow_scale
#define shadow_offset r_shadow_offset
#if SUNS > 0
#define sun_toward r_sun_toward
#define sun_color r_sun_color
#endif
#endif
