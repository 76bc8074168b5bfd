// Ripples, which flatten with distance so that they don't shimmer.
void surface(inout Surface s) {
    vec2 p = s.position.xz;
    float a = p.y * 0.55 + 2.0 * sin(p.x * 0.09 + time * 0.3) + time * 1.1;
    float b = p.y * 0.23 - p.x * 0.11 + 1.5 * sin(p.y * 0.05) - time * 0.7;
    float calm = 1.0 / (1.0 + 2.0 * fwidth(a));
    s.normal = normalize(vec3(0.03 * sin(b) * calm, 1.0, (0.035 * sin(a) + 0.03 * cos(b)) * calm));
}
