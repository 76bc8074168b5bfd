#version 330 core
// How open each point is, from the depths around it. With BLUR, the mean of that over its 4x4 pattern.
#include "common.glsl"

in vec2 uv;
uniform sampler2D scene_depth, occlusion_picture;
uniform float radius;
out float out_open;

vec3 point(ivec2 texel) {
    ivec2 size = textureSize(scene_depth, 0);
    float depth = texelFetch(scene_depth, clamp(texel, ivec2(0), size - 1), 0).r;
    return seen_at((vec2(texel) + 0.5) / vec2(size), min(depth, 1e12));
}

vec3 nearer(vec3 a, vec3 b) { return abs(a.z) < abs(b.z) ? a : b; }

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy), size = textureSize(scene_depth, 0);
    vec3 here = point(at);
#ifdef BLUR
    vec2 sum = vec2(0.0);
    for (int i = 0; i < 16; i++) {
        ivec2 other = clamp(at + ivec2(i & 3, i >> 2) - 2, ivec2(0), size - 1);
        float gap = abs(min(texelFetch(scene_depth, other, 0).r, 1e12) + here.z) / (0.5 * radius - 0.02 * here.z);
        sum += vec2(texelFetch(occlusion_picture, other, 0).r, 1.0) * max(1.0 - gap, 1e-4);
    }
    out_open = sum.x / sum.y;
#else
    ivec2 inner = clamp(at, ivec2(1), size - 2);
    vec3 middle = point(inner);
    vec3 normal = unit(cross(nearer(point(inner + ivec2(1, 0)) - middle, middle - point(inner - ivec2(1, 0))),
                             nearer(point(inner + ivec2(0, 1)) - middle, middle - point(inner - ivec2(0, 1)))));
    float metres = 2.0 * view_half_height * mix(-here.z, parallel_size, is_orthographic) / float(size.y);
    float reach = min(radius / metres, 0.25 * float(size.y)), hidden = 0.0;
    float pattern = float((at.x & 3) * 5 + (at.y & 3) * 12 & 15) / 16.0;
    for (int i = 0; i < 10; i++) {
        float angle = 2.399963 * float(i) + 6.283185 * pattern, share = (float(i) + fract(7.0 * pattern)) / 10.0;
        ivec2 other = at + ivec2(round(vec2(cos(angle), sin(angle)) * (1.0 + reach * share)));
        vec3 offset = point(clamp(other, ivec2(0), size - 1)) - here;
        float far = dot(offset, offset) / (radius * radius);
        hidden += max(dot(unit(offset), normal) - 0.1, 0.0) * max(1.0 - 0.5 * far, 0.0);
    }
    out_open = max(1.0 - 0.3 * hidden, 0.0);
#endif
}
