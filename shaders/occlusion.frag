#version 330 core
// Screen-space ambient occlusion: how open each point is, judged from the depths around it.
// Each pixel of a 4x4 block samples other neighbours, so a second pass, with BLUR, averages over such a block.
#include "common.glsl"

in vec2 uv;
uniform sampler2D scene_depth;        // in metres
uniform sampler2D occlusion_picture;  // the first pass's output
uniform float radius;                 // in metres
out float out_open;

const float FARTHEST = 1e12;  // the depth of an empty pixel is cut to this, so that its square is finite
const int SAMPLES = 10;
const float GOLDEN_ANGLE = 2.399963;
const float FULL_TURN = 6.283185;

ivec2 within_picture(ivec2 texel) {
    return clamp(texel, ivec2(0), textureSize(scene_depth, 0) - 1);
}

float depth_at(ivec2 texel) {
    return min(texelFetch(scene_depth, within_picture(texel), 0).r, FARTHEST);
}

// The point that shows at a texel, in the camera's space.
vec3 point_at(ivec2 texel) {
    vec2 place = (vec2(texel) + 0.5) / vec2(textureSize(scene_depth, 0));
    return unproject_to_camera(place, depth_at(texel));
}

// The way that the surface runs, toward whichever neighbour is nearer in depth: the other may be past an edge.
vec3 tangent_at(ivec2 texel, ivec2 direction) {
    vec3 middle = point_at(texel);
    vec3 forward = point_at(texel + direction) - middle;
    vec3 backward = middle - point_at(texel - direction);
    return abs(forward.z) < abs(backward.z) ? forward : backward;
}

vec3 normal_at(ivec2 texel) {
    ivec2 inner = clamp(texel, ivec2(1), textureSize(scene_depth, 0) - 2);  // so that it has four neighbours
    return normalize_or_zero(cross(tangent_at(inner, ivec2(1, 0)), tangent_at(inner, ivec2(0, 1))));
}

// Samples lie on a spiral. Each darkens the point by how far it rises above the surface, unless it is far away.
float openness(ivec2 texel) {
    vec3 here = point_at(texel);
    vec3 normal = normal_at(texel);
    float height = float(textureSize(scene_depth, 0).y);
    float metres_per_texel = 2.0 * view_half_height * mix(-here.z, orthographic_scale, is_orthographic) / height;
    float reach = min(radius / metres_per_texel, 0.25 * height);
    float pattern = float(((texel.x & 3) * 5 + (texel.y & 3) * 12) & 15) / 16.0;  // differs over a 4x4 block

    float hidden = 0.0;
    for (int i = 0; i < SAMPLES; i++) {
        float angle = GOLDEN_ANGLE * float(i) + FULL_TURN * pattern;
        float share = (float(i) + fract(7.0 * pattern)) / float(SAMPLES);
        ivec2 other = texel + ivec2(round(vec2(cos(angle), sin(angle)) * (1.0 + reach * share)));
        vec3 offset = point_at(within_picture(other)) - here;
        float rise = max(dot(normalize_or_zero(offset), normal) - 0.1, 0.0);
        float radii_squared = dot(offset, offset) / (radius * radius);
        hidden += rise * max(1.0 - 0.5 * radii_squared, 0.0);
    }
    return max(1.0 - 0.3 * hidden, 0.0);
}

// The mean over a 4x4 block. Texels at another depth count for little, so that edges stay sharp.
float blurred_openness(ivec2 texel) {
    float depth = depth_at(texel);
    float sum = 0.0;
    float total_weight = 0.0;
    for (int i = 0; i < 16; i++) {
        ivec2 other = within_picture(texel + ivec2(i & 3, i >> 2) - 2);
        float gap = abs(depth_at(other) - depth) / (0.5 * radius + 0.02 * depth);
        float weight = max(1.0 - gap, 1e-4);
        sum += texelFetch(occlusion_picture, other, 0).r * weight;
        total_weight += weight;
    }
    return sum / total_weight;
}

void main() {
#ifdef BLUR
    out_open = blurred_openness(ivec2(gl_FragCoord.xy));
#else
    out_open = openness(ivec2(gl_FragCoord.xy));
#endif
}
