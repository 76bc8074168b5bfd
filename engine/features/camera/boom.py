"""A camera on an arm."""

from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple

from engine import Angle, Entity, PlayerInput, Transform, Vec2, Vec3, World
from engine.kernels import Q4, V3, Poses, affine, kernel, poses_by_row, quat, row_of, vec, world_affine
from engine.plugin import MouseMode, mouse_turn, teleports_of

from .rig import TargetRig, clamp, controls_of, posed_row, set_world_position, set_world_rotation, zoom_factor
from .walls import Arm, arm_between, pull_of, pulled_position


@dataclass
class Boom(TargetRig):
    """Holds the entity on an arm behind its target, looking along the arm. The player can swing it round."""

    target: Entity
    """The entity that carries the arm. Once it has gone, the camera holds still."""
    mount: Vec3 = (0.0, 0.0, 0.0)
    """Where the arm starts, in metres from the target."""
    length: float = 4.0
    """The arm's present length in metres."""
    _: KW_ONLY
    yaw: Angle = 0.0
    """How far the camera now looks to the left. The mouse and `yaw_axis` change it."""
    pitch: Angle = 0.0
    """How far the camera now looks up. The mouse and `pitch_axis` change it."""
    pitch_limit: Angle = 1.4
    """The furthest that the player can look up or down."""
    shoulder: float = 0.0
    """Moves the camera so many metres to the right."""
    zoom: Vec2 | None = None
    """The least and the greatest `length` that the wheel can choose. With None, the wheel does nothing."""
    turn_with_target: bool = True
    """Whether `mount` and the arm turn with the target, whose up is then the camera's up."""
    yaw_axis: str = "look_sideways"
    """The input axis that changes `yaw`, or "" for none."""
    pitch_axis: str = "look_up"
    """The input axis that changes `pitch`, or "" for none."""
    turn_speed: float = 3.0
    """The radians a second at which those axes swing the arm."""
    mouse: MouseMode = "drag"
    """When the mouse swings the arm: in a "drag", always while "captured", or never if "off"."""
    sensitivity: float = 0.005
    """Radians for each pixel that the mouse moves."""
    clearance: float = 0.2
    """The metres that the camera keeps from colliders. With 0, it goes through them."""
    _pulled: float = field(default=0.0, init=False, repr=False, compare=False)
    """The share of the arm that it has given up to walls."""


def swing_booms(world: World, dt: float) -> None:
    """Steer each Boom and place its entity. With a `dt` of 0, only snap those that must."""
    for entity, (boom, _) in world.query(Boom, Transform):
        seen = (boom.target, teleports_of(world, boom.target))
        must_snap = seen != boom._seen
        if not (dt or must_snap):
            continue
        target_row = posed_row(world, boom.target)
        if not target_row:
            continue
        if dt:
            _steer(boom, controls_of(world, entity), dt)
        poses = poses_by_row(world)
        shape = _BoomShape(
            boom.mount, boom.length, boom.shoulder, boom.yaw, boom.pitch, boom.turn_with_target
        )
        arm, rotation = _arm_of(shape, poses, target_row, 0.0 if must_snap else boom._pulled, dt)
        pull = pull_of(world, arm, boom.clearance, boom.target)
        _place(poses, row_of(world, entity), arm, pull, rotation)
        boom._pulled = pull
        if must_snap:
            boom._seen = seen
            world.teleport(entity)


def _steer(boom: Boom, controls: PlayerInput, dt: float) -> None:
    left, up = mouse_turn(controls, boom.mouse, boom.sensitivity)
    left += controls.axis(boom.yaw_axis) * boom.turn_speed * dt
    up += controls.axis(boom.pitch_axis) * boom.turn_speed * dt
    if left:
        boom.yaw += left
    if up:
        boom.pitch = clamp(boom.pitch + up, -boom.pitch_limit, boom.pitch_limit)
    if boom.zoom:
        shortest, longest = boom.zoom
        boom.length = clamp(boom.length * zoom_factor(controls, dt), shortest, longest)


class _BoomShape(NamedTuple):
    """The fields of a Boom that say where its arm is."""

    mount: V3
    length: float
    shoulder: float
    yaw: float
    pitch: float
    turn_with_target: bool


@kernel
def _arm_of(boom: _BoomShape, poses: Poses, target_row: int, last_pull: float, dt: float) -> tuple[Arm, Q4]:
    """The arm, and the camera's rotation in the world."""
    target = world_affine(poses, target_row)
    base_rotation = affine.rotation(target) if boom.turn_with_target else quat.IDENTITY
    mount = vec.add(target[3], quat.rotate(boom.mount, base_rotation))
    rotation = quat.combine(quat.yaw_pitch_roll(boom.yaw, boom.pitch), base_rotation)
    end = vec.add(mount, quat.rotate((boom.shoulder, 0.0, boom.length), rotation))
    return arm_between(mount, end, last_pull, dt), rotation


@kernel
def _place(poses: Poses, row: int, arm: Arm, pull: float, rotation: Q4) -> None:
    set_world_position(poses, row, pulled_position(arm, pull))
    set_world_rotation(poses, row, rotation)
