#version 330 core
in vec2 uv;
uniform sampler2D picture;
uniform sampler2D depth;
out vec4 color;

void main() {
    float haze = 0.6 * smoothstep(5.0, 12.0, texture(depth, uv).r);
    color = vec4(mix(texture(picture, uv).rgb, vec3(1.0, 0.8, 0.6), haze), 1.0);
}
