"""What the game keeps track of, and the numbers that balance it."""

import enum
from dataclasses import dataclass, field
from typing import NamedTuple

from engine import Angle, ColumnComponent, Entity, Vec3
from game import ASSETS

FILES = ASSETS / "siege"

# The collision layers.
SCENERY = 0
ATTACKERS = 1


class Kind(enum.Enum):
    """The kinds of attacker."""

    RAIDER = "raider"
    CLIMBER = "climber"
    BRUTE = "brute"
    SAPPER = "sapper"


class Breed(NamedTuple):
    """What every attacker of one kind starts with."""

    health: float
    speed: float
    power: float
    size: float
    color: str


BREEDS = {
    Kind.RAIDER: Breed(health=1.0, speed=2.6, power=1.0, size=1.0, color="#c03830"),
    Kind.CLIMBER: Breed(health=1.0, speed=3.6, power=1.0, size=0.9, color="#70d060"),
    Kind.BRUTE: Breed(health=14.0, speed=1.9, power=6.0, size=1.55, color="#9070d0"),
    Kind.SAPPER: Breed(health=1.0, speed=3.1, power=9.0, size=1.0, color="#ffd830"),
}


class Wave(NamedTuple):
    """One assault: how many come, from which sides, and what the player is told."""

    attackers: int
    sides: tuple[str, ...]
    shares: tuple[float, float, float]
    """The shares of climbers, brutes and sappers. The rest are raiders."""
    seconds: float
    """How long it takes them all to set out."""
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
OPENING_TICKS = 330
"""How long the first news is shown."""


@dataclass
class Arms:
    """The player's weapons, which boons improve."""

    shots_a_second: float = 4.0
    bolts: int = 1
    pierce: int = 1
    pot_seconds: float = 5.0
    blast: float = 3.2
    wildfire: float = 0.62
    """The share of one attacker's fire that the next catches."""
    oak: float = 1.0
    """What the gates' health is multiplied by."""
    reloading: float = 0.0
    """Seconds until the crossbow can shoot."""
    refilling: float = 0.0
    """Seconds until the next firepot is ready."""


BOONS = {
    "Windlass: shoot faster": ("shots_a_second", 2.0),
    "Twin groove: one more bolt": ("bolts", 1),
    "Bodkins: pierce two more": ("pierce", 2),
    "Apprentice: fire sooner": ("pot_seconds", -0.9),
    "Big pots: a wider blast": ("blast", 0.8),
    "Pitch: fire leaps farther": ("wildfire", 0.06),
    "Iron bands: tougher gates": ("oak", 0.6),
}
"""The upgrades that are offered between waves. Each adds an amount to one field of Arms."""
MOST_OF_A_BOON = 3
"""How many times one boon can be taken."""


@dataclass
class Night:
    """How far the game has got."""

    wave: int = 0
    """How many waves have begun."""
    waiting: int = 0
    """Attackers of this wave who have yet to set out."""
    seconds: float = 6.0
    """In a break, the seconds that are left of it. In a wave, the seconds since it began."""
    is_break: bool = True
    slain: int = 0
    offered: list[str] = field(default_factory=list)
    """The boons that the player must now choose from."""
    taken: list[str] = field(default_factory=list)
    news: str = "Keep the beacon alight until dawn."
    news_until: int = OPENING_TICKS
    """The tick at which the news is taken down."""
    ending: str = ""


class Ward(ColumnComponent):
    """Whatever attackers strike when they are within `reach` of it: a gate, the beacon or the player."""

    health: float = 100.0
    most: float = 100.0
    """Its health when it is whole."""
    reach: float = 2.0
    pressure: float = 0.0
    """The total power of the attackers who are striking it now."""


@dataclass
class Gate:
    """One of the keep's four gates."""

    is_broken: bool = False


@dataclass
class Hinge:
    """Marks the Joint of one leaf of a gate, and says how far that leaf opens."""

    gate: Entity
    open: Angle = 1.5


class Attacker(ColumnComponent):
    """One of the enemy, while it lives."""

    kind: Kind = Kind.RAIDER
    health: float = 1.0
    power: float = 1.0
    heat: float = 0.0
    """Seconds for which it will go on burning."""
    gate: Entity | None = None
    """The gate that it makes for."""
    is_striking: bool = False


class Wound(ColumnComponent):
    """A bolt adds this to its victim, who takes the harm and removes it."""

    harm: float = 1.0


class Fallen(ColumnComponent):
    """An attacker who died `seconds` ago."""

    seconds: float = 0.0


class Shot(ColumnComponent):
    """A bolt or a firepot in flight."""

    velocity: Vec3 = (0.0, 0.0, 0.0)
    is_pot: bool = False
    pierce: int = 1
    """How many more attackers it can hit."""
    last: Entity | None = None
    """Its latest victim, whom it must not hit twice."""


class Fire(ColumnComponent):
    """Burning ground, which lasts for `seconds` more."""

    radius: float = 3.0
    seconds: float = 3.0


@dataclass
class Plan:
    """What the attackers know."""

    beacon: Vec3 = (0.0, 0.0, 0.0)
    is_breached: bool = False


@dataclass
class Blast:
    """An event: a firepot or a sapper has exploded."""

    at: Vec3
    radius: float


@dataclass
class Struck:
    """An event: a bolt has hit an attacker."""

    at: Vec3
