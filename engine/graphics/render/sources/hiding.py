"""Drawing meshes that hide some of their models' nodes, in the same draw calls as those that don't.

Each vertex knows its section of the model, and each instance where to find a bit for each section. The vertex
shader drops the triangles whose bit is set.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.assets.model import Model
from engine.assets.sections import sections_of, split_by_section
from engine.assets.skinning import SkinnedPart
from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import Flags, Ints, Longs, distinct
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.tables import entities_by_row
from engine.ecs.world import World
from engine.graphics.components.mesh import require_hidden_nodes
from engine.graphics.render.instances import BITS_PER_NUMBER, EXTRA_WIDTH, HIDDEN_TEXEL
from engine.graphics.render.sources.draw_key import ModelPart, VertexSections, draw_key
from engine.graphics.render.sources.packing import InstanceRows
from engine.maths.vec import Array

_BITS_PER_TEXEL = 4 * BITS_PER_NUMBER
_NOTHING_HIDDEN = -1
_UNKNOWN = -2


class _HideColumns(NamedTuple):
    """Those of Mesh."""

    slot_of: Ints
    row_of: Ints
    models: Ints
    hides: Ints


def _hide_columns(meshes: ColumnTable) -> _HideColumns:
    return _HideColumns(meshes.slot_of, meshes.row_of, meshes["model"], meshes["hide"])


class HiddenSections:
    """The bits for each pair of a model and a value of `Mesh.hide`. It lasts until a pool changes."""

    def __init__(self, meshes: ColumnTable) -> None:
        self._names: list[tuple[str, ...]] = list(meshes.pools["hide"].values)
        self._is_checked = np.zeros(len(meshes.pools["model"].values) * len(self._names), bool)
        """For each model in its pool, and then each of `_names`."""
        self._texels: dict[Model, Array] = {}
        """For each model, and each index in the pool, where its bits start."""
        self.bits: Array = np.zeros(0, np.float32)
        """It only grows, so a place in it keeps its meaning."""

    def check_names(self, world: World, meshes: ColumnTable) -> None:
        """Raise if any Mesh, seen or not, hides a node that its model lacks."""
        columns = meshes.cached(_hide_columns)
        slot = 0
        while slot := _next_unchecked(slot + 1, meshes.end, columns, len(self._names), self._is_checked):
            require_hidden_nodes(world, entities_by_row(world).item(columns.row_of[slot]))
            self._is_checked[_pair_at(columns, slot, len(self._names))] = True

    def point_at(self, model: Model, meshes: ColumnTable, run: slice, instances: InstanceRows) -> bool:
        """If any of these instances hides a section, give each its HIDDEN_TEXEL and return true.

        `model` may be a level of detail.
        """
        if model not in self._texels:
            self._texels[model] = np.full(len(self._names), _UNKNOWN, np.int64)
        texels = self._texels[model]
        columns = meshes.cached(_hide_columns)
        are_known, is_hiding = _write_texels(run.start, run.stop, columns, texels, instances)
        if not are_known:
            for index in distinct(columns.hides[meshes.slots(instances.entity_rows[run])]).tolist():
                if texels[index] == _UNKNOWN:
                    texels[index] = self._add_bits(sections_of(model).hidden(self._names[index]))
            _, is_hiding = _write_texels(run.start, run.stop, columns, texels, instances)
        return is_hiding

    def _add_bits(self, is_hidden: Array) -> int:
        if not is_hidden.any():
            return _NOTHING_HIDDEN
        padded = np.zeros(math.ceil(len(is_hidden) / _BITS_PER_TEXEL) * _BITS_PER_TEXEL, np.int64)
        padded[: len(is_hidden)] = is_hidden
        numbers = (padded.reshape(-1, BITS_PER_NUMBER) << np.arange(BITS_PER_NUMBER)).sum(axis=1)
        first_texel = len(self.bits) // 4
        self.bits = np.concatenate([self.bits, numbers.astype(np.float32)])
        return first_texel


@kernel
def _next_unchecked(first: int, end: int, columns: _HideColumns, name_count: int, is_checked: Flags) -> int:
    """The first of these slots whose `hide` has not been checked against its model, or 0."""
    for slot in range(first, end):
        if (
            columns.hides[slot]
            and columns.row_of[slot]
            and not is_checked[_pair_at(columns, slot, name_count)]
        ):
            return slot
    return 0


def _pair_at(columns: _HideColumns, slot: int, name_count: int) -> int:
    return int(columns.models[slot]) * name_count + int(columns.hides[slot])


@kernel
def _write_texels(
    first: int, end: int, columns: _HideColumns, texels: Longs, instances: InstanceRows
) -> tuple[bool, bool]:
    """Returns whether all of these instances' texels are known, and whether any hides a section.

    It writes only if both are true.
    """
    is_hiding = False
    for instance in range(first, end):
        texel = texels[columns.hides[columns.slot_of[instances.entity_rows[instance]]]]
        if texel == _UNKNOWN:
            return False, False
        is_hiding |= texel != _NOTHING_HIDDEN
    if is_hiding:
        extra = with_width(instances.extra, EXTRA_WIDTH)
        for instance in range(first, end):
            slot = columns.slot_of[instances.entity_rows[instance]]
            extra[instance, HIDDEN_TEXEL] = texels[columns.hides[slot]]
    return True, is_hiding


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
