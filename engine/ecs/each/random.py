"""Random numbers for `each` systems.

Every entity has a SplitMix64 generator of its own, so its numbers don't depend on the order in which
entities run, or on the thread count.
"""

import enum
import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.extensions import add_state, service
from engine.ecs.internals import Reseeding
from engine.errors import EngineError
from engine.maths import functions
from engine.maths.vec import Array

Option = TypeVar("Option")

CHOICE_TAKES = "random.choice takes a tuple, a list or an enum"
WEIGHTS_TAKES = "`weights` takes a number for each option, or a function, as in lambda loot: loot.weight"
INCREMENT = 0x9E3779B97F4A7C15
"""What SplitMix64 adds to its state for each number."""
MIXING_STEPS = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1))
"""The shifts and multipliers with which SplitMix64 turns its state into a number."""
_LOW_64_BITS = (1 << 64) - 1


class Random:
    """A parameter of an `each` system. The seed, the tick, the system and the entity decide its numbers."""

    __slots__ = ("_state",)

    def __init__(self, key: int, entity: int) -> None:
        self._state = _mix(key + entity * INCREMENT)

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        """A number from `low` up to `high`."""
        top_53_bits = self._next_bits() >> 10  # as many as a float holds exactly
        return low + (high - low) * (top_53_bits / float(1 << 53))

    def normal(self) -> float:
        """A number from the bell curve, with a mean of 0 and a standard deviation of 1."""
        radius = math.sqrt(-2.0 * functions.log(1.0 - self.uniform()))  # the Box-Muller transform
        return radius * functions.cos(self.uniform(0.0, math.tau))

    def integer(self, low: int, high: int) -> int:
        """A whole number from `low` up to, but never, `high`."""
        if high <= low:
            raise ValueError(
                f"integer({low}, {high}) has nothing to choose from, since it never gives `high`"
            )
        return math.ceil(low) + self._next_bits() % (math.ceil(high) - math.ceil(low))

    def choice(
        self,
        options: Sequence[Option] | type[Option],
        *,
        weights: Sequence[float] | Array | Callable[[Option], float] | None = None,
    ) -> Option:
        """One item of a tuple or a list, or one member of an enum.

        Each is as likely, unless there are `weights`: a number for each option, or a function that gives an
        option's. They need not add up to 1.
        """
        if isinstance(options, enum.EnumType):
            options = tuple(options)
        if isinstance(options, type | Mapping) or not hasattr(options, "__getitem__"):
            raise EngineError(f"{CHOICE_TAKES}, not a {type(options).__name__}")
        if weights is None:
            return pick(self, options)
        if callable(weights):
            return pick_by_function(self, options, weights)
        if isinstance(weights, str | Mapping) or not hasattr(weights, "__len__"):
            raise EngineError(f"{WEIGHTS_TAKES}, not {weights!r}")
        return pick_by_numbers(self, options, weights)

    def direction(self) -> Array:
        """A unit vector, with every direction as likely."""
        y = self.uniform(-1.0, 1.0)
        angle = self.uniform(0.0, math.tau)
        radius = math.sqrt(1.0 - y * y)
        return np.array((radius * functions.cos(angle), y, radius * functions.sin(angle)))

    def _next_bits(self) -> int:
        """The next 63 bits. Compiled code shares the methods above, and has its own form of this one."""
        self._state += INCREMENT
        return _mix(self._state) >> 1


def pick(random: Random, options: Sequence[Option]) -> Option:
    """Compiled code shares this part of `Random.choice`, and the three below."""
    if len(options) == 0:
        raise IndexError("random.choice has nothing to choose from")
    return options[random.integer(0, len(options))]


def pick_by_function(random: Random, options: Sequence[Option], weight: Callable[[Option], float]) -> Option:
    return options[_weighted_index(random, len(options), lambda index: weight(options[index]))]


def pick_by_numbers(random: Random, options: Sequence[Option], weights: Sequence[float] | Array) -> Option:
    if len(weights) != len(options):
        raise ValueError(f"random.choice has {len(options)} options, but {len(weights)} weights")
    return options[_weighted_index(random, len(options), lambda index: weights[index])]


def _weighted_index(random: Random, count: int, weight_at: Callable[[int], float]) -> int:
    """Weighted reservoir sampling, which asks for each weight only once."""
    chosen = -1
    total = 0.0
    for index in range(count):
        weight = float(weight_at(index))
        if not 0.0 <= weight < math.inf:
            raise ValueError(f"a weight for random.choice must be finite and at least 0, not {weight}")
        total += weight
        if weight > 0.0 and random.uniform(0.0, total) <= weight:
            chosen = index
    if chosen < 0:
        raise IndexError("random.choice has nothing to choose from, since no weight is above 0")
    return chosen


def _mix(bits: int) -> int:
    bits &= _LOW_64_BITS
    for shift, multiplier in MIXING_STEPS:
        bits = ((bits ^ (bits >> shift)) * multiplier) & _LOW_64_BITS
    return bits


@dataclass
class _Seed:
    """The seed of every Random in a world. It is None until a system uses Random."""

    value: int | None = None


def install_random(world: BaseWorld) -> None:
    """Once a system uses Random, the seed is state, so that a save goes on alike in an App with another."""
    seed = service(world, _Seed)

    def restore(world: BaseWorld, saved: Any) -> None:
        seed.value = seed.value if saved is None else int(saved)

    def save(world: BaseWorld) -> str | None:
        return None if seed.value is None else str(seed.value)

    add_state(world, "seed", save=save, restore=restore, check=int)
    add_state(world, "reseeded", save=_save_reseeding, restore=_restore_reseeding, check=_read_reseeding)


def _save_reseeding(world: BaseWorld) -> list[str] | None:
    """As text, since a seed may have any number of digits."""
    reseeded = internals(world).reseeded
    return [str(reseeded.seed), str(reseeded.tick)] if reseeded else None


def _restore_reseeding(world: BaseWorld, saved: list[str] | None) -> None:
    internals(world).reseeded = _read_reseeding(saved) if saved else None


def _read_reseeding(saved: list[str]) -> Reseeding:
    seed, tick = saved
    return Reseeding(int(seed), int(tick))


def fix_seed(world: BaseWorld) -> None:
    """Take the App's seed for Random, unless a save or another system has set one."""
    seed = service(world, _Seed)
    if seed.value is None:
        seed.value = internals(world).seed


def random_key(world: BaseWorld, system_name: str) -> int:
    """A signed 64-bit hash of the seed, the tick and the system, from which each entity's Random starts."""
    seed, first_tick = internals(world).reseeded or (service(world, _Seed).value, 0)
    text = f"{seed} {world.tick - first_tick} {system_name}"
    digest = hashlib.blake2b(text.encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
