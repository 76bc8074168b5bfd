"""What the rigs share: finding their player, noticing when to snap, placing the camera, and zooming."""

from dataclasses import dataclass, field

from engine import Camera, Input, PlayerInput, Transform, World, maths
from engine.kernels import Q4, V3, Poses, affine, quat, row_of, table_of, vec, world_affine
from engine.plugin import Checked, Spatial

_ZOOM_PER_NOTCH = 0.88
_NOTCHES_PER_SECOND = 8.0
"""The "zoom" axis zooms as fast as turning the wheel at this rate."""
_MAX_NOTCHES_PER_TICK = 50


@dataclass
class TargetRig(Spatial, Checked):
    """A base for rigs that have a target.

    Such a rig *snaps* when it is new, gets another target, or its target teleports. That is, it goes straight
    to its place, with no smoothing and no smear.
    """

    _seen: tuple[int, int] | None = field(default=None, init=False, repr=False, compare=False)
    """The target and its count of teleports when the rig last looked; None before it first does."""


def controls_of(world: World, entity: int) -> PlayerInput:
    """The input that steers a rig: that of the player whose Camera it carries, or else player 0's."""
    camera = _camera_carried_by(world, entity)
    controls = world.resource(Input)
    return controls if camera is None or camera.player is None else controls.player(camera.player)


def _camera_carried_by(world: World, entity: int) -> Camera | None:
    """The entity's own, or else the first among its descendants."""
    if world.has(entity, Camera):
        return world.get(entity, Camera)
    cameras = (_camera_carried_by(world, child) for child in world.children_of(entity))
    return next(filter(None, cameras), None)


def posed_row(world: World, entity: int | None) -> int:
    """The row of an entity that has a Transform, or else 0."""
    return int(table_of(world, Transform).slot_of[row_of(world, entity or 0)])


def set_world_position(poses: Poses, row: int, position: V3) -> None:
    """For kernels: as assigning to `Transform.world_position`."""
    parent_to_world = world_affine(poses, poses.parent[row])
    vec.store(poses.position, row, affine.inverse_transform_point(parent_to_world, position))


def set_world_rotation(poses: Poses, row: int, rotation: Q4) -> None:
    """For kernels: as assigning to `Transform.world_rotation`."""
    rotation = quat.of(rotation)
    if poses.parent[row]:
        face(poses, row, quat.rotate(vec.FORWARD, rotation), quat.rotate(vec.Y, rotation))
    else:
        quat.store(poses.rotation, row, rotation)


def face(poses: Poses, row: int, forward: V3, up: V3) -> None:
    """For kernels: set a row's rotation from two directions in world space."""
    if poses.parent[row]:
        parent_to_world = world_affine(poses, poses.parent[row])
        forward = affine.inverse_transform_vector(parent_to_world, forward)
        up = affine.inverse_transform_vector(parent_to_world, up)
    quat.store(poses.rotation, row, quat.facing(forward, up, quat.of(quat.load(poses.rotation, row))))


def zoom_factor(controls: PlayerInput, dt: float) -> float:
    """What the wheel and the "zoom" axis multiply a distance by in this tick."""
    notches = controls.wheel + controls.axis("zoom") * _NOTCHES_PER_SECOND * dt
    return float(maths.pow(_ZOOM_PER_NOTCH, clamp(notches, -_MAX_NOTCHES_PER_TICK, _MAX_NOTCHES_PER_TICK)))


def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
