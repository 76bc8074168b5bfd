#version 330 core
#include "material.glsl"
#include "base_color.glsl"

in vec2 v_uv;

void main() {
#ifdef ALPHA_MASK
    if (color_at(wrap_uv(v_uv)).a < alpha_cutoff) discard;
#endif
}
