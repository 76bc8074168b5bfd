"""The source of draws for terrains."""

from collections.abc import Mapping

from engine import Draws, EngineError, World
from engine.kernels import Array
from engine.plugin import Heightfield, describe, service

from .heightfield import heightfields
from .materials import TerrainMaterial
from .terrain import Terrain


class _DrawnTerrain:
    """What is kept of one Terrain from one view to the next, and from one frame to the next."""

    terrain: Terrain
    matrix: Array

    def __init__(self, heightfield: Heightfield) -> None:
        from .chunks import ChunkMeshes

        self.chunks = ChunkMeshes(heightfield)
        self.paints = TerrainMaterial()

    def update(self, terrain: Terrain, heightfield: Heightfield, matrix: Array) -> None:
        """`heightfield` must suit its chunks."""
        self.terrain = terrain
        self.matrix = matrix
        if heightfield is not self.chunks.heightfield:
            self.chunks.reshape(heightfield)
        self.paints.update(terrain)


class _DrawnTerrains:
    """A service that holds those, as of the last camera."""

    def __init__(self) -> None:
        self.kept: dict[int, _DrawnTerrain] = {}
        """By entity. A hidden one keeps its chunks."""
        self.shapes: Mapping[int, Heightfield] = {}

    def update(self, world: World) -> None:
        self.shapes = heightfields(world)
        kept = {}
        for entity, (terrain,) in world.query(Terrain):
            heightfield = self.shapes[entity]
            drawn = self.kept.get(entity)
            if drawn is None or not drawn.chunks.suits(heightfield):
                if not terrain.visible:
                    continue
                drawn = _DrawnTerrain(heightfield)
            try:
                drawn.update(terrain, heightfield, world.drawn_matrix(entity))
            except EngineError as error:
                raise EngineError(f"the Terrain of {describe(world, entity)}: {error}") from None
            kept[entity] = drawn
        self.kept = kept


def drawn_heightfields(world: World) -> Mapping[int, Heightfield]:
    """Those that `draw_terrains` found for the last camera, for a source that is asked after it."""
    return service(world, _DrawnTerrains).shapes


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
        meshes = drawn.chunks.visible(drawn.matrix, eye, planes)
        if meshes and draws.for_bake:
            from .baked_paint import MATTE, with_paint_in_vertices

            painted = with_paint_in_vertices(meshes, terrain, drawn.matrix)
            draws.geometries([painted], drawn.matrix, MATTE, entity=entity, shadows=terrain.shadows)
        elif meshes:
            draws.geometries(meshes, drawn.matrix, drawn.paints.material, entity=entity)
