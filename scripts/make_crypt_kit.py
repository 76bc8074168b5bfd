"""Builds the kit and the props of `crypt`. Run it from the repository's root.

A piece of the kit fills a cell of 4 by 4 m, with its origin in the middle of the floor. A wall is on the
cell's -Z edge and two storeys of 1.6 m tall. It has the pillar of its left end, so each corner gets one.
"""

from itertools import pairwise
from pathlib import Path

import numpy as np
from lowpoly import ball, both, box, lathe, moved, plate, rod, slab, write_model

FOLDER = Path("assets/crypt")
STONE = "#7c7a84"
PALE = "#a09a98"
MORTAR = "#2c2a34"
MOSS = "#566c48"
WOOD = "#7a5030"
IRON = "#4c505c"
GOLD = "#f0bc48"
BONE = "#e8dfc4"
RED = "#8c2430"
BLACK = "#141018"
COURSE = 0.5
"""The height of a row of bricks."""
random = np.random.default_rng(32)


def weathered(solid):
    return solid.shaded(random.uniform(0.7, 1.15))


def floor():
    solids = [box(MORTAR, 4, 0.4, 4).at(0, -0.24, 0)]
    for row, joints in enumerate(
        ((-2, -0.7, 0.7, 2), (-2, -1.2, 0.2, 1.1, 2), (-2, -0.4, 0.9, 2), (-2, -1, 0.5, 2))
    ):
        for left, right in pairwise(joints):
            stone = slab(
                random.choice(("#74727c", "#787478", "#6c7078")), right - left - 0.04, 0.08, 0.96, 0.03
            )
            solids.append(weathered(stone).at((left + right) / 2, -0.08, row - 1.5))
    return solids


def bricks(left, right, rows):
    solids = []
    for row in rows:
        inner = [x for x in np.arange(-2 + row % 2 / 2, 2) if left + 0.2 < x < right - 0.2]
        for start, end in pairwise((left, *inner, right)):
            color = MOSS if row < 2 and random.random() < 0.2 else STONE
            brick = box(color, end - start - 0.04, COURSE - 0.04, random.uniform(0.5, 0.6))
            solids.append(weathered(brick).at((start + end) / 2, (row + 0.5) * COURSE, -2))
    core = box(MORTAR, right - left, len(rows) * COURSE, 0.42)
    return [*solids, core.at((left + right) / 2, (rows[0] + len(rows) / 2) * COURSE, -2)]


def coping():
    return [weathered(slab(STONE, 1.31, 0.2, 0.7)).shaded(0.55).at(x, 3, -2) for x in (-4 / 3, 0, 4 / 3)]


def pillar():
    rings = (0, 0.5), (0.4, 0.5), (0.5, 0.4), (2.8, 0.4), (2.95, 0.5), (3.3, 0.5)
    return [
        lathe(PALE, *rings, sides=4).shaded(0.75),
        lathe(STONE, (3.3, 0.5), (3.5, 0.25), sides=4).shaded(0.6),
    ]


def wall():
    return bricks(-2, 2, range(6)) + coping() + moved(pillar(), -2, 0, -2)


def parapet():
    """A wall that the camera sees over, for the side of a room that is nearest to it."""
    rail = [stone.at(0, -4 * COURSE, 0) for stone in coping()]
    return bricks(-2, 2, range(2)) + rail + moved(pillar(), -2, 0, -2)


def skull():
    """It faces +Z."""
    return [
        lathe(BONE, (0, 0.08, 0.09, 0.03), (0.09, 0.13), (0.2, 0.13), (0.27, 0.07), sides=6),
        *both(box(BLACK, 0.065, 0.065, 0.04).at(0.055, 0.14, 0.125)),
    ]


def ossuary():
    """A wall with a niche of skulls."""
    solids = bricks(-2, 2, range(2)) + bricks(-2, 2, range(4, 6))
    solids += bricks(-2, -1, range(2, 4)) + bricks(1, 2, range(2, 4))
    solids += [box(MORTAR, 2, 1, 0.1).at(0, 1.5, -2.2), slab(PALE, 2.3, 0.12, 0.6).at(0, 0.92, -1.8)]
    for x in (-0.7, -0.3, 0.15):
        solids += moved(skull(), x, 1.04, -1.75, random.uniform(-0.5, 0.5))
    return solids + moved(candles(), 0.7, 1.04, -1.75) + coping() + moved(pillar(), -2, 0, -2)


def doorway(half_width, rows):
    """A wall with an opening that is so many rows of bricks high."""
    height = rows * COURSE
    solids = bricks(-2, -half_width - 0.2, range(rows)) + bricks(half_width + 0.2, 2, range(rows))
    if rows < 6:
        solids += bricks(-2, 2, range(rows, 6)) + coping()
    corner = [(half_width, height), (half_width - 0.45, height), (half_width, height - 0.45)]
    solids += both(
        box(PALE, 0.3, height, 0.72).at(half_width + 0.15, height / 2, -2),
        plate(PALE, corner, 0.66).at(0, 0, -2),
    )
    solids.append(slab(PALE, 2 * half_width + 0.8, 0.42, 0.8).at(0, height, -2))
    return solids + moved(skull(), 0, height + 0.05, -1.6)


