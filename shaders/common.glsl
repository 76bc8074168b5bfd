// What every 3D pass shares. Positions are relative to the camera, along the world's axes.
// engine/render/view_block.py fills this block: keep the two in step.
layout(std140) uniform ViewBlock {
    mat4 view_projection;
    vec4 camera_right;      // w: half the view's width at 1 m
    vec4 camera_up;         // w: half its height
    vec4 camera_back;       // w: 1 if orthographic
    vec4 camera_position;   // w: game time in seconds
    vec4 lens;              // near, 1 / log2(far / near), and the viewport's size in pixels
    vec4 sky_zenith, sky_horizon, sky_ground;  // linear; what shiny things reflect
    vec4 ambient_up, ambient_down;
    vec4 fog_color;
    vec4 air;               // fog's start, 1 / its depth, exposure, number of lamps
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
    clip.z = 0.5 * clip.w - 1.5 * lens.x;  // clips at near only: float32 can't place far
#endif
    return clip;
}

float log_depth(float w) { return log2(w / lens.x) * lens.y; }

// The curve is a least-squares fit of 1.055 c^(1/2.4) - 0.055, within 0.03 of a byte, that needs no pow.
vec3 to_srgb(vec3 c) {
    c = clamp(c, 0.0, 1.0);
    vec3 half_power = sqrt(c), quarter = sqrt(half_power);
    vec3 curve = half_power * (1.112048 - 0.324828 * quarter) + 0.200507 * quarter + 0.077557 * c - 0.065229;
    return mix(12.92 * c, curve, step(0.0031308, c));
}

vec3 unit(vec3 v) { return v * inversesqrt(max(dot(v, v), 1e-36)); }
