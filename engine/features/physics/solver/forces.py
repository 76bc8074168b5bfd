"""Giving dynamic bodies what the game asked for: forces, impulses, sleep and walks."""

from typing import NamedTuple

from engine import EngineError, World
from engine.kernels import V3, Flags, FloatRows, Ints, Longs, kernel, vec
from engine.plugin import describe

from ..records import LongRows
from .columns import PhysicsColumns
from .scene import RapierScene
from .states import is_in_range


class _Loads(NamedTuple):
    """What was applied to each body since the last step. The moments are about the world's origin."""

    force: FloatRows
    torque: FloatRows
    impulse: FloatRows
    impulse_at_points: FloatRows
    moment: FloatRows
    force_at_points: FloatRows
    force_moment: FloatRows


class _Walks(NamedTuple):
    """The columns of RigidBody that say how other features walk it."""

    requested_walk: FloatRows
    walk: FloatRows
    velocity: FloatRows


def apply_forces(world: World, columns: PhysicsColumns, scene: RapierScene) -> None:
    """Move the bodies' loads into Rapier."""
    table = columns.body_table
    loads = table.columns_as(_Loads)
    wants_sleep = table["_wants_sleep"]
    count = _list_loaded(loads, wants_sleep, table.row_of, table.end, columns.bodies.entities, columns.listed)
    if not count:
        return
    for entity, slot in sorted(columns.listed[:count].tolist()):
        center = scene.bodies.center_of_mass(entity)
        are_sound, force, torque, impulse, angular_impulse = _take_loads(loads, slot, center)
        if not are_sound:
            name = describe(world, entity)
            raise EngineError(f"a force or impulse on {name} is not finite, or is too large")
        if wants_sleep[slot] and force == torque == impulse == angular_impulse == vec.ZERO:
            scene.bodies.allow_sleep(entity)
        else:
            scene.bodies.add_loads(entity, force, torque, impulse, angular_impulse)
        wants_sleep[slot] = False


@kernel
def _list_loaded(
    loads: _Loads, wants_sleep: Flags, row_of: Ints, end: int, entities: Longs, listed: LongRows
) -> int:
    """List the entity and the slot of each body that has a load or is to sleep, and return how many do."""
    count = 0
    for slot in range(end):
        if not row_of[slot]:
            continue
        has_load = bool(wants_sleep[slot])
        for load in _loads_on(loads, slot):
            has_load |= load != vec.ZERO
        if has_load:
            listed[count, 0] = entities[row_of[slot]]
            listed[count, 1] = slot
            count += 1
    return count


@kernel
def _take_loads(loads: _Loads, slot: int, center: V3) -> tuple[bool, V3, V3, V3, V3]:
    """Clear a body's loads. Returns whether Rapier can take them, and them about its centre of mass."""
    taken = _loads_on(loads, slot)
    are_sound = True
    for load in taken:
        are_sound &= is_in_range(load)
    for column in loads:
        vec.store(column, slot, vec.ZERO)
    force, torque, impulse, impulse_at_points, impulse_moment, force_at_points, force_moment = taken
    torque_of_force = vec.sub(force_moment, vec.cross(center, force_at_points))
    angular_impulse = vec.sub(impulse_moment, vec.cross(center, impulse_at_points))
    return are_sound, force, vec.add(torque, torque_of_force), impulse, angular_impulse


def _loads_on(loads: _Loads, slot: int) -> tuple[V3, V3, V3, V3, V3, V3, V3]:
    return (
        vec.load(loads.force, slot),
        vec.load(loads.torque, slot),
        vec.load(loads.impulse, slot),
        vec.load(loads.impulse_at_points, slot),
        vec.load(loads.moment, slot),
        vec.load(loads.force_at_points, slot),
        vec.load(loads.force_moment, slot),
    )


def walk_dynamic_bodies(columns: PhysicsColumns, dt: float) -> None:
    """Give each the velocity that other features asked for, in place of what is left of the last tick's.

    The rest of its velocity stays, so it still falls, and can be knocked aside.
    """
    table = columns.body_table
    _walk(table.columns_as(_Walks), table.row_of, table.end, columns.bodies.character_slot_of, dt)


@kernel
def _walk(walks: _Walks, row_of: Ints, end: int, character_slot_of: Ints, dt: float) -> None:
    for slot in range(end):
        request = vec.load(walks.requested_walk, slot)
        last_walk = vec.load(walks.walk, slot)
        if (request == vec.ZERO and last_walk == vec.ZERO) or character_slot_of[row_of[slot]]:
            continue
        velocity = vec.load(walks.velocity, slot)
        share_left = vec.dot(velocity, last_walk) / max(vec.dot(last_walk, last_walk), 1e-30)
        left = vec.scale(last_walk, min(max(share_left, 0.0), 1.0))
        walk = request[0] / dt, request[1] / dt, request[2] / dt
        vec.store(walks.walk, slot, walk)
        vec.store(walks.velocity, slot, vec.sub(vec.add(velocity, walk), left))
        vec.store(walks.requested_walk, slot, vec.ZERO)
