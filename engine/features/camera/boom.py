"""A camera on an arm."""

from dataclasses import KW_ONLY, dataclass, field

from engine import Angle, Entity, Input, Transform, Vec2, Vec3, World
from engine.kernels import affine, quat, vec
from engine.plugin import MouseMode, mouse_turn, world_affine_of

from .rig import TargetRig, clamp, place, zoom_factor
from .walls import pull_in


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
    for entity, (boom, transform) in world.query(Boom, Transform):
        target_affine = world_affine_of(world, boom.target)
        if target_affine is None:
            continue
        snap = boom._must_snap(world, boom.target)
        if dt:
            _steer(boom, world.resource(Input), dt)
        elif not snap:
            continue
        target_position = target_affine[3]
        base_rotation = affine.rotation(target_affine) if boom.turn_with_target else quat.IDENTITY
        mount = vec.add(target_position, quat.rotate(boom.mount, base_rotation))
        rotation = quat.combine(quat.yaw_pitch_roll(boom.yaw, boom.pitch), base_rotation)
        arm_end = vec.add(mount, quat.rotate((boom.shoulder, 0.0, boom.length), rotation))
        last_pull = 0.0 if snap else boom._pulled
        position, boom._pulled = pull_in(world, boom.target, mount, arm_end, boom.clearance, last_pull, dt)
        place(world, entity, transform, position, rotation, snap)


def _steer(boom: Boom, controls: Input, dt: float) -> None:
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
