// A material's numbers.
uniform vec4 base_color;
uniform vec4 finish;  // metallic, roughness, the normal map's strength, and -1 if mirrored
uniform vec3 emissive_color;
uniform vec2 tiling;
uniform float alpha_cutoff;
