"""A car, and a world with everything that physics has."""

import numpy as np

from engine import Collider, FirstPerson, Joint, RigidBody, Terrain, Transform, Vehicle, Wheel


def car(world, at=(0, 0.7, 0), mass=1000, **fields):
    """Spawn a car with four wheels, and return its body. `fields` are its Vehicle's."""
    body = world.spawn(Transform(at), Collider("box", (1.7, 0.5, 4)), RigidBody(mass=mass), Vehicle(**fields))
    for x in (-0.85, 0.85):
        for z in (-1.3, 1.3):
            world.spawn(Transform((x, -0.35, z)), Wheel(steers=z < 0), parent=body)
    return body


def hills(count=65, size=120):
    """The heights of rolling ground, from -2 to 0."""
    z, x = np.mgrid[:count, :count] * size / (count - 1)
    return np.sin(x / 7) * np.cos(z / 9) - 1


def fill(app):
    """Spawn terrain, a car, a player, a chain of each kind of joint, and a ball that rolls over seams."""
    world = app.world
    world.spawn(Terrain(hills(), (120, 120)), Collider())
    car(world, (0, 1, 0), throttle=0.6, steering=0.4)
    world.spawn(Transform((-9, 1, 9)), FirstPerson())
    for i, kind in enumerate(["fixed", "hinge", "ball", "slider", "spring", "rope"]):
        x = 10 + 3 * i
        post = world.spawn(Transform((x, 5, 0)), Collider("cylinder"))
        arm = world.spawn(Transform((x, 5, 1.5)), Collider("cone"), RigidBody(velocity=(1, 0, 0)))
        tip = world.spawn(Transform((x, 5, 3)), Collider("sphere"), RigidBody(mass=3))
        world.spawn(Transform((x, 5, 0)), Joint(kind, post, arm, axis=(1, 0.2, 0), limits=(-1, 1)))
        world.spawn(Transform((x, 5, 2)), Joint(kind, arm, tip, axis=(0, 1, 1), break_force=40 + 10 * i))
    for x in range(8):
        world.spawn(Transform((x, 4, 20)), Collider("box", (1, 1, 4)))
    world.spawn(Transform((0, 5, 20)), Collider("sphere"), RigidBody(velocity=(4, 0, 0)))
