"""Performance cliffs: what a call costs in a much-used world, against the cost that it should stay near."""

from statistics import median

import esper
import forest as scenes
from timing import medians, once, resident, timed
from with_ecliptic import Side, Velocity

from engine import App, Emitter, Mesh, Orbit, RigidBody, Transform


def in_turns(measured, against, rounds=40):
    """Medians of two actions that take turns, so that the machine's drift falls on both."""
    times = [(median(timed(measured, 0, 3)), median(timed(against, 0, 3))) for _ in range(rounds)]
    return medians(times)


def crowd_spawner(world, count):
    """A function that spawns `count` orbiting cubes."""
    places, speeds = scenes.scatter(count)
    return lambda: world.spawn_many(
        count, Transform.many(position=places), Mesh("cube"), Orbit.many(speed=speeds[:, 0])
    )


def columns():
    """A sweep over columns in a lived-in world, against one in a fresh world."""
    return in_turns(Side("columns, lived in", 100_000).iterate, Side("columns", 100_000).iterate)


def query():
    """A query just after a spawn, against one with no spawn."""
    world = Side("script", 20_000).world

    def loop():
        for _, (transform, velocity) in world.query(Transform, Velocity):
            transform.position += velocity.linear * scenes.DT

    return in_turns(lambda: (world.spawn(Transform(), Mesh()), loop()), loop, 6)


def emptied():
    """A tick after 300,000 entities have come and gone, against a tick of a fresh world."""
    fresh = App()
    used = App()
    for app in (fresh, used):
        app.world.spawn(Orbit())
    for _ in range(2):
        spawned = crowd_spawner(used.world, 150_000)()
    used.step()
    for entity in range(2, spawned[-1] + 1):
        used.world.despawn(entity)
    return in_turns(used.step, fresh.step, 200)


def growth():
    """The worst tick as a world grows to 200,000 entities, against a usual tick at that size."""
    for count in (20, 200):  # the first round loads the kernels
        app = App()
        spawn = crowd_spawner(app.world, 1000)
        app.add_system(lambda world, dt, spawn=spawn: spawn())
        times = [once(app.step) for _ in range(count)]
    return {"measured": max(times), "against": median(times[-21:])}


def bulk(despawning):
    """Spawning or despawning 100,000 in one call, against spawning them one by one."""
    times = []
    for _ in range(7):
        app = App()
        spawned = []
        spawn = crowd_spawner(app.world, 100_000)
        times.append(once(lambda: spawned.extend(spawn())))  # noqa: B023
        app.step()
        if despawning:
            times[-1] = once(lambda: (app.world.despawn_many(spawned), app.step()))  # noqa: B023
    world = App().world
    (places, speeds) = scenes.scatter(100_000).tolist()
    singly = (
        world.spawn(Transform(p), Mesh("cube"), Orbit(s[0])) for p, s in zip(places, speeds, strict=True)
    )
    return {"measured": median(times), "against": once(lambda: list(singly))}


def through_esper():
    """A spawn through esper among 100,000 entities, against one among 100."""

    def among(count):
        world = App().world
        crowd_spawner(world, count)()
        return lambda: (world.make_current(), world.exists(esper.create_entity(Transform())))

    return in_turns(among(100_000), among(100))


def memory():
    """Kilobytes for each of 500,000 entities."""
    Side("orbits", 100).iterate()
    app = App()
    spawn = crowd_spawner(app.world, 500_000)
    before = resident()
    entities = spawn()
    app.step(2)
    return {"measured": (resident() - before) / len(entities) / 1000, "against": 0.6}


def rare():
    """Megabytes for two large components that only one entity in a hundred has."""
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