def stairs():
    """It climbs one storey toward -Z."""
    solids = []
    for step in range(8):
        for left, right in pairwise((-2, (-0.6, 0.5)[step % 2], 2)):
            tread = slab(PALE, right - left, 0.2 * step + 0.4, 0.5, 0.02).shaded(0.7)
            solids.append(weathered(tread).at((left + right) / 2, -0.2, 1.75 - step / 2))
    return solids


def candles():
    solids = []
    for x, z, height in ((0, 0, 0.34), (0.15, 0.08, 0.2), (-0.1, 0.13, 0.13)):
        flame = lathe("#ffd070", (0, 0.01), (0.04, 0.032), (0.14, 0), sides=4).glowing()
        solids += [lathe("#f0e4c0", (0, 0.055), (height, 0.045), sides=5).at(x, 0, z), flame.at(x, height, z)]
    return solids


def tomb():
    """A sarcophagus, with a knight carved on its lid."""
    return [
        slab(STONE, 1.5, 0.2, 2.7),
        slab(STONE, 1.2, 0.8, 2.4).shaded(0.8),
        slab(PALE, 1.4, 0.2, 2.6, 0.08).at(0, 0.75, 0),
        ball(PALE, 0.17).at(0, 1.08, -0.85),
        lathe(PALE, (-1, 0.16, 0.12), (0.2, 0.25, 0.14), (0.55, 0.34, 0.2), (0.68, 0.15, 0.1), sides=6)
        .turned(pitch=-np.pi / 2)
        .at(0, 0.98, 0),
        box(GOLD, 0.07, 0.04, 1.1).at(0, 1.16, 0.15),
        box(GOLD, 0.36, 0.04, 0.07).at(0, 1.18, -0.2),
        *moved(candles(), 0.48, 0.95, -1.05),
    ]


def bones():
    solids = moved(skull(), 0, 0, 0, 0.5)
    for _ in range(6):
        x, z = random.uniform(-0.7, 0.7, 2)
        bone = lathe(BONE, (-0.25, 0.05), (-0.18, 0.025), (0.18, 0.025), (0.25, 0.05), sides=4)
        solids.append(bone.turned(random.uniform(0, 6), np.pi / 2).at(x, 0.04, z).shaded(0.8))
    for _ in range(5):
        x, z = random.uniform(-1, 1, 2)
        solids.append(weathered(slab(STONE, *random.uniform(0.12, 0.3, 3))).turned(x * 9).at(x, -0.03, z))
    return solids


def barrels():
    barrel = [lathe(WOOD, (0, 0.34), (0.35, 0.42), (0.7, 0.42), (1.05, 0.34))]
    barrel += [lathe(IRON, (y, 0.425), (y + 0.07, 0.425)) for y in (0.26, 0.72)]
    urn = lathe("#b06c48", (0, 0.16), (0.35, 0.3), (0.55, 0.13), (0.68, 0.19))
    return [*moved(barrel, -0.4, 0, -0.3), *moved(barrel, 0.48, 0, -0.2, 0.3), urn.at(0, 0, 0.5)]


def brazier():
    legs = [rod(IRON, (0, 0, 0.36), (0, 0.85, 0.14), 0.045).turned(i * np.pi * 2 / 3) for i in range(3)]
    coals = lathe("#ff9030", (1.08, 0.36), (1.2, 0.16)).glowing()
    return [*legs, lathe(IRON, (0.78, 0.14), (1.0, 0.4), (1.12, 0.45)), coals]


def sconce():
    """It hangs on a wall to its -Z, with its flame at the origin."""
    return [
        rod(WOOD, (0, -0.7, -0.3), (0, -0.1, 0), 0.035, 0.05),
        lathe(IRON, (-0.22, 0.05), (-0.05, 0.13), sides=6),
        box(IRON, 0.18, 0.4, 0.08).at(0, -0.6, -0.32),
        lathe("#ffc050", (-0.05, 0.08), (0.06, 0.11), (0.32, 0), sides=5).glowing(),
    ]


def banner():
    outline = np.array([(-0.55, 2.8), (0.55, 2.8), (0.55, 1.1), (0, 0.7), (-0.55, 1.1)])
    crown = [plate(GOLD, [(x - 0.12, 1.8), (x + 0.12, 1.8), (1.4 * x, 2.25)], 0.06) for x in (-0.2, 0, 0.2)]
    rail = rod(GOLD, (-0.7, 2.8, 0), (0.7, 2.8, 0), 0.04)
    return [plate(RED, outline, 0.04), rail, box(GOLD, 0.64, 0.1, 0.06).at(0, 1.74, 0), *crown]


