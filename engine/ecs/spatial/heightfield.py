"""Ground that is a grid of heights."""

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Floats, SingleRows
from engine.maths.vec import Array


class Heightfield:
    """A grid of heights around an entity's origin. It never changes, so cache what you make from it.

    A cell is two triangles, with the diagonal from its +X to its +Z corner.
    """

    def __init__(self, heights: Array, size: tuple[float, float]) -> None:
        self.heights: Array = np.ascontiguousarray(heights, np.float32)
        """In metres, as float32, indexed by `[z, x]`."""
        self.size = size
        """Its length in metres along X and Z."""

    def heights_at(self, u: Array, v: Array) -> Array:
        """The heights of the surface at many places. `u` and `v` run from 0 to 1 along X and Z."""
        u, v = np.broadcast_arrays(u, v)
        surface = np.empty(u.shape)
        _find_heights(self.heights, u.astype(float).ravel(), v.astype(float).ravel(), surface.ravel())
        return surface

    def slopes(self, u: float, v: float) -> tuple[float, float]:
        """How fast the height rises with `u` and with `v`, at one place."""
        height = self.heights.item
        rows, columns = self.heights.shape
        x = u * (columns - 1)
        z = v * (rows - 1)
        j = min(max(int(x), 0), columns - 2)
        i = min(max(int(z), 0), rows - 2)
        far = x - j + z - i > 1  # 1 on the cell's far triangle, and 0 on its near one
        rise_along_x = height(i + far, j + 1) - height(i + far, j)
        rise_along_z = height(i + 1, j + far) - height(i, j + far)
        return rise_along_x * (columns - 1), rise_along_z * (rows - 1)


def height_on_grid(heights: Array, u: float, v: float) -> float:
    """The height of a Heightfield's surface at one place, from its `heights`. A kernel may call it."""
    last_row: int = heights.shape[0] - 1
    last_column: int = heights.shape[1] - 1
    x = min(max(u, 0.0), 1.0) * last_column
    z = min(max(v, 0.0), 1.0) * last_row
    j = min(max(int(x), 0), last_column - 1)
    i = min(max(int(z), 0), last_row - 1)
    x -= j
    z -= i
    right = float(heights[i, j + 1])
    below = float(heights[i + 1, j])
    if x + z <= 1:
        return float(heights[i, j]) * (1 - x - z) + right * x + below * z
    return float(heights[i + 1, j + 1]) * (x + z - 1) + right * (1 - z) + below * (1 - x)


@kernel
def _find_heights(heights: SingleRows, u: Floats, v: Floats, surface: Floats) -> None:
    for index in range(len(surface)):
        surface[index] = height_on_grid(heights, u[index], v[index])
