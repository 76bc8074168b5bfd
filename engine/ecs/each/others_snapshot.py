"""Every entity with some component, as it was when a system began. It copies only what is asked for."""

from functools import cached_property
from typing import Any

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Ints
from engine.compiler.runtime.threads import in_parallel
from engine.ecs.base_world import BaseWorld, column_table, internals
from engine.ecs.extensions import service
from engine.ecs.hierarchy.ancestors import Poses, poses_of, world_affine
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.storage.column_table import ColumnTable
from engine.maths import point_tree, vec
from engine.maths.vec import Array


class _Trees(dict[type, tuple[Array, point_tree.PointTree]]):
    """The last index of each component, with the points that it was built from."""


class OthersSnapshot:
    """An entity's *index* is its rank by id. Its *place* is where this keeps it: in the tree's order, if
    `tree` has been asked for, so that neighbours are close in memory too.
    """

    def __init__(self, world: BaseWorld, cls: type) -> None:
        self._world, chosen = world, internals(world).select((cls,))
        self.table: Any = internals(world).entities.table(cls)
        self.entities, self._rows = chosen.entities, chosen.rows
        self._order: Array | None = None

    @cached_property
    def tree(self) -> point_tree.PointTree:
        trees, points = service(self._world, _Trees), self._points
        known = trees.get(self.table.cls)
        if known is None or not _are_equal(known[0], points):
            known = trees[self.table.cls] = points, point_tree.build(points)
        self._order = known[1].order
        return known[1]

    @cached_property
    def rows(self) -> Array:
        return self._placed(self._rows)

    @cached_property
    def ids(self) -> Array:
        return self._placed(self.entities)

    @cached_property
    def positions(self) -> Array:
        """In world space. An entity with no Transform has NaN."""
        return self._placed(self._points)

    @cached_property
    def place_of(self) -> Array:
        """By index."""
        places = np.arange(len(self.entities), dtype=np.int32)
        if self._order is not None:
            places[self._order] = places.copy()
        return places

    @cached_property
    def buckets(self) -> tuple[int, int, Array]:
        """The lowest id, a shift, and the first index of each (id - lowest) >> shift, to shorten a search."""
        ids = self.entities
        if not len(ids):
            return 0, 0, np.zeros(1, np.int64)
        shift = (int(ids[-1] - ids[0]) // (2 * len(ids))).bit_length()
        return int(ids[0]), shift, np.append(0, np.bincount((ids - ids[0]) >> shift).cumsum())

    def column(self, name: str) -> Array:
        assert isinstance(self.table, ColumnTable)
        return self.table[name].take(self.table.slots(self.rows), 0)

    @cached_property
    def _points(self) -> Array:
        transforms = column_table(self._world, Transform)
        poses, rows = poses_of(transforms), self._rows
        if self.table is not transforms and Transform not in self.table.requires:
            rows = transforms.slots_of(rows)
        points = np.empty((len(rows), 3))
        in_parallel(_world_positions, 0, len(rows), rows, poses, points)
        return points

    def _placed(self, by_index: Array) -> Array:
        return by_index if self._order is None else by_index.take(self._order, 0)


def _are_equal(a: Array, b: Array) -> bool:
    return a.shape == b.shape and all(
        np.array_equal(a[:n].view(np.int64), b[:n].view(np.int64)) for n in (64, None)
    )


@kernel
def _world_positions(first: int, end: int, rows: Ints, poses: Poses, out: FloatRows) -> None:
    for i in range(first, end):
        row = rows[i]
        if not row:
            vec.store(out, i, (np.nan, np.nan, np.nan))
        else:
            vec.store(
                out, i, world_affine(poses, row)[3] if poses.parent[row] else vec.load(poses.position, row)
            )
