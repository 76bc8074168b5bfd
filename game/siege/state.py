"""What the game keeps track of, and the numbers that balance it."""

import enum
from dataclasses import dataclass, field
from typing import NamedTuple

from engine import Angle, ColumnComponent, Entity, Vec3
from game import ASSETS

FILES = ASSETS / "siege"
SCENERY, ATTACKERS = 0, 1
"""Layers."""


class Kind(enum.Enum):
    RAIDER = "raider"
    CLIMBER = "climber"
    BRUTE = "brute"
    SAPPER = "sapper"


class Breed(NamedTuple):
    health: float
    speed: float
    power: float
    size: float
    color: str


BREEDS = {
    Kind.RAIDER: Breed(1.0, 2.6, 1.0, 1.0, "#c03830"),
    Kind.CLIMBER: Breed(1.0, 3.6, 1.0, 0.9, "#70d060"),
    Kind.BRUTE: Breed(14.0, 1.9, 6.0, 1.55, "#9070d0"),
    Kind.SAPPER: Breed(1.0, 3.1, 9.0, 1.0, "#ffd830"),
}


class Wave(NamedTuple):
    attackers: int
    sides: tuple[str, ...]
    shares: tuple[float, float, float]
    """Of climbers, brutes and sappers."""
    seconds: float
    """Over which they come."""
    news: str


WAVES = (
    Wave(16, ("north",), (0, 0, 0), 14, "Hold the left button to shoot. The right one throws fire."),
    Wave(45, ("north", "east"), (0, 0, 0.08), 24, "Yellow sappers carry powder. Shoot them in a crowd."),
    Wave(90, ("west", "north"), (0, 0.04, 0.04), 28, "Brutes break gates quickly, and burn well."),
    Wave(150, ("east", "south"), (0.12, 0.02, 0.04), 32, "The green ones have ladders."),
    Wave(260, ("south", "west", "north"), (0.08, 0.02, 0.04), 36, "Fire leaps from one to the next."),
    Wave(420, ("north", "east", "west"), (0.08, 0.02, 0.03), 40, "If a gate falls, all make for it."),
    Wave(650, ("south", "east", "north", "west"), (0.05, 0.02, 0.03), 40, "They come from every side."),
    Wave(1000, ("north", "east", "south", "west"), (0.04, 0.05, 0.02), 6, "Their last. Hold until dawn!"),
)
BREAK_SECONDS = 14.0


@dataclass
class Arms:
    """The player's, which boons improve."""

    shots_a_second: float = 4.0
    bolts: int = 1
    pierce: int = 1
    pot_seconds: float = 5.0
    blast: float = 3.2
    wildfire: float = 0.62
    """The share of one attacker's fire that the next catches."""
    oak: float = 1.0
    reloading: float = 0.0
    refilling: float = 0.0


BOONS = {
    "Windlass: shoot faster": ("shots_a_second", 2.0),
    "Twin groove: one more bolt": ("bolts", 1),
    "Bodkins: pierce two more": ("pierce", 2),
    "Apprentice: fire sooner": ("pot_seconds", -0.9),
    "Big pots: a wider blast": ("blast", 0.8),
    "Pitch: fire leaps farther": ("wildfire", 0.06),
    "Iron bands: tougher gates": ("oak", 0.6),
}
MOST_OF_A_BOON = 3


@dataclass
class Night:
    wave: int = 0
    """How many have begun."""
    waiting: int = 0
    """Attackers of this wave who have yet to set out."""
    seconds: float = 6.0
    """Left of a break, or since a wave began."""
    is_break: bool = True
    slain: int = 0
    offered: list[str] = field(default_factory=list)
    taken: list[str] = field(default_factory=list)
    news: str = "Keep the beacon alight until dawn."
    news_until: int = 330
    ending: str = ""


class Ward(ColumnComponent):
    """Whatever attackers strike when they are within `reach` of it: a gate, the beacon or the player."""

    health: float = 100.0
    most: float = 100.0
    reach: float = 2.0
    pressure: float = 0.0


@dataclass
class Gate:
    is_broken: bool = False


@dataclass
class Hinge:
    gate: Entity
    open: Angle = 1.5


class Attacker(ColumnComponent):
    kind: Kind = Kind.RAIDER
    health: float = 1.0
    power: float = 1.0
    heat: float = 0.0
    """Seconds for which it will go on burning."""
    gate: Entity | None = None
    is_striking: bool = False


class Wound(ColumnComponent):
    harm: float = 1.0


class Fallen(ColumnComponent):
    seconds: float = 0.0


class Shot(ColumnComponent):
    velocity: Vec3 = (0.0, 0.0, 0.0)
    is_pot: bool = False
    pierce: int = 1
    last: Entity | None = None


class Fire(ColumnComponent):
    radius: float = 3.0
    seconds: float = 3.0


@dataclass
class Plan:
    """What the attackers know."""

    beacon: Vec3 = (0.0, 0.0, 0.0)
    is_breached: bool = False


@dataclass
class Blast:
    at: Vec3
    radius: float


@dataclass
class Struck:
    at: Vec3
