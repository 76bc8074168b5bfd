"""The components and the resource of `colony`, and the figures that tune it."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from engine import ColumnComponent, Entity, Vec3

BLUE = 0
RED = 1
CELLS = 240
"""The scent grid's cells along each side. A cell is a metre wide, and the grid is centred on the origin."""
FIELD = 100.0
"""Ants turn back this far from the origin."""
NESTS = np.array(((-52.0, 0.0, 18.0), (52.0, 0.0, -18.0)))
"""Where each team's nest is."""
NEST_RADIUS = 5.0
CRUMBS_IN_A_PILE = 1200
CRUMBS_FOR_AN_EGG = 3


@dataclass(frozen=True)
class Caste:
    """What one kind of ant is like."""

    health: float
    speed: float
    sight: float
    """How far away it notices a foe."""
    reach: float
    """How far away it can attack."""
    damage: float
    reload: float
    """The seconds between its attacks."""


WORKER = 0
SOLDIER = 1
SPITTER = 2
CASTES = (
    Caste(health=6.0, speed=5.5, sight=0.9, reach=0.9, damage=0.5, reload=1.0),
    Caste(health=20.0, speed=5.0, sight=4.0, reach=1.1, damage=2.0, reload=0.6),
    Caste(health=8.0, speed=4.5, sight=8.0, reach=8.0, damage=2.5, reload=2.0),
)
BROOD = (WORKER,) * 12 + (SOLDIER, SOLDIER, SPITTER)
"""The castes, as often as they hatch."""


class Ant(ColumnComponent):
    team: int = BLUE
    caste: int = WORKER
    health: float = 1.0
    heading: float = 0.0
    """Its yaw."""
    velocity: Vec3 = (0.0, 0.0, 0.0)
    crumbs: int = 0
    scent: float = 0.0
    """How strongly it marks the ground. That fades, so a trail is strongest near what it leads to."""
    target: Entity | None = None
    cooldown: float = 0.0


class Pile(ColumnComponent):
    """A heap of food."""

    crumbs: int = CRUMBS_IN_A_PILE
    grows_back: bool = True
    """Whether another appears somewhere once it has been eaten."""


class Nest(ColumnComponent):
    team: int = BLUE


class Acid(ColumnComponent):
    """A spitter's shot."""

    target: Entity | None = None
    velocity: Vec3 = (0.0, 0.0, 0.0)
    damage: float = 0.0


def _for_each_team() -> NDArray[np.int64]:
    return np.zeros(2, np.int64)


@dataclass
class Colonies:
    """What the ants of each team share. Every array is indexed by team first."""

    most_ants: int
    """Neither nest hatches more than this many."""
    scent: NDArray[np.float32] = field(default_factory=lambda: np.zeros((2, CELLS, CELLS), np.float32))
    ants: NDArray[np.int64] = field(default_factory=_for_each_team)
    crumbs: NDArray[np.int64] = field(default_factory=_for_each_team)
    losses: NDArray[np.int64] = field(default_factory=_for_each_team)
