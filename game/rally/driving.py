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
from game.rally.land import BRIDGE, FILES, HALF_SPAN, ROAD, WATER, pose_at
from game.rally.race import Race

GEAR = 9.0
"""Metres a second between the changes of gear that one hears."""


def fit_wheels(world: World) -> None:
    for x in (-0.86, 0.86):
        for z in (-1.25, 1.25):
            wheel = Wheel(0.4, steers=z < 0)
            world.spawn(Transform((x, -0.2, z)), Mesh(FILES / "wheel.glb"), wheel, parent=world.find("car"))
        dust = Emitter(lifetime=0.7, velocity=(0, 1.5, -9), drag=2, size=0.5, end_size=2.2)
        dust.color, dust.end_color = "#e0c8a050", "#e8d8b800"
        world.spawn(Transform((x, -0.45, 1.6)), dust, parent=world.find("car"))


def put_on_road(world: World) -> None:
    race, car = world.resource(Race), world.find("car")
    if abs(race.mark - BRIDGE) < HALF_SPAN + 12:
        race.mark = BRIDGE - round(HALF_SPAN) - 12
    pose, body = pose_at(race.mark, (0, 0.9, 0)), world.get(car, RigidBody)
    for entity in (car, world.find("chased")):
        world.teleport(entity, pose.position, pose.rotation)
    body.velocity = body.angular_velocity = (0, 0, 0)
    race.stuck_for = 0


def drive(world: World, dt: float) -> None:
    keys, race, entity = world.resource(Input), world.resource(Race), world.find("car")
    car, pose = world.get(entity, Vehicle), world.get(entity, Transform)
    car.throttle, car.steering = keys.axis("throttle"), keys.axis("steer")
    car.handbrake = keys.held("handbrake")
    car.brake = 0 if car.throttle else 1 if abs(car.speed) < 1 else 0.12
    is_lost = maths.distance(pose.position, ROAD[race.mark]) > 45
    is_stuck = is_lost or pose.up[1] < 0.3 or pose.position[1] < WATER + 3
    is_blocked = car.throttle and abs(car.speed) < 0.5
    race.stuck_for = race.stuck_for + dt if is_stuck else race.stuck_for + dt / 2 if is_blocked else 0
    if keys.pressed("back_to_the_road") or race.stuck_for > 1.5:
        put_on_road(world)


def show_speed(world: World, dt: float) -> None:
    entity, chased = world.find("car"), world.get(world.find("chased"), Transform)
    car, pose = world.get(entity, Vehicle), world.get(entity, Transform)
    speed, wheels = abs(car.speed), [wheel for _, (wheel,) in world.query(Wheel)]
    # In a slide, the camera looks between where the car points and where it goes.
    way = pose.forward * 8 + world.get(entity, RigidBody).velocity * (0.4 if car.speed > 0 else 0)
    chased.position, chased.rotation = pose.position, maths.facing(way * (1, 0.5, 1))
    lens = world.get(world.find("camera"), Camera)
    lens.fov += (math.radians(55 + 0.4 * speed) - lens.fov) * maths.damping(0.3, dt)

    slip, touching = max(wheel.slip for wheel in wheels), any(wheel.grounded for wheel in wheels)
    for child in world.children_of(entity):
        if world.has(child, Emitter):
            world.get(child, Emitter).rate = touching * min(1.2 * speed + 12 * slip, 60)
    world.get(world.find("gravel"), Sound).volume = touching * min(0.005 * speed + 0.06 * slip, 0.5)
    note = world.get(entity, Sound)
    pitch = 0.9 + 0.022 * speed + 0.9 * (speed % GEAR) / GEAR + 0.15 * abs(car.throttle) * (4 - 3 * touching)
    note.pitch += (pitch - note.pitch) * maths.damping(0.05, dt)
    note.volume += (0.2 + 0.2 * abs(car.throttle) - note.volume) * maths.damping(0.1, dt)
    for contact in sorted(world.events(ContactBegan), key=lambda each: -each.speed)[:2]:
        if contact.speed > 2:
            knock = Sound(FILES / "knock.wav", volume=min(contact.speed / 14, 1), near=8)
            play_sound(world, knock, contact.point)
