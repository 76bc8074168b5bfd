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
    vec2 viewport_size;   float fog_per_metre;  float sky_light;
    vec2 view_shift;      vec2 viewport_corner;    // the slopes of a mirror's view's middle; pixels
    vec2 cell_scale;      float shadows_begin;  float parallel_size;  // log2(depth) to a cell; metres a slope
    vec4 sky_turn;          // a panorama's cosine, sine and intensity
    vec4 sun_toward[4];     // w: strength of its highlights
    vec4 sun_color[4];
    mat4 shadow_rotation;
    vec4 shadow_scale[4];   // w: a texel, in metres
    vec4 shadow_offset[4];  // w: the depth at which the cascade ends
    vec4 lamp_position[16]; // w: 1 / range squared
    vec4 lamp_color[16];    // w: the cone's bias
    vec4 lamp_axis[16];     // the cone's axis, times its sharpness; w: its row of shadows, or -1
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

vec4 item(sampler2D shelf, int i) { return texelFetch(shelf, ivec2(i & 2047, i >> 11), 0); }

// The point that shows at a place in the viewport, from 0 to 1, along the camera's right, up and back.
vec3 seen_at(vec2 place, float depth) {
    vec2 slope = (2.0 * place - 1.0) * vec2(view_half_width, view_half_height) + view_shift;
    return vec3(slope * mix(depth, parallel_size, is_orthographic), -depth);
}

// Where a direction is on a picture of latitudes and longitudes.
vec2 on_globe(vec3 way) {
    vec2 level = vec2(way.x * sky_turn.x - way.z * sky_turn.y, way.z * sky_turn.x + way.x * sky_turn.y);
    return vec2(0.5 + 0.15915494 * atan(level.x, 1e-20 - level.y), 0.31830989 * acos(clamp(way.y, -1.0, 1.0)));
}

#ifdef FILMIC
// A toe, a steeper middle and a long shoulder, on each channel; a third of the way back to the true hue.
vec3 curve(vec3 c) { vec3 p = c * sqrt(sqrt(c)); return p / (p + 0.4); }

vec3 tone_map(vec3 c) {
    c = max(c, 0.0);
    float peak = max(max(c.r, c.g), max(c.b, 1e-6));
    c = mix(c, vec3(peak), peak / (peak + 60.0));
    return 1.04 * mix(curve(c), c * curve(vec3(peak)) / peak, 0.35);
}
#else
// Leaves colours below 0.7 alone, and bends brighter ones toward white without clipping.
vec3 tone_map(vec3 c) {
    float peak = max(max(c.r, c.g), max(c.b, 1e-6)), over = max(peak - 0.7, 0.0);
    float shown = peak - over + 0.3 * over / (over + 0.3);
    return mix(c * shown / peak, vec3(shown), over * over / (over * over + 16.0));
}
#endif

// What is brighter than white, in its own hue, for the bloom.
vec3 glow_of(vec3 color) {
    float peak = max(max(color.r, color.g), max(color.b, 1.0));
    return sqrt(max(color, 0.0) / peak) * min(sqrt(peak) - 1.0, 3.0);
}
