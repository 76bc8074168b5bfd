// The surface shader of a Terrain with more than four coats of paint, a second mask or a normal map.
// Its pictures are layers of two arrays, so it needs only four texture units.
#include "coats.glsl"

const int MAX_PAINTS = 8;
const float FAINTEST = 0.002;  // A coat that shows less than this is not read.

uniform int paint_count;
uniform vec4 paint_colors[MAX_PAINTS];     // linear
uniform vec4 paint_rules[MAX_PAINTS];      // as coat_cover takes them
uniform vec4 paint_channels[MAX_PAINTS];   // 1 for the coat's channel of the mask, and 0 for the others
uniform vec4 paint_channels2[MAX_PAINTS];  // the same for the second mask
uniform vec3 paint_layers[MAX_PAINTS];     // the texture's layer, the normal map's (-1 for none), its strength
uniform highp sampler2DArray paint_textures, paint_normals;
uniform sampler2D paint_mask, paint_mask2;

// One way of laying pictures on the ground, in metres. Derivatives can't be taken once the coats branch.
struct PaintProjection {
    vec2 uv;
    vec2 uv_across;
    vec2 uv_up;
    vec3 right;  // where a picture's rows run on the surface
    vec3 down;
};

struct PaintSample {
    vec3 texel;
    vec3 normal;
};

PaintProjection paint_projection(vec2 uv, vec3 normal) {
    vec3 across = cross(dFdy(v_position), normal);
    vec3 along = cross(normal, dFdx(v_position));
    vec2 uv_across = dFdx(uv);
    vec2 uv_up = dFdy(uv);
    vec3 right = normalize_or_zero(across * uv_across.x + along * uv_up.x);
    vec3 down = normalize_or_zero(across * uv_across.y + along * uv_up.y);
    return PaintProjection(uv, uv_across, uv_up, right, down);
}

PaintSample sample_paint(int i, PaintProjection p, vec3 normal) {
    float repeats = paint_rules[i].z;
    vec3 layers = paint_layers[i];
    vec2 uv = p.uv * repeats;
    vec2 across = p.uv_across * repeats;
    vec2 up = p.uv_up * repeats;
    PaintSample paint = PaintSample(vec3(1.0), normal);
    if (layers.x >= 0.0) {
        paint.texel = textureGrad(paint_textures, vec3(uv, layers.x), across, up).rgb;
    }
    if (layers.y >= 0.0) {
        vec3 bump = textureGrad(paint_normals, vec3(uv, layers.y), across, up).xyz * 2.0 - 1.0;
        paint.normal = normalize_or_zero((p.right * bump.x - p.down * bump.y) * layers.z + normal * bump.z);
    }
    return paint;
}

void surface(inout Surface s) {
    vec4 mask = mask_at(paint_mask, s.uv);
    vec4 mask2 = mask_at(paint_mask2, s.uv);
    float slope = acos(clamp(s.normal.y, -1.0, 1.0));
    PaintProjection from_above = paint_projection(s.uv * terrain_size, s.normal);
    PaintProjection along_x = paint_projection(vec2(s.position.x, -s.position.y), s.normal);
    PaintProjection along_z = paint_projection(vec2(s.position.z, -s.position.y), s.normal);
    float faces_x = cliff_faces_x(s.normal);

    // The top coat goes first, so that those which it hides are not read.
    vec3 color = vec3(0.0);
    vec3 normal = vec3(0.0);
    float uncovered = 1.0;
    for (int i = paint_count - 1; i >= 0; i--) {
        float masked = dot(mask, paint_channels[i]) + dot(mask2, paint_channels2[i]);
        float cover = paint_colors[i].a * coat_cover(paint_rules[i], slope, s.position.y, masked);
        float share = uncovered * (i == 0 ? 1.0 : cover);
        if (share < FAINTEST) continue;
        uncovered -= share;
        PaintSample paint;
        if (paint_rules[i].x > CLIFF_SLOPE) {
            paint = sample_paint(i, along_x, s.normal);
            PaintSample other = sample_paint(i, along_z, s.normal);
            paint.texel = mix(paint.texel, other.texel, faces_x);
            paint.normal = mix(paint.normal, other.normal, faces_x);
        } else {
            paint = sample_paint(i, from_above, s.normal);
        }
        color += paint_colors[i].rgb * linear_texel(paint.texel) * share;
        normal += paint.normal * share;
    }
    s.color.rgb *= color;
    s.normal = normalize_or_zero(normal);
}
