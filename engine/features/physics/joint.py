"""The Joint component."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from engine.ecs.component import ColumnComponent
from engine.ecs.hierarchy.transform import Spatial
from engine.ecs.reflect.kinds import Entity, Vec2, Vec3, numbers_kind
from engine.ecs.storage.arrays import Layout


class Joint(Spatial, ColumnComponent):
    """Joins two bodies as they stand, at this entity's position. With no `b`, it joins `a` to the world.

    A "hinge" turns about `axis`, which is in this entity's space, and a "slider" runs along it. `limits`,
    `target` and `motor_speed` count radians or metres from where they stood. A "ball" swings up to
    `limits[1]` from the axis. A "spring" or a "rope" runs from here to `end`, a point in the space of the
    last body named, and its `length` is by default that distance.
    `stiffness` pulls toward `target`; a spring's is 100 N/m unless given. A motor gives up to `motor_force`.
    Pulled harder than `break_force` newtons, it is `broken`, and sends JointBroke.
    `displacement` says how far from that zero they already stand, as a door that starts ajar does: it is a
    slider's offset, or else a turn's axis times its angle, in this entity's space.
    """

    kind: Literal["fixed", "hinge", "ball", "slider", "spring", "rope"]
    a: Entity
    b: Entity | None = None
    _: KW_ONLY
    axis: Vec3 = (0.0, 1.0, 0.0)
    end: Vec3 = (0.0, 0.0, 0.0)
    length: float | None = None
    displacement: Vec3 = (0.0, 0.0, 0.0)
    limits: Vec2 | None = None
    target: float = 0.0
    stiffness: float | None = None
    damping: float = 0.0
    motor_speed: float | None = None
    motor_force: float = 1e9
    break_force: float | None = None
    broken: bool = field(default=False, init=False)
    # What it joined, then its pose on each of the two bodies, then the distance between those.
    _seat: Annotated[Any, numbers_kind(24)] = (0.0,) * 24
    _centre: float = (
        0.0  # the angle of a hinge from which Rapier counts, which sees only half a turn each way
    )

    __scratch__: ClassVar[Layout] = {
        "known": (np.float64, (19,)),  # what Rapier last heard
        "carrier": (np.float64, (8,)),  # the entity that carries an end with no body, and its pose then
    }


@dataclass(frozen=True)
class JointBroke:
    """The event sent when a Joint breaks, with the force that did it."""

    joint: Entity
    force: float
