#version 330 core
// Fills the triangles of the inspector's and the editor's panels, with premultiplied alpha.
in vec2 v_uv;
in vec4 v_color;
uniform sampler2D image;
out vec4 out_color;

void main() {
    vec4 color = v_color * texture(image, v_uv);
    out_color = vec4(color.rgb * color.a, color.a);
}
