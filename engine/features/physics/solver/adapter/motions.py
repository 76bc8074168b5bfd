"""Reading how many bodies move, as records for kernels.

Rapier gives them one body at a time, and its `to_bytes` is the quickest way to read each number.
"""

import struct
from collections.abc import Iterator
from itertools import chain, starmap
from operator import attrgetter
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
import rapier3d as rp

from engine.kernels import Array, ArrayType

_HEADER = np.dtype((np.uint32, 2))
"""What `to_bytes` gives before its float32s."""
_POSE_RECORD = np.dtype(
    [("pose_header", _HEADER), ("rotation", np.float32, 4), ("position", np.float32, 3)], align=True
)
_VECTOR_RECORD = np.dtype([("header", _HEADER), ("vector", np.float32, 3)], align=True)
DYNAMICS = np.dtype(
    [
        *_POSE_RECORD.descr,
        ("velocity_header", _HEADER),
        ("velocity", np.float32, 3),
        ("spin_header", _HEADER),
        ("spin", np.float32, 3),
        ("mass_header", _HEADER),
        ("local_center", np.float32, 3),  # Its centre of mass, in its own space.
        ("inverse_mass", np.float32),
        ("inverse_moments", np.float32, 3),  # Those of inertia, about its principal axes.
        ("principal_axes", np.float32, 4),  # As a rotation in its own space.
        ("entity", np.int64),
        ("locks", np.uint8),  # A bit for moving along each of X, Y and Z, then one for turning about each.
        ("is_dynamic", np.bool_),
        ("is_sleeping", np.bool_),
    ],
    align=True,
)
"""How a body moves, and how it resists impulses."""
_Poses: TypeAlias = Annotated[Array, ArrayType(_POSE_RECORD, 1)]
_Vectors: TypeAlias = Annotated[Array, ArrayType(_VECTOR_RECORD, 1)]
BodyDynamics: TypeAlias = Annotated[Array, ArrayType(DYNAMICS, 1)]

_POSE = attrgetter("position")
_VELOCITY = attrgetter("linvel")
_SPIN = attrgetter("angvel")
_MASS = attrgetter("mass_properties")
_STATUS = attrgetter("user_data", "locked_axes.bits", "is_dynamic", "is_sleeping")
_pack_status = struct.Struct("qB??5x").pack


class Motions(NamedTuple):
    """Where some bodies are, and how they move. Three arrays are quicker to fill than one."""

    poses: _Poses
    velocities: _Vectors
    spins: _Vectors


def read_motions(bodies: list[rp.RigidBody]) -> Motions:
    poses, velocities, spins = map(b"".join, _motion_parts(bodies))
    return Motions(
        np.frombuffer(poses, _POSE_RECORD),
        np.frombuffer(velocities, _VECTOR_RECORD),
        np.frombuffer(spins, _VECTOR_RECORD),
    )


def pack_dynamics(bodies: list[rp.RigidBody]) -> bytes:
    """A DYNAMICS for each."""
    masses = map(rp.MassProperties.to_bytes, map(_MASS, bodies))
    statuses = starmap(_pack_status, map(_STATUS, bodies))
    return b"".join(chain.from_iterable(zip(*_motion_parts(bodies), masses, statuses, strict=True)))


def _motion_parts(bodies: list[rp.RigidBody]) -> tuple[Iterator[bytes], ...]:
    return (
        map(rp.Isometry3.to_bytes, map(_POSE, bodies)),
        map(rp.Vec3.to_bytes, map(_VELOCITY, bodies)),
        map(rp.Vec3.to_bytes, map(_SPIN, bodies)),
    )
