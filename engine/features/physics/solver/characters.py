"""Moving each Character by its velocity, by gravity and with the platform that it stands on.

A kernel plans every move. Most walk over open ground, which takes two queries each and one more kernel for
all. `character_mover.py` works out the other moves, one at a time. A last kernel stores the results.
"""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine import World
from engine.kernels import (
    Array,
    ArrayType,
    Flags,
    FloatRows,
    Floats,
    Ints,
    cached_columns,
    kernel,
    members,
    table_of,
    vec,
)
from engine.maths import cos
from engine.plugin import have_role

from ..components import Character, RigidBody
from .adapter import LOOK, Looks, Sights, look_around
from .character_mover import LEAST_STEP_SQUARED, SKIN, CharacterMover, MovePlan, lift_height
from .columns import BodyColumns, PhysicsColumns
from .poses import shift_row
from .scene import RapierScene
from .states import KernelRecord

_PLAN = np.dtype(
    [
        ("x_speed", float),
        ("y_speed", float),
        ("z_speed", float),
        ("carried_x", float),
        ("carried_z", float),
        ("is_grounded", bool),
        ("is_walking", bool),
        ("has_room", bool),
        ("floor_normal_y", float),
        ("step_height", float),
        ("strength_index", int),
        ("mass", float),
    ],
    align=True,
)
"""The fields of a MovePlan."""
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


class _Moves(NamedTuple):
    """Room for the work of one tick, in the order of the characters' entities."""

    plans: _Plans
    looks: Looks
    outcomes: _Outcomes
    unfinished: Ints
    """The indices of those that are not walking over open ground."""


class _Walkers(NamedTuple):
    """The characters that move by themselves, which one that has fallen as a ragdoll doesn't."""

    entities: Array
    rows: Array
    limp_slots: Array
    """The slots of the others' bodies."""


class CharacterWalker:
    """Moves all of a world's characters."""

    def __init__(self, scene: RapierScene) -> None:
        self._scene = scene
        self._moves = _room_for(0)

    def move_all(self, world: World, columns: PhysicsColumns, gravity: float, dt: float) -> Array:
        """Move them by one tick, and return their rows. `gravity` is the acceleration along Y."""
        scene = self._scene
        table = table_of(world, Character)
        entities, rows, limp_slots = cached_columns(world, _find_walkers)
        if len(limp_slots):
            columns.body_table["requested_walk"][limp_slots] = 0
        if not len(rows):
            return rows
        if len(rows) != len(self._moves.plans):
            self._moves = _room_for(len(rows))
        moves = self._moves
        characters = table.columns_as(_CharacterColumns)
        bodies = columns.bodies
        walks = columns.body_table.columns_as(_WalkColumns)
        _plan_moves(rows, characters, bodies, walks, gravity, dt, bool(scene.platforms), moves)

        known = scene.character_probes
        probes = [
            known.get(entity) or scene.new_character_probe(entity, SKIN) for entity in entities.tolist()
        ]
        if count := _finish_open_walks(look_around(probes, moves.looks), moves):
            mover = CharacterMover(scene, table.pools["strength"].values, dt)
            for i in moves.unfinished[:count].tolist():
                moves.outcomes[i] = mover.move(probes[i], MovePlan._make(moves.plans.item(i)))
        _store_outcomes(rows, moves.outcomes, characters, bodies, walks, dt)
        return rows


def _find_walkers(world: World) -> _Walkers:
    _, entities, rows, _ = members(world, Character)
    is_limp = have_role(world, rows, "limp")
    return _Walkers(entities[~is_limp], rows[~is_limp], table_of(world, RigidBody).slots(rows[is_limp]))


def _room_for(count: int) -> _Moves:
    return _Moves(
        np.zeros(count, _PLAN), np.zeros(count, LOOK), np.zeros(count, _OUTCOME), np.zeros(count, np.int32)
    )


@kernel
def _plan_moves(
    rows: Ints,
    characters: _CharacterColumns,
    bodies: BodyColumns,
    walks: _WalkColumns,
    gravity: float,
    dt: float,
    has_platforms: bool,
    moves: _Moves,
) -> None:
    for i, row in enumerate(rows):
        slot = bodies.character_slot_of[row]
        body_slot = bodies.slot_of[row]
        x, y, z = vec.load(characters.velocity, slot)
        request = vec.load(walks.requested_walk, body_slot)
        vec.store(walks.requested_walk, body_slot, vec.ZERO)

        plan = moves.plans[i]
        plan.x_speed = x + request[0] / dt
        plan.y_speed = y + request[1] / dt + gravity * dt
        plan.z_speed = z + request[2] / dt
        plan.carried_x = characters.carried[slot, 0]
        plan.carried_z = characters.carried[slot, 2]
        plan.is_grounded = characters.grounded[slot]
        plan.is_walking = plan.is_grounded and plan.y_speed <= 0
        plan.floor_normal_y = cos(characters.max_slope[slot])
        plan.step_height = characters.step_height[slot]
        plan.strength_index = characters.strength[slot]
        plan.mass = bodies.arrays.fields.mass[body_slot]
        _plan_look(plan, has_platforms, dt, moves.looks[i])


def _plan_look(plan: KernelRecord, has_platforms: bool, dt: float, look: KernelRecord) -> None:
    """A walker looks whether nothing but the floor is near. That query replaces all casts but the last."""
    x = plan.x_speed * dt
    z = plan.z_speed * dt
    above = plan.step_height + 6 * SKIN
    below = 0.7 * SKIN  # This stops short of the floor.
    look.wants_room = plan.is_walking
    look.x_margin = abs(x) + 2 * SKIN
    look.y_margin = (above + below) / 2
    look.z_margin = abs(z) + 2 * SKIN
    look.rise = (above - below) / 2

    is_moving = x * x + z * z > LEAST_STEP_SQUARED
    look.wants_floor = not has_platforms  # One may carry it elsewhere.
    look.x = x if is_moving else 0.0
    look.y = lift_height(plan.step_height)
    look.z = z if is_moving else 0.0
    look.depth = 2 * look.y


@kernel
def _finish_open_walks(sights: Sights, moves: _Moves) -> int:
    """Set down each that has found a gentle floor. List the others, and return how many those are."""
    count = 0
    for i in range(len(sights)):
        sight = sights[i]
        plan = moves.plans[i]
        plan.has_room = sight.has_room
        if not sight.floor_normal_y >= plan.floor_normal_y:
            moves.unfinished[count] = i
            count += 1
            continue
        look = moves.looks[i]
        outcome = moves.outcomes[i]
        outcome.offset = look.x, look.y - sight.floor_distance, look.z
        outcome.vertical_speed = 0.0
        outcome.platform_velocity = vec.ZERO
        outcome.is_grounded = True
    return count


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
        x, y, z = vec.add(vec.of(outcome.offset), vec.ZERO)  # Adding 0 turns -0 into 0.
        vec.store(walks.kinematic_velocity, bodies.slot_of[row], (x / dt, y / dt, z / dt))
        shift_row(bodies.poses, row, (x, y, z))
