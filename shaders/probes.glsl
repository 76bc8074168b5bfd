// Baked light, from the eight probes around a point. engine/assets/probe_grid.py describes a probe's record.
// Each probe lights only a convex piece of empty space around it, so its light passes through no wall.
uniform highp usampler2D probe_list;

struct BakedLight {
    vec3 light;      // on a matte surface
    float openness;  // from 0 indoors to 1 under an open sky
    float share;     // 1 in the grid, which falls to 0 over one cell outside it
};

uvec4 probe_texel(int index) {
    return texelFetch(probe_list, ivec2(index & 2047, index >> 11), 0);
}

// The bytes of a word, lowest first.
vec4 bytes_of(uint word) {
    return vec4(ivec4((uvec4(word) >> uvec4(0u, 8u, 16u, 24u)) & 255u));
}

// The light on one face of a probe, as a share of its peak, with its daylight as that is now.
// `shares` has red's and blue's daylight, for both of the faces along one axis.
vec3 probe_face(bool is_positive, uint positive, uint negative, uint shares) {
    vec4 face = bytes_of(is_positive ? positive : negative);
    vec2 red_and_blue = bytes_of(is_positive ? shares : shares >> 16u).xy;
    vec3 roots = vec3(red_and_blue.x, face.a, red_and_blue.y) / 255.0;
    return face.rgb * face.rgb * mix(vec3(1.0), probe_daylight, roots * roots);
}

// `position` is relative to the camera. `face_normal` is the surface's own, and `normal` has its normal map.
BakedLight baked_light(vec3 position, vec3 face_normal, vec3 normal, vec3 to_eye) {
    // The point is lifted into the space that the probes light. It goes mostly toward the eye, since no wall is
    // that way. At an antialiased edge, a pixel's middle may be behind a wall, so it goes a pixel farther.
    vec3 place = (position - probe_origin) * probes_per_metre;
    place += 0.05 * face_normal + (0.12 + min(length(fwidth(place)), 0.4)) * to_eye;
    vec3 last = vec3(PROBES - 1);
    vec3 beyond = max(max(-place, place - last), 0.0);
    place = clamp(place, vec3(0.001), last - 0.001);
    ivec3 cell = ivec3(place);
    vec3 in_cell = place - vec3(cell);
    int first = (cell.z * PROBES.y + cell.y) * PROBES.x + cell.x;

    vec3 face_shares = normal * normal;
    vec3 light = vec3(0.0);
    float openness = 0.0;
    float total = 0.0;
    for (int i = 0; i < 8; i++) {
        ivec3 corner = ivec3(i & 1, (i >> 1) & 1, i >> 2);
        int texel = 4 * (first + (corner.z * PROBES.y + corner.y) * PROBES.x + corner.x);
        uvec4 a = probe_texel(texel);      // four planes
        uvec4 b = probe_texel(texel + 1);  // the fifth, and the faces +X, +Y and +Z
        uvec4 c = probe_texel(texel + 2);  // the other faces, and a word that has the peak and the openness
        uvec4 d = probe_texel(texel + 3);  // the shares of daylight, by axis

        vec3 offset = in_cell - vec3(corner);
        vec4 point = vec4(-offset / 127.0, 1.0 / 64.0);
        float bias = dot(vec4(128.0), point);
        float to_walls = min(min(dot(bytes_of(a.x), point), dot(bytes_of(a.y), point)), dot(bytes_of(a.z), point));
        float to_clutter = min(dot(bytes_of(a.w), point), dot(bytes_of(b.x), point));
        float margin = min(to_walls, to_clutter) - bias;

        // A point that is in no probe's space takes its light from those that only clutter hides from it.
        float outside = 1.4 * sqrt(max(bias - to_walls, 0.0)) + 0.05 * max(bias - to_clutter, 0.0);
        float reach = 65536.0 * smoothstep(0.0, 0.4, margin) + exp2(-40.0 * min(outside, 2.0));
        vec3 nearness = max(1.0 - abs(offset), 0.001);
        float weight = reach * nearness.x * nearness.y * nearness.z;

        vec3 faces = face_shares.x * probe_face(normal.x > 0.0, b.y, c.x, d.x)
            + face_shares.y * probe_face(normal.y > 0.0, b.z, c.y, d.y)
            + face_shares.z * probe_face(normal.z > 0.0, b.w, c.z, d.z);
        float peak = uintBitsToFloat(c.w);  // its lowest byte is the openness
        light += weight * peak * faces;
        openness += weight * float(int(c.w & 255u));
        total += weight;
    }

    vec3 baked = light / total * (probe_intensity / (255.0 * 255.0));
    return BakedLight(baked, openness / (255.0 * total), max(1.0 - length(beyond), 0.0));
}
