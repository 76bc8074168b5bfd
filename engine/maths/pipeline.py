"""Following one vertex from its model to the screen, to show what each matrix of the pipeline does."""

from dataclasses import dataclass

import numpy as np

from engine.errors import require_choice
from engine.maths import vec
from engine.maths.matrices import DepthRange
from engine.maths.vec import Array, Vector


@dataclass(frozen=True, eq=False)
class VertexTrace:
    """A vertex in each space that it passes through on its way to the screen."""

    model: Array
    """In its model's space, as it was given."""
    world: Array
    """In world space."""
    view: Array
    """In the camera's space."""
    clip: Array
    """In clip space, as (x, y, z, w)."""
    normalised: Array
    """In normalised device coordinates, which are `clip` divided by its w. They are NaN if w is 0."""
    pixel: Array
    """In pixels, from the top left corner of the picture."""
    clipped: bool
    """Whether it is outside the volume that the camera sees."""


def trace_vertex(
    vertex: Vector,
    world: Array,
    view: Array,
    projection: Array,
    size: tuple[float, float],
    *,
    depth: DepthRange = "opengl",
) -> VertexTrace:
    """Take `vertex` through three matrices to a picture of `size` pixels.

    `depth` is the projection's convention, which decides where the near plane clips.
    """
    require_choice("depth", depth, ("opengl", "direct3d"))
    model = np.array([*vec.of(vertex, "vertex"), 1.0])
    in_world = model @ world
    in_view = in_world @ view
    clip = in_view @ projection
    x, y, z, w = clip
    normalised = clip[:3] / w if w else np.full(3, np.nan)
    y_down = normalised[:2] * (1, -1)
    pixel = (y_down + 1) / 2 * size
    near_z = -w if depth == "opengl" else 0
    is_visible = w > 0 and abs(x) <= w and abs(y) <= w and near_z <= z <= w
    return VertexTrace(model[:3], in_world[:3], in_view[:3], clip, normalised, pixel, not is_visible)
