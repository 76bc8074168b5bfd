"""The city as one mesh over one atlas."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine import Geometry, maths

Array = NDArray[np.float64]

HEIGHTS = np.array([0, 10, 1, 3, 2, 5])
"""The storeys of each kind of building. Kind 0 is street."""
TILES = 11
"""The atlas is a row of tiles: street, then a wall and a roof for each kind."""
MARGIN = 1 / 10
"""The share of a tile, on each side, that is not drawn."""
_CORNERS = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
"""A square's texture coordinates, anticlockwise from the bottom left."""
_TWO_TRIANGLES = (0, 1, 2, 0, 2, 3)


class Squares(NamedTuple):
    """Faces of the city, with four vertices each."""

    positions: Array
    uvs: Array


def choose_kinds(plan: NDArray[np.bool_], random: np.random.Generator) -> NDArray[np.int64]:
    """A random kind for each of a plan's buildings."""
    return np.where(plan, random.integers(1, len(HEIGHTS), plan.shape), 0)


def build_city(kinds: NDArray[np.int64]) -> Geometry:
    """A square on top of each cell, and one for each storey of wall that no neighbour hides."""
    parts = [_tops(kinds)]
    for dx, dz in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        parts.append(_walls(kinds, dx, dz))
    positions = np.concatenate([part.positions for part in parts])
    uvs = np.concatenate([part.uvs for part in parts])

    # Drawn from the middle outward, with the streets last, fewer hidden pixels get shaded.
    x, y, z = positions.reshape(-1, 4, 3).mean(axis=1).T
    from_middle = maths.hypot(x - kinds.shape[0] / 2, z - kinds.shape[1] / 2)
    order = (from_middle + 1000 * (y == 0)).argsort(kind="stable")
    indices = 4 * order[:, None] + _TWO_TRIANGLES
    return Geometry(positions, indices.ravel(), uvs=uvs)


def _tops(kinds: NDArray[np.int64]) -> Squares:
    """The roofs and the streets."""
    x, z = np.indices(kinds.shape).reshape(2, -1)
    centers = np.column_stack([x + 0.5, HEIGHTS[kinds].ravel(), z + 0.5])
    return _squares(centers, normal=(0, 1, 0), up=(0, 0, -1), tiles=2 * kinds.ravel())


def _walls(kinds: NDArray[np.int64], dx: int, dz: int) -> Squares:
    """The storeys that can be seen from one direction."""
    heights = HEIGHTS[kinds]
    neighbour_heights = np.roll(np.pad(heights, 1), (-dx, -dz), (0, 1))[1:-1, 1:-1]
    storeys = np.arange(HEIGHTS.max())
    is_exposed = (neighbour_heights[..., None] <= storeys) & (storeys < heights[..., None])
    x, z, y = np.nonzero(is_exposed)
    centers = np.column_stack([x + 0.5 + dx / 2, y + 0.5, z + 0.5 + dz / 2])
    return _squares(centers, normal=(dx, 0, dz), up=(0, 1, 0), tiles=2 * kinds[x, z] - 1)


def _squares(
    centers: Array, normal: tuple[int, ...], up: tuple[int, ...], tiles: NDArray[np.int64]
) -> Squares:
    right = np.cross(up, normal)
    offsets = (_CORNERS[:, :1] - 0.5) * right + (0.5 - _CORNERS[:, 1:]) * up
    positions = centers[:, None] + offsets
    within_tile = MARGIN + _CORNERS * (1 - 2 * MARGIN)
    uvs = (within_tile + np.outer(tiles, (1, 0))[:, None]) / (TILES, 1)
    return Squares(positions.reshape(-1, 3), uvs.reshape(-1, 2))
