"""A chase camera."""

from dataclasses import KW_ONLY, dataclass, field

from engine.ecs.hierarchy.placement import world_affine_of
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect.kinds import Entity, Vec3
from engine.ecs.world import World
from engine.features.camera.rig import Rig, place
from engine.features.camera.walls import pull_in
from engine.maths import affine, quat, vec
from engine.maths.quat import Q4
from engine.maths.rotations import damping
from engine.maths.vec import V3


@dataclass
class Follow(Rig):
    """Trails the target at `offset`, and looks at `aim`. Both are in the target's axes, in metres.

    The gap to where it should be halves every `half_life` seconds, and the gap to the target's
    rotation every `turn_half_life`. It aims after smoothing, so the target stays centred; an `aim`
    of None leaves the rotation to another rig. Without `turn_with_target`, the axes are the world's.
    `level` above 0 keeps the horizon flatter while the target banks; it still follows a loop.
    The camera stays `clearance` from colliders; 0 lets it through.
    """

    target: Entity
    offset: Vec3 = (0.0, 2.0, 6.0)
    half_life: float = 0.15
    _: KW_ONLY
    turn_half_life: float = 0.0
    aim: Vec3 | None = (0.0, 0.0, 0.0)
    turn_with_target: bool = True
    level: float = 0.0
    clearance: float = 0.2
    _position: V3 = field(default=vec.ZERO, init=False, repr=False, compare=False)
    _heading: Q4 = field(default=quat.IDENTITY, init=False, repr=False, compare=False)
    _pulled: float = field(default=0.0, init=False, repr=False, compare=False)


def follow_targets(world: World, dt: float) -> None:
    """Move each Follow toward its place. With a `dt` of 0, only snap those that must."""
    for entity, (rig, transform) in world.query(Follow, Transform):
        target = world_affine_of(world, rig.target)
        if target is None:
            continue
        snap = rig._must_snap(world, rig.target)
        if not (dt or snap):
            continue
        heading = affine.rotation(target) if rig.turn_with_target else quat.IDENTITY
        if rig.level:
            x, y, z = quat.rotate(vec.Y, heading)
            heading = quat.facing(
                quat.rotate(vec.FORWARD, heading), (x, y + rig.level * max(y, 0) * y, z), heading
            )
        if not snap:
            heading = quat.normalize(quat.slerp(rig._heading, heading, damping(rig.turn_half_life, dt)))
        wanted = vec.add(target[3], quat.rotate(rig.offset, heading))
        rig._heading = heading
        rig._position = wanted if snap else vec.lerp(rig._position, wanted, damping(rig.half_life, dt))
        pulled = 0.0 if snap else rig._pulled
        position, rig._pulled = pull_in(
            world, rig.target, target[3], rig._position, rig.clearance, pulled, dt
        )
        place(world, entity, transform, position, None, snap)
        if rig.aim is not None:
            transform.look_at(vec.add(target[3], quat.rotate(rig.aim, heading)), quat.rotate(vec.Y, heading))
