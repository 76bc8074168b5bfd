"""How sources sound from where the ears are. A source whose position is NaN is heard in both ears."""

from typing import NamedTuple

import numpy as np

from engine import World, camera_view
from engine.kernels import Array, affine, quat, rows_of, vec
from engine.plugin import drawn_affine_of, drawn_positions, timing

from .sound import Listener

SPEED_OF_SOUND = 343.0
_FASTEST = 0.5
"""For the Doppler shift, speeds are held to this share of the speed of sound."""
_FADE_OUT_SHARE = 0.2
"""A sound fades to silence over this last share of the way from `near` to `far`."""
_WIDEST_PAN = 0.85
"""Below 1, so that a sound at one side is still faintly heard in the other ear."""
_TINY = 1e-9


class Ears(NamedTuple):
    """The listener, in world space."""

    position: Array
    right: Array
    """The direction of the right ear."""
    velocity: Array


def ears_of(world: World) -> Ears:
    """Those of the first Listener, or else of the main camera, as the present frame shows it."""
    listeners = world.query(Listener)
    if listeners:
        entity, _ = listeners[0]
        pose = drawn_affine_of(world, entity)
        position = pose[3]
        rotation = affine.rotation(pose)
    else:
        view = camera_view(world)
        entity = view.camera or 0
        position = vec.of(view.position)
        rotation = quat.of(view.rotation)
    velocity = velocities(world, rows_of(world, np.array([entity])))[0]
    return Ears(np.array(position), np.array(quat.rotate(vec.X, rotation)), velocity)


def velocities(world: World, rows: Array) -> Array:
    """Those of some entities over the last tick. A teleport is no motion."""
    moved: Array = drawn_positions(world, rows, 1.0) - drawn_positions(world, rows, 0.0)
    return moved * timing(world).rate


def stereo_gains(ears: Ears, positions: Array, near: Array, far: Array) -> Array:
    """Each source's gain in each ear. Panning keeps the power constant, and eases off within `near`."""
    offsets = positions - ears.position
    distance = np.maximum(np.sqrt(np.einsum("ij,ij->i", offsets, offsets)), near.clip(_TINY))
    fade_out = (far - distance) / (_FADE_OUT_SHARE * (far - near)).clip(_TINY)
    gain = near / distance * fade_out.clip(0, 1)
    angle = (1 + _WIDEST_PAN * (offsets @ ears.right) / distance) * np.pi / 4
    gains: Array = gain[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return np.nan_to_num(gains, nan=1.0)


def doppler_shifts(ears: Ears, positions: Array, source_velocities: Array, amounts: Array) -> Array:
    """What each source's pitch is multiplied by: (c + the ears' speed toward it) / (c + its speed away)."""
    away = np.nan_to_num(positions - ears.position)
    away *= (amounts / np.linalg.norm(away, axis=1).clip(_TINY) / SPEED_OF_SOUND)[:, None]
    approaching = (away @ ears.velocity).clip(-_FASTEST, _FASTEST)
    receding = (away * source_velocities).sum(axis=1).clip(-_FASTEST, _FASTEST)
    shifts: Array = (1 + approaching) / (1 + receding)
    return shifts
