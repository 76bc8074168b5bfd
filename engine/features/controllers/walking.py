"""What the two controllers share: walking, sprinting, crouching and jumping."""

import math
from dataclasses import KW_ONLY, dataclass, field
from typing import ClassVar

from engine import Character, Collider, Physics, RigidBody, sphere_cast
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.input.mouse_look import MouseMode
from engine.ecs.input.reading import PlayerInput
from engine.ecs.reflect.kinds import Entity
from engine.ecs.world import World
from engine.maths import functions, quat, vec
from engine.maths.rotations import damping
from engine.maths.vec import V3
from engine.plugin import Checked

GROUND_HALF_LIFE, AIR_HALF_LIFE, CROUCH_HALF_LIFE = 0.04, 0.25, 0.05
CROUCHED_SPEED = 0.45


@dataclass
class Walker(Checked):
    """The fields of FirstPerson and ThirdPerson."""

    __requires__: ClassVar[tuple[type, ...]] = (Transform, Collider, RigidBody, Character)

    speed: float = 4.5
    _: KW_ONLY
    sprint: float = 1.7
    jump_height: float = 1.1
    forgiveness: float = 0.12
    height: float = 1.8
    crouch_height: float = 1.1
    radius: float = 0.35
    camera: Entity | None = None
    mouse: MouseMode = "captured"
    sensitivity: float = 0.0025
    player: int = 0
    crouching: bool = field(default=False, init=False, metadata={"output": True})
    _feet: float | None = field(default=None, init=False, repr=False, compare=False)
    _stature: float = field(
        default=0.0, init=False, repr=False, compare=False
    )  # it eases between the heights
    _since_ground: float = field(default=1e9, init=False, repr=False, compare=False)
    _since_press: float = field(default=1e9, init=False, repr=False, compare=False)


def walk(world: World, entity: int, own: Walker, keys: PlayerInput, yaw: float, dt: float) -> V3:
    """Returns the way that the player asks to go, of length up to 1. `yaw` is where forward is."""
    body = world.get(entity, Character)
    _crouch(world, entity, own, keys.held("crouch"), dt)
    way = quat.rotate((keys.axis("strafe"), 0.0, -keys.axis("move")), quat.axis_angle(vec.Y, yaw))
    way = vec.scale(way, 1 / max(vec.length(way), 1.0))
    pace = own.speed * (CROUCHED_SPEED if own.crouching else own.sprint if keys.held("boost") else 1.0)
    share = damping(GROUND_HALF_LIFE if body.grounded else AIR_HALF_LIFE, dt)
    velocity = vec.lerp(vec.of(body.velocity), vec.scale(way, pace), share)
    body.walk(velocity if functions.hypot(velocity[0], velocity[2]) > 1e-3 else vec.ZERO)

    own._since_ground = 0.0 if body.grounded else own._since_ground + dt
    own._since_press = 0.0 if keys.pressed("jump") else own._since_press + dt
    if max(own._since_ground, own._since_press) <= own.forgiveness:
        gravity = abs(world.resource(Physics).gravity[1])
        body.velocity[1] = math.sqrt(2 * gravity * own.jump_height) + gravity * dt / 2
        own._since_ground = own._since_press = 1e9
    return way


def shape(world: World, entity: int, own: Walker) -> None:
    """Make its Collider a capsule of its present height, whatever the entity's scale."""
    collider, height = world.get(entity, Collider), own.crouch_height if own.crouching else own.height
    scale = abs(world.get(entity, Transform).scale).clip(1e-6)
    collider.shape, collider.size = "capsule", (2 * own.radius, height, 2 * own.radius) / scale
    collider.center = (0.0, (own._feet or 0.0) + height / 2, 0.0) / scale


def _crouch(world: World, entity: int, own: Walker, wanted: bool, dt: float) -> None:
    """It stays down for as long as there is no room to stand."""
    if own.crouching and not wanted:
        head = world.get(entity, Transform).world_position + (
            0,
            (own._feet or 0) + own.crouch_height - own.radius,
            0,
        )
        layers = [n for n in range(32) if n not in world.get(entity, Collider).ignores]
        rise = own.height - own.crouch_height + 0.1 * own.radius
        wanted = bool(
            sphere_cast(world, head, vec.Y, rise, radius=0.95 * own.radius, layers=layers, ignore=entity)
        )
    own.crouching = wanted
    shape(world, entity, own)
    own._stature += ((own.crouch_height if wanted else own.height) - own._stature) * damping(
        CROUCH_HALF_LIFE, dt
    )
