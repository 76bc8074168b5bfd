"""Runs each sample under random input, drawing now and then: `stress.py [TICKS] [SAMPLE ...]`."""

import os
import random
import sys
import tempfile
import time
from importlib.metadata import entry_points

from engine import App
from engine.ecs.devices.controls import CONTROLS

GAME_KEYS = [
    *"wasdqezcrmhtgolkpi13=-",
    "space",
    "return",
    "up",
    "down",
    "left",
    "right",
    "left shift",
    "mouse left",
]


def stress(sample, ticks):
    app = App(quality="low")
    chance = random.Random(0)
    started = time.perf_counter()
    sample.load()(app)
    for tick in range(0, ticks, 5):
        key = chance.choice(GAME_KEYS if chance.random() < 0.8 else list(CONTROLS))
        app.input.press(key, chance.choice([0, 0, 1, chance.random()]))
        app.input.move_mouse(chance.gauss(0, 30), chance.gauss(0, 30), chance.choice([0] * 20 + [1, -1]))
        app.advance(5 / 60)
        if tick % 2000 == 0:
            app.screenshot((160, 90))
    print(
        f"{sample.name}: {app.tick} ticks, {len(app.world)} entities, {time.perf_counter() - started:.0f} s"
    )


if __name__ == "__main__":
    home = tempfile.TemporaryDirectory()
    os.environ["XDG_DATA_HOME"] = home.name  # leave the real best score alone
    ticks = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    names = sys.argv[2:]
    for sample in entry_points(group="ecliptic.samples"):
        if not names or sample.name in names:
            stress(sample, ticks)
