// Morph targets, then bones. Each instance's pose is a run of texels: three for each bone's matrix, and
// then the morph weights. engine/render/skins.py fills both textures.
uniform sampler2D pose_shelf, morph_shelf;

void skin(inout vec3 position, inout vec3 normal) {
#ifdef MORPHS
    for (int i = int(in_morphs.x); i < int(in_morphs.x) + int(in_morphs.y); i++) {
        vec4 offset = item(morph_shelf, 2 * i);
        float weight = item(pose_shelf, int(in_marks.y) + (int(offset.w) >> 2))[int(offset.w) & 3];
        position += offset.xyz * weight;
        normal += item(morph_shelf, 2 * i + 1).xyz * weight;
    }
#endif
    vec4 x = vec4(0.0), y = vec4(0.0), z = vec4(0.0);
    for (int k = 0; k < INFLUENCES; k++) {
        int at = int(in_marks.x) + 3 * int(in_bones[k]);
        x += item(pose_shelf, at) * in_weights[k];
        y += item(pose_shelf, at + 1) * in_weights[k];
        z += item(pose_shelf, at + 2) * in_weights[k];
    }
    vec4 point = vec4(position, 1.0);
    position = vec3(dot(x, point), dot(y, point), dot(z, point));
    vec3 across = cross(y.xyz, z.xyz);
    normal = vec3(dot(across, normal), dot(cross(z.xyz, x.xyz), normal), dot(cross(x.xyz, y.xyz), normal));
    normal = unit(dot(x.xyz, across) < 0.0 ? -normal : normal);
}
