"""Terrains."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from engine.assets.material import Material
from engine.assets.texture import Texture
from engine.ecs.spatial.heightfield import Heightfield
from engine.features.terrain.heightfield import heightfields
from engine.features.terrain.terrain import MAX_PAINTS, Terrain, TerrainPaint
from engine.graphics.render.shader_files import SHADERS
from engine.graphics.render.sources.draw_key import look_of
from engine.graphics.render.sources.draws import Draws, add_pieces, list_of
from engine.maths.colors import to_linear

if TYPE_CHECKING:
    from engine.features.terrain.chunks import Chunks

_chunks: "WeakKeyDictionary[Heightfield, Chunks]" = WeakKeyDictionary()
_WHITE = Texture(np.full((1, 1, 3), 255))
_CHANNELS = "red", "green", "blue", "alpha"


def draw_terrains(draws: Draws) -> None:
    world, request = draws.world, list_of(draws).request
    for entity, heightfield in heightfields(world).items():
        terrain = world.get(entity, Terrain)
        if terrain.visible and request.sees(terrain.layer) and (terrain.shadows or not draws.for_shadows):
            if heightfield not in _chunks:
                from engine.features.terrain.chunks import Chunks

                _chunks[heightfield] = Chunks(heightfield.heights, heightfield.size)
            matrix = world.drawn_matrix(entity)
            matrix[3, :3] -= request.volume.eye
            material = _material(tuple(terrain.paints), terrain.mask, heightfield.size)  # type: ignore[arg-type]
            chosen, mirrored = (
                _chunks[heightfield].chosen(matrix, request.volume.planes),
                np.linalg.det(matrix) < 0,
            )
            looks = [look_of(each, material, mirrored, False)._replace(uses=()) for each in chosen]
            add_pieces(draws, looks, matrix, entity)


@lru_cache(maxsize=16)
def _material(paints: tuple[TerrainPaint, ...], mask: Any, size: tuple[float, float]) -> Material:
    """shaders/terrain.glsl explains the uniforms."""
    colors, rules, channels = np.zeros((3, MAX_PAINTS, 4))
    uniforms: dict[str, Any] = {f"paint_{i}": _WHITE for i in range(MAX_PAINTS)}
    for i, paint in enumerate(paints):
        colors[i], channels[i] = to_linear(paint.color), [paint.channel == name for name in _CHANNELS]
        limits = [-1e9 if limit is None else limit for limit in (paint.steeper_than, paint.higher_than)]
        rules[i] = *limits, bool(paint.texture) / paint.tile, paint.channel is None
        uniforms[f"paint_{i}"] = paint.texture or _WHITE
    uniforms |= {"paint_colors": colors, "paint_rules": rules, "paint_channels": channels}
    uniforms |= {"paint_mask": mask or _WHITE, "terrain_size": size}
    shader = str(SHADERS / "terrain.glsl")
    return Material(roughness=1, alpha="opaque", shader=shader, uniforms=uniforms)
