// The atlas's alpha is 0 on glass and lamps. Each pane is lit or dark by its place in the city.
void surface(inout Surface s) {
    vec3 pane = floor((s.position - s.normal * 0.01) * 4.0);
    float chance = fract(fract(dot(pane, vec3(0.1031, 0.2973, 0.4137))) * fract(dot(pane, vec3(0.371, 0.113, 0.719))) * 37.0);
    float glass = 1.0 - s.color.a, lit = max(step(0.55, chance) * (2.2 * chance - 0.9), s.normal.y);
    s.emissive = s.color.rgb * glass * lit * 1.15;
    s.color.rgb = mix(s.color.rgb, vec3(0.03, 0.035, 0.08), glass);
}
