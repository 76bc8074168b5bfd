"""Frames with many materials, mingled particles, or many lamps."""

import math

import numpy as np
from rounds import WINDOW, FrameClock, time_frames
from timing import timed

from engine import App, Camera, Emitter, Material, Mesh, Orbit, PointLight, Texture, Transform


def _stage():
    clock = FrameClock()
    app = App(quality="low", background="black", now=clock, size=WINDOW)
    app.world.spawn(Transform((0, 0, 60)), Camera())
    return app, app.world, clock


def materials():
    app, world, clock = _stage()
    for x, y, z, *numbers in world.random.random((1000, 8)).tolist():
        material = Material(numbers[:3], metallic=numbers[3], roughness=numbers[4])
        world.spawn(Transform((40 * x - 20, 40 * y - 20, z)), Mesh("cube", material=material), Orbit())
    return time_frames(app, clock)


def particles():
    app, world, clock = _stage()
    for shade in (100, 200):
        world.spawn(Emitter(rate=2000, spread=10, texture=Texture(np.full((16, 16, 4), shade))))
    app.step(60)
    return time_frames(app, clock)


def _room(count, reach):
    """20 m square, with the lamps 0.5 m above its floor."""
    app = App(quality="low", background="black")
    world = app.world
    world.spawn(Transform((0, 9, 9), {"pitch": -0.95}), Camera())
    world.spawn(Transform(scale=20), Mesh("plane"))
    side = round(count**0.5)
    for x, z in (np.mgrid[:side, :side].reshape(2, -1).T + 0.5) * 20 / side - 10:
        world.spawn(Transform((x, 0.5, z)), PointLight(intensity=0.1, range=reach), Orbit(0.1))
    return float(np.median(timed(lambda: (app.advance(1 / 60), app.screenshot((1280, 720))))))


def lamps():
    return {"measured": _room(256, math.sqrt(400 / 20 / math.pi + 0.25)), "against": _room(16, 40)}


def drawing(case):
    return globals()[case]()
