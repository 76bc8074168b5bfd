"""What a walkable surface is made from: the baked scenery, and the things that modify it afterward."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.kernels import Array
from engine.plugin import immutable, layer_set

from .components import Navigation

# All of these are in world space. A box's `axes` are its three edges.
OBSTACLE_BOX = np.dtype([("axes", "f8", (3, 3)), ("center", "f8", 3)])
AREA_BOX = np.dtype([("axes", "f8", (3, 3)), ("center", "f8", 3), ("cost", "f8")])
LINK_ENDS = np.dtype(
    [("start", "f8", 3), ("end", "f8", 3), ("arc", "f8"), ("cost", "f8"), ("both_ways", "f8")]
)


class AgentSize(NamedTuple):
    """Whom a surface is for, in metres."""

    radius: float
    height: float


@immutable
@dataclass(frozen=True, eq=False)
class Bake:
    """The input of a bake, not its result: the scenery as it stood, and the Navigation's settings."""

    points: np.ndarray
    triangles: np.ndarray
    """The indices of each triangle's three points."""
    solid: np.ndarray
    """For each triangle, what lies behind it: 0 for nothing, 1 for a solid's inside, 2 for earth."""
    radius: float
    height: float
    step_height: float
    max_slope: float
    cell: float | None
    layers: tuple[int, ...] | None = None
    transient_count: int = 0
    """So many of the triangles, at the end, are those of Transient entities."""
    outlives_transients: bool = False
    """Whether it comes from a saved game, which left those entities out."""
    shells_stamp: int = 0
    """A hash of the Shells that navigation follows, as they were then. It is 0 for none."""

    @cached_property
    def stamp(self) -> int:
        """A hash of all that the surface depends on. It is never 0, which stands for no bake."""
        numbers = np.array([self.radius, self.height, self.step_height, self.max_slope, self.cell or 0])
        return 1 + digest(self.points, self.triangles, self.solid, numbers)

    def suits(self, settings: Navigation) -> bool:
        """Whether it was made for this resource, and the resource hasn't been edited since."""
        return (
            settings._bake == self.stamp
            and layers_of(settings) == self.layers
            and settings.radius == self.radius
            and settings.height == self.height
            and settings.step_height == self.step_height
            and settings.max_slope == self.max_slope
            and settings.cell == self.cell
        )


class SurfaceModifiers(NamedTuple):
    """The active Obstacles, the NavigationAreas and the active NavigationLinks, each in id order."""

    obstacles: Array
    """An OBSTACLE_BOX for each."""
    areas: Array
    """An AREA_BOX for each."""
    links: Array
    """A LINK_ENDS for each."""


def layers_of(settings: Navigation) -> tuple[int, ...] | None:
    """Its layers, checked and in their standard form."""
    return None if settings.layers is None else layer_set(settings.layers)


def digest(*arrays: Array) -> int:
    """A hash of the arrays' bytes, which is the same in every run."""
    return zlib.crc32(b"|".join(array.tobytes() for array in arrays))
