vec3 displace(vec3 position, vec3 normal, vec2 uv) {
    return position + vec3(0.08 * sin(time * 3.0 + position.y * 6.0), 0.0, 0.0);
}
