"""A sheet: several small textures side by side in one, so that their sprites can share a draw call."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.assets.loading import resolve_texture
from engine.assets.material import Image
from engine.assets.texture import RenderTexture, Texture
from engine.maths.vec import Array

_MAX_SIDE = 512
_MAX_TEXTURES = 64
_MARGIN = 8
"""The least number of pixels between a texture and the edge of its cell."""


@dataclass
class _SheetCache:
    """The last sheet that was made. It serves for as long as it has every texture that is asked for."""

    sheet: Texture | None = None
    windows: dict[Texture, Array] = field(default_factory=dict)


_cache = _SheetCache()


def sheet_of(images: Sequence[Image | None]) -> tuple[Texture | None, list[Array | None]]:
    """The sheet, and for each image the scale and offset of its UVs there, or None if it is not on it."""
    textures = [resolve_texture(image) if image else None for image in images]
    wanted = [texture for texture in dict.fromkeys(textures) if texture and _suits_a_sheet(texture)]
    wanted = wanted[:_MAX_TEXTURES]
    if not _cache.windows.keys() >= set(wanted):
        _cache.sheet, _cache.windows = _packed(wanted)
    return _cache.sheet, [_cache.windows.get(texture) if texture else None for texture in textures]


def _suits_a_sheet(texture: Texture) -> bool:
    if texture.changing or isinstance(texture, RenderTexture):
        return False
    return texture.mipmaps and max(texture.pixels.shape) <= _MAX_SIDE


def _packed(textures: list[Texture]) -> tuple[Texture, dict[Texture, Array]]:
    """A square grid of cells. Each texture's edges fill its cell, so that filtering misses its neighbours."""
    cell = max(max(texture.pixels.shape[:2]) for texture in textures) + 2 * _MARGIN
    cells_across = math.ceil(math.sqrt(len(textures)))
    side = cells_across * cell
    pixels = np.zeros((side, side, 4), np.uint8)
    windows = {}
    for index, texture in enumerate(textures):
        height, width = texture.pixels.shape[:2]
        top = index // cells_across * cell
        left = index % cells_across * cell
        margins = (_MARGIN, cell - height - _MARGIN), (_MARGIN, cell - width - _MARGIN), (0, 0)
        pixels[top : top + cell, left : left + cell] = np.pad(texture.pixels, margins, "edge")
        windows[texture] = np.array([width, height, left + _MARGIN, top + _MARGIN]) / side
    return Texture(pixels), windows
