"""The components and the resource of navigation."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

import numpy as np

from engine import Angle, ColumnComponent, Entity, Vec3
from engine.kernels import Array, vec
from engine.plugin import Checked, Kind, Layer, Scale, Spatial, numbers_kind, require

NOWHERE = (math.inf, math.inf, math.inf)
"""The destination of an Agent that has none."""
ROUTE_CORNERS = 12
"""How many corners of its route an Agent holds. It asks for more before they run out."""
_ROUTE_NUMBERS = 4 * ROUTE_CORNERS
UNSET_RADIUS = 0.400000000001
UNSET_HEIGHT = 1.800000000001
"""An Agent whose radius or height is left at this takes the Navigation's, as far as the scenery goes.

To other agents it is a person's size. The last digit tells it from that size as someone would write it, and
survives arrays, scenes and saves, as a flag beside it would not.
"""


def _check_place(value: vec.UserValue) -> vec.V3:
    if value is None or value is False or value is NOWHERE or np.array_equal(value, NOWHERE):
        return NOWHERE
    return vec.of(value)


def _place_in_scene(place: vec.V3) -> vec.V3 | Literal[False]:
    """A scene file says `false` for no place."""
    return False if math.inf in place else place


Place: TypeAlias = Annotated[Any, Kind("vec3", _check_place, width=3, written=_place_in_scene)]
"""A point or None. As with Vec3, it reads as an array, and takes any three numbers."""


@dataclass
class Navigation(Checked):
    """The resource that says whom the walkable surface is for. A scene that has it is baked on loading."""

    radius: float = 0.4
    """How far the centre of an agent of the usual size keeps from walls and ledges, in metres."""
    height: float = 1.8
    """The headroom that an agent of the usual size needs, in metres."""
    step_height: float = 0.35
    """The highest step that agents can walk up or down, in metres."""
    max_slope: Angle = 0.8
    """The steepest slope that agents can walk on, in radians."""
    _: KW_ONLY
    cell: float | None = None
    """The width in metres to which the surface is exact.

    By default it is a quarter of `radius`, less in a small level and more in a very large one.
    """
    layers: tuple[int, ...] | None = None
    """The layers of the colliders that count, by default all."""
    one_size: bool = False
    """Whether every agent walks as one of this `radius` and `height` does, whatever its own."""
    _bake: int = field(default=0, init=False, repr=False, compare=False)  # the stamp of its Bake, or 0

    __always_saved__ = True  # A scene needs it in order to be baked, even with every number at its default.

    def __post_init__(self) -> None:
        require(0 < self.radius < 1e3, f"radius must be above 0 and below 1000, not {self.radius}")
        require(0 <= self.step_height < self.height < 1e3, "step_height must be from 0 to below height")
        require(0 <= self.max_slope < 1.5, f"max_slope is in radians, from 0 to 1.5, not {self.max_slope}")
        cell_fits = self.cell is None or self.radius / 16 <= self.cell <= self.radius
        require(cell_fits, f"cell must be from a sixteenth of radius to radius, not {self.cell}")


class Agent(Spatial, ColumnComponent):
    """Walks to `destination`, or after a `target`, around the scenery, other agents and Characters.

    Its position is at its feet. Queries meet it as a capsule, unless it has a Collider.
    """

    speed: float = 3.0
    """Its top speed, in metres a second."""
    _: KW_ONLY
    acceleration: float = 20.0
    """How quickly its velocity can change, in metres a second each second."""
    turn_speed: float = 9.0
    """How quickly it turns to face its `velocity`, in radians a second. At 0, its rotation is left alone."""
    radius: float = UNSET_RADIUS
    """How far it keeps others and walls from its centre. At the default, walls are at the Navigation's."""
    height: float = UNSET_HEIGHT
    """The headroom that it needs, by default the Navigation's. It ignores those wholly above or below it."""
    layer: Layer = 0
    """The layer on which queries meet its capsule."""
    destination: Place = NOWHERE
    """Where it is going, in the world. With none, which `None` and `stop` give, it reads as infinities."""
    target: Entity | None = None
    """An entity to follow. While that exists, `destination` is ignored."""
    reach: float = 0.1
    """How near it must come to have arrived, in metres."""
    velocity: Vec3 = field(default=(0.0, 0.0, 0.0), init=False)
    """How it is moving, in world space."""
    arrived: bool = field(default=False, init=False)
    """Whether it has stopped within `reach`, against its target, or against others who got there first."""
    blocked: bool = field(default=False, init=False)
    """Whether there is no way to its destination. It then goes as near as it can."""
    on_link: bool = field(default=False, init=False)
    """Whether it is crossing a NavigationLink."""

    # Saves hold these names. `AgentColumns`, in `solver/agent_state.py`, gives them longer ones.
    _asked: Vec3 = (0.0, 0.0, 0.0)  # the destination that the route is for
    _goal: Vec3 = (0.0, 0.0, 0.0)  # that, or the nearest place that can be reached
    _stage: int = 0
    _waiting: int = 0  # 1 more than the tick in which it asked for a route
    _route: Annotated[Any, numbers_kind(_ROUTE_NUMBERS)] = (0.0,) * _ROUTE_NUMBERS
    _corners: int = 0  # how many the route has
    _next: int = 0  # the corner that it is making for
    _best: float = 0.0  # the nearest that it has come to that corner
    _stalled: float = 0.0  # the seconds since it came nearer
    _leapt: float = 0.0  # the share of its link that it has crossed

    # The patch of the navmesh that it was last found on.
    __scratch__: ClassVar[dict[str, tuple[type, tuple[int, ...]]]] = {"patch": (np.int32, ())}

    @staticmethod
    def __check_stored__(columns: Mapping[str, Array]) -> None:
        """Kernels index the route with these."""
        for name, most in (("_corners", ROUTE_CORNERS), ("_next", ROUTE_CORNERS - 1)):
            if columns[name].min() < 0 or columns[name].max() > most:
                raise ValueError("an Agent is beyond the end of its route")

    def stop(self) -> None:
        """Forget the destination and the target."""
        self.destination = NOWHERE
        self.target = None


class Obstacle(Spatial, ColumnComponent):
    """A box that nobody walks through, for a door or a building that comes and goes.

    The colliders of its entity, and of that entity's descendants, are left out of the bake.
    """

    size: Scale = 1.0
    """The box's width, height and depth. It scales with its entity."""
    center: Vec3 = (0.0, 0.0, 0.0)
    """The middle of the box, in the entity's own space."""
    active: bool = True
    """Whether it is in the way at present."""


class NavigationArea(Spatial, ColumnComponent):
    """A box that paths avoid if going around it is cheaper, such as mud."""

    cost: float = 2.0
    """Each metre in it counts as so many, which is 1 or more. Where areas overlap, the highest wins."""
    size: Scale = 1.0
    """The box's width, height and depth. It scales with its entity."""
    center: Vec3 = (0.0, 0.0, 0.0)
    """The middle of the box, in the entity's own space."""


class NavigationLink(Spatial, ColumnComponent):
    """An off-mesh link, such as a jump or a ladder, from this entity's position to `end`."""

    end: Vec3 = (0.0, 0.0, 0.0)
    """Where it leads, in the entity's own space."""
    both_ways: bool = True
    """Whether agents can also cross it from `end`."""
    arc: float = 0.0
    """How high agents rise above the straight line as they cross, in metres."""
    cost: float = 1.0
    """How many metres each metre of it counts as, which is 1 or more."""
    active: bool = True
    """Whether it can be used at present."""
