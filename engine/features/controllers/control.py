"""Applying the players' input to their controllers and their cameras."""

from engine import Boom, Input, Transform, World
from engine.kernels import quat, vec
from engine.maths import damping
from engine.plugin import mouse_turn

from .components import FirstPerson, ThirdPerson, Walker
from .equipment import SHOULDER_HEIGHT, equip_people, eye_position
from .walking import walk

_TURN_SPEED = 2.5
"""The radians a second at which keys and sticks turn the view."""
_HEAD_PITCH_LIMIT = 1.55
"""A little short of straight up and down."""
_FACING_HALF_LIFE = 0.06
"""In seconds: how fast a ThirdPerson turns to face the way that it walks."""


def bindings_read(world: World) -> tuple[str, ...]:
    """The bindings that the world's controllers read."""
    if world.count(FirstPerson) or world.count(ThirdPerson):
        return "move", "strafe", "look_sideways", "look_up", "boost", "crouch", "jump"
    return ()


def control_people(world: World, dt: float) -> None:
    """Apply this tick's input to each FirstPerson and ThirdPerson."""
    equip_people(world, dt)  # One may have been spawned in this tick.
    for entity, (first_person, transform) in world.query(FirstPerson, Transform):
        _control_first_person(world, entity, first_person, transform, dt)
    for entity, (third_person, transform) in world.query(ThirdPerson, Transform):
        _control_third_person(world, entity, third_person, transform, dt)


def _control_first_person(
    world: World, entity: int, walker: FirstPerson, transform: Transform, dt: float
) -> None:
    """Looking sideways turns the body, and looking up tilts only the camera."""
    devices = world.resource(Input)
    left, up = _look(walker, devices, dt)
    if left:
        transform.turn(vec.Y, left, "world")
    yaw, _, _ = quat.to_yaw_pitch_roll(quat.of(transform.world_rotation))
    walk(world, entity, walker, devices.player(walker.player), yaw, dt)
    if walker.camera and world.exists(walker.camera):
        head = world.get(walker.camera, Transform)
        head.position = eye_position(walker, transform)
        head.pitch = _limited(head.pitch + up, _HEAD_PITCH_LIMIT)


def _control_third_person(
    world: World, entity: int, walker: ThirdPerson, transform: Transform, dt: float
) -> None:
    """Looking swings only the Boom, and forward is where the camera looks."""
    devices = world.resource(Input)
    left, up = _look(walker, devices, dt)
    yaw = 0.0
    if walker.camera and world.has(walker.camera, Boom):
        boom = world.get(walker.camera, Boom)
        boom.yaw += left
        boom.pitch = _limited(boom.pitch + up, boom.pitch_limit)
        boom.length = walker.distance
        mount_x, _, mount_z = boom.mount
        boom.mount = (mount_x, walker._above_origin(SHOULDER_HEIGHT * walker._stature), mount_z)
        yaw = boom.yaw
    direction = walk(world, entity, walker, devices.player(walker.player), yaw, dt)
    if any(direction):
        rotation = quat.of(transform.world_rotation)
        facing = quat.facing(direction, vec.Y, quat.IDENTITY)
        transform.world_rotation = quat.slerp(rotation, facing, damping(_FACING_HALF_LIFE, dt))


def _look(walker: Walker, devices: Input, dt: float) -> tuple[float, float]:
    """The radians to the left and up that its player asks for. The mouse is the first player's."""
    mouse_mode = walker.mouse if walker.player == 0 else "off"
    left, up = mouse_turn(devices, mouse_mode, walker.sensitivity)
    controls = devices.player(walker.player)
    left += controls.axis("look_sideways") * _TURN_SPEED * dt
    up += controls.axis("look_up") * _TURN_SPEED * dt
    return left, up


def _limited(pitch: float, limit: float) -> float:
    return min(max(pitch, -limit), limit)
