"""Finds an input script that wins `flight`'s first round. Run it from the repository's root.

A simple pilot steers toward a target. Whenever it crashes, the search goes back to an earlier snapshot
and tries another target.
"""

import itertools
import json
import math
import random
from pathlib import Path

import numpy as np

from engine import App, Transform, raycast, sphere_cast
from game.flight import game
from game.flight.state import CITY, Aircraft, Game, Target

LEG = 60
"""Ticks between snapshots."""
DECIDE_EVERY = 3
KEYS = ("w", "s", "a", "d", "space")


def pilot(world, choice):
    """The keys to hold. A `choice` of 0 to 2 is one of the nearest targets, and a higher one is a climb."""
    pose = world.get(world.find("aircraft"), Transform)
    spots = [target.position for _, (_, target) in world.query(Target, Transform)]
    spots.sort(key=lambda spot: math.dist(spot, pose.position + 3 * pose.forward))
    goal = spots[choice % len(spots)] if spots and choice < 3 else np.array([10, 1 + choice, 7.5])
    x, y, z = pose.to_local(goal)
    yaw_to_goal = math.atan2(*(pose.position - goal)[::2])
    bearing = math.remainder(yaw_to_goal - pose.yaw, math.tau) - 0.45 * pose.right[1]
    distance = max(1, math.dist(goal[::2], pose.position[::2]))
    pitch_to_goal = math.atan2(goal[1] - pose.position[1], distance)
    climb = np.clip(pitch_to_goal, -0.6, 0.6) - pose.pitch
    if sphere_cast(world, pose.position, pose.forward, 1.7, radius=0.2, layers=[CITY]):
        room = [
            raycast(world, pose.position, pose.forward + side * pose.right, layers=[CITY]) for side in (-1, 1)
        ]
        bearing = (room[0].distance if room[0] else 99) - (room[1].distance if room[1] else 99)
    wanted = (climb > 0.06, climb < -0.06, bearing > 0.06, bearing < -0.06, z < 0 and math.hypot(x, y) < 0.6)
    return [key for key, on in zip(KEYS, wanted, strict=True) if on]


def search():
    """The keys that are held in each tick of a winning flight."""
    app = App()
    chance = random.Random(1)
    game.setup(app)
    legs = []
    while app.world.resource(Game).status != "won":
        start = app.snapshot()
        held = []
        choice = chance.choice([0, 0, 0, 0, 1, 2, 3, 4])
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
    lines = []
    tick = 0
    for keys, run in itertools.groupby(search()):
        first = tick
        tick += len(list(run))
        if keys:
            lines.append(f"  {{ ticks = [{first}, {tick}], keys = {json.dumps(keys)} }},\n")
    Path("assets/flight/win.toml").write_text(
        f"# Wins the first round, with seed 0.\nhold = [\n{''.join(lines)}]\n"
    )
    print(f"won in {tick} ticks")
