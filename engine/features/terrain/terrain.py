"""The Terrain component."""

import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from engine.assets.material import Image
from engine.ecs.hierarchy.transform import Spatial
from engine.ecs.reflect.checks import check_fields
from engine.ecs.reflect.kinds import Angle, Color, File, Vec2
from engine.errors import EngineError, require
from engine.maths.vec import Array
from engine.plugin import Checked, immutable

MAX_SAMPLES, MAX_PAINTS = 4097, 4


@immutable
@dataclass(frozen=True)
class TerrainPaint:
    """A coat of colour, times a `texture` that repeats every `tile` metres.

    It covers the earlier coats where the ground is `steeper_than` an angle and `higher_than` a height in
    the world, and as far as a `channel` of the Terrain's mask says.
    """

    color: Color = "white"
    _: KW_ONLY
    texture: Image | None = None
    tile: float = 8.0
    steeper_than: Angle | None = None
    higher_than: float | None = None
    channel: Literal["red", "green", "blue", "alpha"] | None = None

    def __post_init__(self) -> None:
        check_fields(self)
        require(self.tile > 0, f"tile must be above 0, not {self.tile}")


@dataclass(eq=False)
class Terrain(Spatial, Checked):
    """Ground that draws itself, `size` metres along X and Z around the entity. A Collider makes it solid.

    `heights[z, x]` is an array, or a greyscale picture in which white is 1. Both are multiplied by `height`.
    The array is kept as a read-only copy: assign another to change the ground.
    `paints` are up to four coats, the first of them everywhere. `mask` is a picture that lies over it all.
    """

    heights: File | np.ndarray
    size: Vec2 = (100.0, 100.0)
    _: KW_ONLY
    height: float = 1.0
    paints: Sequence[TerrainPaint] = (TerrainPaint("#6f9a4e"), TerrainPaint("#857a6c", steeper_than=0.6))
    mask: Image | None = None
    visible: bool = True
    shadows: bool = True
    layer: int = 0

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "heights" and not isinstance(value, str | os.PathLike):
            value = checked_heights(value)
        elif name == "paints":
            fits = isinstance(value, Sequence) and all(isinstance(each, TerrainPaint) for each in value)
            require(
                fits and 0 < len(value) <= MAX_PAINTS, f"Terrain.paints takes 1 to {MAX_PAINTS} TerrainPaints"
            )
            value = tuple(value)
        super().__setattr__(name, value)
        require(name != "size" or all(0 < side < 1e9 for side in self.size), "Terrain.size must be above 0")


def checked_heights(given: Any) -> Array:
    try:
        shape = np.shape(given)
        fits = len(shape) == 2 and min(shape) >= 2 and max(shape) <= MAX_SAMPLES
        require(fits, f"a Terrain's heights are a grid of 2 to {MAX_SAMPLES} a side, not of shape {shape}")
        heights = np.array(given, np.float32, order="C")
    except (TypeError, ValueError):
        raise EngineError("a Terrain's heights are rows of numbers, all of one length") from None
    require(np.isfinite(heights).all(), "a Terrain's heights must be finite")
    heights.flags.writeable = False
    return heights
