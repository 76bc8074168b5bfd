"""Navigation in a town 200 m square with 1,000 houses, half of them turned."""

from statistics import median

import numpy as np
from compiled import in_c
from timing import medians, once

from engine import (
    Agent,
    App,
    Collider,
    Obstacle,
    Transform,
    bake_navigation,
    find_path,
    maths,
    random_walkable,
)

random = np.random.default_rng(0)


def town():
    app = App()
    app.world.spawn(Transform((0, -0.5, 0), scale=(200, 1, 200)), Collider())
    z, x = np.divmod(np.arange(1000), 32)
    lots = np.column_stack([x * 6.2 - 96, np.full(1000, 1.5), z * 6.2 - 96])
    places = lots + random.uniform(-0.4, 0.4, (1000, 3)) * (1, 0, 1)
    turns = maths.axis_angle((0, 1, 0), random.uniform(0, 3, 1000) * (np.arange(1000) % 2))
    sizes = random.uniform((1.5, 3, 1.5), (3, 3, 3), (1000, 3))
    app.world.spawn_many(1000, Transform.many(position=places, rotation=turns, scale=sizes), Collider())
    app.step()
    bake_navigation(app.world)
    return app


def crossing():
    """Each of 5,000 is bound for one of eight places on the rim."""
    app = town()
    angles = np.arange(8) * np.pi / 4
    starts = [random_walkable(app.world, (-99, 0, -99)) for _ in range(5000)]
    rim = np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)]) * 99
    app.world.spawn_many(
        5000, Transform.many(position=starts), Agent.many(destination=rim[np.arange(5000) % 8])
    )
    app.step(420)
    with app.world.columns(Agent) as (agents,):
        assert np.median(maths.length(agents.velocity)) > 2
    return app


def tick():
    """A tick of 5,000 agents, against a plain search for their neighbours in C."""
    app = crossing()
    places = random.uniform(0, (5000 * 3.35) ** (1 / 3), (5000, 3))
    plain = in_c("flock", 5000, places, np.empty((5000, 3)), 2.0)
    times = [(once(app.step), once(plain)) for _ in range(200)]
    return medians(times)


def new_goals():
    """The worst tick is the least of three tries, which leaves out the machine's own stalls."""
    app = crossing()
    worst = []
    usual = median(once(app.step) for _ in range(100))
    moment = app.snapshot()
    for goals in ((0, 0, 0), random.uniform(-99, 99, (5000, 3)) * (1, 0, 1)):
        tries = []
        for _ in range(3):
            app.restore(moment)
            app.step(3)
            with app.world.columns(Agent) as (agents,):
                agents.destination[:] = goals
            tries.append([once(app.step) for _ in range(100)])
        worst.append(np.min(tries, axis=0).max())
    return {"measured": float(max(worst)), "against": usual}


def time_a_bake(world):
    """Scenery that has not changed keeps its surface, so a post is put up first."""
    world.spawn(Transform(random.uniform(-90, 90, 3) * (1, 0, 1), scale=0.5), Collider())
    return once(lambda: bake_navigation(world))


def bake():
    world = town().world
    return {"measured": median(time_a_bake(world) for _ in range(3)), "against": 1000}


def placing():
    """Placing an obstacle and finding a path, against baking the whole town again."""
    world = town().world

    def place():
        world.spawn(Transform(random.uniform(-90, 90, 3) * (1, 0, 1), scale=(3, 6, 3)), Obstacle())
        find_path(world, (-99, 0, -99), (-99, 0, -98))

    return {
        "measured": median(once(place) for _ in range(30)),
        "against": time_a_bake(world),
    }


def navigation(case):
    return globals()[case]()
