"""Frames with much on the HUD, or many sounds."""

from pathlib import Path

import numpy as np
from rounds import WINDOW, FrameClock, time_frames
from timing import timed

from engine import App, Bar, Camera, Sound, Text, Transform
from engine.features.audio.mixer import Mixer
from engine.platform.sound import MemoryOutput

HUM = Path(__file__).parent.parent / "assets/flight/engine.wav"
CLOCK = FrameClock()


def _crowd(count, spread):
    app = App(quality="low", background="black", now=CLOCK, size=WINDOW)
    app.world.spawn(Transform((0, 0, 60)), Camera())
    places = app.world.random.uniform(-spread, spread, (count, 3))
    return app, app.world.spawn_many(count, Transform.many(position=places))


def labels():
    app, entities = _crowd(1000, 20)
    for entity in entities:
        app.world.add(entity, Text(f"unit {entity}", 14, follow=entity))
    return time_frames(app, CLOCK)


def bars():
    app, entities = _crowd(20_000, 20)
    for entity in entities:
        app.world.add(entity, Bar(0.5, (24, 4), follow=entity))
    return time_frames(app, CLOCK)


def sizes():
    app, entities = _crowd(30, 20)
    for number, entity in enumerate(entities):
        app.world.add(
            entity, Text("The quick brown fox 0123456789", 4 * (10 + number), offset=(0, 20 * number))
        )
    return time_frames(app, CLOCK)


def sounds():
    app, entities = _crowd(1000, 300)
    app.world.add_many(entities, Sound(HUM, loop=True))
    mixer = Mixer(app.world, MemoryOutput())
    return {"ms": float(np.median(timed(lambda: mixer.update(1 / 60, paused=False))))}


def shell(case):
    return globals()[case]()
