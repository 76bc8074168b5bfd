"""Finds an input script that wins `flight`'s first round. Run it from the repository's root.

A simple pilot steers toward a target. Whenever it crashes, the search goes back to an earlier snapshot
and tries another target.
"""

import itertools
import math
import random
from pathlib import Path

import numpy as np

from engine import App, Transform, raycast, sphere_cast
from game.flight import game
from game.flight.state import CITY, Aircraft, Game, Target

LEG, DECIDE_EVERY = 60, 3
KEYS = ("w", "s", "a", "d", "space")


def pilot(world, choice):
    pose = world.get(world.find("aircraft"), Transform)
    spots = [each.position for _, (_, each) in world.query(Target, Transform)]
    spots.sort(key=lambda spot: math.dist(spot, pose.position + 3 * pose.forward))
    goal = spots[choice % len(spots)] if spots and choice < 3 else np.array([10, 1 + choice, 7.5])
    x, y, z = pose.to_local(goal)
    bearing = (
        math.remainder(math.atan2(*(pose.position - goal)[::2]) - pose.yaw, math.tau) - 0.45 * pose.right[1]
    )
    climb = (
        np.clip(
            math.atan2(goal[1] - pose.position[1], max(1, math.dist(goal[::2], pose.position[::2]))),
            -0.6,
            0.6,
        )
        - pose.pitch
    )
    if sphere_cast(world, pose.position, pose.forward, 1.7, radius=0.2, layers=[CITY]):
        room = [
            raycast(world, pose.position, pose.forward + side * pose.right, layers=[CITY]) for side in (-1, 1)
        ]
        bearing = (room[0].distance if room[0] else 99) - (room[1].distance if room[1] else 99)
    wanted = (climb > 0.06, climb < -0.06, bearing > 0.06, bearing < -0.06, z < 0 and math.hypot(x, y) < 0.6)
    return [key for key, on in zip(KEYS, wanted, strict=True) if on]


def search():
    app, chance = App(), random.Random(1)
    game.setup(app)
    legs = []
    while app.world.resource(Game).status != "won":
        start, held, choice = app.snapshot(), [], chance.choice([0, 0, 0, 0, 1, 2, 3, 4])
        for _ in range(LEG // DECIDE_EVERY):
            held += [pilot(app.world, choice)] * DECIDE_EVERY
            for key in KEYS:
                app.input.press(key, key in held[-1])
            app.step(DECIDE_EVERY)
        legs.append((start, held))
        if app.world.get(app.world.find("aircraft"), Aircraft).down_for > 0:
            back = min(len(legs), chance.randint(1, 3))
            app.restore(legs[-back][0])
            del legs[-back:]
    return [keys for _, held in legs for keys in held]


if __name__ == "__main__":
    lines, tick = [], 0
    for keys, run in itertools.groupby(search()):
        first, tick = tick, tick + len(list(run))
        lines += [f"  {{ ticks = [{first}, {tick}], keys = {keys} }},\n".replace("'", '"')] * bool(keys)
    Path("assets/flight/win.toml").write_text(
        f"# Wins the first round, with seed 0.\nhold = [\n{''.join(lines)}]\n"
    )
    print(f"won in {tick} ticks")
