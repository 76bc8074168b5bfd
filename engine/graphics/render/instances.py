"""What the GPU is told about each vertex and instance, declared once for both Python and GLSL.

An instance is one or two rows of float32. Every instance has a *placed* row. Only the draws that need the
*extra* row fill and read it.
"""

from engine.maths.vec import V3, Array

VERTEX = {
    "in_position": 3,
    "in_normal": 3,
    "in_uv": 2,
    "in_color": 4,
    "in_joints": 4,
    "in_weights": 4,
    "in_lookups": 3,
}
"""The inputs of a vertex, each with its count of numbers.

`in_lookups` has the index of its first morph delta, the count of those, and its section of the model.
"""
PLACED = ("to_x", "to_y", "to_z", "in_tint")
"""The vec4 inputs in the placed row."""
EXTRA = ("in_values", "in_finish", "in_glow", "in_window", "in_marks")
"""The vec4 inputs in the extra row."""

PLACED_WIDTH = 4 * len(PLACED)
EXTRA_WIDTH = 4 * len(EXTRA)
LOCATIONS = {name: location for location, name in enumerate([*VERTEX, *PLACED, *EXTRA])}
PLACED_LOCATIONS = [LOCATIONS[name] for name in PLACED]
EXTRA_LOCATIONS = [LOCATIONS[name] for name in EXTRA]
GLSL = "\n".join(
    f"layout(location = {location}) in vec{VERTEX.get(name, 4)} {name};"
    for name, location in LOCATIONS.items()
)
"""The declarations of all the inputs, which a shader gets with `#include INPUTS`."""


def _columns(row: tuple[str, ...], first: str, last: str = "") -> slice:
    """The columns of one input, or of the inputs from `first` to `last`."""
    return slice(4 * row.index(first), 4 * row.index(last or first) + 4)


# The columns of the placed row.
MATRIX = _columns(PLACED, "to_x", "to_z")
"""The first three columns of the world matrix, whose translation is relative to the eye."""
TINT = _columns(PLACED, "in_tint")
"""A linear colour with its alpha."""
TILE = TINT.stop - 1
"""What casts a shadow has no use for that alpha, and has the number of its tile of the shadow map there."""
SPARED = TILE
"""For a camera, that alpha is negated if a Cutaway must leave the instance whole."""

# The columns of the extra row.
SHADER_VALUES = _columns(EXTRA, "in_values")
"""The entity's ShaderValues."""
MATERIAL_NUMBERS = _columns(EXTRA, "in_finish", "in_window")
"""Metallic, roughness, the normal map's strength and alpha; an emissive colour; and the UV window."""
MATERIAL_ALPHA = _columns(EXTRA, "in_finish").stop - 1
MESH_GLOW = MATERIAL_ALPHA
"""Only a shadow reads that alpha, so a camera has `Mesh.glow` there, as the number 0xRRGGBB."""
SPRITE_ROLL = _columns(EXTRA, "in_glow").stop - 1
HIDDEN_TEXEL = SPRITE_ROLL
"""Where the bits of a mesh's hidden sections start in the texture of poses, or -1 if it hides none."""
UV_WINDOW = _columns(EXTRA, "in_window")
"""A scale for the UVs, and then an offset."""
JOINTS_TEXEL = _columns(EXTRA, "in_marks").start
"""Where the instance's joint matrices start in the texture of poses."""
MORPHS_TEXEL = JOINTS_TEXEL + 1
"""Where its morph weights start there."""
ENTITY_LOW = JOINTS_TEXEL + 2
ENTITY_HIGH = JOINTS_TEXEL + 3

BITS_PER_NUMBER = 16
"""Each number at a HIDDEN_TEXEL has the bits of so many sections, lowest first."""
ID_HALF = 1 << 24
"""A float32 is exact for whole numbers up to this, so an entity's id is sent as two digits in this base."""


def matrix_row(placed: Array, instance: int, row: int) -> V3:
    """In a kernel, an axis of an instance's matrix, or for row 3 its origin."""
    return placed[instance, row], placed[instance, 4 + row], placed[instance, 8 + row]
