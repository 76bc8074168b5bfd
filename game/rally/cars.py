"""Each player's car, with its wheels, dust, sounds and camera."""

from dataclasses import dataclass

from engine import (
    Camera,
    Collider,
    Emitter,
    Entity,
    Follow,
    Material,
    Mesh,
    RigidBody,
    Sound,
    Transform,
    Vehicle,
    Wheel,
    World,
)
from game.rally.track import FILES, HALF_SPAN, bridge_at, pose_at

NAMES = ("Red", "Blue", "Yellow", "Green")
COLORS = ("#e83c28", "#2c7cf0", "#f8c820", "#30b858")
LANES = (-1.5, 1.5, -4.5, 4.5)
"""How far to the right of the road's middle each player starts a race."""
GRID = -6.0
"""Where the cars start, in metres along the track."""
RUN_UP = 12.0
"""A car is put back at least so many metres before the bridge."""
UNPAINTED = ("glass", "trim", "bumpers", "lamps", "tail")


@dataclass
class Driver:
    """Whose a car is, and how far it has got."""

    player: int
    lane: float = 0.0
    metres: float = GRID
    """How far along the track it is in this lap. The lap's clock starts at 0."""
    astray: float = 0.0
    """How many metres it is from the track just ahead of that."""
    stuck_for: float = 0.0
    laps: int = 0
    """How many are done."""
    ticks: int = 0
    """Of this lap."""
    times: tuple[float, ...] = ()
    """The seconds of each lap."""
    joined_mid_lap: bool = False
    """This lap's time then doesn't count."""
    finished_in: float | None = None
    """The seconds of its whole race."""


@dataclass
class CarParts:
    """The entities that go with a car."""

    camera: Entity
    chased: Entity
    """The camera's target. It has the car's place and heading, and none of its bouncing or rolling."""
    gravel: Entity
    wheels: tuple[Entity, ...]
    dust: tuple[Entity, ...]


def spawn_car(world: World, driver: Driver) -> None:
    model = FILES / "car.glb"
    car = world.spawn(
        driver,
        Mesh(model, hide=["body"]),
        Collider("box", (1.75, 0.5, 3.9), center=(0, 0.05, 0)),
        RigidBody(mass=900, friction=0.15, angular_drag=1.5, gravity_scale=1.6),
        Vehicle(
            acceleration=10, top_speed=36, braking=14, grip=1.2, suspension=1.8, damping=0.55, travel=0.28
        ),
        Sound(FILES / "engine.wav", volume=0.2, loop=True, near=8, doppler=0),
        name=f"car {driver.player + 1}" if driver.player else "car",
    )
    world.spawn(Mesh(model, COLORS[driver.player], Material(roughness=0.35), hide=UNPAINTED), parent=car)
    chased = world.spawn(Transform())
    follow = Follow(
        chased, offset=(0, 2.6, 6.4), aim=(0, 1.2, -3), half_life=0.03, turn_half_life=0.13, clearance=0
    )
    gravel = Sound(FILES / "gravel.wav", loop=True, volume=0, near=8, doppler=0)
    parts = CarParts(
        camera=world.spawn(Camera(0.96, far=500, player=driver.player), follow),
        chased=chased,
        gravel=world.spawn(gravel, parent=car),
        wheels=tuple(spawn_wheel(world, car, x, z) for x in (-0.86, 0.86) for z in (-1.25, 1.25)),
        dust=tuple(spawn_dust(world, car, x) for x in (-0.86, 0.86)),
    )
    world.add(car, parts)
    put_on_road(world, car)


def spawn_wheel(world: World, car: int, x: float, z: float) -> int:
    wheel = Wheel(radius=0.4, steers=z < 0)
    return world.spawn(Transform((x, -0.2, z)), Mesh(FILES / "wheel.glb"), wheel, parent=car)


def spawn_dust(world: World, car: int, x: float) -> int:
    dust = Emitter(
        lifetime=0.7,
        velocity=(0, 1.5, -9),
        drag=2,
        size=0.5,
        end_size=2.2,
        color="#e0c8a050",
        end_color="#e8d8b800",
    )
    return world.spawn(Transform((x, -0.45, 1.6)), dust, parent=car)


def despawn_car(world: World, car: int) -> None:
    parts = world.get(car, CarParts)
    for entity in (parts.camera, parts.chased, car):
        world.despawn(entity)


def put_on_road(world: World, car: int) -> None:
    """Stand a car in its lane at the furthest place that it reached, or before the bridge if that is near."""
    driver = world.get(car, Driver)
    bridge = bridge_at(world)
    if abs(driver.metres - bridge) < HALF_SPAN + RUN_UP:
        driver.metres = bridge - HALF_SPAN - RUN_UP
    pose = pose_at(world, driver.metres, (driver.lane, 0.9, 0))
    for entity in (car, world.get(car, CarParts).chased):
        world.teleport(entity, pose.position, pose.rotation)
    body = world.get(car, RigidBody)
    body.velocity = (0, 0, 0)
    body.angular_velocity = (0, 0, 0)
    driver.astray = 0.0
    driver.stuck_for = 0.0
