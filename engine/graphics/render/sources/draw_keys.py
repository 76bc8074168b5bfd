"""What the sort keys of a world's meshes stand for."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from engine.assets.loading import ModelSource, resolve_model
from engine.assets.material import Material
from engine.assets.model import Model
from engine.assets.skinned_mesh import share_poses, skinned_mesh
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.world import World
from engine.graphics.components.deformers import Deformer
from engine.graphics.components.mesh import MAX_LODS, DeformedGroup
from engine.graphics.render.material_binding import binding_of
from engine.graphics.render.sources.culling import ModelBounds, unpack_sort_key
from engine.graphics.render.sources.draw_key import Look, ModelPart, casting_parts, glowing_key, model_parts
from engine.graphics.render.sources.volumes import CAMERA
from engine.maths.vec import Array

if TYPE_CHECKING:
    from engine.graphics.render.sources.hiding import HiddenSections

_MAX_SEPARATE_MATERIALS = 8
"""With more materials than this, those that differ only in numbers share a draw call."""
_NO_MATERIAL_NUMBERS = (0.0,) * 16


class Posing:
    """A deformer with a model. Entities that share one are posed together, once for every viewer."""

    def __init__(self, deformer: Deformer, model: Model) -> None:
        self.deformer = deformer
        self.model = model
        mesh = skinned_mesh(model)
        # One entity's share of the texture of poses.
        self.joint_texels = 3 * len(mesh.skin.joints)
        self.morph_texels = math.ceil(len(mesh.morph_weights) / 4)


class MeshGroup:
    """The meshes that one viewer draws together. `model` may be a level of detail."""

    def __init__(self, viewer: int, model: Model, look: Look, posing: Posing | None) -> None:
        self.viewer = viewer
        self.posing = posing
        self.model = model
        self._look = look
        self._variants: dict[tuple[bool, bool, bool], list[ModelPart]] = {}
        self.rigid_parts = self.parts(posed=False, hiding=False, glowing=False)
        self.has_values = any("VALUES" in part.key.defines for part in self.rigid_parts)
        self.is_varied = any("VARIED" in part.key.defines for part in self.rigid_parts)
        self.reads_extra = self.has_values or self.is_varied or posing is not None

    def parts(self, *, posed: bool, hiding: bool, glowing: bool) -> list[ModelPart]:
        """What draws the group. `hiding` and `glowing` are whether any of its instances does so."""
        variant = posed, hiding, glowing
        if variant not in self._variants:
            parts = model_parts(self.model, self._look, posed=posed)
            if hiding:
                from engine.graphics.render.sources.hiding import hiding_parts

                parts = hiding_parts(self.model, parts, posed)
            if glowing:
                parts = [part._replace(key=glowing_key(part.key)) for part in parts]
            self._variants[variant] = parts if self.viewer == CAMERA else casting_parts(parts)
        return self._variants[variant]


class MaterialFamilies:
    """The materials in the pool of `Mesh.material`. A family differs only in numbers, such as colours."""

    def __init__(self, pool: Sequence[Material | None]) -> None:
        self.materials = list(pool)
        """By index. The first of a family of several is replaced by the material that stands for them all."""
        self.varied: set[int] = set()
        """The indices of those replacements."""
        self.first_in_family: Array = np.zeros(0, np.int32)
        """For each index, the one whose draw call it joins. It is empty if each has its own."""
        self.numbers: Array = np.zeros((0, len(_NO_MATERIAL_NUMBERS)), np.float32)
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
    """What culling needs of each of a world's models, and the MeshGroup of each sort key.

    Models are numbered as in the pool of `Mesh.model`. After those, each DeformedGroup counts as one more.
    It is made afresh when an asset changes, or when the groups are no longer of these models and deformers.
    """

    def __init__(self, meshes: ColumnTable, groups: list[DeformedGroup]) -> None:
        pooled_models = [resolve_model(source) for source in meshes.pools["model"].values]
        models = pooled_models + [pooled_models[group.model_index] for group in groups]
        materials = meshes.pools["material"].values
        self._models = models
        self._first_deformed = len(pooled_models)
        self._deformed = _models_and_deformers(groups)
        self._placed_groups: list[DeformedGroup] | None = None
        self._lods: list[Sequence[tuple[float, ModelSource]]] = [model.lods for model in models]
        """The levels of detail of each model, and then each value in the pool of `Mesh.lods`."""
        self._lods += meshes.pools["lods"].values
        self._can_be_culled = [not _has_vertex_shader(model) for model in models]
        self._groups: dict[int, MeshGroup | None] = {}
        self._casting_groups: dict[Hashable, MeshGroup] = {}
        self._posings: dict[tuple[int, int], Posing] = {}
        self.families = MaterialFamilies(materials)
        self.hidden: HiddenSections | None = None
        """It is None if no Mesh hides anything."""
        if any(meshes.pools["hide"].values):
            from engine.graphics.render.sources import hiding

            self.hidden = hiding.HiddenSections(meshes)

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
            first_in_family=self.families.first_in_family,
            deformed_models=np.zeros(0, np.int32),
        )

    def suits(self, groups: list[DeformedGroup]) -> bool:
        return groups is self._placed_groups or _models_and_deformers(groups) == self._deformed

    def measure_deformed(self, world: World, groups: list[DeformedGroup]) -> None:
        """Note which slots are deformed, and how far they reach. It must be called before each picture."""
        if groups is not self._placed_groups:
            end = max((group.slots.max() + 1 for group in groups), default=0)
            deformed_models = np.zeros(end, np.int32)
            for number, group in enumerate(groups, self._first_deformed):
                deformed_models[group.slots] = number
            self.bounds = self.bounds._replace(deformed_models=deformed_models)
            self._placed_groups = groups
        for number, group in enumerate(groups, self._first_deformed):
            if self._can_be_culled[number]:
                self.bounds.radii[number] = group.deformer.reach(world, group.rows, self._models[number])

    def group_of(self, sort_key: int) -> MeshGroup | None:
        """None if the key is that of a shadow which such a mesh doesn't cast."""
        if sort_key not in self._groups:
            self._groups[sort_key] = self._find_group(sort_key)
        return self._groups[sort_key]

    def _find_group(self, sort_key: int) -> MeshGroup | None:
        key = unpack_sort_key(sort_key)
        model = self._models[key.model]
        if key.level:
            levels = self._lods[len(self._models) + key.lods if key.lods else key.model]
            _, stand_in = levels[key.level - 1]
            model = resolve_model(stand_in)
        material = self.families.materials[key.material]
        look = Look(material, key.mirrored, key.translucent, is_varied=key.material in self.families.varied)
        posing = self._posing(key.model, model) if key.model >= self._first_deformed else None
        group = MeshGroup(key.viewer, model, look, posing)
        if key.viewer == CAMERA:
            return group
        if not group.rigid_parts:
            return None
        # Meshes whose shadows are alike share their draw calls, whatever their materials.
        shadow = key.viewer, id(model), group.posing, tuple(part.key for part in group.rigid_parts)
        return self._casting_groups.setdefault(shadow, group)

    def _posing(self, number: int, model: Model) -> Posing:
        """A level of detail with the full model's skeleton takes that model's pose."""
        if (number, id(model)) not in self._posings:
            _, deformer = self._deformed[number - self._first_deformed]
            full_model = self._models[number]
            if model is not full_model and share_poses(model, full_model):
                self._posings[number, id(model)] = self._posing(number, full_model)
            else:
                self._posings[number, id(model)] = Posing(deformer, model)
        return self._posings[number, id(model)]


def _models_and_deformers(groups: list[DeformedGroup]) -> list[tuple[int, Deformer]]:
    return [(group.model_index, group.deformer) for group in groups]


def _has_vertex_shader(model: Model) -> bool:
    return any(piece.material and piece.material.vertex_shader for piece in model.pieces)
