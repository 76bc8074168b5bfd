"""The game's components and resources."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from engine import Vec2, Vec3
from game import ASSETS

FILES = ASSETS / "flight"
CITY, PLAYER, TARGETS, BULLETS = range(4)
"""Collision layers."""

# The aircraft's speeds, in cells a second.
SLOWEST = 1.2
CRUISE = 2.4
FASTEST = 4.8


@dataclass
class Aircraft:
    """The player."""

    speed: float = CRUISE
    stick: Vec3 = (0.0, 0.0, 0.0)
    """How far the controls have really moved: pitch, bank and roll."""
    mouse: Vec2 = (0.0, 0.0)
    """How far the mouse has pushed the stick."""
    reload: float = 0.0
    """Seconds until it can fire again."""
    down_for: float = 0.0
    """Seconds until it flies again after a crash."""


@dataclass
class Bullet:
    """A shot, which lasts for `life` more seconds."""

    life: float = 1.4


@dataclass
class Target:
    """Something to shoot down. It bobs about `home`."""

    home: Vec3
    phase: float


@dataclass
class City:
    """The storeys of each cell, by x and z, and where the aircraft starts."""

    heights: NDArray[np.int64]
    start: Vec3


@dataclass
class Game:
    """How the game stands, and the player's options."""

    status: Literal["flying", "won", "lost"] = "flying"
    round: int = 1
    score: int = 0
    lives: int = 3
    seconds_left: float = 0.0
    mouse_steers: bool = False
    in_cockpit: bool = False
