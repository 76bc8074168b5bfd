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
CRUISE, SLOWEST, FASTEST = 2.4, 1.2, 4.8


@dataclass
class Aircraft:
    """`stick` is how far the controls have really moved: pitch, bank and roll."""

    speed: float = CRUISE
    stick: Vec3 = (0.0, 0.0, 0.0)
    mouse: Vec2 = (0.0, 0.0)
    reload: float = 0.0
    down_for: float = 0.0
    """Seconds until it flies again after a crash."""


@dataclass
class Bullet:
    life: float = 1.4


@dataclass
class Target:
    home: Vec3
    phase: float


@dataclass
class City:
    heights: NDArray[np.int64]
    start: Vec3


@dataclass
class Game:
    status: Literal["flying", "won", "lost"] = "flying"
    round: int = 1
    score: int = 0
    lives: int = 3
    seconds_left: float = 0.0
    mouse_steers: bool = False
    in_cockpit: bool = False
