"""Moving each Character by its velocity, by gravity and with the platform that it stands on."""

import math

import numpy as np

from engine import World
from engine.kernels import V3, Array, Members, members, table_of, vec

from ..components import Character, RigidBody
from .character_mover import SKIN, CharacterMover, CharacterSettings
from .poses import shift
from .scene import RapierScene

_PLATFORM_REACH = 10 * SKIN
"""A character rides a platform that is no farther than this under its feet."""


def move_characters(world: World, scene: RapierScene, gravity: float, dt: float) -> Array:
    """Move them all by one tick, and return their rows. `gravity` is the acceleration along Y."""
    characters = members(world, Character)
    table, entities, rows, slots = characters
    bodies = table_of(world, RigidBody)
    body_slots = bodies.slots(rows)
    velocities = table["velocity"][slots] + bodies["requested_walk"][body_slots] / dt
    bodies["requested_walk"][body_slots] = 0

    mover = CharacterMover(scene, dt)
    inputs = zip(
        entities.tolist(),
        _settings_of(characters, bodies["mass"][body_slots]),
        velocities.tolist(),
        table["_carried"][slots].tolist(),
        table["grounded"][slots].tolist(),
        strict=True,
    )
    results = [_move_character(mover, gravity, dt, *each) for each in inputs]
    offsets, vertical_speeds, platform_velocities, are_grounded = zip(*results, strict=True)

    table["velocity"][slots, 1] = vertical_speeds
    table["_carried"][slots] = platform_velocities
    table["grounded"][slots] = are_grounded
    steps = np.array(offsets)
    bodies["kinematic_velocity"][body_slots] = steps / dt
    shift(world, rows, steps)
    return rows


def _settings_of(characters: Members, masses: Array) -> list[CharacterSettings]:
    table, _, _, slots = characters
    pooled_strengths = [math.inf if limit is None else limit for limit in table.pools["strength"].values]
    strengths = [pooled_strengths[index] for index in table["strength"][slots].tolist()]
    slopes = table["max_slope"][slots].tolist()
    step_heights = table["step_height"][slots].tolist()
    return list(map(CharacterSettings, slopes, step_heights, strengths, masses.tolist()))


def _move_character(
    mover: CharacterMover,
    gravity: float,
    dt: float,
    entity: int,
    settings: CharacterSettings,
    velocity: V3,
    platform_velocity: V3,
    is_grounded: bool,
) -> tuple[V3, float, V3, bool]:
    """Returns its offset, its vertical speed, the platform's velocity that it keeps, and its `grounded`."""
    x, y, z = velocity
    y += gravity * dt
    is_walking = is_grounded and y <= 0
    stride = x * dt, 0.0, z * dt
    mover.begin(entity, settings, stride if is_walking else None)

    ride = vec.ZERO
    if mover.has_platforms:
        ride = mover.platform_step(_PLATFORM_REACH if is_grounded else _PLATFORM_REACH + abs(y * dt))
    if is_grounded:  # Whoever leaves a platform keeps its velocity.
        platform_velocity = ride[0] / dt, 0.0, ride[2] / dt
        y += ride[1] / dt

    if is_walking:
        offset, is_grounded = mover.walk(stride, ride)
        is_stopped = is_grounded
    else:
        # The flight is worked out as the platform sees it, and the platform's rise is added after.
        step = (x + platform_velocity[0]) * dt, y * dt - ride[1], (z + platform_velocity[2]) * dt
        offset, is_grounded, is_stopped = mover.fly(step)
        offset = offset[0], offset[1] + ride[1], offset[2]

    if is_stopped:
        y = 0.0
    if is_grounded:
        platform_velocity = vec.ZERO
    return vec.add(offset, mover.depenetration), y, platform_velocity, is_grounded
