"""The controls, the camera, the dust and the noise."""

import math

from engine import (
    Camera,
    ContactBegan,
    Emitter,
    Input,
    Mesh,
    RigidBody,
    Sound,
    Transform,
    Vehicle,
    Wheel,
    World,
    maths,
    play_sound,
)
from game.rally.race import Race
from game.rally.track import FILES, HALF_SPAN, bridge_at, pose_at

GEAR_RANGE = 9.0
"""Metres a second between the changes of gear that one hears."""
RESCUE_SECONDS = 1.5
"""How long a car may be stuck before it is put back on the road."""
RUN_UP = 12.0
"""A car is put back at least so many metres before the bridge."""
RIVER = -6.0
"""A car below this height is in the water."""


def fit_wheels(world: World) -> None:
    """Give the car its wheels, and an emitter of dust on each side."""
    car = world.find("car")
    for x in (-0.86, 0.86):
        for z in (-1.25, 1.25):
            wheel = Wheel(radius=0.4, steers=z < 0)
            world.spawn(Transform((x, -0.2, z)), Mesh(FILES / "wheel.glb"), wheel, parent=car)
        dust = Emitter(
            lifetime=0.7,
            velocity=(0, 1.5, -9),
            drag=2,
            size=0.5,
            end_size=2.2,
            color="#e0c8a050",
            end_color="#e8d8b800",
        )
        world.spawn(Transform((x, -0.45, 1.6)), dust, parent=car)


def put_on_road(world: World) -> None:
    """Stand the car at the furthest place that it reached, or before the bridge if that is near it."""
    race = world.resource(Race)
    car = world.find("car")
    bridge = bridge_at(world)
    if abs(race.metres - bridge) < HALF_SPAN + RUN_UP:
        race.metres = bridge - HALF_SPAN - RUN_UP
    pose = pose_at(world, race.metres, (0, 0.9, 0))
    for entity in (car, world.find("chased")):
        world.teleport(entity, pose.position, pose.rotation)
    body = world.get(car, RigidBody)
    body.velocity = (0, 0, 0)
    body.angular_velocity = (0, 0, 0)
    race.astray = 0
    race.stuck_for = 0


def drive(world: World, dt: float) -> None:
    """Pass the controls to the car, and rescue it if it is stuck."""
    keys = world.resource(Input)
    race = world.resource(Race)
    car = world.find("car")
    vehicle = world.get(car, Vehicle)
    transform = world.get(car, Transform)

    vehicle.throttle = keys.axis("throttle")
    vehicle.steering = keys.axis("steer")
    vehicle.handbrake = keys.held("handbrake")
    if vehicle.throttle:
        vehicle.brake = 0
    elif abs(vehicle.speed) < 1:
        vehicle.brake = 1  # so that it stays put on a hill
    else:
        vehicle.brake = 0.12

    is_lost = race.astray > 45
    is_overturned = transform.up[1] < 0.3
    is_in_river = transform.position[1] < RIVER
    is_blocked = vehicle.throttle and abs(vehicle.speed) < 0.5
    if is_lost or is_overturned or is_in_river:
        race.stuck_for += dt
    elif is_blocked:
        race.stuck_for += dt / 2
    else:
        race.stuck_for = 0
    if keys.pressed("back_to_the_road") or race.stuck_for > RESCUE_SECONDS:
        put_on_road(world)


def show_speed(world: World, dt: float) -> None:
    """Make the car's speed felt, through the camera, the dust and the sounds."""
    car = world.find("car")
    wheels = [wheel for _, (wheel,) in world.query(Wheel)]
    is_grounded = any(wheel.grounded for wheel in wheels)
    aim_camera(world, car, dt)
    throw_gravel(world, car, is_grounded, slip=max(wheel.slip for wheel in wheels))
    rev_engine(world, car, is_grounded, dt)
    play_knocks(world)


def aim_camera(world: World, car: int, dt: float) -> None:
    """In a slide, the camera looks between where the car points and where it goes. Speed widens its view."""
    speed = world.get(car, Vehicle).speed
    transform = world.get(car, Transform)
    velocity_weight = 0.4 if speed > 0 else 0
    direction = transform.forward * 8 + world.get(car, RigidBody).velocity * velocity_weight
    chased = world.get(world.find("chased"), Transform)
    chased.position = transform.position
    chased.rotation = maths.facing(direction * (1, 0.5, 1))

    camera = world.get(world.find("camera"), Camera)
    wanted_fov = math.radians(55 + 0.4 * abs(speed))
    camera.fov += (wanted_fov - camera.fov) * maths.damping(0.3, dt)


def throw_gravel(world: World, car: int, is_grounded: bool, slip: float) -> None:
    speed = abs(world.get(car, Vehicle).speed)
    dust_rate = min(1.2 * speed + 12 * slip, 60) if is_grounded else 0
    volume = min(0.005 * speed + 0.06 * slip, 0.5) if is_grounded else 0
    for _, (dust,) in world.query(Emitter):
        dust.rate = dust_rate
    world.get(world.find("gravel"), Sound).volume = volume


def rev_engine(world: World, car: int, is_grounded: bool, dt: float) -> None:
    """The pitch climbs through each gear, and races when the wheels leave the ground."""
    vehicle = world.get(car, Vehicle)
    speed = abs(vehicle.speed)
    throttle = abs(vehicle.throttle)
    within_gear = 0.9 * (speed % GEAR_RANGE) / GEAR_RANGE
    revving = 0.15 * throttle * (1 if is_grounded else 4)
    pitch = 0.9 + 0.022 * speed + within_gear + revving
    volume = 0.2 + 0.2 * throttle

    engine = world.get(car, Sound)
    engine.pitch += (pitch - engine.pitch) * maths.damping(0.05, dt)
    engine.volume += (volume - engine.volume) * maths.damping(0.1, dt)


def play_knocks(world: World) -> None:
    """Sound this tick's two hardest collisions."""
    hardest_first = sorted(world.events(ContactBegan), key=lambda contact: -contact.speed)
    for contact in hardest_first[:2]:
        if contact.speed > 2:
            knock = Sound(FILES / "knock.wav", volume=min(contact.speed / 14, 1), near=8)
            play_sound(world, knock, contact.point)
