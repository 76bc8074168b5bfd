"""Ground that is a grid of heights."""

import numpy as np

from engine.maths.vec import Array


class Heightfield:
    """A grid of heights around an entity's origin. It never changes, so cache what you make from it.

    A cell is two triangles, with the diagonal from its +X to its +Z corner.
    """

    def __init__(self, heights: Array, size: tuple[float, float]) -> None:
        self.heights = heights
        """In metres, as float32, indexed by `[z, x]`."""
        self.size = size
        """Its length in metres along X and Z."""

    def heights_at(self, u: Array, v: Array) -> Array:
        """The heights of the surface at many places. `u` and `v` run from 0 to 1 along X and Z."""
        heights = self.heights
        rows, columns = heights.shape
        x = u.clip(0, 1) * (columns - 1)
        z = v.clip(0, 1) * (rows - 1)
        j = x.astype(int).clip(max=columns - 2)
        i = z.astype(int).clip(max=rows - 2)
        x = x - j
        z = z - i
        right = heights[i, j + 1]
        below = heights[i + 1, j]
        on_near_triangle = heights[i, j] * (1 - x - z) + right * x + below * z
        on_far_triangle = heights[i + 1, j + 1] * (x + z - 1) + right * (1 - z) + below * (1 - x)
        surface: Array = np.where(x + z <= 1, on_near_triangle, on_far_triangle)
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
