"""Giving a new controller its shape, its weight and its camera, and keeping those out of scene files."""

from collections.abc import Iterator
from dataclasses import replace

from engine import Boom, Camera, Character, Collider, Mesh, RigidBody, Transform, World
from engine.kernels import V3
from engine.plugin import outline_of

from .components import FirstPerson, ThirdPerson, Walker
from .walking import fit_collider

# A person's kilograms and newtons of push. They are used unless the game has set either.
_MASS = 70.0
_STRENGTH = 500.0

_FIRST_PERSON_FOV = 1.15
_THIRD_PERSON_FOV = 0.95
_EYES_BELOW_TOP = 0.15
"""In metres."""
_BOOM_PITCH = -0.3
SHOULDER_HEIGHT = 0.85
"""Where the Boom is mounted, as a share of the walker's height."""


def equip_people(world: World, dt: float) -> None:
    """Give each new controller its shape, its weight and its camera."""
    for cls in (FirstPerson, ThirdPerson):
        for entity, (walker,) in world.query(cls):
            equip_if_new(world, entity, walker)


def equip_if_new(world: World, entity: int, walker: Walker) -> None:
    if walker._feet is None:
        _equip_body(world, entity, walker)
        _equip_camera(world, entity, walker)
        walker._seen_player = walker.player
    elif walker.player != walker._seen_player:
        _hand_over_camera(world, walker)


def _hand_over_camera(world: World, walker: Walker) -> None:
    if walker.camera and world.has(walker.camera, Camera):
        camera = world.get(walker.camera, Camera)
        if camera.player == walker._seen_player:
            camera.player = walker.player
    walker._seen_player = walker.player


def _equip_body(world: World, entity: int, walker: Walker) -> None:
    walker._feet = _foot_of_mesh(world, entity)
    walker._stature = walker.height
    fit_collider(world, entity, walker)
    body = world.get(entity, RigidBody)
    character = world.get(entity, Character)
    if body.mass == RigidBody().mass and character.strength == Character().strength:
        body.mass = _MASS
        character.strength = _STRENGTH


def _foot_of_mesh(world: World, entity: int) -> float:
    """The height of the lowest point of the entity's Mesh above its origin, or 0 if it has none."""
    if not world.has(entity, Mesh):
        return 0.0
    heights = outline_of(world, entity)[:, 1] * world.get(entity, Transform).scale[1]
    return float(min(heights))


def _equip_camera(world: World, entity: int, walker: Walker) -> None:
    transform = world.get(entity, Transform)
    if not (walker.camera and world.exists(walker.camera)):
        walker.camera = world.spawn(_default_camera(walker), parent=entity)
    if isinstance(walker, FirstPerson):
        world.set_parent(walker.camera, entity)
        world.teleport(walker.camera, eye_position(walker, transform))
    elif isinstance(walker, ThirdPerson) and not world.has(walker.camera, Boom):
        world.add(walker.camera, _default_boom(entity, walker, transform))


def eye_position(walker: Walker, transform: Transform) -> V3:
    """Where a first-person camera goes, in the entity's own space."""
    height = walker._above_origin(walker._stature) - _EYES_BELOW_TOP
    return (0.0, height / transform.scale[1], 0.0)


def _default_camera(walker: Walker) -> Camera:
    fov = _FIRST_PERSON_FOV if isinstance(walker, FirstPerson) else _THIRD_PERSON_FOV
    return Camera(fov, player=walker.player)


def _default_boom(entity: int, walker: ThirdPerson, transform: Transform) -> Boom:
    """It reads no input, since the controller swings it for the right player."""
    return Boom(
        entity,
        mount=(0, walker._above_origin(SHOULDER_HEIGHT * walker.height), 0),
        length=walker.distance,
        yaw=transform.yaw,
        pitch=_BOOM_PITCH,
        turn_with_target=False,
        mouse="off",
        yaw_axis="",
        pitch_axis="",
    )


def derived_equipment(world: World) -> Iterator[tuple[object, ...]]:
    """For `mark_derived`: what `equip_people` has made or set, and the game has not changed since."""
    for cls in (FirstPerson, ThirdPerson):
        for entity, (walker, body, character) in world.query(cls, RigidBody, Character):
            if walker._feet is None:
                continue
            for name in ("shape", "size", "center"):
                yield entity, Collider, name
            if body.mass == _MASS and character.strength == _STRENGTH:
                yield entity, RigidBody, "mass"
                yield entity, Character, "strength"
            if walker.camera and world.exists(walker.camera):
                yield from _derived_camera(world, entity, walker, walker.camera)


def _derived_camera(world: World, entity: int, walker: Walker, camera: int) -> Iterator[tuple[object, ...]]:
    """The parts of the camera that `_equip_camera` would make again, and the whole if that is all it has."""
    defaults: dict[type, object] = {Camera: _default_camera(walker)}
    if isinstance(walker, FirstPerson):
        yield camera, Transform, "position"
        yield camera, Transform, "parent"
    elif isinstance(walker, ThirdPerson) and world.has(camera, Boom):
        boom = world.get(camera, Boom)
        default_boom = _default_boom(entity, walker, world.get(entity, Transform))
        if replace(boom, mount=default_boom.mount) != default_boom:  # Crouching moves the mount.
            return
        defaults[Boom] = boom
        yield camera, Boom

    components = {type(component): component for component in world.components(camera)}
    components.pop(Transform, None)
    if components == defaults and not world.name_of(camera) and not world.children_of(camera):
        yield (camera,)
        yield entity, type(walker), "camera"
