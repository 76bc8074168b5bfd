// Point and spot lights. A few are in the ViewBlock, and every pixel tries them all. With CELLS there are many,
// and a pixel tries those that engine/graphics/render/passes/lamp_grid.py lists for its cell of the view.
uniform sampler2D lamp_list;
uniform sampler2DShadow lamp_shadow_map;

#ifdef LAMP_ROWS
// The share of a lamp's light that reaches a point. The lamp's row of the shadow map has the six faces of a
// cube: +X, +Y, +Z, -X, -Y, -Z. tiles.glsl draws them with the same constants.
float lamp_visibility(vec3 from_lamp, vec3 normal, float inverse_range, float row) {
    const float near_share = 0.002;  // the near plane, as a share of the lamp's range
    const float inset = 0.96;        // the share of a face that its 90 degrees fill, leaving room for the filter
    // Lifting the point by the filter's reach keeps a surface from shading itself.
    from_lamp += normal * length(from_lamp) * (2.0 + LAMP_TAPS) / LAMP_SIDE;

    // The longest axis chooses the face. It becomes z, and the other two run across the face.
    vec3 size = abs(from_lamp);
    float axis = size.y > size.z ? 1.0 : 2.0;
    if (size.x > max(size.y, size.z)) axis = 0.0;
    vec3 in_face = from_lamp;
    if (axis == 0.0) in_face = from_lamp.yzx;
    if (axis == 1.0) in_face = from_lamp.zxy;
    float face = axis + (in_face.z < 0.0 ? 3.0 : 0.0);

    float ahead = abs(in_face.z);
    float depth = (1.0 - near_share / (ahead * inverse_range)) / (1.0 - near_share);
    vec2 center = in_face.xy / ahead * (0.5 * inset) + 0.5 + vec2(face, row);  // in faces
    float lit = 0.0;
    for (int x = 0; x < LAMP_TAPS; x++) {
        for (int y = 0; y < LAMP_TAPS; y++) {
            vec2 texels_off = vec2(x, y) - 0.5 * (LAMP_TAPS - 1);
            vec2 tap = (center + texels_off / LAMP_SIDE) / vec2(6.0, LAMP_ROWS);
            lit += textureLod(lamp_shadow_map, vec3(tap, depth), 0.0);
        }
    }
    return lit / (LAMP_TAPS * LAMP_TAPS);
}
#endif

// What one lamp adds. `place`, `color` and `axis` are as lamp_position, lamp_color and lamp_axis in the ViewBlock.
vec3 light_from_lamp(vec4 place, vec4 color, vec4 axis, vec3 position, vec3 face_normal, BrdfInputs inputs) {
    float inverse_range_squared = place.w;
    float cone_bias = color.w;
    float shadow_row = axis.w;

    vec3 to_lamp = place.xyz - position;
    vec3 direction = normalize_or_zero(to_lamp);
    float distance_squared = dot(to_lamp, to_lamp);
    float share_squared = distance_squared * inverse_range_squared;
    float fade = max(1.0 - share_squared * share_squared, 0.0);
    float cone = clamp(cone_bias - dot(direction, axis.xyz), 0.0, 1.0);
    float strength = fade * cone * cone / max(distance_squared, 0.01);
#ifdef LAMP_ROWS
    if (strength > 0.0 && shadow_row >= 0.0) {
        strength *= lamp_visibility(-to_lamp, face_normal, sqrt(inverse_range_squared), shadow_row);
    }
#endif
    return color.rgb * strength * reflected_light(inputs, direction, 1.0);
}

#ifdef CELLS
// The index in lamp_list of the cell that this pixel's point is in.
int lamp_cell(vec3 position) {
    float depth = max(-dot(position, camera_back), 1e-6);
    float slab = log2(depth) * cell_scale.x + cell_scale.y;
    ivec3 cell = clamp(ivec3(vec3(place_in_viewport() * vec2(CELLS.xy), slab)), ivec3(0), CELLS - 1);
    return (cell.z * CELLS.y + cell.y) * CELLS.x + cell.x;
}
#endif

vec3 light_from_lamps(vec3 position, vec3 face_normal, BrdfInputs inputs) {
    vec3 light = vec3(0.0);
#ifdef CELLS
    vec4 cell = list_item(lamp_list, lamp_cell(position));
    int first = int(cell.x);
    int count = int(cell.y);
    for (int i = first; i < first + count * LAMP_TEXELS; i += LAMP_TEXELS) {
        vec4 place = list_item(lamp_list, i);
        vec4 color = list_item(lamp_list, i + 1);
        vec4 axis = LAMP_TEXELS > 2 ? list_item(lamp_list, i + 2) : vec4(0.0);
        light += light_from_lamp(place, color, axis, position, face_normal, inputs);
    }
#else
    for (int i = 0; i < int(lamp_count); i++) {
        light += light_from_lamp(lamp_position[i], lamp_color[i], lamp_axis[i], position, face_normal, inputs);
    }
#endif
    return light;
}
