"""Chance for a function of one entity."""

import hashlib
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.extensions import add_state, service
from engine.maths import functions
from engine.maths.vec import Array

GAMMA = 0x9E3779B97F4A7C15
MIXING = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1))
"""The shifts and multipliers of SplitMix64."""
_WORD = (1 << 64) - 1


class Random:
    """A parameter of an `each` system. The seed, the tick, the system and the entity decide its numbers."""

    __slots__ = ("_state",)

    def __init__(self, key: int, entity: int) -> None:
        self._state = _mixed(key + entity * GAMMA)

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        """A number from `low` up to `high`."""
        return low + (high - low) * ((draw(self) >> 10) / float(1 << 53))

    def normal(self) -> float:
        """A number from the bell curve, with a mean of 0 and a standard deviation of 1."""
        return math.sqrt(-2.0 * functions.log(1.0 - self.uniform())) * functions.cos(
            self.uniform(0.0, math.tau)
        )

    def integer(self, low: int, high: int) -> int:
        """A whole number from `low` up to, but never, `high`."""
        if high <= low:
            raise ValueError(
                f"integer({low}, {high}) has nothing to choose from, since it never gives `high`"
            )
        return math.ceil(low) + draw(self) % (math.ceil(high) - math.ceil(low))

    def direction(self) -> Array:
        """A unit vector, with every direction as likely."""
        y, angle = self.uniform(-1.0, 1.0), self.uniform(0.0, math.tau)
        level = math.sqrt(1.0 - y * y)
        return np.array((level * functions.cos(angle), y, level * functions.sin(angle)))


def draw(random: Random) -> int:
    """The next 63 bits."""
    random._state += GAMMA
    return _mixed(random._state) >> 1


def _mixed(bits: int) -> int:
    bits &= _WORD
    for shift, factor in MIXING:
        bits = (bits ^ bits >> shift) * factor & _WORD
    return bits


@dataclass
class _Seed:
    value: int | None = None


def install_random(world: BaseWorld) -> None:
    """Once a system uses Random, the seed is state, so that a save goes on alike in an App with another."""
    seed = service(world, _Seed)

    def restore(world: BaseWorld, saved: Any) -> None:
        seed.value = seed.value if saved is None else int(saved)

    def save(world: BaseWorld) -> str | None:
        return None if seed.value is None else str(seed.value)

    add_state(world, "seed", save=save, restore=restore, check=int)


def keep_seed(world: BaseWorld) -> None:
    seed = service(world, _Seed)
    seed.value = internals(world).seed if seed.value is None else seed.value


def key_for(world: BaseWorld, system: str) -> int:
    text = f"{service(world, _Seed).value} {world.tick} {system}"
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
