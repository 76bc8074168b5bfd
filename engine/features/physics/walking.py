"""How other features move an entity that physics moves too: they ask, and physics carries it out."""

from typing import Any

import numpy as np

from engine.ecs.base_world import column_table
from engine.ecs.world import World
from engine.features.physics.components import Character, RigidBody
from engine.maths.vec import Array


def are_simulated(world: World, rows: Array) -> Array:
    """Whether each row has a Character or a dynamic RigidBody, and so is moved by physics."""
    bodies = column_table(world, RigidBody)
    if not bodies.count:
        return np.zeros(len(rows), bool)
    slots = bodies.slots_of(rows)
    is_dynamic: Any = bodies.pools["kind"].where(bodies["kind"][slots], "dynamic")
    found: Array = (slots != 0) & (is_dynamic | (column_table(world, Character).slots_of(rows) != 0))
    return found


def ask_to_walk(world: World, rows: Array, offsets: Array) -> None:
    """Have these simulated rows go so far over the ground in this tick, as far as walls allow."""
    bodies = column_table(world, RigidBody)
    np.add.at(bodies["asked"], bodies.slots(rows), offsets * (1, 0, 1))


def hold(world: World, rows: Array) -> None:
    """These rows have just been put in place, so any that are simulated must not gather speed meanwhile."""
    rows = rows[are_simulated(world, rows)]
    if not len(rows):
        return
    bodies = column_table(world, RigidBody)
    characters = column_table(world, Character)
    walking = characters.slots_of(rows)
    characters["velocity"][walking[walking != 0], 1] = 0
    characters["grounded"][walking[walking != 0]] = False
    bodies["velocity"][bodies.slots(rows)] = 0
    bodies["_walk"][bodies.slots(rows)] = 0


def walk_dynamic_bodies(world: World, dt: float) -> None:
    """Give each the velocity that it was asked for, in place of what is left of the last tick's.

    The rest of its velocity stays, so it still falls, and can be knocked aside.
    """
    table = column_table(world, RigidBody)
    asked = table["asked"][: table.end]
    walks = table["_walk"][: table.end]
    if not (asked.view(np.int64).any() or walks.view(np.int64).any()):
        return
    slots = np.flatnonzero(asked.any(axis=1) | walks.any(axis=1))
    slots = slots[column_table(world, Character).slots_of(table.row_of[slots]) == 0]
    before = walks[slots]
    velocity = table["velocity"][slots]
    kept = (velocity * before).sum(axis=1) / (before * before).sum(axis=1).clip(1e-30)
    walks[slots] = asked[slots] / dt
    table["velocity"][slots] = velocity + walks[slots] - before * kept.clip(0, 1)[:, None]
    asked[slots] = 0
