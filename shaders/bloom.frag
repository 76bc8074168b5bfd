#version 330 core
// Four bilinear taps: run down a chain of halving pictures and back up, they make a wide blur.
in vec2 uv;
uniform sampler2D picture;
uniform float spread, gain;
out vec4 out_color;

void main() {
    vec2 reach = spread / vec2(textureSize(picture, 0));
    vec3 sum = texture(picture, uv + reach).rgb + texture(picture, uv - reach).rgb
        + texture(picture, uv + vec2(reach.x, -reach.y)).rgb + texture(picture, uv + vec2(-reach.x, reach.y)).rgb;
    out_color = vec4(sum * 0.25 * gain, 0.0);
}
