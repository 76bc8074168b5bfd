"""Reading image files."""

import math
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from engine import EngineError, Material, Mesh, Transform
from support import close, stage, write


def save_noise(path, mode):
    """Save a random 5x3 image in one of Pillow's modes, and return the RGBA pixels that it holds."""
    pixels = np.random.default_rng(1).integers(0, 256, (3, 5, 4), np.uint8)
    pixels[..., 3] = 255
    pixels[:, 2, 3] = 0
    image = Image.fromarray(pixels)
    if mode == "I;16":
        image = image.convert("L")
        Image.fromarray(np.array(image).astype(np.uint16) * 257).save(path)
    else:
        image = image.quantize() if mode == "P" else image.convert(mode)
        image.save(path)
    return np.array(image.convert("RGBA"))


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        ("RGB", "png"),
        ("RGBA", "png"),
        ("P", "png"),
        ("L", "png"),
        ("LA", "png"),
        ("1", "png"),
        ("I;16", "png"),
        ("RGBA", "tga"),
        ("RGB", "bmp"),
    ],
)
def test_a_five_by_three_texture_shows_exact_colors(mode, suffix):
    pixels = save_noise(f"t.{suffix}", mode)
    app = stage("#0000ff", height=3)
    material = Material(texture=f"t.{suffix}", unlit=True, filter="nearest")
    app.world.spawn(Transform(scale=(5, 3, 1)), Mesh("quad", material=material))
    texel_centers = app.screenshot((100, 60))[10::20, 10::20]
    close(texel_centers, np.where(pixels[..., 3:], pixels[..., :3], (0, 0, 255)))


@pytest.mark.parametrize("name", ["broken.png", "missing.png"])
def test_a_texture_that_cannot_be_read_is_named(name):
    write("broken.png", "not a picture")
    app = stage()
    app.world.spawn(Mesh("cube", material=Material(texture=name)))
    with pytest.raises(EngineError, match=name):
        app.screenshot()


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def scene_with_black_png(width, height=5500):
    """A scene that shows a one-bit PNG, which has more pixels than Pillow allows by default."""
    header = struct.pack(">2I5B", width, height, 1, 0, 0, 0, 0)
    rows = bytes((1 + math.ceil(width / 8)) * height)
    chunks = png_chunk(b"IHDR", header) + png_chunk(b"IDAT", zlib.compress(rows)) + png_chunk(b"IEND", b"")
    Path("map.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    return write("level.toml", '[entities.map]\nSprite.texture = "map.png"\n')


def test_a_png_of_the_greatest_width_loads(app):
    app.load_scene(scene_with_black_png(16_384))
    assert len(app.world) == 1


def test_a_png_that_is_one_pixel_wider_is_refused(app):
    with pytest.raises(EngineError, match="at most 16384"):
        app.load_scene(scene_with_black_png(16_385))
