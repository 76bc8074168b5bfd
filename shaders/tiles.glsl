// Drawing into a shadow map. That is a grid of tiles: a row of cascades, or a row of six faces for each lamp.
// Each instance names its tile, as engine/graphics/render/sources/volumes.py numbers them, so one call fills many.

// From a position relative to a lamp to the clip space of one face. lamps.glsl has the same constants.
vec4 project_to_face(vec3 position, int face, float range) {
    const float near_share = 0.002;
    const float inset = 0.96;
    int axis = face % 3;
    vec3 in_face = position;
    if (axis == 0) in_face = position.yzx;
    if (axis == 1) in_face = position.zxy;
    float ahead = face < 3 ? in_face.z : -in_face.z;
    float depth = ahead * ((1.0 + near_share) / (1.0 - near_share)) - range * (2.0 * near_share / (1.0 - near_share));
    return vec4(in_face.xy * inset, depth, ahead);
}

// A position in the clip space of the whole map. It also cuts off whatever would spill out of the tile.
vec4 project_to_tile(vec3 position, int tile) {
    const int first_lamp_tile = 4;
    vec4 clip;
    vec2 cell;
    vec2 cells;
    if (tile < first_lamp_tile) {
        clip = cascade_projections[tile] * vec4(position, 1.0);
        cell = vec2(float(tile), 0.0);
        cells = vec2(cascade_count, 1.0);
    } else {
        int face = (tile - first_lamp_tile) % 6;
        int row = (tile - first_lamp_tile) / 6;
        clip = project_to_face(position, face, lamp_row_ranges[row >> 2][row & 3]);
        cell = vec2(float(face), float(row));
        cells = vec2(6.0, lamp_row_count);
    }
    // Constant indices give this array its size. Drivers differ on how it may be declared again.
    gl_ClipDistance[0] = clip.w + clip.x;
    gl_ClipDistance[1] = clip.w - clip.x;
    gl_ClipDistance[2] = clip.w + clip.y;
    gl_ClipDistance[3] = clip.w - clip.y;
    clip.xy = (clip.xy + (2.0 * cell + 1.0 - cells) * clip.w) / cells;
    return clip;
}