def carpet():
    return [
        box(RED, 2.4, 0.02, 4).at(0, 0.01, 0).shaded(0.8),
        *both(box(GOLD, 0.08, 0.03, 4).at(1.05, 0.012, 0).shaded(0.5)),
    ]


def rack():
    solids = both(box(WOOD, 0.12, 1.5, 0.3).at(1, 0.75, 0))
    solids += [box(WOOD, 2, 0.1, 0.12).at(0, y, 0) for y in (0.3, 1.25)]
    for x in (-0.65, -0.2, 0.25, 0.68):
        height = random.uniform(1.7, 2.1)
        head = lathe("#c4ccd8", (0, 0.02), (0.1, 0.09, 0.02), (0.42, 0), sides=4)
        solids += [rod(WOOD, (x, 0, 0.25), (x, height, 0), 0.025), head.at(x, height, 0)]
    return solids


def cage():
    bars = [rod(IRON, (0, 0, 0.75), (0, 2, 0.75), 0.03, sides=4).turned(i * np.pi / 6) for i in range(12)]
    roof = lathe(IRON, (2, 0.8), (2.1, 0.8), (2.4, 0.1))
    return [*bars, lathe(IRON, (0, 0.82), (0.12, 0.8)), roof, *moved(skull(), 0.1, 0.12, 0.3)]


def chest():
    """Its lock faces +Z."""
    bands = both(box(GOLD, 0.1, 0.52, 0.74).at(0.42, 0.26, 0))
    return [box(WOOD, 1.15, 0.5, 0.7).at(0, 0.25, 0), box(BLACK, 1, 0.02, 0.56).at(0, 0.5, 0), *bands]


def lid():
    """Its origin is the hinge."""
    outline = np.array([(-0.35, 0), (0.35, 0), (0.3, 0.18), (0.12, 0.28), (-0.12, 0.28), (-0.3, 0.18)])
    band = plate(GOLD, outline * 1.06, 0.1).turned(np.pi / 2).at(0.42, 0, 0.35)
    return [
        plate(WOOD, outline, 1.15).turned(np.pi / 2).at(0, 0, 0.35),
        *both(band),
        box(GOLD, 0.16, 0.2, 0.05).at(0, 0, 0.72),
    ]


def portcullis():
    bars = [
        lathe(IRON, (0, 0.055), (2.7, 0.055), (2.95, 0), sides=4).at(x, 0, 0)
        for x in np.linspace(-1.4, 1.4, 8)
    ]
    return bars + [box(IRON, 3.1, 0.12, 0.14).at(0, y, 0).shaded(1.4) for y in (0.6, 1.5, 2.4)]


def plinth():
    return [lathe(PALE, (0, 0.36), (0.15, 0.36), (0.22, 0.24), (0.72, 0.22), (0.8, 0.32), (0.9, 0.32))]


def lever():
    return [
        rod(GOLD, (-0.14, 0, 0), (0.14, 0, 0), 0.12, sides=8),
        rod(IRON, (0, 0, 0), (0, 0.55, 0), 0.035),
        ball("#e04040", 0.08).at(0, 0.58, 0),
    ]


def lantern():
    ribs = [
        rod(GOLD, (0, 0.05, 0.16), (0, 0.42, 0.2), 0.02, sides=4).turned((i + 0.5) * np.pi / 3)
        for i in range(6)
    ]
    glass = lathe("#fff0b8", (0.05, 0.13), (0.42, 0.17), sides=6).glowing()
    roof = lathe(GOLD, (0.42, 0.22), (0.56, 0.05), (0.66, 0.04), sides=6)
    return [*ribs, glass, roof, lathe(GOLD, (0, 0.19), (0.06, 0.16), sides=6)]


def throne():
    back = [(-0.95, 0), (0.95, 0), (1.1, 2.9), (0, 3.9), (-1.1, 2.9)]
    return [
        plate(STONE, back, 0.35).at(0, 0, -0.6),
        plate("#64288c", np.multiply(back, 0.72), 0.1).at(0, 0.6, -0.42),
        slab(STONE, 1.8, 0.85, 1.3),
        slab("#64288c", 1.3, 0.12, 1.1).at(0, 0.85, 0.05),
        *both(
            slab(PALE, 0.35, 1.35, 1.4).at(0.95, 0, 0), rod(GOLD, (1, 2.8, -0.6), (1.35, 3.7, -0.6), 0.14, 0)
        ),
        *both(*moved(skull(), 0.95, 1.35, 0.5)),
    ]


def arch():
    return doorway(1.5, rows=6)


def door():
    return doorway(0.7, rows=5)


KIT = (floor, wall, ossuary, arch, door, stairs)
PROPS = (pillar, tomb, bones, barrels, brazier, sconce, banner, carpet, rack, cage, chest, lid)
PROPS += (portcullis, plinth, lever, lantern, throne)

if __name__ == "__main__":
    for folder, models in (("kit", KIT), ("props", PROPS), ("kit", [parapet])):
        for model in models:
            write_model(FOLDER / folder / f"{model.__name__}.glb", model())
