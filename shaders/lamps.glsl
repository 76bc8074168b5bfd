// Point and spot lights: all of a few, or those that engine/render/passes/lamps.py lists for this cell.
uniform sampler2D lamp_shelf;
uniform sampler2DShadow lamp_shadow_map;

#ifdef LAMP_ROWS
// `way` is from the lamp. engine/render/passes/lamp_shadows.py draws the faces.
float lamplit(vec3 way, vec3 normal, float per_metre, float row) {
    way += normal * length(way) * (2.0 + LAMP_TAPS) / LAMP_SIDE;
    vec3 size = abs(way);
    float axis = size.x > max(size.y, size.z) ? 0.0 : size.y > size.z ? 1.0 : 2.0;
    vec3 turned = axis == 0.0 ? way.yzx : axis == 1.0 ? way.zxy : way;
    float ahead = abs(turned.z), depth = (1.0 - 0.002 / (ahead * per_metre)) / 0.998;
    vec2 at = turned.xy / ahead * 0.48 + 0.5 + vec2(axis + (turned.z < 0.0 ? 3.0 : 0.0), row);
    float lit = 0.0;
    for (int x = 0; x < LAMP_TAPS; x++)
        for (int y = 0; y < LAMP_TAPS; y++) {
            vec2 tap = (at + (vec2(x, y) - 0.5 * (LAMP_TAPS - 1)) / LAMP_SIDE) / vec2(6.0, LAMP_ROWS);
            lit += textureLod(lamp_shadow_map, vec3(tap, depth), 0.0);
        }
    return lit / (LAMP_TAPS * LAMP_TAPS);
}
#endif

vec3 lamplight(vec3 position, vec3 face_normal, vec3 diffuse, vec3 f0, float a, vec3 n, vec3 v) {
    vec3 light = vec3(0.0);
#ifdef CELLS
    float slab = log2(max(-dot(position, camera_back), 1e-6)) * cell_scale.x + cell_scale.y;
    vec2 place = (gl_FragCoord.xy - viewport_corner) / viewport_size;
    ivec3 cell = clamp(ivec3(vec3(place * vec2(CELLS.xy), slab)), ivec3(0), CELLS - 1);
    ivec2 listed = ivec2(item(lamp_shelf, (cell.z * CELLS.y + cell.y) * CELLS.x + cell.x).xy);
    for (int i = listed.x; i < listed.x + listed.y * LAMP_TEXELS; i += LAMP_TEXELS) {
        vec4 at = item(lamp_shelf, i), color = item(lamp_shelf, i + 1);
        vec4 axis = LAMP_TEXELS > 2 ? item(lamp_shelf, i + 2) : vec4(0.0);
#else
    for (int i = 0; i < int(lamp_count); i++) {
        vec4 at = lamp_position[i], color = lamp_color[i], axis = lamp_axis[i];
#endif
        vec3 toward = at.xyz - position, l = unit(toward);
        float squared = dot(toward, toward), reach = squared * at.w;
        float cone = clamp(color.w - dot(l, axis.xyz), 0.0, 1.0);
        float strength = max(1.0 - reach * reach, 0.0) * cone * cone / max(squared, 0.01);
#ifdef LAMP_ROWS
        if (strength > 0.0 && axis.w >= 0.0) strength *= lamplit(-toward, face_normal, sqrt(at.w), axis.w);
#endif
        light += color.rgb * strength * reflected(diffuse, f0, a, n, v, l, 1.0);
    }
    return light;
}
