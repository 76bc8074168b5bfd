"""The Scatter component."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Annotated, TypeAlias

from engine import Angle, Color, EngineError, Entity, Material, Vec2, World
from engine.plugin import VEC2, Checked, Kind, ModelSource, Spatial, describe, require

from .terrain import MAX_PAINTS, Terrain

_LIMITS = {
    "density": (0.0, 1000.0),
    "spacing": (0.0, 1e6),
    "lean": (0.0, 1.0),
    "lift": (-1e6, 1e6),
    "margin": (-1e6, 1e6),
    "distance": (0.0, math.inf),
    "higher_than": (-math.inf, math.inf),
    "lower_than": (-math.inf, math.inf),
}
"""The least and the greatest value of each number."""
_ANGLE_LIMITS = {"turn": 360, "steeper_than": 90, "flatter_than": 90}
"""The greatest value of each angle, in degrees."""
_MAX_SIZE = 1e6
_ROUNDING = 1e-3


def _paint_numbers(numbers: object) -> tuple[int, ...]:
    if isinstance(numbers, Sequence) and all(type(n) is int and 0 <= n < MAX_PAINTS for n in numbers):
        return tuple(numbers)
    raise EngineError(f"expected a list of paints' numbers, from 0 to {MAX_PAINTS - 1}, not {numbers!r}")


_PAINT_NUMBERS_SCHEMA = {"type": "array", "items": {"type": "integer"}}
_PaintNumbers: TypeAlias = Annotated[
    Sequence[int], Kind("paint numbers", _paint_numbers, object, schema=_PAINT_NUMBERS_SCHEMA)
]


@dataclass
class Scatter(Spatial, Checked):
    """Copies of a model, strewn over a Terrain wherever all of the conditions hold.

    They are not entities. A Collider on its entity makes them solid.
    """

    model: ModelSource = "cone"
    """What is strewn. Its origin stands on the ground."""
    density: float = 0.02
    """The copies in a square metre, before `spacing` and the conditions thin them out."""
    _: KW_ONLY
    terrain: Entity | None = None
    """The Terrain's entity. With None, it is the nearest on or above this entity, or else the only one."""
    seed: int | None = None
    """It chooses the places, the sizes and the turns. With None, the name of the model's file does."""
    spacing: float = 0.0
    """No two copies are nearer than so many metres, as seen from above."""
    size: Vec2 = (0.8, 1.2)
    """The least and the greatest factor on the model's size."""
    turn: Angle = math.pi
    """Each copy is turned about its upright by up to this much, either way."""
    lean: float = 0.0
    """From 0, which stands upright, to 1, which stands square to the ground."""
    lift: float = 0.0
    """How far the model's origin is above the ground, at a size of 1. A primitive stands on it with 0.5."""
    steeper_than: Angle | None = None
    """They stand only on ground that slopes by more than this."""
    flatter_than: Angle | None = None
    """They stand only on ground that slopes by less than this."""
    higher_than: float | None = None
    """They stand only on ground above this height in the world."""
    lower_than: float | None = None
    """They stand only on ground below this height in the world."""
    paints: _PaintNumbers = ()
    """They stand only as far as these of the Terrain's paints show, counted from 0. With none, on any."""
    margin: float = 1.0
    """The metres that they keep from the edge of a road. Below 0, they stand on it so far."""
    trunk: Vec2 | None = None
    """A Collider makes each a post of this width and height, at a size of 1. With None, it is the model."""
    distance: float = 300.0
    """They are drawn within so many metres of the camera, and shrink away over the last tenth."""
    color: Color = "white"
    """It tints the model."""
    material: Material | None = None
    """It replaces the model's own materials."""
    visible: bool = True
    """Whether they are drawn."""
    shadows: bool = True
    """Whether they cast shadows."""
    layer: int = 0
    """A Camera may see only some layers."""

    def __setattr__(self, name: str, value: object) -> None:
        _check_range(name, value)
        super().__setattr__(name, value)


def scatter_error(world: World, entity: int, error: EngineError) -> EngineError:
    return EngineError(f"the Scatter of {describe(world, entity)}: {error}")


def terrain_of(world: World, entity: int, scatter: Scatter) -> int | None:
    """The entity of the Terrain that a Scatter is on. It is None if the one that it names has gone."""
    if scatter.terrain:
        if not world.exists(scatter.terrain):
            return None
        if world.has(scatter.terrain, Terrain):
            return scatter.terrain
        raise scatter_error(world, entity, EngineError(f"{describe(world, scatter.terrain)} has no Terrain"))
    ancestor: int | None = entity
    while ancestor and not world.has(ancestor, Terrain):
        ancestor = world.parent_of(ancestor)
    if ancestor:
        return ancestor
    terrains = [terrain for terrain, _ in world.query(Terrain)]
    if len(terrains) > 1:
        remedy = "there are several Terrains, so make it a child of one, or set its `terrain`"
        raise scatter_error(world, entity, EngineError(remedy))
    return terrains[0] if terrains else None


def _check_range(name: str, value: object) -> None:
    """A value of the wrong type is left for Checked to refuse."""
    if isinstance(value, Real) and name in _LIMITS:
        least, most = _LIMITS[name]
        require(least <= float(value) <= most, f"Scatter.{name} runs from {least:g} to {most:g}, not {value}")
    elif isinstance(value, Real) and name in _ANGLE_LIMITS:
        degrees = _ANGLE_LIMITS[name]
        require(
            0 <= float(value) <= math.radians(degrees) + _ROUNDING,
            f'Scatter.{name} runs from 0 to {degrees} degrees, not {value} radians; a file may say "30deg"',
        )
    elif name == "trunk" and value is not None:
        width, height = _two_numbers(name, value)
        require(
            0 < width < _MAX_SIZE and 0 < height < _MAX_SIZE,
            f"Scatter.trunk is a width and a height, both above 0, not {width:g} and {height:g}",
        )
    elif name == "size":
        least, most = _two_numbers(name, value)
        require(
            0 < least <= most < _MAX_SIZE,
            f"Scatter.size is the least and then the greatest, both above 0, not {least:g} and {most:g}",
        )


def _two_numbers(name: str, value: object) -> tuple[float, float]:
    try:
        first, second = VEC2.check(value)
    except EngineError as error:
        raise EngineError(f"Scatter.{name}: {error}") from None
    return first, second
