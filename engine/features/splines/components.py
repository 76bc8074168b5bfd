"""A Spline, and the components that lie or travel along one."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Literal, TypeAlias

from engine import Angle, Color, ColumnComponent, EngineError, Entity, Material, Transform, Vec2, Vec3
from engine.kernels import V3, vec
from engine.plugin import NUMBER, VEC2, Checked, Kind, ModelSource, Scale, Spatial, require

_FURTHEST = 1e6
"""No coordinate of a point may be larger, in metres."""
_LEAST_SIZE = 0.01
"""The least width, spacing or tile, in metres."""


def _checked_points(points: object) -> tuple[V3, ...]:
    if isinstance(points, str) or not isinstance(points, Iterable):
        raise EngineError(f"expected a list of points, such as [[0, 0, 0], [10, 0, 0]], not {points!r}")
    checked = tuple(vec.of(point, "each point") for point in points)
    for point in checked:
        is_near = all(abs(number) <= _FURTHEST for number in point)
        require(is_near, f"a point must be within {_FURTHEST:,.0f} m of its entity, not at {point}")
    return checked


def _checked_gaps(gaps: object) -> tuple[tuple[float, float], ...]:
    if isinstance(gaps, str) or not isinstance(gaps, Iterable):
        raise EngineError(f"expected pairs of metres, such as [[20, 35]], not {gaps!r}")
    checked = tuple(VEC2.check(gap) for gap in gaps)
    for start, end in checked:
        require(-math.inf < start < end < math.inf, f"a gap must end after it starts, unlike {[start, end]}")
    return checked


def _checked_size(value: float) -> float:
    size = _checked_metres(value)
    require(size >= _LEAST_SIZE, f"expected {_LEAST_SIZE} m or more, not {value!r}")
    return size


def _checked_margin(value: float) -> float:
    margin = _checked_metres(value)
    require(margin >= 0, f"expected 0 m or more, not {value!r}")
    return margin


def _checked_metres(value: float) -> float:
    metres: float = NUMBER.check(value)
    require(abs(metres) <= _FURTHEST, f"expected no more than {_FURTHEST:,.0f} m, not {value!r}")
    return metres


def _rows_schema(width: int) -> dict[str, object]:
    row = {"type": "array", "items": {"type": "number"}, "minItems": width, "maxItems": width}
    return {"type": "array", "items": row}


_Points: TypeAlias = Annotated[
    Sequence[Vec3], Kind("points", _checked_points, object, schema=_rows_schema(3), structured=True)
]
_Gaps: TypeAlias = Annotated[
    Sequence[Vec2], Kind("gaps", _checked_gaps, object, schema=_rows_schema(2), structured=True)
]
_Size: TypeAlias = Annotated[float, Kind("number", _checked_size)]
_Margin: TypeAlias = Annotated[float, Kind("number", _checked_margin)]
_Metres: TypeAlias = Annotated[float, Kind("number", _checked_metres)]


@dataclass
class Spline(Spatial, Checked):
    """A smooth curve that passes through some points. By itself, it is not drawn."""

    points: _Points = ((0.0, 0.0, 0.0), (0.0, 0.0, -10.0))
    """In the entity's space. They are kept as a tuple: assign another to change them."""
    closed: bool = False
    """Whether it goes on from the last point back to the first."""


class FollowSpline(Spatial, ColumnComponent):
    """Carries the entity along a Spline at a steady speed."""

    spline: Entity | None = None
    """The entity that has the Spline. With None, this one stays where it is."""
    speed: float = 1.0
    """In metres a second. It is negative for the way back. Make it 0 to tween `distance`."""
    distance: float = 0.0
    """How many metres along the Spline it is."""
    _: KW_ONLY
    at_end: Literal["loop", "stop", "reverse"] = "loop"
    """Whether it starts again, waits there, or comes back by changing the sign of `speed`."""
    facing: Literal["ahead", "level", "off"] = "ahead"
    """Whether it faces the way that it goes, does so without pitching, or keeps its own rotation."""
    offset: Vec3 = (0.0, 0.0, 0.0)
    """Metres from the curve: to its right, up, and back along it."""
    # The Spline that it was last put on. It jumps to a new one, and glides along the same.
    _placed_on: Entity | None = None


@dataclass
class Road(Checked):
    """A road along the entity's Spline. It draws itself, and a Collider makes it solid."""

    __requires__ = (Transform, Spline)

    width: _Size = 6.0
    """In metres."""
    material: Material | None = None
    """Its pictures span the width, and repeat along the length. With None, it is asphalt with white lines."""
    _: KW_ONLY
    tile: _Size = 8.0
    """The metres after which its pictures repeat."""
    ground: Literal["level", "follow", "ignore"] = "level"
    """With "level", a Terrain is cut and filled to the Spline's height. With "follow", the road takes the
    Terrain's shape. With "ignore", neither changes the other."""
    shoulder: _Margin = 6.0
    """The metres on each side over which levelled ground returns to its own height."""
    max_fill: _Margin = 5.0
    """Where the Spline is more metres than this above the ground, the road is a bridge."""
    gaps: _Gaps = ()
    """Stretches that are left out, as pairs of metres along the Spline."""
    visible: bool = True
    """Whether it is drawn."""
    layer: int = 0
    """A Camera may see only some layers."""


@dataclass
class Fence(Spatial, Checked):
    """Repeats a model along a Spline. It draws itself, and a Collider makes it solid."""

    model: ModelSource | None = None
    """What is repeated. With None, it is a wooden fence, which is always stretched."""
    spacing: _Size = 2.5
    """The metres from one copy to the next. It is adjusted so that a whole number of them fit."""
    _: KW_ONLY
    spline: Entity | None = None
    """The entity that has the Spline, if that is not this one."""
    side: _Metres = 0.0
    """Metres to the right of the Spline, or if negative to its left."""
    lift: _Metres = 0.0
    """Metres by which each copy is raised."""
    on_ground: bool = True
    """Whether it stands on the Terrain, where there is one. Otherwise it has the Spline's height."""
    stretch: bool = False
    """Whether each copy is stretched along its longer side to meet the next, as panels and walls are."""
    scale: Scale = 1.0
    """A factor on the model's size. It takes one number or three."""
    yaw: Angle = 0.0
    """Turns each copy to the left, from facing along the Spline."""
    color: Color = "white"
    """Tints it."""
    material: Material | None = None
    """Replaces the model's own materials."""
    gaps: _Gaps = ()
    """Stretches that are left out, as pairs of metres along the Spline."""
    visible: bool = True
    """Whether it is drawn."""
    shadows: bool = True
    """Whether it casts shadows."""
    layer: int = 0
    """A Camera may see only some layers."""
