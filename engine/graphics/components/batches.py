"""Many copies of models that one entity carries, such as the pieces of a level. Plugins supply them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.assets.model import Model
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows
from engine.ecs.base_world import internals
from engine.ecs.plugin_loader import RankedList
from engine.ecs.world import World
from engine.errors import require
from engine.maths import affine, vec
from engine.maths.vec import V3, Array

BRANCHING = 16
"""So many copies that follow one another share a box, and so many of those boxes share another."""


class BatchBoxes(NamedTuple):
    """Boxes in the entity's space, each as its lowest corner and then its highest."""

    copies: FloatRows
    clusters: FloatRows
    groups: FloatRows


class ModelBatch:
    """A model at many places in an entity's space. It never changes, so what is made from it is kept.

    `matrices` has the shape (N, 4, 3): the X, Y and Z axes and the origin of each copy. None may mirror.
    Culling is quickest if neighbours follow one another.
    """

    def __init__(self, model: Model, matrices: Array, shadows: bool = True) -> None:
        is_stack = np.shape(matrices)[1:] == (4, 3) and len(matrices) > 0
        require(is_stack, f"matrices must have the shape (N, 4, 3), not {np.shape(matrices)}")
        self.model = model
        """What is copied."""
        self.matrices: Array = np.ascontiguousarray(matrices, float).reshape(-1, 12)
        """A row of twelve numbers for each copy."""
        self.shadows = shadows
        """Whether the copies cast shadows."""

    @cached_property
    def _boxes(self) -> BatchBoxes:
        low, high = self.model.bounds.tolist()
        copies = np.empty((len(self.matrices), 6))
        _place_boxes(self.matrices, tuple(low), tuple(high), copies)
        clusters = _enclosing(copies)
        return BatchBoxes(copies, clusters, _enclosing(clusters))


def boxes_of(batch: ModelBatch) -> BatchBoxes:
    return batch._boxes


class EntityBatches(NamedTuple):
    """All the batches that one entity shows."""

    entity: int
    """They move with it, and a capture or a pick reports it."""
    batches: tuple[ModelBatch, ...]
    """Give the same objects again while they haven't changed."""
    layer: int = 0
    """A Camera may see only some layers."""
    shadows: bool = True
    """Whether any of them may cast shadows."""


class _BatchSources(RankedList[Callable[[World], Sequence[EntityBatches]]]):
    """The class is their key among a world's services."""


def add_batches(world: World, source: Callable[[World], Sequence[EntityBatches]]) -> None:
    """Have whatever `source(world)` returns drawn, culled, shadowed and picked as Meshes are.

    It is asked for each picture, which costs nothing more while the view and its answer stay the same.
    """
    parts = internals(world)
    parts.services.setdefault(_BatchSources, _BatchSources(parts.plugins)).append(source)


def shown_batches(world: World) -> list[EntityBatches]:
    """Those of every plugin."""
    sources: _BatchSources | None = world._internals.services.get(_BatchSources)
    return [shown for source in sources.items for shown in source(world)] if sources else []


def bounds_of(batch: ModelBatch) -> Array:
    """The lowest and the highest corner around a batch, in its entity's space."""
    groups = batch._boxes.groups
    return np.array([groups[:, :3].min(axis=0), groups[:, 3:].max(axis=0)])


def _enclosing(boxes: Array) -> Array:
    outer = np.empty((-(-len(boxes) // BRANCHING), 6))
    _enclose(boxes, outer)
    return outer


@kernel
def _place_boxes(matrices: FloatRows, low: V3, high: V3, boxes: FloatRows) -> None:
    middle = vec.lerp(low, high, 0.5)
    half_size = vec.sub(high, middle)
    for index in range(len(matrices)):
        matrix = affine.load(matrices, index)
        center = affine.transform_point(matrix, middle)
        for axis in range(3):
            reach = 0.0
            for own_axis in range(3):
                reach += abs(matrix[own_axis][axis]) * half_size[own_axis]
            boxes[index, axis] = center[axis] - reach
            boxes[index, 3 + axis] = center[axis] + reach


@kernel
def _enclose(boxes: FloatRows, outer: FloatRows) -> None:
    for index in range(len(outer)):
        first = index * BRANCHING
        for axis in range(3):
            low = boxes[first, axis]
            high = boxes[first, 3 + axis]
            for inner in range(first + 1, min(first + BRANCHING, len(boxes))):
                low = min(low, boxes[inner, axis])
                high = max(high, boxes[inner, 3 + axis])
            outer[index, axis] = low
            outer[index, 3 + axis] = high
