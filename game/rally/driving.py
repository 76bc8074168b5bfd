"""The controls, the camera, the dust and the noise."""

import math

from engine import (
    Camera,
    ContactBegan,
    Emitter,
    Input,
    RigidBody,
    Sound,
    Transform,
    Vehicle,
    Wheel,
    World,
    maths,
    play_sound,
)
from game.rally.cars import CarParts, Driver, put_on_road
from game.rally.race import Race
from game.rally.track import FILES

GEAR_RANGE = 9.0
"""Metres a second between the changes of gear that one hears."""
RESCUE_SECONDS = 1.5
"""How long a car may be stuck before it is put back on the road."""
RIVER = -6.0
"""A car below this height is in the water."""


def drive(world: World, dt: float) -> None:
    """Pass each player's controls to their car, and rescue it if it is stuck."""
    race = world.resource(Race)
    for car, (driver, vehicle, transform) in world.query(Driver, Vehicle, Transform):
        keys = world.resource(Input).player(driver.player)
        is_racing = race.seconds >= 0 and not (race.is_over or driver.finished_in)
        vehicle.throttle = keys.axis("throttle") if is_racing else 0
        vehicle.steering = keys.axis("steer")
        vehicle.handbrake = keys.held("handbrake")
        if vehicle.throttle:
            vehicle.brake = 0
        elif abs(vehicle.speed) < 1:
            vehicle.brake = 1  # so that it stays put on a hill
        else:
            vehicle.brake = 0.12 if is_racing else 0.6

        is_lost = driver.astray > 45
        is_overturned = transform.up[1] < 0.3
        is_in_river = transform.position[1] < RIVER
        is_blocked = vehicle.throttle and abs(vehicle.speed) < 0.5
        if is_lost or is_overturned or is_in_river:
            driver.stuck_for += dt
        elif is_blocked:
            driver.stuck_for += dt / 2
        else:
            driver.stuck_for = 0.0
        if (is_racing and keys.pressed("back_to_the_road")) or driver.stuck_for > RESCUE_SECONDS:
            put_on_road(world, car)


def show_speed(world: World, dt: float) -> None:
    """Make each car's speed felt, through its camera, its dust and its sounds."""
    for car, (parts, vehicle) in world.query(CarParts, Vehicle):
        wheels = [world.get(wheel, Wheel) for wheel in parts.wheels]
        is_grounded = any(wheel.grounded for wheel in wheels)
        aim_camera(world, car, parts, dt)
        throw_gravel(world, parts, abs(vehicle.speed), is_grounded, slip=max(wheel.slip for wheel in wheels))
        rev_engine(world, car, is_grounded, dt)
    play_knocks(world)


def aim_camera(world: World, car: int, parts: CarParts, dt: float) -> None:
    """In a slide, the camera looks between where the car points and where it goes. Speed widens its view."""
    speed = world.get(car, Vehicle).speed
    transform = world.get(car, Transform)
    velocity_weight = 0.4 if speed > 0 else 0
    direction = transform.forward * 8 + world.get(car, RigidBody).velocity * velocity_weight
    chased = world.get(parts.chased, Transform)
    chased.position = transform.position
    chased.rotation = maths.facing(direction * (1, 0.5, 1))

    camera = world.get(parts.camera, Camera)
    wanted_fov = math.radians(55 + 0.4 * abs(speed))
    camera.fov += (wanted_fov - camera.fov) * maths.damping(0.3, dt)


def throw_gravel(world: World, parts: CarParts, speed: float, is_grounded: bool, slip: float) -> None:
    dust_rate = min(1.2 * speed + 12 * slip, 60) if is_grounded else 0
    volume = min(0.005 * speed + 0.06 * slip, 0.5) if is_grounded else 0
    for dust in parts.dust:
        world.get(dust, Emitter).rate = dust_rate
    world.get(parts.gravel, Sound).volume = volume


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
