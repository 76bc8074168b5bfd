"""Which entities Rapier moves."""

import numpy as np

from engine import World
from engine.kernels import Array, Flags, Ints, kernel, table_of

from .components import Character, RigidBody


def is_dynamic_or_character(world: World, rows: Array) -> Array:
    """Whether each row has a Character or a dynamic RigidBody, and so is moved by Rapier."""
    bodies = table_of(world, RigidBody)
    is_simulated = np.zeros(len(rows), bool)
    if bodies.count:
        character_slot_of = table_of(world, Character).slot_of
        rows = np.ascontiguousarray(rows, np.int32)
        _flag_simulated(rows, bodies.slot_of, bodies["kind"], character_slot_of, is_simulated)
    return is_simulated


@kernel
def _flag_simulated(rows: Ints, slot_of: Ints, kinds: Ints, character_slot_of: Ints, flags: Flags) -> None:
    """Index 0 in the pool of `kind` is the default, "dynamic"."""
    for i, row in enumerate(rows):
        slot = slot_of[row]
        flags[i] = slot != 0 and (kinds[slot] == 0 or character_slot_of[row] != 0)
