#version 330 core
// The mean of four bilinear taps. Run down a chain of ever smaller pictures and back up, it is a wide blur.
in vec2 uv;
uniform sampler2D picture;
uniform float spread;  // from the middle to each tap, in texels
uniform float gain;
out vec4 out_color;

void main() {
    vec2 reach = spread / vec2(textureSize(picture, 0));
    vec3 sum = texture(picture, uv + reach).rgb;
    sum += texture(picture, uv - reach).rgb;
    sum += texture(picture, uv + vec2(reach.x, -reach.y)).rgb;
    sum += texture(picture, uv + vec2(-reach.x, reach.y)).rgb;
    out_color = vec4(sum * 0.25 * gain, 0.0);  // with an alpha of 0, blending adds
}
