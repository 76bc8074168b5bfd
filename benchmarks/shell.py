"""Frames with much on the HUD or in a menu, or many sounds."""

import time
from pathlib import Path

import numpy as np
from rounds import WINDOW, FrameClock, time_frames
from timing import timed

from engine import App, Bar, Camera, ItemStack, ItemType, Sound, Text, Texture, Transform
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


def _icons(count):
    return {f"item {n}": ItemType(Texture(np.full((32, 32, 4), 255 - n)), limit=99) for n in range(count)}


def _cpu_ms_of_a_frame(app):
    """The best of some rounds, without drawing."""
    rounds = []
    for _ in range(7):
        started = time.process_time()
        for _ in range(20):
            app.advance(1 / 60)
        rounds.append((time.process_time() - started) * 1000 / 20)
    return min(rounds)


def _screen_of_500(*, pauses, as_buttons):
    """What it adds to a frame in which nothing changes. Every slot is full, with one of 25 items."""
    app = App(size=WINDOW)
    items = _icons(25)
    stacks = [ItemStack(f"item {index % 25}", 1 + index % 40) for index in range(500)]

    @app.screen(pauses=pauses)
    def chest(ui, world):
        if not as_buttons:
            ui.slots("chest", stacks, items, columns=25, size=28)
            return
        with ui.grid(25):
            for stack in stacks:
                ui.button(stack.count, picture=items[stack.item].picture, picture_size=(24, 24))

    app.input.move_mouse(WINDOW[0] / 2, WINDOW[1] / 2)
    app.clock.paused = pauses
    without = _cpu_ms_of_a_frame(app)
    app.screens.open("chest")
    return {"ms": _cpu_ms_of_a_frame(app) - without}


def slots():
    return _screen_of_500(pauses=False, as_buttons=False)


def paused_slots():
    return _screen_of_500(pauses=True, as_buttons=False)


def slot_buttons():
    return _screen_of_500(pauses=False, as_buttons=True)


def paused_slot_buttons():
    return _screen_of_500(pauses=True, as_buttons=True)


def sounds():
    app, entities = _crowd(1000, 300)
    app.world.add_many(entities, Sound(HUM, loop=True))
    mixer = Mixer(app.world, MemoryOutput())
    return {"ms": float(np.median(timed(lambda: mixer.update(1 / 60, paused=False))))}


def shell(case):
    return globals()[case]()
