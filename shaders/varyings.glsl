// What surface.vert gives the fragment shaders. It defines PASSED as `out`, and they define it as `in`.
PASSED vec3 v_position;   // relative to the camera
PASSED vec3 v_normal;     // not of unit length
PASSED vec2 v_uv;
PASSED vec4 v_color;      // the vertex's
flat PASSED vec4 v_tint;  // the instance's
#ifdef VALUES
flat PASSED vec4 v_values;
#endif
#ifdef VARIED
flat PASSED vec3 v_finish;    // in place of the uniform `finish`
flat PASSED vec3 v_emissive;  // in place of `emissive_color`
#endif
#ifdef GLOWING
flat PASSED vec3 v_mesh_glow;
#endif
#ifdef CUTAWAY
flat PASSED float v_may_fade;  // 0 for the target's family, and 1 for all else
#endif
#ifdef ENTITIES
flat PASSED vec2 v_entity;  // the two halves of its id
#endif
#ifdef ALPHA_DECAL
flat PASSED mat3 v_to_decal;  // from the world's axes to those of the decal's unit cube
flat PASSED vec3 v_decal_origin;
#endif
#ifdef LAYERED
flat PASSED vec4 v_layer_bits;  // of the layers that a decal paints, 16 to a number; negative for all
#endif
