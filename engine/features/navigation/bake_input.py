"""What a surface is made from."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.ecs.spatial.layers import layer_set
from engine.features.navigation.components import Navigation
from engine.maths.vec import Array
from engine.plugin import immutable


@immutable
@dataclass(frozen=True, eq=False)
class Bake:
    """The scenery as it stood, and the numbers that it was baked for."""

    points: np.ndarray
    triangles: np.ndarray
    solid: np.ndarray
    """For each triangle, what lies behind it: 0 for nothing, 1 for a solid's inside, 2 for earth."""
    radius: float
    height: float
    step_height: float
    max_slope: float
    cell: float | None
    layers: tuple[int, ...] | None = None

    @cached_property
    def stamp(self) -> int:
        numbers = np.array([self.radius, self.height, self.step_height, self.max_slope, self.cell or 0])
        return 1 + digest(self.points, self.triangles, self.solid, numbers)

    def suits(self, own: Navigation) -> bool:
        names = "radius", "height", "step_height", "max_slope", "cell"
        layers = None if own.layers is None else layer_set(own.layers)
        is_current = own._bake == self.stamp and layers == self.layers
        return is_current and all(getattr(self, name) == getattr(own, name) for name in names)


class Extras(NamedTuple):
    """A box is the twelve numbers of the map from a unit cube."""

    obstacles: Array
    areas: Array
    """Each box, then its cost."""
    links: Array
    """Start, end, arc, cost, and whether it goes both ways."""


def digest(*arrays: Array) -> int:
    return zlib.crc32(b"|".join(array.tobytes() for array in arrays))
