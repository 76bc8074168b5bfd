"""Draws the icons of `crypt` from its models, and the ring that warns of a blow. Run it from the root."""

from pathlib import Path

import numpy as np
from lowpoly import ball, lathe
from make_crypt_figures import hero
from make_crypt_kit import lantern
from PIL import Image, ImageDraw

from engine import maths

FOLDER = Path("assets/crypt/icons")
CANVAS = 384
SIZE = 96
TOWARD_LIGHT = maths.normalize((-0.5, 0.6, 0.7))


def icon(solids):
    """The solids as seen from +Z, painted from the back to the front."""
    points = np.concatenate([solid.points for solid in solids])[:, :2]
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    scale = 0.9 * CANVAS / np.ptp(points, axis=0).max()
    faces = [(corners, solid) for solid in solids for corners in solid.points[solid.faces]]
    image = Image.new("RGBA", (CANVAS, CANVAS))
    for corners, solid in sorted(faces, key=lambda face: (face[1].glows, face[0][:, 2].max())):
        normal = maths.normalize(np.cross(corners[1] - corners[0], corners[2] - corners[0]))
        if normal[2] > 0:
            light = 1 if solid.glows else 0.35 + 0.65 * max(normal @ TOWARD_LIGHT, 0)
            color = 255 * np.multiply(solid.color, light) ** (1 / 2.2)
            pixels = (corners[:, :2] - middle) * (scale, -scale) + CANVAS / 2
            ImageDraw.Draw(image).polygon(pixels.ravel().tolist(), tuple(color.astype(int)))
    return image.resize((SIZE, SIZE), Image.Resampling.LANCZOS)


def ring():
    y, x = np.mgrid[-1:1:128j, -1:1:128j]
    opacity = np.interp(np.hypot(x, y), (0, 0.9, 0.93, 0.97, 1), (50, 110, 255, 255, 0))
    return Image.merge("LA", [Image.new("L", opacity.shape, 255), Image.fromarray(opacity.astype("u1"))])


def main():
    _, parts, _ = hero()
    potion = [
        ball("#f04058", 0.3, sides=8),
        lathe("#d0e8f4", (0.3, 0.11), (0.46, 0.09), (0.5, 0.14)),
        lathe("#a87848", (0.5, 0.08), (0.62, 0.1)),
    ]
    models = {"potion": potion, "lantern": lantern()}
    for name in ("sword", "runeblade"):
        models[name] = [solid.turned(-np.pi / 2).turned(roll=np.pi / 4) for solid in parts[name]]
    for name in ("helmet", "shield"):
        models[name] = [solid.turned(np.pi - 0.5 * (name == "helmet")) for solid in parts[name]]
    for name, solids in models.items():
        icon(solids).save(FOLDER / f"{name}.png", optimize=True)
    ring().save(FOLDER / "ring.png", optimize=True)


if __name__ == "__main__":
    main()
