// The vertex shader of a Road, which keeps it above the ground that it lies on.
// A Terrain's coarser levels are wrong by at most a 400th of their distance, so the road rises by a little more.
const float NEAR_LIFT = 0.015;
const float LIFT_PER_METRE = 1.0 / 320.0;
const float EXACT_WITHIN = 4.0;  // So near the camera, it rises no further.

vec3 displace(vec3 position, vec3 normal, vec2 uv) {
#ifdef CASTING
    return position;
#else
    vec4 point = vec4(position, 1.0);
    float range = length(vec3(dot(to_x, point), dot(to_y, point), dot(to_z, point)));
    return position + vec3(0.0, NEAR_LIFT + max(range - EXACT_WITHIN, 0.0) * LIFT_PER_METRE, 0.0);
#endif
}
