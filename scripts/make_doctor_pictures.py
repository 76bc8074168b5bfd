"""Writes the files of `ecliptic doctor`'s scenes, and draws its reference pictures."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image

from engine import App
from engine.tools.baking.bake import bake
from engine.tools.baking.files import write_grid
from engine.tools.baking.level import level_of
from engine.tools.doctor.pictures import picture_of, staged
from engine.tools.doctor.scenes import FILES, SCENES, furnish_room

ZENITH = (60, 110, 210)
HORIZON = (250, 200, 160)


def sky():
    height = np.abs(np.linspace(-1, 1, 32))[:, None, None] ** 0.5
    colors = np.array(HORIZON) + height * (np.array(ZENITH) - HORIZON)
    return Image.fromarray(colors.repeat(64, axis=1).astype(np.uint8))


def baked_room():
    app = App()
    furnish_room(app.world)
    app.step(0)
    return bake(level_of(app.world), lambda share: None)


if __name__ == "__main__":
    shutil.copyfile(Path(__file__).parent.parent / "assets/figure.glb", FILES / "figure.glb")
    sky().save(FILES / "sky.png")
    write_grid(FILES / "bounce.probes", baked_room())
    for scene in SCENES:
        Image.fromarray(picture_of(staged(scene))).save(FILES / f"{scene}.png", optimize=True)
