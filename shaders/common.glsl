// What every 3D pass shares. Positions are relative to the camera, along the world's axes.
// A "depth" is a distance in metres along the camera's forward. A "slope" is x or y divided by depth.

// LAYOUT in engine/graphics/render/view_block.py fills this block: keep the two in step.
// Each vec3 is followed by a float, which std140 packs into its padding.
layout(std140) uniform ViewBlock {
    mat4 view_projection;
    vec3 camera_right;
    float view_half_width;      // the slope of the view's right edge
    vec3 camera_up;
    float view_half_height;     // the slope of its top edge
    vec3 camera_back;
    float is_orthographic;      // 0 or 1
    vec3 camera_position;       // in world space
    float game_time;
    vec3 sky_zenith;            // the sky's three colours are linear, and are what shiny things reflect
    float skybox_levels;        // the skybox's last mipmap
    vec3 sky_horizon;
    float near_plane;
    vec3 sky_ground;
    float log_depth_scale;      // 1 / log2(far / near)
    vec3 ambient_up;            // the ambient light on a surface that faces up
    float picture_exposure;
    vec3 ambient_down;
    float lamp_count;
    vec3 fog_color;
    float fog_start;
    vec2 viewport_size;         // in pixels
    float fog_per_metre;
    float sky_light;            // the strength of the light from the background
    vec2 view_shift;            // the slopes of the view's middle, which are 0 except in a mirror
    vec2 viewport_corner;       // its bottom left, in pixels
    vec2 cell_scale;            // a scale and an offset, from log2(depth) to a slab of the lamps' grid
    float shadows_begin;        // the depth at which the first cascade starts
    float orthographic_scale;   // in an orthographic view, the metres for each unit of slope
    vec2 panorama_turn;         // the cosine and sine of its yaw
    float panorama_intensity;
    vec4 sun_toward[4];         // xyz: the direction to a directional light; w: the strength of its highlights
    vec4 sun_color[4];
    mat4 shadow_rotation;       // from the world's axes to those of the first sun
    vec4 shadow_scale[4];       // xyz: from the sun's axes to a cascade's tile; w: a texel, in metres
    vec4 shadow_offset[4];      // xyz: added after that; w: the depth at which the cascade ends
    vec4 lamp_position[16];     // w: 1 / range squared
    vec4 lamp_color[16];        // w: the cone's bias
    vec4 lamp_axis[16];         // xyz: the cone's axis, times its sharpness; w: its row of shadows, or -1
    mat4 cascade_projections[4];  // from a position to the clip space of each cascade by itself
    vec4 lamp_row_ranges[4];    // for each row of shadows, the range of its lamp, four to an item
    float cascade_count;
    float lamp_row_count;
    float cutaway_half_height;  // of its target
    float cutaway_strength;     // 1 less the opacity of what is in the way
    vec3 cutaway_center;        // the middle of its target
    float cutaway_radius;
    vec3 probe_origin;          // where the first light probe is
    float probes_per_metre;
    vec3 probe_daylight;        // the light of the sky and the suns, over what it was when the probes were baked
    float probe_intensity;
};

// A position in clip space. With LOG_DEPTH, the fragment shader must then write log_depth().
vec4 project(vec3 position) {
    vec4 clip = view_projection * vec4(position, 1.0);
#ifdef LOG_DEPTH
    clip.z = 0.5 * clip.w - 1.5 * near_plane;  // this clips at the near plane only: float32 can't place the far
#endif
    return clip;
}

// What the depth buffer holds when 24 bits of ordinary depth would be too coarse: 0 at near, and 1 at far.
float log_depth(float depth) {
    return log2(depth / near_plane) * log_depth_scale;
}

// The curve is a least-squares fit of 1.055 c^(1/2.4) - 0.055, within 0.03 of a byte, that needs no pow.
vec3 to_srgb(vec3 color) {
    color = clamp(color, 0.0, 1.0);
    vec3 root = sqrt(color);
    vec3 fourth_root = sqrt(root);
    vec3 curve = root * (1.112048 - 0.324828 * fourth_root) + 0.200507 * fourth_root + 0.077557 * color - 0.065229;
    return mix(12.92 * color, curve, step(0.0031308, color));
}

// As normalize(), but a zero vector stays zero and doesn't become NaN.
vec3 normalize_or_zero(vec3 vector) {
    return vector * inversesqrt(max(dot(vector, vector), 1e-36));
}

// An item of a ListTexture (engine/graphics/render/skins.py): a list of vec4s, in a texture 2048 texels wide.
vec4 list_item(sampler2D list, int index) {
    return texelFetch(list, ivec2(index & 2047, index >> 11), 0);
}

// The point at a depth that shows at a place in the viewport, where (0, 0) is the bottom left and (1, 1) the
// top right. The result is along the camera's right, up and back.
vec3 unproject_to_camera(vec2 place, float depth) {
    vec2 slope = (2.0 * place - 1.0) * vec2(view_half_width, view_half_height) + view_shift;
    return vec3(slope * mix(depth, orthographic_scale, is_orthographic), -depth);
}

// Where a direction is on a panorama, which is a picture of longitudes and latitudes.
vec2 panorama_uv(vec3 direction) {
    const float one_over_pi = 0.31830989;
    const float one_over_two_pi = 0.15915494;
    float x = direction.x * panorama_turn.x - direction.z * panorama_turn.y;
    float z = direction.z * panorama_turn.x + direction.x * panorama_turn.y;
    float longitude = atan(x, 1e-20 - z);  // atan(0, 0) is undefined
    float from_zenith = acos(clamp(direction.y, -1.0, 1.0));
    return vec2(0.5 + one_over_two_pi * longitude, one_over_pi * from_zenith);
}

#ifdef FILMIC
// A toe, a steeper middle and a long shoulder.
vec3 filmic_curve(vec3 color) {
    vec3 raised = color * sqrt(sqrt(color));
    return raised / (raised + 0.4);
}

// The curve on each channel shifts the hue, so the result is taken a third of the way back to the true one.
vec3 tone_map(vec3 color) {
    color = max(color, 0.0);
    float peak = max(max(color.r, color.g), max(color.b, 1e-6));
    color = mix(color, vec3(peak), peak / (peak + 60.0));  // very bright light pales toward white
    vec3 by_channel = filmic_curve(color);
    vec3 in_true_hue = color * filmic_curve(vec3(peak)) / peak;
    return 1.04 * mix(by_channel, in_true_hue, 0.35);
}
#else
// Leaves colours below 0.7 alone, and bends brighter ones toward white without clipping.
vec3 tone_map(vec3 color) {
    float peak = max(max(color.r, color.g), max(color.b, 1e-6));
    float excess = max(peak - 0.7, 0.0);
    float new_peak = peak - excess + 0.3 * excess / (excess + 0.3);
    float whiteness = excess * excess / (excess * excess + 16.0);
    return mix(color * new_peak / peak, vec3(new_peak), whiteness);
}
#endif

// What a colour gives to the bloom: as much as it is brighter than white, in its own hue.
vec3 glow_of(vec3 color) {
    float peak = max(max(color.r, color.g), max(color.b, 1.0));
    return sqrt(max(color, 0.0) / peak) * min(sqrt(peak) - 1.0, 3.0);
}
