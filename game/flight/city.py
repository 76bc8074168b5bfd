"""The city as one mesh over one atlas."""

import numpy as np
from numpy.typing import NDArray

from engine import Geometry, maths

HEIGHTS = np.array([0, 10, 1, 3, 2, 5])
"""By kind; kind 0 is street."""
TILES, MARGIN = 11, 1 / 10
"""The atlas is a row of tiles with margins: street, then a wall and a roof for each kind."""
_CORNERS = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])


def choose_kinds(plan: NDArray[np.bool_], random: np.random.Generator) -> NDArray[np.int64]:
    return np.where(plan, random.integers(1, len(HEIGHTS), plan.shape), 0)


def build_city(kinds: NDArray[np.int64]) -> Geometry:
    """A square on top of each cell, and one for each storey of wall that no neighbour hides."""
    heights = HEIGHTS[kinds]
    x, z = (axis.ravel() for axis in np.indices(kinds.shape))
    faces = [
        _squares(
            np.column_stack([x + 0.5, heights.ravel(), z + 0.5]), (0, 1, 0), (0, 0, -1), 2 * kinds.ravel()
        )
    ]
    around, storeys = np.pad(heights, 1), np.arange(HEIGHTS.max())
    for dx, dz in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        beside = np.roll(around, (-dx, -dz), (0, 1))[1:-1, 1:-1]
        x, z, y = np.nonzero((beside[..., None] <= storeys) & (storeys < heights[..., None]))
        centres = np.column_stack([x + 0.5 + dx / 2, y + 0.5, z + 0.5 + dz / 2])
        faces.append(_squares(centres, (dx, 0, dz), (0, 1, 0), 2 * kinds[x, z] - 1))
    positions, uvs = (np.concatenate(part) for part in zip(*faces, strict=True))
    # Drawn from the middle outward, with the streets last, fewer hidden pixels get shaded.
    middles = positions.reshape(-1, 4, 3).mean(axis=1)
    outward = maths.hypot(*(middles[:, ::2] - np.divide(kinds.shape, 2)).T) + 1000 * (middles[:, 1] == 0)
    return Geometry(
        positions, (4 * outward.argsort(kind="stable")[:, None] + (0, 1, 2, 0, 2, 3)).ravel(), uvs=uvs
    )


def _squares(
    centres: NDArray[np.float64], normal: tuple[int, ...], up: tuple[int, ...], tiles: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    offsets = (_CORNERS[:, :1] - 0.5) * np.cross(up, normal) + (0.5 - _CORNERS[:, 1:]) * up
    inside = MARGIN + _CORNERS * (1 - 2 * MARGIN)
    uvs = (inside + np.outer(tiles, (1, 0))[:, None]) / (TILES, 1)
    return (centres[:, None] + offsets).reshape(-1, 3), uvs.reshape(-1, 2)
