"""What the two controllers share: walking, sprinting, crouching and jumping."""

import math

from engine import Character, Collider, Physics, PlayerInput, Transform, World, maths, sphere_cast
from engine.kernels import V3, kernel, quat, vec
from engine.maths import damping
from engine.plugin import LAYERS

from .components import LONG_AGO, Walker

# The seconds in which the gap to the wanted velocity, or to the wanted height, halves.
_GROUND_HALF_LIFE = 0.04
_AIR_HALF_LIFE = 0.25
_CROUCH_HALF_LIFE = 0.05

_CROUCHED_SPEED = 0.45
"""As a share of the walking speed."""
_MIN_SPEED = 1e-3
"""Below this, it stops."""
_MIN_SCALE = 1e-6
"""Sizes are divided by the entity's scale, which may be 0."""

# As shares of its radius: the ball that looks for room to stand is thinner than the capsule, so that it
# misses the walls beside it, and it goes a little further than the head will.
_PROBE_RADIUS = 0.95
_PROBE_OVERSHOOT = 0.1


def walk(world: World, entity: int, walker: Walker, controls: PlayerInput, yaw: float, dt: float) -> V3:
    """Apply this tick's input, with forward at `yaw`. Returns the direction asked for, of length up to 1."""
    character = world.get(entity, Character)
    _crouch(world, entity, walker, controls.held("crouch"), dt)

    stick = (controls.axis("strafe"), 0.0, -controls.axis("move"))
    is_grounded = character.grounded
    top_speed = _top_speed(walker, controls)
    direction, velocity = _accelerated(vec.of(character.velocity), stick, yaw, top_speed, is_grounded, dt)
    character.walk(velocity)

    walker._since_ground = 0.0 if is_grounded else walker._since_ground + dt
    walker._since_press = 0.0 if controls.pressed("jump") else walker._since_press + dt
    if max(walker._since_ground, walker._since_press) <= walker.forgiveness:
        _jump(world, walker, character, dt)
    return direction


def _top_speed(walker: Walker, controls: PlayerInput) -> float:
    if walker.crouching:
        return walker.speed * _CROUCHED_SPEED
    if controls.held("boost"):
        return walker.speed * walker.sprint
    return walker.speed


@kernel
def _accelerated(
    velocity: V3, stick: V3, yaw: float, top_speed: float, is_grounded: bool, dt: float
) -> tuple[V3, V3]:
    """The direction that the stick asks for, and the velocity after a tick of speeding up that way."""
    direction = quat.rotate(stick, quat.axis_angle(vec.Y, yaw))
    direction = vec.scale(direction, 1 / max(vec.length(direction), 1.0))
    half_life = _GROUND_HALF_LIFE if is_grounded else _AIR_HALF_LIFE
    velocity = vec.lerp(velocity, vec.scale(direction, top_speed), damping(half_life, dt))
    is_moving = maths.hypot(velocity[0], velocity[2]) > _MIN_SPEED
    return direction, velocity if is_moving else vec.ZERO


def _jump(world: World, walker: Walker, character: Character, dt: float) -> None:
    gravity = abs(world.resource(Physics).gravity[1])
    # Half a tick of gravity is added, because stepping in ticks loses that much of the height.
    character.velocity[1] = math.sqrt(2 * gravity * walker.jump_height) + gravity * dt / 2
    walker._since_ground = LONG_AGO
    walker._since_press = LONG_AGO


def _crouch(world: World, entity: int, walker: Walker, is_asked: bool, dt: float) -> None:
    is_held_down = walker.crouching and not is_asked and not _has_room_to_stand(world, entity, walker)
    walker.crouching = is_asked or is_held_down
    fit_collider(world, entity, walker)
    if gap := _present_height(walker) - walker._stature:
        walker._stature += gap * damping(_CROUCH_HALF_LIFE, dt)


def _has_room_to_stand(world: World, entity: int, walker: Walker) -> bool:
    head_height = walker._above_origin(walker.crouch_height) - walker.radius
    head = world.get(entity, Transform).world_position + (0, head_height, 0)
    ignored_layers = world.get(entity, Collider).ignores
    layers = [layer for layer in range(LAYERS) if layer not in ignored_layers]
    rise = walker.height - walker.crouch_height + _PROBE_OVERSHOOT * walker.radius
    radius = _PROBE_RADIUS * walker.radius
    return not sphere_cast(world, head, vec.Y, rise, radius=radius, layers=layers, ignore=entity)


def fit_collider(world: World, entity: int, walker: Walker) -> None:
    """Make its Collider a capsule of its present height, whatever the entity's scale."""
    collider = world.get(entity, Collider)
    height = _present_height(walker)
    scale = vec.of(world.get(entity, Transform).scale)
    collider.shape = "capsule"
    collider.size, collider.center = _capsule(walker.radius, height, walker._above_origin(height / 2), scale)


@kernel
def _capsule(radius: float, height: float, middle: float, scale: V3) -> tuple[V3, V3]:
    """A Collider's size and centre, in the space of an entity with this scale."""
    x = max(abs(scale[0]), _MIN_SCALE)
    y = max(abs(scale[1]), _MIN_SCALE)
    z = max(abs(scale[2]), _MIN_SCALE)
    return (2 * radius / x, height / y, 2 * radius / z), (0.0, middle / y, 0.0)


def _present_height(walker: Walker) -> float:
    return walker.crouch_height if walker.crouching else walker.height
