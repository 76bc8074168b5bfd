"""A chase camera."""

from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple

from engine import Entity, Transform, Vec3, World
from engine.kernels import Q4, V3, Poses, affine, kernel, poses_by_row, quat, row_of, vec, world_affine
from engine.maths import damping
from engine.plugin import teleports_of

from .rig import TargetRig, face, posed_row, set_world_position
from .walls import Arm, arm_between, pull_of, pulled_position


@dataclass
class Follow(TargetRig):
    """Trails its target smoothly, and looks at it. It aims after smoothing, so the target stays centred."""

    target: Entity
    """The entity to follow. Once it has gone, the camera holds still."""
    offset: Vec3 = (0.0, 2.0, 6.0)
    """Where the camera should be, in metres along the target's axes."""
    half_life: float = 0.15
    """The seconds in which the gap to that place halves."""
    _: KW_ONLY
    turn_half_life: float = 0.0
    """The seconds in which the gap to the target's rotation halves."""
    aim: Vec3 | None = (0.0, 0.0, 0.0)
    """The point to look at, in metres along the target's axes. None leaves the rotation to another rig."""
    turn_with_target: bool = True
    """If this is false, `offset` and `aim` are along the world's axes instead."""
    level: float = 0.0
    """Above 0, it keeps the horizon flatter while the target banks. The camera still follows a loop."""
    clearance: float = 0.2
    """The metres that the camera keeps from colliders. With 0, it goes through them."""
    _position: V3 = field(default=vec.ZERO, init=False, repr=False, compare=False)
    """Its smoothed position in the world, before walls pull it in."""
    _heading: Q4 = field(default=quat.IDENTITY, init=False, repr=False, compare=False)
    """The target's smoothed rotation."""
    _pulled: float = field(default=0.0, init=False, repr=False, compare=False)
    """The share of its distance from the target that it has given up to walls."""


def follow_targets(world: World, dt: float) -> None:
    """Move each Follow toward its place. With a `dt` of 0, only snap those that must."""
    for entity, (follow, _) in world.query(Follow, Transform):
        seen = (follow.target, teleports_of(world, follow.target))
        must_snap = seen != follow._seen
        if not (dt or must_snap):
            continue
        target_row = posed_row(world, follow.target)
        if not target_row:
            continue
        poses = poses_by_row(world)
        chase = _Chase(
            follow.offset, follow.half_life, follow.turn_half_life, follow.turn_with_target, follow.level
        )
        last = _Smoothed(follow._position, follow._heading, follow._pulled)
        arm, follow._position, follow._heading = _catch_up(chase, last, poses, target_row, must_snap, dt)
        follow._pulled = pull_of(world, arm, follow.clearance, follow.target)
        row = row_of(world, entity)
        _place(poses, row, arm, follow._pulled)
        if follow.aim is not None:
            _look_at_aim(poses, row, arm, follow.aim, follow._heading)
        if must_snap:
            follow._seen = seen
            world.teleport(entity)


class _Chase(NamedTuple):
    """The fields of a Follow that say where it goes, and how quickly."""

    offset: V3
    half_life: float
    turn_half_life: float
    turn_with_target: bool
    level: float


class _Smoothed(NamedTuple):
    """The private fields of a Follow, as the last tick left them."""

    position: V3
    heading: Q4
    pulled: float


@kernel
def _catch_up(
    follow: _Chase, last: _Smoothed, poses: Poses, target_row: int, must_snap: bool, dt: float
) -> tuple[Arm, V3, Q4]:
    """Go toward the target's place and heading, or all the way. Returns the arm, its end, and the heading."""
    target = world_affine(poses, target_row)
    heading = affine.rotation(target) if follow.turn_with_target else quat.IDENTITY
    if follow.level:
        heading = _levelled(heading, follow.level)
    if not must_snap:
        heading = quat.normalize(quat.slerp(last.heading, heading, damping(follow.turn_half_life, dt)))
    position = vec.add(target[3], quat.rotate(follow.offset, heading))
    if not must_snap:
        position = vec.lerp(last.position, position, damping(follow.half_life, dt))
    return arm_between(target[3], position, 0.0 if must_snap else last.pulled, dt), position, heading


@kernel
def _place(poses: Poses, row: int, arm: Arm, pull: float) -> None:
    set_world_position(poses, row, pulled_position(arm, pull))


@kernel
def _look_at_aim(poses: Poses, row: int, arm: Arm, aim: V3, heading: Q4) -> None:
    aim_point = vec.add(arm.pivot, quat.rotate(aim, heading))
    face(poses, row, vec.sub(aim_point, world_affine(poses, row)[3]), quat.rotate(vec.Y, heading))


def _levelled(heading: Q4, level: float) -> Q4:
    """The heading with its up drawn toward the world's. One that is upside down is left as it is."""
    x, y, z = quat.rotate(vec.Y, heading)
    up = (x, y + level * max(y, 0) * y, z)
    return quat.facing(quat.rotate(vec.FORWARD, heading), up, heading)
