"""How sources sound from where the ears are."""

from typing import NamedTuple

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.hierarchy.placement import drawn_affine_of, drawn_positions
from engine.ecs.tables import rows_of
from engine.ecs.world import World
from engine.features.audio.sound import Listener
from engine.graphics.view import camera_view
from engine.maths import affine, quat, vec
from engine.maths.vec import Array

SPEED_OF_SOUND = 343.0


class Ears(NamedTuple):
    position: Array
    right: Array
    velocity: Array


def ears_of(world: World) -> Ears:
    if listeners := world.query(Listener):
        entity, pose = listeners[0][0], drawn_affine_of(world, listeners[0][0])
        position, facing = pose[3], affine.rotation(pose)
    else:
        view = camera_view(world)
        entity, position, facing = view.camera or 0, vec.of(view.position), quat.of(view.rotation)
    velocity = velocities(world, rows_of(world, np.array([entity])))[0]
    return Ears(np.array(position), np.array(quat.rotate(vec.X, facing)), velocity)


def velocities(world: World, rows: Array) -> Array:
    """Over the last tick. A teleport is no motion."""
    moved: Array = drawn_positions(world, rows, 1.0) - drawn_positions(world, rows, 0.0)
    return moved * internals(world).rate


def stereo(ears: Ears, places: Array, near: Array, far: Array) -> Array:
    """The gain of each ear. Panning keeps the power constant, and eases to the centre within `near`.

    A place of NaN is in both ears.
    """
    offsets = places - ears.position
    distance = np.maximum(np.sqrt(np.einsum("ij,ij->i", offsets, offsets)), near.clip(1e-9))
    gain = near / distance * ((far - distance) / (0.2 * (far - near)).clip(1e-9)).clip(0, 1)
    angle = (1 + 0.85 * (offsets @ ears.right) / distance) * np.pi / 4
    gains: Array = gain[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return np.nan_to_num(gains, nan=1.0)


def doppler(ears: Ears, places: Array, velocity: Array, amount: Array) -> Array:
    """(c + the ears' speed toward it) / (c + its speed away), with each speed held to half of c."""
    away = np.nan_to_num(places - ears.position)
    away *= (amount / np.linalg.norm(away, axis=1).clip(1e-9) / SPEED_OF_SOUND)[:, None]
    shift: Array = (1 + (away @ ears.velocity).clip(-0.5, 0.5)) / (
        1 + (away * velocity).sum(axis=1).clip(-0.5, 0.5)
    )
    return shift
