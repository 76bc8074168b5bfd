"""The Material that paints a Terrain. The shaders explain its uniforms."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine import Material, RenderTexture, Texture
from engine.kernels import Array, to_linear
from engine.plugin import Image, TextureArray, require, resolve_texture

from .terrain import MASK_CHANNELS, MAX_PAINTS, Terrain, TerrainPaint

_PLAIN_SHADER = str(Path(__file__).with_name("terrain.glsl"))
_LAYERED_SHADER = str(Path(__file__).with_name("layered_terrain.glsl"))
_PLAIN_PAINTS = 4
"""The plain shader has a texture unit for each of so many."""
_WHITE = Texture(np.full((1, 1, 3), 255))
_NO_LIMIT = -1e9
"""Every slope and every height is above this."""
_NO_LAYER = -1


class _Coats(NamedTuple):
    """What a Terrain's material is made from."""

    paints: tuple[TerrainPaint, ...]
    mask: Image | None
    mask2: Image | None
    size: tuple[float, float]


class _PaintLayers:
    """Some pictures as a TextureArray, which is made again when one of them is reloaded or updated."""

    def __init__(self) -> None:
        self.array = TextureArray([_WHITE])
        self.images: list[Image] = []
        """Each layer's."""
        self._pixels: list[Array] = []

    def update(self, images: Sequence[Image | None]) -> bool:
        """Returns whether the array is a new one."""
        self.images = [image for image in dict.fromkeys(images) if image]
        textures = [resolve_texture(image) for image in self.images]
        pixels = [texture.pixels for texture in textures]
        if list(map(id, pixels)) == list(map(id, self._pixels)):
            return False
        require(
            not any(isinstance(texture, RenderTexture) for texture in textures),
            "a RenderTexture can be a paint only among four or fewer, with no normal_map and no mask2",
        )
        self.array = TextureArray(textures or [_WHITE])
        self._pixels = pixels
        return True

    def layer_of(self, image: Image | None) -> int:
        return self.images.index(image) if image else _NO_LAYER


class TerrainMaterial:
    """Keeps one Terrain's Material up to date."""

    material: Material

    def __init__(self) -> None:
        self._coats: _Coats | None = None
        self._layers: tuple[_PaintLayers, _PaintLayers] | None = None
        """The textures and the normal maps, unless the plain shader will do."""

    def update(self, terrain: Terrain) -> None:
        coats = _Coats(tuple(terrain.paints), terrain.mask, terrain.mask2, terrain.size)
        is_edited = coats != self._coats
        if is_edited and _is_plain(coats):
            self._layers = None
            self.material = _plain_material(coats)  # type: ignore[arg-type]
        elif is_edited or self._layers:
            textures, normals = self._layers or (_PaintLayers(), _PaintLayers())
            is_edited |= textures.update([paint.texture for paint in coats.paints])
            is_edited |= normals.update([paint.normal_map for paint in coats.paints])
            if is_edited:
                self.material = _layered_material(coats, textures, normals)
            self._layers = textures, normals
        self._coats = coats


def _is_plain(coats: _Coats) -> bool:
    needs_layers = any(paint.normal_map or paint.channel in MASK_CHANNELS[4:] for paint in coats.paints)
    return len(coats.paints) <= _PLAIN_PAINTS and not needs_layers


@lru_cache(maxsize=16)
def _plain_material(coats: _Coats) -> Material:
    uniforms = _shared_uniforms(coats, _PLAIN_PAINTS)
    for index in range(_PLAIN_PAINTS):
        texture = coats.paints[index].texture if index < len(coats.paints) else None
        uniforms[f"paint_{index}"] = texture or _WHITE
    return Material(roughness=1, alpha="opaque", shader=_PLAIN_SHADER, uniforms=uniforms)


def _layered_material(coats: _Coats, textures: _PaintLayers, normals: _PaintLayers) -> Material:
    layers = np.zeros((MAX_PAINTS, 3))
    for index, paint in enumerate(coats.paints):
        layers[index] = (
            textures.layer_of(paint.texture),
            normals.layer_of(paint.normal_map),
            paint.normal_strength,
        )
    uniforms = _shared_uniforms(coats, MAX_PAINTS) | {
        "paint_count": len(coats.paints),
        "paint_channels2": _channels_of(coats.paints, MASK_CHANNELS[4:], MAX_PAINTS),
        "paint_layers": layers,
        "paint_textures": textures.array,
        "paint_normals": normals.array,
        "paint_mask2": coats.mask2 or _WHITE,
    }
    return Material(roughness=1, alpha="opaque", shader=_LAYERED_SHADER, uniforms=uniforms)


def _shared_uniforms(coats: _Coats, room: int) -> dict[str, object]:
    """Those of both shaders, with room for so many paints."""
    colors = np.zeros((room, 4))
    rules = np.zeros((room, 4))
    for index, paint in enumerate(coats.paints):
        colors[index] = to_linear(paint.color)
        least_slope = _NO_LIMIT if paint.steeper_than is None else paint.steeper_than
        least_height = _NO_LIMIT if paint.higher_than is None else paint.higher_than
        repeats_per_metre = 1 / paint.tile if paint.texture or paint.normal_map else 0.0
        rules[index] = least_slope, least_height, repeats_per_metre, paint.channel is None
    return {
        "paint_colors": colors,
        "paint_rules": rules,
        "paint_channels": _channels_of(coats.paints, MASK_CHANNELS[:4], room),
        "paint_mask": coats.mask or _WHITE,
        "terrain_size": coats.size,
    }


def _channels_of(paints: Sequence[TerrainPaint], names: Sequence[str], room: int) -> Array:
    channels = np.zeros((room, 4))
    for index, paint in enumerate(paints):
        channels[index] = [paint.channel == name for name in names]
    return channels
