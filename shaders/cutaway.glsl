// Fades what stands between the camera and its Cutaway's target. Every edge is a ramp, so nothing pops.
// engine/graphics/render/passes/cutaway.py fills in the block.

// How much of a surface is the floor under the target, from 0 to 1. `from_feet` leads to this pixel.
float cutaway_floor(vec3 from_feet, vec3 normal, vec3 to_eye) {
    float is_low = 1.0 - smoothstep(0.05, 0.3, from_feet.y);
    float is_under_feet = 1.0 - smoothstep(0.15, 0.4, dot(from_feet, normal));  // its plane is, as a slope's is
    // Stairs and rough ground rise no more steeply than 45 degrees, and stay below the line of sight to the feet.
    float toward_eye = max(dot(from_feet.xz, to_eye.xz), 0.0) / max(dot(to_eye.xz, to_eye.xz), 1e-6);
    float ceiling = min(toward_eye * to_eye.y, length(from_feet.xz));
    float is_below_sight = 1.0 - smoothstep(0.05, 0.3, from_feet.y - ceiling);
    return max(is_low, smoothstep(0.5, 0.65, normal.y) * max(is_under_feet, is_below_sight));
}

// How much of this pixel is left, from 0 to 1.
float cutaway_opacity() {
    // The triangle's own normal, on the side that is seen. A depth pass has no other.
    vec3 normal = normalize_or_zero(cross(dFdx(v_position), dFdy(v_position)));
    vec3 offset = v_position - cutaway_center;
    vec3 to_eye = mix(-cutaway_center, camera_back * -dot(cutaway_center, camera_back), is_orthographic);
    float eye_distance = max(length(to_eye), 1e-6);
    vec3 axis = to_eye / eye_distance;
    float along = dot(offset, axis);

    // The opening is a cone from the eye, so that it is one circle on the screen.
    float narrowing = mix(max(1.0 - along / eye_distance, 1e-6), 1.0, is_orthographic);
    float is_inside = 1.0 - smoothstep(0.6, 1.0, length(offset - axis * along) / (cutaway_radius * narrowing));

    // From above, a tall wall just beyond the target is nearer than it is. So what counts is to be on the
    // camera's side of it over the ground, or else to be a roof over its head.
    float over_ground = dot(offset.xz, axis.xz) / max(length(axis.xz), 0.1);
    float is_roof = smoothstep(0.2, 0.5, normal.y) * smoothstep(-0.1, 0.2, offset.y - cutaway_half_height);
    float is_in_front = max(smoothstep(0.0, 0.3, over_ground), is_roof * smoothstep(0.0, 0.3, along));

    vec3 feet_to_center = vec3(0.0, cutaway_half_height, 0.0);
    float is_floor = cutaway_floor(offset + feet_to_center, normal, to_eye + feet_to_center);
    return 1.0 - v_may_fade * cutaway_strength * is_inside * is_in_front * (1.0 - is_floor);
}

// A 4x4 Bayer matrix. Dropping the pixels whose opacity is under it fades a solid thing with no sorting.
float cutaway_threshold() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    int mixed = pixel.x ^ pixel.y;
    int rank = (mixed & 1) << 3 | (pixel.y & 1) << 2 | (mixed & 2) | (pixel.y & 2) >> 1;
    return (float(rank) + 0.5) / 16.0;
}
