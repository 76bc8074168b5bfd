"""Several small textures side by side in one."""

from typing import Any

import numpy as np

from engine.assets.loading import resolve_texture
from engine.assets.texture import RenderTexture, Texture
from engine.maths.vec import Array

_LARGEST, _MOST, _GAP = 512, 64, 8
_last: list[Any] = [None, {}]


def sheet_of(images: list[Any]) -> tuple[Texture | None, list[Array | None]]:
    """The sheet, and for each image its scale and offset of UVs, or None if it is not on it."""
    textures = [*map(resolve_texture, images)]
    small = [t for t in dict.fromkeys(textures) if max(t.pixels.shape) <= _LARGEST and t.mipmaps]
    wanted = [t for t in small if not (t.changing or isinstance(t, RenderTexture))][:_MOST]
    sheet, windows = _last
    if not windows.keys() >= {*wanted}:
        _last[:] = sheet, windows = _packed(wanted)
    return sheet, [windows.get(texture) for texture in textures]


def _packed(textures: list[Texture]) -> tuple[Texture, dict[Texture, Array]]:
    """Each has its edges drawn out to fill its cell, so that filtering doesn't reach its neighbours."""
    cell = max(max(each.pixels.shape[:2]) for each in textures) + 2 * _GAP
    across = int(np.ceil(len(textures) ** 0.5))
    pixels, windows = np.zeros((across * cell, across * cell, 4), np.uint8), {}
    for number, texture in enumerate(textures):
        (height, width), (y, x) = texture.pixels.shape[:2], np.multiply(divmod(number, across), cell)
        margins = (_GAP, cell - height - _GAP), (_GAP, cell - width - _GAP), (0, 0)
        pixels[y : y + cell, x : x + cell] = np.pad(texture.pixels, margins, "edge")
        windows[texture] = np.array([width, height, x + _GAP, y + _GAP]) / len(pixels)
    return Texture(pixels), windows
