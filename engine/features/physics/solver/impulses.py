"""What an impulse does to a body, worked out in a kernel as Rapier would."""

from typing import NamedTuple

from engine.kernels import Q4, V3, quat, vec

from .states import KernelRecord

_FIRST_TURN_LOCK = 3
"""Where the bits for turning start in a body's `locks`."""


class RigidMotion(NamedTuple):
    """How a body moves."""

    velocity: V3
    """That of its centre of mass."""
    spin: V3


class Inertia(NamedTuple):
    """How a body resists impulses, in world space."""

    center: V3
    """Its centre of mass."""
    inverse_mass: float
    inverse_moments: V3
    """About its principal axes."""
    principal_axes: Q4
    free_moves: V3
    """1 for each axis along which an impulse may move it, and 0 for the others."""
    free_turns: V3


def rotation_of(body: KernelRecord) -> Q4:
    """This and the next two take a DYNAMICS."""
    x, y, z, w = body.rotation
    return x, y, z, w


def motion_of(body: KernelRecord) -> RigidMotion:
    return RigidMotion(vec.of(body.velocity), vec.of(body.spin))


def inertia_of(body: KernelRecord) -> Inertia:
    rotation = rotation_of(body)
    x, y, z, w = body.principal_axes
    return Inertia(
        vec.add(vec.of(body.position), quat.rotate(vec.of(body.local_center), rotation)),
        body.inverse_mass,
        vec.of(body.inverse_moments),
        quat.combine((x, y, z, w), rotation),
        _free_axes(body.locks) if body.is_dynamic else vec.ZERO,
        _free_axes(body.locks >> _FIRST_TURN_LOCK) if body.is_dynamic else vec.ZERO,
    )


def velocity_at(inertia: Inertia, motion: RigidMotion, point: V3) -> V3:
    return vec.add(motion.velocity, vec.cross(motion.spin, vec.sub(point, inertia.center)))


def spin_from(inertia: Inertia, impulse: V3, point: V3) -> V3:
    """The spin that an impulse at a point adds."""
    moment = _multiply(vec.cross(vec.sub(point, inertia.center), impulse), inertia.free_turns)
    principal_moment = quat.rotate(moment, quat.inverse(inertia.principal_axes))
    spin = quat.rotate(_multiply(principal_moment, inertia.inverse_moments), inertia.principal_axes)
    return _multiply(spin, inertia.free_turns)


def after_impulse(inertia: Inertia, motion: RigidMotion, impulse: V3, point: V3) -> RigidMotion:
    gain = vec.scale(_multiply(impulse, inertia.free_moves), inertia.inverse_mass)
    return RigidMotion(
        vec.add(motion.velocity, gain), vec.add(motion.spin, spin_from(inertia, impulse, point))
    )


def _free_axes(locks: int) -> V3:
    return float(locks & 1 == 0), float(locks & 2 == 0), float(locks & 4 == 0)


def _multiply(first: V3, second: V3) -> V3:
    return first[0] * second[0], first[1] * second[1], first[2] * second[2]
