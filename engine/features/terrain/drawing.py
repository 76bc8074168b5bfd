"""The source of draws for terrains."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from engine import Draws, Material, Texture, World
from engine.kernels import Array, to_linear
from engine.plugin import Heightfield, Image, service

from .heightfield import heightfields
from .terrain import MAX_PAINTS, Terrain, TerrainPaint

_SHADER = str(Path(__file__).with_name("terrain.glsl"))
_WHITE = Texture(np.full((1, 1, 3), 255))
_MASK_CHANNELS = ("red", "green", "blue", "alpha")
_NO_LIMIT = -1e9
"""Every slope and every height is above this."""


class _DrawnTerrain:
    """What is kept of one Terrain from one view to the next, and from one frame to the next."""

    terrain: Terrain
    matrix: Array
    material: Material

    def __init__(self, heightfield: Heightfield) -> None:
        from .chunks import ChunkMeshes

        self.chunks = ChunkMeshes(heightfield)
        self._paints: tuple[TerrainPaint, ...] = ()
        self._mask: Image | None = None

    def update(self, terrain: Terrain, heightfield: Heightfield, matrix: Array) -> None:
        """`heightfield` must suit its chunks."""
        self.terrain = terrain
        self.matrix = matrix
        if heightfield is not self.chunks.heightfield:
            self.chunks.reshape(heightfield)
        if terrain.paints is not self._paints or terrain.mask is not self._mask:
            paints = tuple(terrain.paints)
            self.material = _material(paints, terrain.mask, heightfield.size)  # type: ignore[arg-type]
            self._paints = paints
            self._mask = terrain.mask


class _DrawnTerrains:
    """A service that holds those, as of the last camera."""

    def __init__(self) -> None:
        self.kept: dict[int, _DrawnTerrain] = {}
        """By entity. A hidden one keeps its chunks."""

    def update(self, world: World) -> None:
        shapes = heightfields(world)
        kept = {}
        for entity, (terrain,) in world.query(Terrain):
            heightfield = shapes[entity]
            drawn = self.kept.get(entity)
            if drawn is None or not drawn.chunks.suits(heightfield):
                if not terrain.visible:
                    continue
                drawn = _DrawnTerrain(heightfield)
            drawn.update(terrain, heightfield, world.drawn_matrix(entity))
            kept[entity] = drawn
        self.kept = kept


def draw_terrains(draws: Draws) -> None:
    world = draws.world
    terrains = service(world, _DrawnTerrains)
    for_shadows = draws.for_shadows
    if not for_shadows:  # A camera is asked before its shadows are.
        terrains.update(world)
    if not terrains.kept:
        return
    eye = draws.eye
    planes = draws.planes
    for entity, drawn in terrains.kept.items():
        terrain = drawn.terrain
        if not terrain.visible or (for_shadows and not terrain.shadows) or not draws.sees(terrain.layer):
            continue
        if meshes := drawn.chunks.visible(drawn.matrix, eye, planes):
            draws.geometries(meshes, drawn.matrix, drawn.material, entity=entity)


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
