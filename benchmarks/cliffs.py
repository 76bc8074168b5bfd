"""What a call costs in a world that has been played in, each against what it should be near."""

from statistics import median

import esper
import forest as scenes
from timing import once, resident, timed
from with_ecliptic import Side, Velocity

from engine import App, Emitter, Mesh, Orbit, RigidBody, Transform


def in_turns(measured, against, rounds=40):
    """Medians of two actions that take turns, so that the machine's drift falls on both."""
    times = [(median(timed(measured, 0, 3)), median(timed(against, 0, 3))) for _ in range(rounds)]
    return dict(zip(("measured", "against"), map(median, zip(*times, strict=True)), strict=True))


def crowd(world, count):
    places, speeds = scenes.scatter(count)
    return lambda: world.spawn_many(
        count, Transform.many(position=places), Mesh("cube"), Orbit.many(speed=speeds[:, 0])
    )


def columns():
    return in_turns(Side("columns, lived in", 100_000).iterate, Side("columns", 100_000).iterate)


def query():
    world = Side("script", 20_000).world

    def loop():
        for _, (transform, velocity) in world.query(Transform, Velocity):
            transform.position += velocity.linear * scenes.DT

    return in_turns(lambda: (world.spawn(Transform(), Mesh()), loop()), loop, 6)


def emptied():
    fresh, used = App(), App()
    for app in (fresh, used):
        app.world.spawn(Orbit())
    for _ in range(2):
        came = crowd(used.world, 150_000)()
    used.step()
    for entity in range(2, came[-1] + 1):
        used.world.despawn(entity)
    return in_turns(used.step, fresh.step, 200)


def growth():
    for count in (20, 200):  # the first round loads the kernels
        app = App()
        spawn = crowd(app.world, 1000)
        app.add_system(lambda world, dt, spawn=spawn: spawn())
        times = [once(app.step) for _ in range(count)]
    return {"measured": max(times), "against": median(times[-21:])}


def bulk(despawning):
    times = []
    for _ in range(7):
        app, came = App(), []
        spawn = crowd(app.world, 100_000)
        times.append(once(lambda: came.extend(spawn())))  # noqa: B023
        app.step()
        if despawning:
            times[-1] = once(lambda: (app.world.despawn_many(came), app.step()))  # noqa: B023
    world, (places, speeds) = App().world, scenes.scatter(100_000).tolist()
    singly = (
        world.spawn(Transform(p), Mesh("cube"), Orbit(s[0])) for p, s in zip(places, speeds, strict=True)
    )
    return {"measured": median(times), "against": once(lambda: list(singly))}


def through_esper():
    def among(count):
        world = App().world
        crowd(world, count)()
        return lambda: (world.make_current(), world.exists(esper.create_entity(Transform())))

    return in_turns(among(100_000), among(100))


def memory():
    Side("orbits", 100).iterate()
    app = App()
    spawn = crowd(app.world, 500_000)
    before, entities = resident(), spawn()
    app.step(2)
    return {"measured": (resident() - before) / len(entities) / 1000, "against": 0.6}


def rare():
    for world in (App().world, App().world):  # the first loads whatever the engine needs
        entities = world.spawn_many(100_000, Transform())
        before = resident()
        for entity in entities[::100]:
            world.add(entity, RigidBody(), Emitter())
    return {"measured": (resident() - before) / 1e6, "against": 2}


CLIFFS = {
    "columns": columns,
    "query": query,
    "emptied": emptied,
    "growth": growth,
    "spawn_many": lambda: bulk(despawning=False),
    "despawn_many": lambda: bulk(despawning=True),
    "esper": through_esper,
    "memory": memory,
    "rare": rare,
}
