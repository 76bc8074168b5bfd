#version 330 core
// Places the triangles that ImGui makes, which are in pixels from the top left.
in vec2 position;
in vec2 uv;
in vec4 color;
uniform vec2 size;  // of the window
out vec2 v_uv;
out vec4 v_color;

void main() {
    v_uv = uv;
    v_color = color;
    gl_Position = vec4((position / size * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
