"""What the keys of a world's visible meshes mean, and whether anything that is drawn has changed."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.assets.library import LIBRARY
from engine.assets.loading import resolve_model
from engine.ecs.base_world import column_table, internals
from engine.ecs.tables import members
from engine.ecs.world import World
from engine.graphics.components.mesh import MAX_LODS, Decal, Mesh, ShaderValues, Sprite
from engine.graphics.components.particles import particles_of
from engine.graphics.render.recipes import recipe_of
from engine.graphics.render.sources.culling import (
    LEVEL,
    LODS,
    MATERIAL,
    MIRRORED,
    MODEL,
    TRANSLUCENT,
    part_of,
)
from engine.graphics.render.sources.draw_key import Look, look_of
from engine.maths.vec import Array

if TYPE_CHECKING:
    from engine.features.animation.batches import RigBatch
    from engine.features.animation.rig import Rig

_DRAWN = Mesh, Sprite, Decal, ShaderValues
_FEW_MATERIALS = 8


class Looks:
    """One world's table of looks. It is rebuilt when its models or materials come or go."""

    def __init__(self) -> None:
        self._spawns: tuple[int, ...] = ()
        self._seen: Any = None
        self._columns: list[Array] = []
        self.moment = object()
        """The same object for as long as nothing that is drawn has changed."""
        self._meshes: dict[int, list[Look]] = {}
        self.materials: Array | None = None
        """For each in the pool, the one whose draw call it joins. None if each has its own."""
        self.numbers: Array = np.zeros(0)
        """Each one's `Recipe.numbers`."""
        self.spheres: Array = np.zeros(0)
        self.limits: Array = np.zeros(0)
        self.displacing: Array = np.zeros(0, bool)
        """Whether each material has a vertex shader."""
        self.models: Array = np.zeros(0)
        """Each Mesh's model. An animated one counts as a model of its own, after those in the pool."""
        self._varied: set[int] = set()
        self._animated: list[tuple[int, tuple[Any, ...], float]] = []
        """The model, the files of clips, and the reach of each of those."""

    def update(self, world: World, moved: bool) -> None:
        seen, tables = self._seen, [column_table(world, cls) for cls in _DRAWN]
        self._resolve(world)
        columns = [array[: table.end] for table in tables if table.count for array in table.arrays.values()]
        if moved or particles_of(world) or self._animated or seen is not self._seen:
            self.moment, self._columns = object(), []
        elif (
            len(columns) != len(self._columns)
            or not all(map(np.array_equal, columns, self._columns))
            or not columns
        ):
            self.moment, self._columns = object(), [column.copy() for column in columns]

    def _resolve(self, world: World) -> None:
        tables = [column_table(world, cls) for cls in _DRAWN]
        meshes, pools = tables[0], [pool.values for table in tables for pool in table.pools.values()]
        spawns = internals(world).store.epoch, *(table.version for table in tables)
        if spawns != self._spawns or (LIBRARY.version, pools) != self._seen:
            self._spawns = spawns
            for table in tables:
                table.prune_pools(always=True)
        animated = self._cast(world)
        if (LIBRARY.version, pools) == self._seen and animated == self._animated:
            return
        self._animated = animated
        sources = meshes.pools["model"].values
        self._sources = sources + [sources[model] for model, _, _ in animated]
        self._models = [*map(resolve_model, self._sources)]
        self._sort_materials(meshes.pools["material"].values)
        self._lods = [model.lods for model in self._models] + meshes.pools["lods"].values
        self.spheres = np.array([(*c, r, r) for c, r in (model.bounding_sphere for model in self._models)])
        for sphere, (_, _, reach) in zip(self.spheres[len(sources) :], animated, strict=True):
            sphere[:4] = 0, 0, 0, reach
        for sphere, model in zip(self.spheres, self._models, strict=True):
            if any(material and material.vertex_shader for _, material, _ in model.pieces):
                sphere[3] = np.inf
        self.limits = np.zeros((len(self._lods), MAX_LODS + 1))
        for row, levels in zip(self.limits, self._lods, strict=True):
            row[: len(levels)] = [pixels for pixels, _ in levels]
        self._meshes = {}
        self._seen = LIBRARY.version, [values.copy() for values in pools]

    def _sort_materials(self, materials: list[Any]) -> None:
        self._materials, self.materials, self._varied = [*materials], None, set()
        self.displacing = np.array([bool(each and each.vertex_shader) for each in materials], bool)
        if len(materials) > _FEW_MATERIALS:
            recipes = [each and recipe_of(each) for each in materials]
            families = [each and each.family for each in recipes]
            sizes, firsts = Counter(families), {family: i for i, family in reversed([*enumerate(families)])}
            self._varied = {firsts[family] for family, size in sizes.items() if family and size > 1}
            for first in self._varied:
                self._materials[first] = families[first]
            self.materials = np.array([firsts[family] for family in families], np.int32)
            self.numbers = np.array([each.numbers if each else (0,) * 16 for each in recipes], np.float32)

    def _cast(self, world: World) -> list[tuple[int, tuple[Any, ...], float]]:
        from engine.features.animation.animator import Animator
        from engine.features.animation.queries import reach_of

        meshes, animators, animated = column_table(world, Mesh), column_table(world, Animator), []
        self.models = meshes["model"][: meshes.end].copy() if animators.count else meshes["model"]
        for batch in _troupes_of(world) if animators.count else ():
            slots, files = (
                meshes.slots(batch.rows),
                animators["clip_files"][animators.slot_at[batch.rows[0]]],
            )
            animated.append(
                (
                    self.models.item(slots[0]),
                    animators.pools["clip_files"].values[files],
                    reach_of(world, batch),
                )
            )
            self.models[slots] = len(meshes.pools["model"].values) + len(animated) - 1
        return animated

    def rig_of(self, key: int) -> "Rig | None":
        """A stand-in plays the clips of the model that it stands in for, by joint name, if it has a skin."""
        which = part_of(key, MODEL)
        if which < len(self._models) - len(self._animated):
            return None
        from engine.features.animation.rig import rig_of, stand_in_rig

        source, files = self._sources[which], self._animated[which - len(self._models)][1]
        if not part_of(key, LEVEL):
            return rig_of(source, files)
        return stand_in_rig(self._stand_in(key), source, files)

    def _stand_in(self, key: int) -> Any:
        lods = part_of(key, LODS)
        return self._lods[len(self._models) + lods if lods else part_of(key, MODEL)][part_of(key, LEVEL) - 1][
            1
        ]

    def of_mesh(self, key: int) -> list[Look]:
        if key not in self._meshes:
            model = (
                resolve_model(self._stand_in(key))
                if part_of(key, LEVEL)
                else self._models[part_of(key, MODEL)]
            )
            override = self._materials[part_of(key, MATERIAL)]
            mirrored, translucent = bool(part_of(key, MIRRORED)), bool(part_of(key, TRANSLUCENT))
            rig, varied = self.rig_of(key), ("VARIED", "WINDOWED") * (part_of(key, MATERIAL) in self._varied)
            skins: list[Any] = rig.body.skins if rig else [None] * len(model.pieces)
            pieces = [(each.geometry, each.material, None) for each in skins] if rig else model.pieces
            looks = (look_of(g, override or own, mirrored, translucent, places) for g, own, places in pieces)
            self._meshes[key] = [
                look._replace(skin=skin, uses=look.uses + varied + ("POSED",) * bool(skin))
                for look, skin in zip(looks, skins, strict=True)
            ]
        return self._meshes[key]


def _troupes_of(world: World) -> "Iterator[RigBatch]":
    from engine.features.animation.animator import Animator
    from engine.features.animation.batches import rig_batches

    return rig_batches(world, members(world, Animator).rows)
