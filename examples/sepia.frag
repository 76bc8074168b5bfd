#version 330 core
in vec2 uv;
uniform sampler2D picture;
uniform float split;
out vec4 color;

void main() {
    color = texture(picture, uv);
    if (uv.x > split) color.rgb = dot(color.rgb, vec3(0.3, 0.6, 0.1)) * vec3(1.0, 0.85, 0.6);
}
