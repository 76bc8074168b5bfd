// A material's base colour, shared by the surface and shadow passes.
uniform vec4 base_color;
uniform vec2 tiling;
uniform float alpha_cutoff;
uniform sampler2D texture_map;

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

vec4 color_at(vec2 uv) {
#ifdef TEXTURE
    return base_color * texture(texture_map, uv);
#else
    return base_color;
#endif
}
