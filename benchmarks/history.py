"""What a history of 8 MB costs over 10,000 ticks, with each kind of state."""

from dataclasses import dataclass
from statistics import median

import numpy as np
from timing import once, resident

from engine import App, Collider, Mesh, Orbit, RigidBody, Transform

MEGABYTES = 8


@dataclass
class Health:
    points: float = 100.0
    team: str = "red"


@dataclass
class Land:
    heights: np.ndarray


def columns(app):
    places = app.world.random.uniform(-50, 50, (5000, 3))
    app.world.spawn_many(5000, Transform.many(position=places), Mesh(), Orbit())


def plain(app):
    app.world.spawn_many(10_000, Health())

    @app.system
    def wound(world, dt):
        for entity in range(1 + world.tick % 200, 10_001, 200):
            world.get(entity, Health).points -= 1


def physics(app):
    app.world.spawn(Transform((0, -0.5, 0), scale=(200, 1, 200)), Collider())
    places = app.world.random.uniform((-40, 1, -40), (40, 9, 40), (100, 3))
    app.world.spawn_many(100, Transform.many(position=places), Collider("sphere"), RigidBody())

    @app.system
    def bounce(world, dt):
        world.get(2 + world.tick % 100, RigidBody).velocity = (0, 8, 0)


def terrain(app):
    app.world.add_resource(Land(np.zeros((500, 1000))))
    app.add_system(lambda world, dt: world.resource(Land).heights.put(world.tick, 1))


def history(state):
    app = App()
    globals()[state](app)
    app.step(300)
    times = np.ones(10_000)
    before = resident()
    app.keep_history(MEGABYTES)
    peak = 0
    for tick in range(len(times)):
        times[tick] = once(lambda: app.runtime.run_frame(1 / 60))  # as the window's loop does
        if tick % 30 == 1:
            peak = max(peak, resident())
    slowest = median(np.sort(times)[-len(times) // 30 :])
    return {"mb": (peak - before) / 1e6, "ticks": len(app.history), "ms": median(times), "snapshot": slowest}
