// A material's numbers, which engine/graphics/render/material_binding.py sets. Colours are linear.
uniform vec4 base_color;
uniform vec4 finish;  // metallic, roughness, the normal map's strength, and -1 for a mirrored instance or else 1
uniform vec3 emissive_color;
uniform vec2 tiling;
uniform float alpha_cutoff;
