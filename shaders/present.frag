#version 330 core
// Copies a finished picture into the window, or into a RenderTexture.
in vec2 uv;
uniform sampler2D picture;
out vec4 out_color;

void main() {
#if defined(MIRRORED)
    vec3 color = texture(picture, vec2(1.0 - uv.x, 1.0 - uv.y)).rgb;
#elif defined(FLIPPED)
    vec3 color = texture(picture, vec2(uv.x, 1.0 - uv.y)).rgb;  // a texture's first row is its top
#elif defined(STRETCHED)
    vec3 color = texture(picture, uv).rgb;
#else
    vec3 color = texelFetch(picture, ivec2(gl_FragCoord.xy), 0).rgb;
#endif
    out_color = vec4(color, 1.0);
}
