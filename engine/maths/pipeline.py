"""One vertex, followed from its model to the screen."""

from dataclasses import dataclass

import numpy as np

from engine.errors import require_choice
from engine.maths import vec
from engine.maths.matrices import DepthRange
from engine.maths.vec import Array, Vector


@dataclass(frozen=True, eq=False)
class VertexTrace:
    """A vertex in each space. `pixel` counts from the top left corner of the picture."""

    model: Array
    world: Array
    view: Array
    clip: Array
    normalised: Array
    pixel: Array
    clipped: bool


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
    pixel = (normalised[:2] * (1, -1) + 1) / 2 * size
    inside = w > 0 and abs(x) <= w and abs(y) <= w and (-w if depth == "opengl" else 0) <= z <= w
    return VertexTrace(model[:3], in_world[:3], in_view[:3], clip, normalised, pixel, not inside)
