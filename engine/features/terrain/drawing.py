"""The source of draws for terrains."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from engine import Draws, Material, Texture
from engine.kernels import to_linear
from engine.plugin import Heightfield, Image

from .heightfield import heightfields
from .terrain import MAX_PAINTS, Terrain, TerrainPaint

if TYPE_CHECKING:
    from .chunks import ChunkTree

_SHADER = str(Path(__file__).with_name("terrain.glsl"))
_WHITE = Texture(np.full((1, 1, 3), 255))
_MASK_CHANNELS = ("red", "green", "blue", "alpha")
_NO_LIMIT = -1e9
"""Every slope and every height is above this."""
_chunk_trees: "WeakKeyDictionary[Heightfield, ChunkTree]" = WeakKeyDictionary()


def draw_terrains(draws: Draws) -> None:
    world = draws.world
    for entity, heightfield in heightfields(world).items():
        terrain = world.get(entity, Terrain)
        if not terrain.visible or not draws.sees(terrain.layer):
            continue
        if draws.for_shadows and not terrain.shadows:
            continue
        matrix = world.drawn_matrix(entity)
        from_eye = matrix.copy()
        from_eye[3, :3] -= draws.eye
        chunks = _chunk_tree(heightfield).visible_chunks(from_eye, draws.planes)
        material = _material(tuple(terrain.paints), terrain.mask, heightfield.size)  # type: ignore[arg-type]
        draws.geometries(chunks, matrix, material, entity=entity)


def _chunk_tree(heightfield: Heightfield) -> "ChunkTree":
    if heightfield not in _chunk_trees:
        from .chunks import ChunkTree

        _chunk_trees[heightfield] = ChunkTree(heightfield.heights, heightfield.size)
    return _chunk_trees[heightfield]


@lru_cache(maxsize=16)
def _material(paints: tuple[TerrainPaint, ...], mask: Image | None, size: tuple[float, float]) -> Material:
    """A material that paints the ground. terrain.glsl explains the uniforms."""
    colors = np.zeros((MAX_PAINTS, 4))
    rules = np.zeros((MAX_PAINTS, 4))
    channels = np.zeros((MAX_PAINTS, 4))
    textures: dict[str, Image] = {f"paint_{index}": _WHITE for index in range(MAX_PAINTS)}
    for index, paint in enumerate(paints):
        colors[index] = to_linear(paint.color)
        channels[index] = [paint.channel == name for name in _MASK_CHANNELS]
        least_slope = _NO_LIMIT if paint.steeper_than is None else paint.steeper_than
        least_height = _NO_LIMIT if paint.higher_than is None else paint.higher_than
        repeats_per_metre = 1 / paint.tile if paint.texture else 0.0
        rules[index] = least_slope, least_height, repeats_per_metre, paint.channel is None
        textures[f"paint_{index}"] = paint.texture or _WHITE
    uniforms = {
        **textures,
        "paint_colors": colors,
        "paint_rules": rules,
        "paint_channels": channels,
        "paint_mask": mask or _WHITE,
        "terrain_size": size,
    }
    return Material(roughness=1, alpha="opaque", shader=_SHADER, uniforms=uniforms)
