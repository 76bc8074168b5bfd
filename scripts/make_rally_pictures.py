"""Paints the heights, the paints and the textures of `rally`. Run it from the repository's root.

The hills know nothing of the track: its Road levels them when the scene is loaded.
"""

from pathlib import Path

import numpy as np
from PIL import Image

FOLDER = Path("assets/rally")
SIZE = 420
SAMPLES = 337
LOWEST = -24
HEIGHT = 96
"""These four are as rally.toml has them for the land."""
WATER = -9
BRIDGE = np.array([-111.35, -0.6, 13.75])
ACROSS_RIVER = np.array([0.65, 0.76])
random = np.random.default_rng(4)


def smoothstep(values, low, high):
    share = ((values - low) / (high - low)).clip(0, 1)
    return share * share * (3 - 2 * share)


def mix(first, second, share):
    return first + (np.asarray(second) - first) * share


def noise(shape, cells):
    """It runs from 0 to 1, is smooth over a cell, and repeats."""
    coarse = np.tile(random.uniform(0, 1, cells).astype(np.float32), (3, 3))
    rows, columns = shape
    smooth = Image.fromarray(coarse).resize((3 * columns, 3 * rows), Image.Resampling.BICUBIC)
    return np.asarray(smooth)[rows : 2 * rows, columns : 2 * columns].clip(0, 1)


def heights():
    """Rough hills, with a lake in the middle, peaks all round, and a river that winds past the bridge."""
    z, x = (np.mgrid[:SAMPLES, :SAMPLES] / (SAMPLES - 1) - 0.5) * SIZE
    from_middle = np.hypot(x, z)
    hills = 5 * np.sin(x / 37 + 1) * np.cos(z / 45) + 2.2 * np.sin(x / 19 + z / 27) + 2
    mounds = 1.6 * np.sin(x / 8 + 2 * np.sin(z / 13)) * np.sin(z / 9)
    roughness = mounds + 0.4 * np.sin(x / 3.1) * np.sin(z / 2.7)
    peaks = smoothstep(from_middle, 145, 215) * (34 + 13 * np.sin(x / 23) * np.cos(z / 29) + 2 * roughness)
    lake = 20 * (1 - smoothstep(from_middle, 25, 68))
    land = hills + roughness + peaks - lake

    across = (x - BRIDGE[0]) * ACROSS_RIVER[0] + (z - BRIDGE[2]) * ACROSS_RIVER[1]
    along = (z - BRIDGE[2]) * ACROSS_RIVER[0] - (x - BRIDGE[0]) * ACROSS_RIVER[1]
    land = mix(BRIDGE[1], land, smoothstep(np.hypot(across, along), 18, 36))
    winding = 9 * np.sin(along / 14) * smoothstep(abs(along), 7, 40)
    river = (1 - smoothstep(abs(across + winding), 2.5, 10)) * (1 - smoothstep(abs(along), 55, 100))
    return mix(land, np.minimum(land, WATER - 2), river)


def paints(land):
    """Its red is sand: on the shores, under the ends of the bridge, and thinly in dry patches."""
    z, x = (np.mgrid[:SAMPLES, :SAMPLES] / (SAMPLES - 1) - 0.5) * SIZE
    shore = 1 - smoothstep(land + noise(land.shape, (60, 60)), WATER + 1, WATER + 2.6)
    across = (x - BRIDGE[0]) * ACROSS_RIVER[0] + (z - BRIDGE[2]) * ACROSS_RIVER[1]
    along = (z - BRIDGE[2]) * ACROSS_RIVER[0] - (x - BRIDGE[0]) * ACROSS_RIVER[1]
    ramps = (1 - smoothstep(abs(along), 4.5, 6.5)) * (1 - smoothstep(abs(across), 13, 15))
    patches = 0.22 * smoothstep(noise(land.shape, (26, 26)), 0.6, 1) * (1 - smoothstep(land, 8, 16))
    sand = np.maximum.reduce([shore, ramps, patches])
    return np.dstack([255 * sand, 0 * sand, 0 * sand])


def grit():
    coarse = sum(np.kron(random.uniform(0, 1, (n, n)), np.ones((64 // n, 64 // n))) for n in (16, 32, 64))
    return 185 + 70 * coarse / 3


def gravel():
    """The road from side to side: two ruts, and ragged edges that the grass grows into."""
    shape = (256, 256)
    from_middle = abs(np.linspace(-6.5, 6.5, shape[1]))
    stones = (noise(shape, (32, 32)) + noise(shape, (80, 80)) + noise(shape, (170, 170))) / 3
    ruts = (1 - smoothstep(abs(from_middle - 1.3), 0.1, 1.1)) * (0.35 + 0.3 * noise(shape, (5, 60)))
    ragged = from_middle + 0.9 * noise(shape, (14, 14)) + 0.6 * noise(shape, (70, 70)) - 0.75
    color = mix(np.array([216, 182, 132]), (168, 132, 88), ruts[..., None])
    color = mix(color, (124, 171, 78), smoothstep(ragged, 4.7, 6)[..., None])
    alpha = 255 * (1 - smoothstep(ragged, 5.6, 6))
    return np.dstack([color * (0.7 + 0.33 * stones)[..., None], alpha])


if __name__ == "__main__":
    land = heights()
    levels = ((land - LOWEST) / HEIGHT * 65535 / 8).round() * 8  # Steps of a centimetre compress well.
    Image.fromarray(levels.astype(np.uint16)).save(FOLDER / "heights.png", optimize=True)
    for name, pixels in {"paints": paints(land), "grit": grit(), "road": gravel()}.items():
        Image.fromarray(pixels.round().astype(np.uint8)).save(FOLDER / f"{name}.png", optimize=True)
