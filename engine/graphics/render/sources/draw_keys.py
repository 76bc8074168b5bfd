"""What the sort keys of a world's meshes stand for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.assets.loading import ModelSource, resolve_model
from engine.assets.material import Material
from engine.assets.model import Model
from engine.ecs.storage.column_table import ColumnTable
from engine.graphics.components.deformers import Deformer
from engine.graphics.components.mesh import MAX_LODS, DeformedGroup
from engine.graphics.render.material_binding import binding_of
from engine.graphics.render.sources.culling import KeyColumns, ModelBounds, unpack_sort_key
from engine.graphics.render.sources.draw_key import DrawKey, model_keys, with_defines
from engine.maths.vec import Array

_MAX_SEPARATE_MATERIALS = 8
"""With more materials than this, those that differ only in numbers share a draw call."""
_NO_MATERIAL_NUMBERS = (0.0,) * 16


@dataclass
class MeshBatch:
    """How to draw the meshes that share a sort key."""

    model: Model
    """The model, or the level of detail that stands in for it."""
    deformer: Deformer | None
    material: Material | None
    """It replaces the model's own materials."""
    is_varied: bool
    """Whether `material` stands for a family, so that each instance carries its own material's numbers."""
    is_mirrored: bool
    is_translucent: bool

    @cached_property
    def rigid_keys(self) -> list[DrawKey]:
        return self._keys(posed=False)

    @cached_property
    def posed_keys(self) -> list[DrawKey]:
        return self._keys(posed=True)

    def _keys(self, posed: bool) -> list[DrawKey]:
        keys = model_keys(
            self.model, self.material, mirrored=self.is_mirrored, translucent=self.is_translucent, posed=posed
        )
        return with_defines(keys, "VARIED", "WINDOWED") if self.is_varied else keys


class MaterialFamilies:
    """The materials in the pool of `Mesh.material`. A family differs only in numbers, such as colours."""

    def __init__(self, pool: Sequence[Material | None]) -> None:
        self.materials = list(pool)
        """By index. The first of a family of several is replaced by the material that stands for them all."""
        self.varied: set[int] = set()
        """The indices of those replacements."""
        self.first_in_family: Array | None = None
        """For each index, the one whose draw call it joins. None if each has its own."""
        self.numbers: Array = np.zeros(0)
        """Each material's `MaterialBinding.numbers`, if there are families."""
        if len(pool) > _MAX_SEPARATE_MATERIALS:
            self._find_families(pool)

    def _find_families(self, pool: Sequence[Material | None]) -> None:
        bindings = [binding_of(material) if material else None for material in pool]
        families = [binding.family if binding else None for binding in bindings]
        first_indices: dict[Material | None, int] = {}
        for index, family in enumerate(families):
            first_indices.setdefault(family, index)
        for family, size in Counter(families).items():
            if family and size > 1:
                self.varied.add(first_indices[family])
                self.materials[first_indices[family]] = family
        self.first_in_family = np.array([first_indices[family] for family in families], np.int32)
        numbers = [binding.numbers if binding else _NO_MATERIAL_NUMBERS for binding in bindings]
        self.numbers = np.array(numbers, np.float32)


class MeshDrawKeys:
    """A service that holds what culling needs of each model, and turns sort keys into draw keys.

    Models are numbered as in the pool of `Mesh.model`. After those, each DeformedGroup counts as one more.
    """

    bounds: ModelBounds
    families: MaterialFamilies
    _model_column: Array
    """The number of each slot's model."""
    _models: list[Model]
    _can_be_culled: list[bool]
    _lods: list[Sequence[tuple[float, ModelSource]]]
    """The levels of detail of each model, and then each value in the pool of `Mesh.lods`."""

    def __init__(self) -> None:
        self._deformed_models: list[tuple[int, Deformer]] = []
        """The index of each DeformedGroup's model in the pool, and its deformer."""
        self._batches: dict[int, MeshBatch] = {}

    def update(self, meshes: ColumnTable, groups: list[DeformedGroup], assets_changed: bool) -> None:
        """It must be called before each picture."""
        deformed_models = [(group.model_index, group.deformer) for group in groups]
        if assets_changed or deformed_models != self._deformed_models:
            self._rebuild(meshes, deformed_models)
        self._model_column = meshes["model"]
        if groups:
            self._model_column = self._model_column[: meshes.end].copy()
        for number, group in enumerate(groups, len(self._models) - len(groups)):
            self._model_column[meshes.slots(group.rows)] = number
            if self._can_be_culled[number]:
                self.bounds.radii[number] = group.reach

    def _rebuild(self, meshes: ColumnTable, deformed_models: list[tuple[int, Deformer]]) -> None:
        pooled_models = [resolve_model(source) for source in meshes.pools["model"].values]
        models = pooled_models + [pooled_models[index] for index, _ in deformed_models]
        materials = meshes.pools["material"].values
        self._models = models
        self._deformed_models = deformed_models
        self._lods = [model.lods for model in models] + meshes.pools["lods"].values
        self._can_be_culled = [not _has_vertex_shader(model) for model in models]
        self._batches = {}
        self.families = MaterialFamilies(materials)

        centers = np.array([model.bounding_sphere[0] for model in models])
        centers[len(pooled_models) :] = 0  # A deformer's reach counts from the model's origin.
        rest_radii = np.array([model.bounding_sphere[1] for model in models])
        lod_pixels = np.zeros((len(self._lods), MAX_LODS + 1))
        for row, levels in zip(lod_pixels, self._lods, strict=True):
            row[: len(levels)] = [pixels for pixels, _ in levels]
        self.bounds = ModelBounds(
            centers=centers,
            radii=np.where(self._can_be_culled, rest_radii, np.inf),
            rest_radii=rest_radii,
            lod_pixels=lod_pixels,
            has_vertex_shader=np.array([bool(each and each.vertex_shader) for each in materials], bool),
        )

    def key_columns(self, meshes: ColumnTable) -> KeyColumns:
        materials = meshes["material"]
        if self.families.first_in_family is not None:
            materials = self.families.first_in_family[materials[: meshes.end]]
        return KeyColumns(self._model_column, materials, meshes["lods"])

    def batch_of(self, sort_key: int) -> MeshBatch:
        if sort_key not in self._batches:
            self._batches[sort_key] = self._make_batch(sort_key)
        return self._batches[sort_key]

    def _make_batch(self, sort_key: int) -> MeshBatch:
        key = unpack_sort_key(sort_key)
        model = self._models[key.model]
        if key.level:
            levels = self._lods[len(self._models) + key.lods if key.lods else key.model]
            _, stand_in = levels[key.level - 1]
            model = resolve_model(stand_in)
        deformer = None
        group = key.model - (len(self._models) - len(self._deformed_models))
        if group >= 0:
            _, deformer = self._deformed_models[group]
        return MeshBatch(
            model,
            deformer,
            self.families.materials[key.material],
            is_varied=key.material in self.families.varied,
            is_mirrored=key.mirrored,
            is_translucent=key.translucent,
        )


def _has_vertex_shader(model: Model) -> bool:
    return any(piece.material and piece.material.vertex_shader for piece in model.pieces)
