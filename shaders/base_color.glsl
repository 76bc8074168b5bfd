// A material's base colour, shared by the surface and shadow passes.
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
    vec4 color = vec4(1.0);
#ifdef BASE_COLOR
    color = base_color;
#endif
#ifdef TEXTURE
    color *= texture(texture_map, uv);
#endif
    return color;
}
