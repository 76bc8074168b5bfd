"""Physics, beside Rapier on its own. It uses only names that the first release has, to measure that too."""

from statistics import median
from time import perf_counter

import numpy as np
import rapier3d as rp
from cliffs import in_turns
from timing import medians, timed

from engine import App, Character, Collider, Mesh, RigidBody, Transform, raycast


def grid(count, gap, height=0.0):
    """Positions on a square grid around the origin."""
    side = int(np.ceil(count**0.5))
    z, x = np.divmod(np.arange(count), side)
    return np.column_stack([(x - side / 2) * gap, np.full(count, height), (z - side / 2) * gap])


def with_ground():
    app = App()
    app.world.spawn(Transform((0, -0.5, 0), scale=(1000, 1, 1000)), Collider())
    return app


class TimedWorld:
    """Stands in for Rapier's world, to add up the time in its `step`."""

    spent = 0.0

    def __init__(self, *arguments):
        vars(self)["real"] = PhysicsWorld(*arguments)

    def __getattr__(self, name):
        value = getattr(self.real, name)
        if not isinstance(value, rp.Vec3):
            vars(self)[name] = value
        return value

    def __setattr__(self, name, value):
        setattr(self.real, name, value)

    @property
    def quarantine(self):
        return self.real.quarantine

    def step(self):
        start = perf_counter()
        self.real.step()
        TimedWorld.spent += perf_counter() - start


PhysicsWorld = rp.PhysicsWorld


def still():
    """Both worlds have the 50,000 entities and the body, which never sleeps."""
    rp.PhysicsWorld = TimedWorld

    def runner(*solid):
        app = with_ground()
        app.world.spawn_many(50_000, Transform.many(position=grid(50_000, 3, 5)), Mesh("cube"), *solid)
        app.world.spawn(
            Transform((0, 0.5, 0)), Collider("sphere"), RigidBody(velocity=(1, 0, 0), angular_drag=0)
        )
        app.step(5)

        def outside():
            TimedWorld.spent = 0.0
            start = perf_counter()
            app.step(10)
            return (perf_counter() - start - TimedWorld.spent) * 100

        return outside

    measured = runner(Collider())
    against = runner()
    times = [(measured(), against()) for _ in range(30)]
    return medians(times)


def awake(count):
    """Boxes slide over the ground with no friction. Rapier alone gets the same, and reads each pose."""
    app = with_ground()
    places = grid(count, 2, 0.5)
    app.world.add(1, RigidBody("fixed", friction=0))
    app.world.spawn_many(
        count, Transform.many(position=places), Collider(), RigidBody(friction=0, velocity=(1, 0, 0))
    )
    space = PhysicsWorld((0, -9.81, 0))
    space.set_num_threads(1)
    space.add_collider(rp.Collider.cuboid(500, 0.5, 500).translation((0, -0.5, 0)).friction(0))
    for place in places.tolist():
        body = rp.RigidBody.dynamic().translation(tuple(place)).linvel((1, 0, 0)).ccd_enabled(True)
        space.add_body(body, [rp.Collider.cuboid(0.5, 0.5, 0.5).friction(0)])

    def bare():
        space.step()
        bodies = map(space.rigid_bodies.get, space.active_bodies())
        return np.array([(*body.translation.to_tuple(), *body.rotation.quaternion) for body in bodies])

    app.step(5)
    assert len([bare() for _ in range(5)][-1]) == count
    return in_turns(app.step, bare, 15)


def sleeping():
    """A tick with 1,000 bodies at rest."""
    app = with_ground()
    places = grid(1000, 2, 0.5)
    app.world.spawn_many(
        1000, Transform.many(position=places), Collider(), RigidBody(), parent=app.world.spawn()
    )
    app.step(200)
    return {"ms": median(timed(app.step))}


def ray():
    """One raycast from a frame system, among 20,000 colliders."""
    app = App()
    times = []
    app.world.spawn_many(20_000, Transform.many(position=grid(20_000, 3)), Collider())

    def look(world, dt):
        start = perf_counter()
        assert raycast(world, (0, 9, 0), (0, -1, 0))
        times.append((perf_counter() - start) * 1000)

    app.add_system(look, "frame")
    for _ in range(60):
        app.advance(1 / 60)
    return {"ms": median(times)}


def characters():
    """A tick with 1,000 characters walking."""
    app = with_ground()
    app.world.spawn_many(
        1000,
        Transform.many(position=grid(1000, 3, 0.92)),
        Collider("capsule", (0.8, 1.8, 0.8)),
        Character((2, 0, 1)),
    )
    app.step(10)
    return {"ms": median(timed(app.step))}


def physics(case):
    return awake(int(case)) if case.isdecimal() else globals()[case]()
