"""Moving each Character by its velocity, by gravity and with the platform that it stands on.

One kernel plans every move, `character_mover.py` makes the shape casts, and another stores the results.
"""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine import World
from engine.kernels import Array, ArrayType, Flags, FloatRows, Floats, Ints, kernel, members, table_of, vec
from engine.maths import cos

from ..components import Character, RigidBody
from .character_mover import CharacterMover, MovePlan
from .columns import BodyColumns
from .poses import shift_row
from .scene import RapierScene

_PLAN = np.dtype([(name, kind) for name, kind in MovePlan.__annotations__.items()], align=True)
_OUTCOME = np.dtype(
    [("offset", float, 3), ("vertical_speed", float), ("platform_velocity", float, 3), ("is_grounded", bool)],
    align=True,
)
"""The fields of a MoveOutcome."""
_Plans: TypeAlias = Annotated[Array, ArrayType(_PLAN, 1)]
_Outcomes: TypeAlias = Annotated[Array, ArrayType(_OUTCOME, 1)]


class _CharacterColumns(NamedTuple):
    velocity: FloatRows
    max_slope: Floats
    step_height: Floats
    strength: Ints
    grounded: Flags
    carried: FloatRows


class _WalkColumns(NamedTuple):
    """The columns of RigidBody that a character's walk uses."""

    requested_walk: FloatRows
    kinematic_velocity: FloatRows


def move_characters(
    world: World, scene: RapierScene, bodies: BodyColumns, gravity: float, dt: float
) -> Array:
    """Move them all by one tick, and return their rows. `gravity` is the acceleration along Y."""
    table, entities, rows, _ = members(world, Character)
    characters = table.columns_as(_CharacterColumns)
    walks = table_of(world, RigidBody).columns_as(_WalkColumns)
    plans = np.empty(len(rows), _PLAN)
    _plan_moves(rows, characters, bodies, walks, gravity, dt, plans)
    mover = CharacterMover(scene, table.pools["strength"].values, dt)
    outcomes = list(map(mover.move, entities.tolist(), map(MovePlan._make, plans.tolist())))
    _store_outcomes(rows, np.array(outcomes, _OUTCOME), characters, bodies, walks, dt)
    return rows


@kernel
def _plan_moves(
    rows: Ints,
    characters: _CharacterColumns,
    bodies: BodyColumns,
    walks: _WalkColumns,
    gravity: float,
    dt: float,
    plans: _Plans,
) -> None:
    for i, row in enumerate(rows):
        slot = bodies.character_slot_of[row]
        body_slot = bodies.slot_of[row]
        x, y, z = vec.load(characters.velocity, slot)
        request = vec.load(walks.requested_walk, body_slot)
        vec.store(walks.requested_walk, body_slot, vec.ZERO)

        plan = plans[i]
        plan.x_speed = x + request[0] / dt
        plan.y_speed = y + request[1] / dt + gravity * dt
        plan.z_speed = z + request[2] / dt
        plan.carried_x = characters.carried[slot, 0]
        plan.carried_z = characters.carried[slot, 2]
        plan.is_grounded = characters.grounded[slot]
        plan.floor_normal_y = cos(characters.max_slope[slot])
        plan.step_height = characters.step_height[slot]
        plan.strength_index = characters.strength[slot]
        plan.mass = bodies.arrays.fields.mass[body_slot]


@kernel
def _store_outcomes(
    rows: Ints,
    outcomes: _Outcomes,
    characters: _CharacterColumns,
    bodies: BodyColumns,
    walks: _WalkColumns,
    dt: float,
) -> None:
    for i, row in enumerate(rows):
        outcome = outcomes[i]
        slot = bodies.character_slot_of[row]
        characters.velocity[slot, 1] = outcome.vertical_speed
        characters.grounded[slot] = outcome.is_grounded
        vec.store(characters.carried, slot, vec.of(outcome.platform_velocity))
        x, y, z = vec.of(outcome.offset)
        vec.store(walks.kinematic_velocity, bodies.slot_of[row], (x / dt, y / dt, z / dt))
        shift_row(bodies.poses, row, (x, y, z))
