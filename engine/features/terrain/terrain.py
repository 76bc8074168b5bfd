"""The Terrain component, and its paints."""

import math
import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from engine import Angle, Color, EngineError, File, Vec2
from engine.kernels import Array
from engine.plugin import VEC2, Checked, Image, Spatial, check_fields, immutable, require

MAX_SAMPLES = 4097
"""The most heights along one side of the grid."""
MAX_PAINTS = 8
SLOPE_BLEND = 0.07
"""A paint fades in over so many radians on each side of its least slope. coats.glsl has the same number."""
HEIGHT_BLEND = 0.5
"""And over so many metres on each side of its least height."""
MaskChannel: TypeAlias = Literal["red", "green", "blue", "alpha", "red2", "green2", "blue2", "alpha2"]
MASK_CHANNELS: tuple[MaskChannel, ...] = get_args(MaskChannel)
_MAX_SIZE = 1e9


@immutable
@dataclass(frozen=True)
class TerrainPaint:
    """A coat of paint on a Terrain. It covers the earlier coats wherever all of its conditions hold."""

    color: Color = "white"
    """Its colour, which tints the texture if it has one."""
    _: KW_ONLY
    texture: Image | None = None
    """A picture that repeats over the ground."""
    normal_map: Image | None = None
    """A picture of normals, with green up as in glTF, which repeats as the texture does."""
    normal_strength: float = 1.0
    """Scales the slopes of `normal_map`."""
    tile: float = 8.0
    """The metres after which its pictures repeat."""
    steeper_than: Angle | None = None
    """It covers only ground that slopes by more than this."""
    higher_than: float | None = None
    """It covers only ground above this height in the world."""
    channel: MaskChannel | None = None
    """It covers the ground only as far as this channel of the Terrain's `mask` says, or with a 2, `mask2`."""

    def __post_init__(self) -> None:
        check_fields(self)
        require(math.isfinite(self.normal_strength), f"normal_strength can't be {self.normal_strength}")
        require(self.tile > 0, f"tile must be above 0, not {self.tile}")


@dataclass(eq=False)
class Terrain(Spatial, Checked):
    """Ground from a grid of heights around the entity. It draws itself, and a Collider makes it solid."""

    heights: File | np.ndarray
    """An array indexed by `[z, x]`, or a greyscale picture in which white is 1.

    The array is kept as a read-only copy: assign another to change the ground.
    """
    size: Vec2 = (100.0, 100.0)
    """Its length in metres along X and Z."""
    _: KW_ONLY
    height: float = 1.0
    """Multiplies all of the heights."""
    paints: Sequence[TerrainPaint] = (TerrainPaint("#6f9a4e"), TerrainPaint("#857a6c", steeper_than=0.6))
    """One to eight coats of paint. The first is everywhere."""
    mask: Image | None = None
    """A picture that lies over the whole ground, whose channels say where paints go."""
    mask2: Image | None = None
    """Another, for the channels "red2", "green2", "blue2" and "alpha2"."""
    visible: bool = True
    """Whether it is drawn."""
    shadows: bool = True
    """Whether it casts shadows."""
    layer: int = 0
    """A Camera may see only some layers."""

    def __setattr__(self, name: str, value: object) -> None:
        if name == "heights" and not isinstance(value, str | os.PathLike):
            value = checked_heights(value)
        elif name == "paints":
            value = _checked_paints(value)
        elif name == "size":
            _check_size(value)
        super().__setattr__(name, value)


def _check_size(size: object) -> None:
    try:
        sides = VEC2.check(size)
    except EngineError:  # Checked will refuse it, and name the field.
        return
    require(all(0 < side < _MAX_SIZE for side in sides), "Terrain.size must be above 0")


def _checked_paints(paints: object) -> tuple[TerrainPaint, ...]:
    coats = tuple(paints) if isinstance(paints, Sequence) else ()
    are_paints = all(isinstance(coat, TerrainPaint) for coat in coats)
    require(
        are_paints and 0 < len(coats) <= MAX_PAINTS, f"Terrain.paints takes 1 to {MAX_PAINTS} TerrainPaints"
    )
    return coats


def checked_heights(grid: object) -> Array:
    """A read-only float32 copy of a grid of heights."""
    try:
        shape = np.asarray(grid).shape
        fits = len(shape) == 2 and min(shape) >= 2 and max(shape) <= MAX_SAMPLES
        require(fits, f"a Terrain's heights are a grid of 2 to {MAX_SAMPLES} a side, not of shape {shape}")
        heights = np.array(grid, np.float32, order="C")
    except (TypeError, ValueError):
        raise EngineError("a Terrain's heights are rows of numbers, all of one length") from None
    require(np.isfinite(heights).all(), "a Terrain's heights must be finite")
    heights.flags.writeable = False
    return heights
