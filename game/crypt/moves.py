"""What the hero and the foes can do in a fight. Each move is named for its clip."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from engine import Entity


class Move(NamedTuple):
    """A blow hits whoever is in a circle on the floor, `ahead` metres in front of the attacker."""

    seconds: float
    lands: float = math.inf
    """The seconds after which its blow lands. Most of a foe's are a warning."""
    damage: float = 0.0
    ahead: float = 0.0
    radius: float = 0.0
    push: float = 0.0
    """The speed at which the victim is knocked back."""
    sound: str = ""
    """It plays as the move starts."""


MOVES = {
    "Slash": Move(0.42, lands=0.15, damage=10, ahead=0.8, radius=1.15, push=3.5, sound="swish"),
    "Backslash": Move(0.42, lands=0.15, damage=10, ahead=0.8, radius=1.15, push=3.5, sound="swish"),
    "Chop": Move(0.65, lands=0.3, damage=22, ahead=1.2, radius=1.15, push=8),
    "Roll": Move(0.48, sound="roll"),
    "Drink": Move(0.7, sound="drink"),
    "Flinch": Move(0.35),
    "Rise": Move(1.1, sound="rattle"),
    "Roar": Move(1.6, sound="roar"),
    "Hack": Move(1.3, lands=0.7, damage=14, ahead=1.1, radius=1.0, push=5),
    "Slam": Move(2.0, lands=1.0, damage=34, ahead=2.3, radius=1.7, push=11),
    "Spin": Move(1.9, lands=1.0, damage=24, radius=3.2, push=9),
}
COMBO = ("Slash", "Backslash", "Chop")


@dataclass
class Fighter:
    """The hero or a foe, while it lives."""

    health: float = 100.0
    max_health: float = 100.0
    power: float = 1.0
    """It multiplies the damage of its blows."""
    armour: float = 0.0
    """The share of damage that it stops."""
    toughness: float = 0.0
    """A blow from anyone with less power does nothing to it."""
    poise: float = 0.0
    """It flinches only from a blow with more push than this."""
    girth: float = 0.35
    """Its radius, for being hit."""
    move: str = field(default="", init=False)
    """What it is doing, or "" while it is free."""
    seconds: float = field(default=0.0, init=False)
    """How far into that move it is."""
    warning: Entity | None = field(default=None, init=False)
    """The ring on the floor that shows where its blow will land."""

    @property
    def until_blow(self) -> float:
        """Seconds until its blow lands. It is negative afterwards, and infinite if there is no blow."""
        return MOVES[self.move].lands - self.seconds if self.move else math.inf
