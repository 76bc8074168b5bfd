"""Drawing meshes that hide some of their models' nodes, in the same draw calls as those that don't.

Each vertex knows its section of the model, and each instance where to find a bit for each section. The vertex
shader drops the triangles whose bit is set.
"""

import math

import numpy as np

from engine.assets.model import Model
from engine.assets.sections import sections_of, split_by_section
from engine.assets.skinning import SkinnedPart
from engine.compiler.runtime.arrays import distinct
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.tables import entities_by_row
from engine.ecs.world import World
from engine.graphics.components.mesh import require_hidden_nodes
from engine.graphics.render.instances import BITS_PER_NUMBER
from engine.graphics.render.sources.draw_key import ModelPart, VertexSections, draw_key
from engine.maths.vec import Array

_BITS_PER_TEXEL = 4 * BITS_PER_NUMBER
_NOTHING_HIDDEN = -1
_UNKNOWN = -2


class HiddenSections:
    """The bits for each pair of a model and a value of `Mesh.hide`. It lasts until a pool changes."""

    def __init__(self, meshes: ColumnTable) -> None:
        self._names: list[tuple[str, ...]] = list(meshes.pools["hide"].values)
        self._checked_pairs: set[int] = set()
        self._texels: dict[Model, Array] = {}
        """For each model, and each index in the pool, where its bits start."""
        self.bits: Array = np.zeros(0, np.float32)
        """It only grows, so a place in it keeps its meaning."""

    def check_names(self, world: World, meshes: ColumnTable) -> None:
        """Raise if any Mesh, seen or not, hides a node that its model lacks."""
        hides = meshes["hide"][: meshes.end]
        slots = np.flatnonzero((hides != 0) & (meshes.row_of[: meshes.end] != 0))
        pairs = meshes["model"][slots].astype(np.int64) * len(self._names) + hides[slots]
        for pair in distinct(pairs).tolist():
            if pair not in self._checked_pairs:
                row = meshes.row_of[slots[pairs == pair][0]]
                require_hidden_nodes(world, entities_by_row(world).item(row))
                self._checked_pairs.add(pair)

    def texels(self, model: Model, hides: Array) -> Array:
        """For each index in the pool, where its bits start, or -1. `model` may be a level of detail."""
        if model not in self._texels:
            self._texels[model] = np.full(len(self._names), _UNKNOWN)
        by_index = self._texels[model]
        texels: Array = by_index[hides]
        if texels.min() == _UNKNOWN:
            for index in distinct(hides[texels == _UNKNOWN]).tolist():
                by_index[index] = self._add_bits(sections_of(model).hidden(self._names[index]))
            texels = by_index[hides]
        return texels

    def _add_bits(self, is_hidden: Array) -> int:
        if not is_hidden.any():
            return _NOTHING_HIDDEN
        padded = np.zeros(math.ceil(len(is_hidden) / _BITS_PER_TEXEL) * _BITS_PER_TEXEL, np.int64)
        padded[: len(is_hidden)] = is_hidden
        numbers = (padded.reshape(-1, BITS_PER_NUMBER) << np.arange(BITS_PER_NUMBER)).sum(axis=1)
        first_texel = len(self.bits) // 4
        self.bits = np.concatenate([self.bits, numbers.astype(np.float32)])
        return first_texel


def hiding_parts(model: Model, parts: list[ModelPart], posed: bool) -> list[ModelPart]:
    """A model's `model_parts`, for instances that may hide some of its sections."""
    sections = sections_of(model)
    all_numbers = sections.of_skinned_parts if posed else sections.of_pieces
    hiding = []
    for index, (part, numbers) in enumerate(zip(parts, all_numbers, strict=True)):
        key = part.key
        if part.copies is not None:
            hiding.append(part._replace(copy_sections=numbers))
        elif len(numbers):
            place = VertexSections, posed, index
            if place not in model.cache:
                split = split_by_section(key.skinned_part or SkinnedPart(key.geometry, key.material), numbers)
                model.cache[place] = split.part, VertexSections(split.sections)
            split_part, vertex_sections = model.cache[place]
            hiding_key = draw_key(
                split_part.geometry,
                key.material,
                key.alpha,
                key.mirrored,
                skinned_part=split_part if posed else None,
                defines=(*key.defines, "HIDING"),
                sections=vertex_sections,
            )
            hiding.append(ModelPart(hiding_key))
    return hiding
