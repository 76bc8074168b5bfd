"""Turning one joint on top of the clip."""

from dataclasses import KW_ONLY
from typing import ClassVar

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Floats, Ints
from engine.ecs.component import ColumnComponent
from engine.ecs.hierarchy.ancestors import Poses, world_affine
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect.kinds import Angle, Entity, Quat, Vec3, Vec4
from engine.features.animation.animator import Animator
from engine.graphics.components.mesh import Mesh
from engine.maths import affine, functions, quat, vec


class JointTurn(ColumnComponent):
    """Turns a joint, and all below it, by `rotation` on top of the clip. That is about the model's axes.

    With a `target`, the rotation is steered so that `forward`, which is where the model faces at rest,
    points at that entity, however the clips turn the joint. It turns by at most `limit` radians, and half of
    the way in each `half_life`. When the target goes, the joint turns back.
    """

    __requires__: ClassVar[tuple[type, ...]] = (Transform, Mesh, Animator)

    joint: str
    rotation: Quat = (0.0, 0.0, 0.0, 1.0)
    _: KW_ONLY
    target: Entity | None = None
    forward: Vec3 = (0.0, 0.0, 1.0)
    limit: Angle = 1.2
    half_life: float = 0.08
    _steered: bool = False
    # The rotations that the last two ticks ended with, or zeros.
    _last: Vec4 = (0.0, 0.0, 0.0, 0.0)
    _before: Vec4 = (0.0, 0.0, 0.0, 0.0)


@kernel
def steer(
    rows: Ints,
    slots: Ints,
    targets: Ints,
    origins: FloatRows,
    facings: FloatRows,
    limit: Floats,
    half_life: Floats,
    poses: Poses,
    dt: float,
    rotation: FloatRows,
) -> None:
    """goal = the yaw and pitch from the facing to the target, cut to the limit.

    `origins` and `facings` are the joints' as the clips leave them.
    """
    for i, slot in enumerate(slots):
        goal = quat.IDENTITY
        if targets[i]:
            there = affine.inverse_transform_point(
                world_affine(poses, rows[i]), world_affine(poses, targets[i])[3]
            )
            ahead = quat.facing(vec.load(facings, i), vec.Y, quat.IDENTITY)
            goal = quat.combine(
                quat.inverse(ahead), quat.facing(vec.sub(there, vec.load(origins, i)), vec.Y, ahead)
            )
            angle = 2.0 * functions.acos(min(abs(goal[3]), 1.0))
            if angle > max(limit[slot], 0.0):
                goal = quat.normalize(quat.slerp(quat.IDENTITY, goal, max(limit[slot], 0.0) / angle))
        share = 1.0 - functions.pow(0.5, dt / half_life[slot]) if half_life[slot] > 0.0 else 1.0
        quat.store(rotation, slot, quat.normalize(quat.slerp(quat.load(rotation, slot), goal, share)))
