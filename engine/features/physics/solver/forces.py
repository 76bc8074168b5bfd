"""Giving dynamic bodies what the game asked for: forces, impulses and walks."""

from typing import NamedTuple

import numpy as np

from engine import EngineError, World
from engine.kernels import V3, Array, entities_by_row, table_of, vec
from engine.plugin import describe

from ..components import Character, RigidBody
from .scene import LARGEST_NUMBER, RapierScene


class _Loads(NamedTuple):
    """What was applied to one body since the last step. The moments are about the world's origin."""

    force: V3
    torque: V3
    impulse: V3
    impulse_at_points: V3
    impulse_moment: V3
    force_at_points: V3
    force_moment: V3


_LOAD_FIELDS = (
    "_force",
    "_torque",
    "_impulse",
    "_impulse_at_points",
    "_moment",
    "_force_at_points",
    "_force_moment",
)
"""The fields of RigidBody that hold those, in the same order."""


def apply_forces(world: World, scene: RapierScene) -> None:
    """Move the bodies' loads into Rapier."""
    table = table_of(world, RigidBody)
    columns = [table[name][: table.end] for name in _LOAD_FIELDS]
    loaded_slots: set[int] = set()
    for column in columns:
        if _has_any_bits(column):
            loaded_slots.update((np.flatnonzero(column != 0) // 3).tolist())
    if not loaded_slots:
        return
    slots = list(loaded_slots)
    entities = entities_by_row(world)[table.row_of[slots]].tolist()
    for entity, slot in sorted(zip(entities, slots, strict=True)):
        loads = _Loads(*[vec.of(column[slot]) for column in columns])
        for column in columns:
            column[slot] = 0
        if not entity:
            continue
        if not all(abs(number) < LARGEST_NUMBER for load in loads for number in load):
            name = describe(world, entity)
            raise EngineError(f"a force or impulse on {name} is not finite, or is too large")
        _apply_loads(scene, entity, loads)


def _apply_loads(scene: RapierScene, body: int, loads: _Loads) -> None:
    center = scene.bodies.center_of_mass(body)
    torque_of_force = vec.sub(loads.force_moment, vec.cross(center, loads.force_at_points))
    angular_impulse = vec.sub(loads.impulse_moment, vec.cross(center, loads.impulse_at_points))
    torque = vec.add(loads.torque, torque_of_force)
    scene.bodies.add_loads(body, loads.force, torque, loads.impulse, angular_impulse)


def walk_dynamic_bodies(world: World, dt: float) -> None:
    """Give each the velocity that other features asked for, in place of what is left of the last tick's.

    The rest of its velocity stays, so it still falls, and can be knocked aside.
    """
    table = table_of(world, RigidBody)
    requests = table["requested_walk"][: table.end]
    walks = table["_walk"][: table.end]
    if not (_has_any_bits(requests) or _has_any_bits(walks)):
        return
    slots = np.flatnonzero(requests.any(axis=1) | walks.any(axis=1))
    slots = slots[table_of(world, Character).slot_of[table.row_of[slots]] == 0]
    last_walk = walks[slots]
    velocity = table["velocity"][slots]
    share_left = (velocity * last_walk).sum(axis=1) / (last_walk * last_walk).sum(axis=1).clip(1e-30)
    walks[slots] = requests[slots] / dt
    table["velocity"][slots] = velocity + walks[slots] - last_walk * share_left.clip(0, 1)[:, None]
    requests[slots] = 0


def _has_any_bits(column: Array) -> bool:
    """This is quicker than `any` on floats."""
    return bool(column.view(np.int64).any())
