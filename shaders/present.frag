#version 330 core
in vec2 uv;
uniform sampler2D picture;
out vec4 out_color;

void main() {
#if defined(FLIPPED)
    out_color = vec4(texture(picture, FLIPPED).rgb, 1.0);
#elif defined(STRETCHED)
    out_color = vec4(texture(picture, uv).rgb, 1.0);
#else
    out_color = vec4(texelFetch(picture, ivec2(gl_FragCoord.xy), 0).rgb, 1.0);
#endif
}
