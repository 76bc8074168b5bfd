// What surface.vert gives the fragment shaders. PASSED is `out` there, and `in` in those.
PASSED vec3 v_position;
PASSED vec3 v_normal;
PASSED vec2 v_uv;
PASSED vec4 v_color;
flat PASSED vec4 v_tint;
#ifdef VALUES
flat PASSED vec4 v_values;
#endif
#ifdef VARIED
flat PASSED vec3 v_finish, v_glow;
#endif
#ifdef ENTITIES
flat PASSED vec2 v_entity;
#endif
#ifdef ALPHA_DECAL
flat PASSED mat3 v_to_decal;
flat PASSED vec3 v_decal_origin;
#endif
