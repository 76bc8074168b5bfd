"""What the keys of visible instances mean: geometry, material and how to blend."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.library import LIBRARY
from engine.assets.loading import resolve_model, resolve_texture
from engine.assets.material import Material
from engine.assets.model import data_of
from engine.assets.texture import Texture, alpha_mode
from engine.core.world import column_table, internals
from engine.maths.vec import Array
from engine.render.culling import LEVEL, LODS, MATERIAL, MIRRORED, MODEL, TRANSLUCENT, part_of
from engine.transform.world import World
from engine.visuals.mesh import MAX_LODS, Mesh, Sprite
from engine.visuals.particles import particles_of


class Look(NamedTuple):
    """One draw call, less its instances."""

    geometry: Geometry
    material: Material
    alpha: str
    mirrored: bool = False
    billboard: bool = False
    welded: bool = False


@cache
def _spot() -> Texture:
    y, x = np.mgrid[-1:1:64j, -1:1:64j]
    alpha = (1 - x * x - y * y).clip(0) ** 2
    return Texture(np.dstack([np.full((64, 64, 3), 255), (alpha * 255).round()]).astype(np.uint8))


def _alpha_of(material: Material, geometry: Geometry, translucent: bool) -> str:
    if material.alpha != "auto":
        return "blend" if translucent and material.alpha != "add" else material.alpha
    if (
        translucent
        or material.color[3] < 1
        or (geometry.colors is not None and geometry.colors[:, 3].min() < 1)
    ):
        return "blend"
    return alpha_mode(resolve_texture(material.texture)) if material.texture else "opaque"


class Looks:
    """One world's table of looks. It is rebuilt when its models or materials come or go."""

    def __init__(self) -> None:
        self._spawns = (-1, -1, -1)
        self._seen: Any = None
        self._columns: list[Array] = []
        self.moment = object()
        """The same object for as long as nothing that is drawn has changed."""
        self._meshes: dict[int, list[Look]] = {}
        self._sprites: dict[tuple[Any, str], Look] = {}
        self.spheres: Array = np.zeros(0)
        self.limits: Array = np.zeros(0)

    def update(self, world: World, moved: bool) -> None:
        seen, tables = self._seen, [column_table(world, Mesh), column_table(world, Sprite)]
        self._resolve(world)
        columns = [array[: table.end] for table in tables if table.count for array in table.arrays.values()]
        if moved or particles_of(world) or seen is not self._seen:
            self.moment, self._columns = object(), []
        elif (
            len(columns) != len(self._columns)
            or not all(map(np.array_equal, columns, self._columns))
            or not columns
        ):
            self.moment, self._columns = object(), [column.copy() for column in columns]

    def _resolve(self, world: World) -> None:
        meshes, sprites = column_table(world, Mesh), column_table(world, Sprite)
        pools = [pool.values for table in (meshes, sprites) for pool in table.pools.values()]
        particles = particles_of(world)
        if len(self._sprites) > 16 + 3 * len(sprites.pools["texture"].values) + len(
            particles.styles if particles else ()
        ):
            self._sprites = {}  # most are of particles that have died, and hold their textures
        spawns = internals(world).store.epoch, meshes.version, sprites.version
        if spawns != self._spawns or (LIBRARY.version, pools) != self._seen:
            self._spawns = spawns
            meshes.prune_pools(always=True)
            sprites.prune_pools(always=True)
        if (LIBRARY.version, pools) == self._seen:
            return
        self._models = [resolve_model(source) for source in meshes.pools["model"].values]
        self._materials = meshes.pools["material"].values
        self._lods = [data_of(model).lods for model in self._models] + meshes.pools["lods"].values
        self.spheres = np.array(
            [(*model.bounding_sphere[0], model.bounding_sphere[1]) for model in self._models]
        )
        self.limits = np.zeros((len(self._lods), MAX_LODS + 1))
        for row, levels in zip(self.limits, self._lods, strict=True):
            row[: len(levels)] = [pixels for pixels, _ in levels]
        self._meshes, self._sprites = {}, {}
        self._seen = LIBRARY.version, [values.copy() for values in pools]

    def of_mesh(self, key: int) -> list[Look]:
        if key not in self._meshes:
            which, lods, level = part_of(key, MODEL), part_of(key, LODS), part_of(key, LEVEL)
            model = self._models[which]
            if level:
                model = resolve_model(self._lods[len(self._models) + lods if lods else which][level - 1][1])
            override = self._materials[part_of(key, MATERIAL)]
            mirrored, translucent = bool(part_of(key, MIRRORED)), bool(part_of(key, TRANSLUCENT))
            self._meshes[key] = [
                Look(geometry, override or own, _alpha_of(override or own, geometry, translucent), mirrored)
                for geometry, own in model.parts
            ]
        return self._meshes[key]

    def of_sprite(self, texture: Any, alpha: str) -> Look:
        if (texture, alpha) not in self._sprites:
            material = Material(texture=texture or _spot(), unlit=True, wrap="clamp")
            self._sprites[texture, alpha] = Look(
                resolve_model("quad").parts[0][0], material, alpha, billboard=True
            )
        return self._sprites[texture, alpha]
