uniform float stripes;

void surface(inout Surface s) {
    bool red = fract(s.uv.y * stripes - 0.25) < 0.5;
    s.color.rgb = red ? vec3(0.9, 0.03, 0.05) : vec3(0.9);
}
