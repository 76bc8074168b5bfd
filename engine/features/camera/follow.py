"""A chase camera."""

from dataclasses import KW_ONLY, dataclass, field

from engine import Entity, Transform, Vec3, World
from engine.kernels import Q4, V3, Affine, affine, quat, vec
from engine.maths import damping
from engine.plugin import world_affine_of

from .rig import TargetRig, place
from .walls import pull_in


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
    for entity, (follow, transform) in world.query(Follow, Transform):
        target_affine = world_affine_of(world, follow.target)
        if target_affine is None:
            continue
        snap = follow._must_snap(world, follow.target)
        if not (dt or snap):
            continue
        _catch_up(follow, target_affine, snap, dt)
        target_position = target_affine[3]
        last_pull = 0.0 if snap else follow._pulled
        position, follow._pulled = pull_in(
            world, follow.target, target_position, follow._position, follow.clearance, last_pull, dt
        )
        place(world, entity, transform, position, None, snap)
        if follow.aim is not None:
            aim_point = vec.add(target_position, quat.rotate(follow.aim, follow._heading))
            transform.look_at(aim_point, up=quat.rotate(vec.Y, follow._heading))


def _catch_up(follow: Follow, target_affine: Affine, snap: bool, dt: float) -> None:
    """Move the smoothed heading and position toward the target's, or with `snap`, all the way."""
    heading = affine.rotation(target_affine) if follow.turn_with_target else quat.IDENTITY
    if follow.level:
        heading = _levelled(heading, follow.level)
    if not snap:
        heading = quat.normalize(quat.slerp(follow._heading, heading, damping(follow.turn_half_life, dt)))
    position = vec.add(target_affine[3], quat.rotate(follow.offset, heading))
    if not snap:
        position = vec.lerp(follow._position, position, damping(follow.half_life, dt))
    follow._heading = heading
    follow._position = position


def _levelled(heading: Q4, level: float) -> Q4:
    """The heading with its up drawn toward the world's. One that is upside down is left as it is."""
    x, y, z = quat.rotate(vec.Y, heading)
    up = (x, y + level * max(y, 0) * y, z)
    return quat.facing(quat.rotate(vec.FORWARD, heading), up, heading)
