"""What the GPU is told of each instance. Python's columns and GLSL's inputs both come from here."""

PLACED = ("to_x", "to_y", "to_z", "in_tint")
"""The vec4s of every instance: the three columns of its matrix, relative to the eye, and a linear colour."""
EXTRA = ("in_values", "in_finish", "in_glow", "in_window", "in_marks")
"""A second row, which only the draws that need it fill and read: the entity's ShaderValues; metallic,
roughness and the normal map's strength; an emissive colour and a sprite's roll; a scale and an offset for the
UVs; and where its bones and morph weights are on the shelf, with the two halves of its entity's id."""
VERTEX = {
    "in_position": 3,
    "in_normal": 3,
    "in_uv": 2,
    "in_color": 4,
    "in_bones": 4,
    "in_weights": 4,
    "in_morphs": 2,
}
LOCATIONS = {name: location for location, name in enumerate([*VERTEX, *PLACED, *EXTRA])}
COLUMNS = {name: slice(4 * k, 4 * k + 4) for row in (PLACED, EXTRA) for k, name in enumerate(row)}
PLACED_WIDTH, EXTRA_WIDTH = 4 * len(PLACED), 4 * len(EXTRA)
TINT = COLUMNS["in_tint"].start
VALUES, FINISH, GLOW, WINDOW, MARKS = (COLUMNS[name].start for name in EXTRA)
ID_HALF = 1 << 24
"""A float holds so many whole numbers."""
GLSL = "\n".join(
    f"layout(location = {at}) in vec{VERTEX.get(name, 4)} {name};" for name, at in LOCATIONS.items()
)
