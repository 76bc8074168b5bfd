"""What the keys of visible instances mean: geometry, material and how to blend."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from engine.animation.animator import Animator
from engine.animation.cast import troupes
from engine.animation.queries import reach_of
from engine.animation.rig import Rig, rig_of, stand_in_rig
from engine.assets.geometry import Geometry
from engine.assets.library import LIBRARY
from engine.assets.loading import resolve_model, resolve_texture
from engine.assets.material import Material
from engine.assets.model import data_of
from engine.assets.skinning import Skin
from engine.assets.texture import Texture, alpha_mode
from engine.core.world import column_table, internals, members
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
    skin: Skin | None = None
    places: Array | None = None
    """As in a Piece."""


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
        self.models: Array = np.zeros(0)
        """Each Mesh's model. An animated one counts as a model of its own, after those in the pool."""
        self._animated: list[tuple[int, tuple[Any, ...], float]] = []
        """The model, the files of clips, and the reach of each of those."""

    def update(self, world: World, moved: bool) -> None:
        seen, tables = self._seen, [column_table(world, Mesh), column_table(world, Sprite)]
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
        animated = self._cast(world)
        if (LIBRARY.version, pools) == self._seen and animated == self._animated:
            return
        self._animated = animated
        sources = meshes.pools["model"].values
        self._sources = sources + [sources[model] for model, _, _ in animated]
        self._models = [*map(resolve_model, self._sources)]
        self._materials = meshes.pools["material"].values
        self._lods = [data_of(model).lods for model in self._models] + meshes.pools["lods"].values
        self.spheres = np.array([(*c, r, r) for c, r in (model.bounding_sphere for model in self._models)])
        for sphere, (_, _, reach) in zip(self.spheres[len(sources) :], animated, strict=True):
            sphere[:4] = 0, 0, 0, reach
        self.limits = np.zeros((len(self._lods), MAX_LODS + 1))
        for row, levels in zip(self.limits, self._lods, strict=True):
            row[: len(levels)] = [pixels for pixels, _ in levels]
        self._meshes, self._sprites = {}, {}
        self._seen = LIBRARY.version, [values.copy() for values in pools]

    def _cast(self, world: World) -> list[tuple[int, tuple[Any, ...], float]]:
        meshes, animators, animated = column_table(world, Mesh), column_table(world, Animator), []
        self.models = meshes["model"][: meshes.end].copy() if animators.count else meshes["model"]
        for troupe in troupes(world, members(world, Animator).rows) if animators.count else ():
            slots, files = meshes.slots(troupe.rows), animators["clips"][animators.slot_at[troupe.rows[0]]]
            animated.append(
                (self.models.item(slots[0]), animators.pools["clips"].values[files], reach_of(world, troupe))
            )
            self.models[slots] = len(meshes.pools["model"].values) + len(animated) - 1
        return animated

    def rig_of(self, key: int) -> Rig | None:
        """A stand-in plays the clips of the model that it stands in for, by joint name, if it has a skin."""
        which = part_of(key, MODEL)
        if which < len(self._models) - len(self._animated):
            return None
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

            def look(
                geometry: Geometry, own: Material, places: Array | None = None, skin: Skin | None = None
            ) -> Look:
                alpha = _alpha_of(override or own, geometry, translucent)
                flipped = mirrored != (places is not None and np.linalg.det(places[0]) < 0)
                return Look(geometry, override or own, alpha, bool(flipped), skin=skin, places=places)

            if rig := self.rig_of(key):
                self._meshes[key] = [look(each.geometry, each.material, skin=each) for each in rig.body.skins]
            else:
                self._meshes[key] = [look(*piece) for piece in data_of(model).pieces]
        return self._meshes[key]

    def of_sprite(self, texture: Any, alpha: str) -> Look:
        if (texture, alpha) not in self._sprites:
            material = Material(texture=texture or _spot(), unlit=True, wrap="clamp")
            self._sprites[texture, alpha] = Look(
                resolve_model("quad").parts[0][0], material, alpha, billboard=True
            )
        return self._sprites[texture, alpha]
