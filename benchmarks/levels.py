"""What a large Tiles costs, beside a world that has only the same camera and sun."""

import numpy as np
from rounds import WINDOW, FrameClock, Stopwatch, time_frames
from timing import timed

SIDE = 200
CELL = 4


def cells():
    """40,000 floors, in rooms of 8 by 8 whose walls make it 50,000. Every eighth wall is a doorway."""
    rows = [(x, 0, z, 0, (x + 2 * z) % 4 * 90) for x in range(SIDE) for z in range(SIDE)]
    for line in range(0, SIDE, 8):
        for along in range(SIDE):
            piece = 2 if along % 8 == 4 else 1
            rows += [(along, 0, line, piece, 0), (line, 0, along, piece, 90)]
    return np.array(rows) - (SIDE // 2, 0, SIDE // 2, 0, 0)


def kit():
    from engine import Geometry
    from engine.plugin import merge_geometries, primitives

    def block(center, size):
        cube = primitives.cube()
        return Geometry(cube.positions * size + center, cube.indices, normals=cube.normals)

    posts = [block((x, 1.25, -2), (1, 2.5, 0.4)) for x in (-1.5, 1.5)]
    doorway = merge_geometries([*posts, block((0, 2.75, -2), (4, 0.5, 0.4))])
    return [block((0, -0.2, 0), (4, 0.4, 4)), block((0, 1.5, -2), (4, 3, 0.4)), doorway]


def build(app, level):
    """`level` is "none", "cells", "solid", or "box" for one plain collider. Returns the camera."""
    from engine import Camera, Collider, DirectionalLight, Tiles, Transform

    world = app.world
    world.spawn(Transform(rotation={"yaw": 0.7, "pitch": -0.9}), DirectionalLight())
    if level in ("cells", "solid"):
        world.spawn(Tiles(CELL, kit(), cells()), *([Collider()] if level == "solid" else []), name="level")
    elif level == "box":
        world.spawn(Collider())
    return world.spawn(Transform((0, 18, 0), {"pitch": -0.9}), Camera())


def frame(level):
    """The camera travels, so that each frame is culled afresh."""
    from engine import App, Transform

    clock = FrameClock()
    app = App(size=WINDOW, now=clock, quality="high")
    camera = build(app, level)

    @app.system
    def travel(world, dt):
        world.get(camera, Transform).position[0] += 5 * dt

    return time_frames(app, clock)


def edit(level):
    """A wall is placed or erased, and then there is a tick and a picture."""
    from engine import App, Tiles

    app = App()
    build(app, level)
    tiles = app.world.get(app.world.find("level"), Tiles)

    def toggle():
        if (1, 0) in tiles.pieces_at(1, 0, 1):
            tiles.erase(1, 0, 1, piece=1)
        else:
            tiles.place(1, 0, 1, piece=1)
        app.step()
        app.screenshot(WINDOW)

    return {"ms": float(np.median(timed(toggle, 1)))}


def measure(level, what):
    from engine import App

    if what == "tick":
        app = App()
        build(app, level)
        return Stopwatch().time(app.step)
    return {"frame": frame, "edit": edit}[what](level)
