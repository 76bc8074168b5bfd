"""The components and the resource of navigation."""

import math
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Annotated, Any, ClassVar, TypeAlias

import numpy as np

from engine.ecs.component import ColumnComponent
from engine.ecs.hierarchy.transform import Spatial
from engine.ecs.reflect.kinds import VEC3, Angle, Entity, Scale, Vec3, numbers_kind
from engine.ecs.spatial.layers import Layer
from engine.ecs.storage.arrays import Layout
from engine.errors import require
from engine.maths import vec
from engine.plugin import Checked

NOWHERE = (math.inf,) * 3
CORNERS = 12
"""How many of its route an Agent holds. It asks for more before they run out."""


def _place(given: Any) -> vec.V3:
    return NOWHERE if given is None or given is False or np.array_equal(given, NOWHERE) else vec.of(given)


Place: TypeAlias = Annotated[
    Any, replace(VEC3, check=_place, written=lambda place: math.inf not in place and place)
]


@dataclass
class Navigation(Checked):
    """The resource that says whom the walkable surface is for. A scene that has it is baked on loading.

    `cell` is the width in metres to which the surface is exact: by default a quarter of `radius`,
    less in a small level and more in a very large one. `layers` are those of the colliders that count, by
    default all.
    """

    radius: float = 0.4
    height: float = 1.8
    step_height: float = 0.35
    max_slope: Angle = 0.8
    _: KW_ONLY
    cell: float | None = None
    layers: tuple[int, ...] | None = None
    _bake: int = field(default=0, init=False, repr=False, compare=False)  # which bake was made for it

    __always_saved__ = True  # in a scene, even with every number at its default

    def __post_init__(self) -> None:
        require(0 < self.radius < 1e3, f"radius must be above 0, not {self.radius}")
        require(0 <= self.step_height < self.height < 1e3, "step_height must be from 0 to below height")
        require(0 <= self.max_slope < 1.5, f"max_slope is in radians, from 0 to 1.5, not {self.max_slope}")
        fits = self.cell is None or self.radius / 16 <= self.cell <= self.radius
        require(fits, f"cell must be from a sixteenth of radius to radius, not {self.cell}")


class Agent(Spatial, ColumnComponent):
    """Walks to `destination`, or after a `target`, around the scenery, other agents and Characters.

    Its position is at its feet. With no destination, which `None` and `stop` give, that reads as infinities.
    It has `arrived` within `reach`, against its target, or against others who got there first. If there is
    no way, it is `blocked`, and goes as near as it can. It faces its `velocity` unless `turn_speed` is 0.
    Queries meet it as a capsule on `layer`, unless it has a Collider.
    """

    speed: float = 3.0
    _: KW_ONLY
    acceleration: float = 20.0
    turn_speed: float = 9.0
    radius: float = 0.4
    height: float = 1.8
    layer: Layer = 0
    destination: Place = NOWHERE
    target: Entity | None = None
    reach: float = 0.1
    velocity: Vec3 = field(default=(0.0, 0.0, 0.0), init=False)
    arrived: bool = field(default=False, init=False)
    blocked: bool = field(default=False, init=False)
    on_link: bool = field(default=False, init=False)
    _asked: Vec3 = (0.0, 0.0, 0.0)  # the wish that the route is for
    _goal: Vec3 = (0.0, 0.0, 0.0)  # that, or the nearest place that can be reached
    _stage: int = 0
    _waiting: int = 0  # 1 more than the tick at which it asked for a route
    _route: Annotated[Any, numbers_kind(4 * CORNERS)] = (0.0,) * (4 * CORNERS)
    _corners: int = 0
    _next: int = 0
    _best: float = 0.0  # the nearest that it has come to its next corner
    _stalled: float = 0.0  # and the seconds since
    _leapt: float = 0.0  # the share of a link that is behind it

    __scratch__: ClassVar[Layout] = {"patch": (np.int32, ())}  # where it was last found

    def stop(self) -> None:
        """Forget the destination and the target."""
        self.destination = NOWHERE
        self.target = None


class Obstacle(Spatial, ColumnComponent):
    """A box that nobody walks through while it is `active`, for a door or a building that comes and goes.

    It scales with its entity, whose colliders, and its descendants', are left out of the bake.
    """

    size: Scale = 1.0
    center: Vec3 = (0.0, 0.0, 0.0)
    active: bool = True


class NavigationArea(Spatial, ColumnComponent):
    """A box in which each metre counts as `cost` metres, which is 1 or more. It scales with its entity."""

    cost: float = 2.0
    size: Scale = 1.0
    center: Vec3 = (0.0, 0.0, 0.0)


class NavigationLink(Spatial, ColumnComponent):
    """A jump or a ladder from this entity to `end`, a point in its space. Agents cross in an `arc` so high.

    Each metre of it counts as `cost` metres.
    """

    end: Vec3 = (0.0, 0.0, 0.0)
    both_ways: bool = True
    arc: float = 0.0
    cost: float = 1.0
    active: bool = True
