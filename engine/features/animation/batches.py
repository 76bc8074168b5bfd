"""Animated entities in groups that share a rig.

The groups are found by one kernel call. Whoever keeps them must look out for edits and reloads.
"""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine import EngineError, Mesh, World
from engine.kernels import Array, ArrayType, Ints, Table, kernel, table_of

from .animator import Animator
from .errors import named_error
from .rig import AnimationRig, rig_of

_GROUP = np.dtype(
    [
        ("model", np.int32),  # an index into the pool of `Mesh.model`
        ("clip_files", np.int32),  # an index into the pool of `Animator.clip_files`
        ("start", np.int32),  # where its members start in the sorted order
        ("count", np.int32),
    ],
    align=True,
)
_Groups: TypeAlias = Annotated[Array, ArrayType(_GROUP, 1)]


class RigBatch(NamedTuple):
    """Entities that share a rig."""

    rig: AnimationRig
    indices: Array
    """Where they are among the rows that were asked about, in rising order."""


class _PooledColumn(NamedTuple):
    """One field's indices into its pool, by slot, with each row's slot."""

    slot_of: Ints
    indices: Ints


def _model_column(meshes: Table) -> _PooledColumn:
    return _PooledColumn(meshes.slot_of, meshes["model"])


def _clip_files_column(animators: Table) -> _PooledColumn:
    return _PooledColumn(animators.slot_of, animators["clip_files"])


def rig_batches(world: World, rows: Array) -> list[RigBatch]:
    """Group rows that each have a Mesh, with an Animator or without."""
    meshes = table_of(world, Mesh)
    animators = table_of(world, Animator)
    models = meshes.cached(_model_column)
    clip_files = animators.cached(_clip_files_column)
    groups = np.empty(rows.size, _GROUP)
    order = np.empty(rows.size, np.int32)
    group_count = _sort_into_groups(rows, models, clip_files, groups, order)

    batches = []
    for model, files, start, count in groups[:group_count].tolist():
        try:
            rig = rig_of(meshes.pools["model"].values[model], animators.pools["clip_files"].values[files])
        except EngineError as error:
            raise named_error(world, rows[order[start]], error) from None
        batches.append(RigBatch(rig, order[start : start + count]))
    return batches


def are_current(world: World, rows: Array, batches: list[RigBatch]) -> bool:
    """Whether the batches that these rows once had still have the right rigs. A reload replaces a rig."""
    return all(_rig_at(world, rows[indices[0]]) is rig for rig, indices in batches)


def _rig_at(world: World, row: int) -> AnimationRig:
    meshes = table_of(world, Mesh)
    animators = table_of(world, Animator)
    model = meshes.pools["model"].values[meshes["model"][meshes.slot_of[row]]]
    clip_files = animators.pools["clip_files"].values[animators["clip_files"][animators.slot_of[row]]]
    try:
        return rig_of(model, clip_files)
    except EngineError as error:
        raise named_error(world, row, error) from None


def model_batches(world: World, rows: Array) -> list[RigBatch]:
    """As `rig_batches`, for rows that share a model. There are several only if their `clip_files` differ."""
    if any(table_of(world, Animator).pools["clip_files"].values):
        return rig_batches(world, rows)
    return [RigBatch(_rig_at(world, rows[0]), np.arange(rows.size, dtype=np.int32))]


@kernel
def _sort_into_groups(
    rows: Ints, models: _PooledColumn, clip_files: _PooledColumn, groups: _Groups, order: Ints
) -> int:
    """A counting sort of the indices of `rows`. Returns how many groups there are."""
    group_count = 0
    for row in rows:
        model = _index_at(models, row)
        files = _index_at(clip_files, row)
        index = _find_group(model, files, groups, group_count)
        if index == group_count:
            groups[index].model = model
            groups[index].clip_files = files
            groups[index].count = 0
            group_count += 1
        groups[index].count += 1

    start = 0
    for index in range(group_count):
        groups[index].start = start
        start += groups[index].count
        groups[index].count = 0

    for i, row in enumerate(rows):
        group = groups[_find_group(_index_at(models, row), _index_at(clip_files, row), groups, group_count)]
        order[group.start + group.count] = i
        group.count += 1
    return group_count


def _index_at(column: _PooledColumn, row: int) -> int:
    index: int = column.indices[column.slot_of[row]]
    return index


def _find_group(model: int, clip_files: int, groups: Array, group_count: int) -> int:
    """The index of a rig's group, or `group_count` if it has none yet. A world has few rigs."""
    for index in range(group_count):
        if groups[index].model == model and groups[index].clip_files == clip_files:
            return index
    return group_count
