"""Which entities Rapier moves."""

import numpy as np

from engine import World
from engine.kernels import Array, table_of

from .components import Character, RigidBody


def is_dynamic_or_character(world: World, rows: Array) -> Array:
    """Whether each row has a Character or a dynamic RigidBody, and so is moved by Rapier."""
    bodies = table_of(world, RigidBody)
    if not bodies.count:
        return np.zeros(len(rows), bool)
    slots = bodies.slot_of.take(rows)
    is_dynamic = bodies.pools["kind"].where(bodies["kind"][slots], "dynamic")
    is_character = table_of(world, Character).slot_of.take(rows) != 0
    is_simulated: Array = (slots != 0) & (is_dynamic | is_character)
    return is_simulated
