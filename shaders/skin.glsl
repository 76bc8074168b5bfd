// Deforms a vertex by its morph targets, and then by its bones. engine/graphics/render/skins.py fills the lists.

// Two items for each target that moves a vertex: the change to its position, and the change to its normal.
// The w of each is the target's number.
uniform sampler2D morph_list;

#ifdef MORPHS
void apply_morphs(inout vec3 position, inout vec3 normal) {
    int first = int(in_lookups.x);
    int count = int(in_lookups.y);
    int weights_start = int(in_marks.y);
    for (int i = first; i < first + count; i++) {
        vec4 offset = list_item(morph_list, 2 * i);
        int target = int(offset.w);
        float weight = list_item(pose_list, weights_start + (target >> 2))[target & 3];
        position += offset.xyz * weight;
        normal += list_item(morph_list, 2 * i + 1).xyz * weight;
    }
}
#endif

void skin(inout vec3 position, inout vec3 normal) {
#ifdef MORPHS
    apply_morphs(position, normal);
#endif
    // x, y and z are the columns of the weighted sum of the bones' matrices.
    int bones_start = int(in_marks.x);
    vec4 x = vec4(0.0);
    vec4 y = vec4(0.0);
    vec4 z = vec4(0.0);
    for (int i = 0; i < INFLUENCES; i++) {
        int bone = bones_start + 3 * int(in_joints[i]);
        x += list_item(pose_list, bone) * in_weights[i];
        y += list_item(pose_list, bone + 1) * in_weights[i];
        z += list_item(pose_list, bone + 2) * in_weights[i];
    }
    vec4 point = vec4(position, 1.0);
    position = vec3(dot(x, point), dot(y, point), dot(z, point));

    // The cofactor matrix keeps a normal right under any scale, but reverses it if the matrix mirrors.
    vec3 cofactor_x = cross(y.xyz, z.xyz);
    vec3 cofactor_y = cross(z.xyz, x.xyz);
    vec3 cofactor_z = cross(x.xyz, y.xyz);
    normal = vec3(dot(cofactor_x, normal), dot(cofactor_y, normal), dot(cofactor_z, normal));
    bool is_mirrored = dot(x.xyz, cofactor_x) < 0.0;
    normal = normalize_or_zero(is_mirrored ? -normal : normal);
}
