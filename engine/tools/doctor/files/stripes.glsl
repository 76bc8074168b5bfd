uniform sampler2D first, second;

void surface(inout Surface s) {
    float stripe = step(0.5, fract(2.0 * s.uv.y));
    s.color.rgb = mix(texture(first, s.uv).rgb, texture(second, s.uv).rgb, stripe);
}
