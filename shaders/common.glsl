// What every 3D pass shares. Positions are relative to the camera, along the world's axes.
// engine/render/view_block.py fills this block: keep the two in step.
layout(std140) uniform ViewBlock {
    mat4 view_projection;
    vec3 camera_right;    float view_half_width;   // at 1 m
    vec3 camera_up;       float view_half_height;
    vec3 camera_back;     float is_orthographic;
    vec3 camera_position; float game_time;
    vec3 sky_zenith;      float skybox_levels;     // the sky's colours are linear; shiny things reflect them
    vec3 sky_horizon;     float near_plane;
    vec3 sky_ground;      float log_depth_scale;   // 1 / log2(far / near)
    vec3 ambient_up;      float picture_exposure;
    vec3 ambient_down;    float lamp_count;
    vec3 fog_color;       float fog_start;
    vec2 viewport_size;   float fog_per_metre;
    vec4 sun_toward[4];     // w: strength of its highlights
    vec4 sun_color[4];
    mat4 shadow_rotation;
    vec4 shadow_scale[4];   // w: a texel, in metres
    vec4 shadow_offset[4];  // w: the depth at which the cascade ends
    vec4 lamp_position[16]; // w: 1 / range squared
    vec4 lamp_color[16];    // w: the cone's bias
    vec4 lamp_axis[16];     // the cone's axis, times its sharpness
};

// Where a 24-bit depth buffer is too coarse for far / near, LOG_DEPTH stores log(distance).
vec4 project(vec3 position) {
    vec4 clip = view_projection * vec4(position, 1.0);
#ifdef LOG_DEPTH
    clip.z = 0.5 * clip.w - 1.5 * near_plane;  // clips at near only: float32 can't place far
#endif
    return clip;
}

float log_depth(float w) { return log2(w / near_plane) * log_depth_scale; }

// The curve is a least-squares fit of 1.055 c^(1/2.4) - 0.055, within 0.03 of a byte, that needs no pow.
vec3 to_srgb(vec3 c) {
    c = clamp(c, 0.0, 1.0);
    vec3 half_power = sqrt(c), quarter = sqrt(half_power);
    vec3 curve = half_power * (1.112048 - 0.324828 * quarter) + 0.200507 * quarter + 0.077557 * c - 0.065229;
    return mix(12.92 * c, curve, step(0.0031308, c));
}

vec3 unit(vec3 v) { return v * inversesqrt(max(dot(v, v), 1e-36)); }
