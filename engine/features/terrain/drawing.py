"""The source of draws for terrains."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from engine import Draws, Material, Texture
from engine.kernels import to_linear
from engine.plugin import Heightfield, Image, service

from .heightfield import heightfields
from .terrain import MAX_PAINTS, Terrain, TerrainPaint

_SHADER = str(Path(__file__).with_name("terrain.glsl"))
_WHITE = Texture(np.full((1, 1, 3), 255))
_MASK_CHANNELS = ("red", "green", "blue", "alpha")
_NO_LIMIT = -1e9
"""Every slope and every height is above this."""


class _DrawnTerrain:
    """What is kept of one Terrain from one frame to the next."""

    def __init__(self, terrain: Terrain, heightfield: Heightfield) -> None:
        from .chunks import ChunkMeshes

        self.chunks = ChunkMeshes(heightfield)
        self.repaint(terrain)

    def repaint(self, terrain: Terrain) -> None:
        self.paints = tuple(terrain.paints)
        self.mask = terrain.mask
        size = self.chunks.heightfield.size
        self.material = _material(self.paints, self.mask, size)  # type: ignore[arg-type]


class _DrawnTerrains(dict[int, _DrawnTerrain]):
    """A service that holds those, by entity."""


def draw_terrains(draws: Draws) -> None:
    world = draws.world
    kept = service(world, _DrawnTerrains)
    shapes = heightfields(world)
    for entity in kept.keys() - shapes:
        del kept[entity]
    for entity, (terrain,) in world.query(Terrain):
        if not terrain.visible or not draws.sees(terrain.layer):
            continue
        if not terrain.shadows and draws.for_shadows:
            continue
        drawn = _up_to_date(kept.get(entity), terrain, shapes[entity])
        kept[entity] = drawn
        matrix = world.drawn_matrix(entity)
        meshes = drawn.chunks.visible(matrix, draws.eye, draws.planes)
        draws.geometries(meshes, matrix, drawn.material, entity=entity)


def _up_to_date(drawn: _DrawnTerrain | None, terrain: Terrain, heightfield: Heightfield) -> _DrawnTerrain:
    if drawn is None:
        return _DrawnTerrain(terrain, heightfield)
    if heightfield is not drawn.chunks.heightfield:
        if not drawn.chunks.suits(heightfield):
            return _DrawnTerrain(terrain, heightfield)
        drawn.chunks.reshape(heightfield)
    if terrain.paints is not drawn.paints or terrain.mask is not drawn.mask:
        drawn.repaint(terrain)
    return drawn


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
