#version 330 core
// Each instance is a segment, widened on the screen into a quad, since core OpenGL has no wide lines.
#include "common.glsl"

in vec3 start;
in vec3 end;
in vec4 color;
uniform float width;  // in pixels
flat out vec4 v_color;

// Cut off the part of a segment in clip space that is behind the near plane, where it has no place on the screen.
void clip_to_near_plane(inout vec4 first, inout vec4 second) {
    float first_ahead = first.z + first.w;
    float second_ahead = second.z + second.w;
    if ((first_ahead < 0.0) == (second_ahead < 0.0)) return;
    vec4 crossing = mix(first, second, first_ahead / (first_ahead - second_ahead));
    if (first_ahead < 0.0) {
        first = crossing;
    } else {
        second = crossing;
    }
}

void main() {
    vec4 first = project(start);
    vec4 second = project(end);
    clip_to_near_plane(first, second);

    vec2 span = (second.xy / second.w - first.xy / first.w) * viewport_size;
    vec2 along = normalize_or_zero(vec3(span, 0.0)).xy;
    vec2 across = vec2(-along.y, along.x);
    int side = (gl_VertexID & 1) * 2 - 1;
    vec4 corner = gl_VertexID < 2 ? first : second;
    corner.xy += across * side * width / viewport_size * corner.w;
    // Move it 0.2% nearer, so that a line on a surface shows.
    corner.z -= 2e-3 * (1.0 - corner.z / corner.w) * corner.w * (1.0 - is_orthographic);
    gl_Position = corner;
    v_color = color;
}
