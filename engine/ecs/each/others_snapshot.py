"""The data behind `Others`: every entity with some component, as it was when a system began."""

from functools import cached_property
from typing import NamedTuple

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
from engine.maths.point_tree import PointTree
from engine.maths.vec import Array

_QUICK_CHECK_ROWS = 64
"""Comparing this many points first is nearly always enough to show that something has moved."""


class _CachedTree(NamedTuple):
    """A tree, with the points that it was built from."""

    points: Array
    tree: PointTree


class _TreeCache(dict[type, _CachedTree]):
    """A world's latest tree for each component. It is used again until something moves."""


class OthersSnapshot:
    """The entities that have one component. Each array is copied when it is first asked for.

    An entity's *index* is its rank in id order. Its *place* is its position in the copied arrays. The two
    are equal unless `tree` is asked for. Places then follow the tree's order, so that neighbours in space
    are close in memory too. So whoever needs `tree` must ask for it before anything else.
    """

    def __init__(self, world: BaseWorld, cls: type) -> None:
        selection = internals(world).select((cls,))
        self.table = internals(world).entities.table(cls)
        self.entities = selection.entities
        """The entities, by index."""
        self._world = world
        self._row_at_index = selection.rows
        self._index_at_place: Array | None = None
        """None while each place is the same as the index."""

    @cached_property
    def tree(self) -> PointTree:
        """The spatial index of their positions in world space."""
        cache = service(self._world, _TreeCache)
        points = self._position_at_index
        cached = cache.get(self.table.cls)
        if cached is None or not _have_same_bits(cached.points, points):
            cached = _CachedTree(points, point_tree.build(points))
            cache[self.table.cls] = cached
        self._index_at_place = cached.tree.order
        return cached.tree

    @cached_property
    def row_at_place(self) -> Array:
        return self._by_place(self._row_at_index)

    @cached_property
    def entity_at_place(self) -> Array:
        return self._by_place(self.entities)

    @cached_property
    def positions(self) -> Array:
        """Positions in world space, by place. An entity with no Transform has NaN."""
        return self._by_place(self._position_at_index)

    @cached_property
    def place_of_index(self) -> Array:
        places = np.arange(len(self.entities), dtype=np.int32)
        if self._index_at_place is not None:
            places[self._index_at_place] = places.copy()
        return places

    @cached_property
    def id_buckets(self) -> tuple[int, int, Array]:
        """A table that shortens the search for an id: the lowest id, a shift, and each bucket's first index.

        An id's bucket is `(id - lowest) >> shift`. There are at most two buckets for each entity.
        """
        entities = self.entities
        if not len(entities):
            return 0, 0, np.zeros(1, np.int64)
        lowest = entities[0]
        span = int(entities[-1] - lowest)
        shift = (span // (2 * len(entities))).bit_length()
        bucket_sizes = np.bincount((entities - lowest) >> shift)
        return int(lowest), shift, np.append(0, bucket_sizes.cumsum())

    def column(self, name: str) -> Array:
        """A new copy of one field of a column component, by place."""
        assert isinstance(self.table, ColumnTable)
        return self.table[name].take(self.table.slots(self.row_at_place), axis=0)

    @cached_property
    def _position_at_index(self) -> Array:
        transforms = column_table(self._world, Transform)
        poses = poses_of(transforms)
        rows = self._row_at_index
        if self.table is not transforms and Transform not in self.table.requires:
            rows = transforms.slots_of(
                rows
            )  # a Transform's slot is its row, so this is 0 where there is none
        positions = np.empty((len(rows), 3))
        in_parallel(_world_positions, 0, len(rows), rows, poses, positions)
        return positions

    def _by_place(self, by_index: Array) -> Array:
        if self._index_at_place is None:
            return by_index
        return by_index.take(self._index_at_place, axis=0)


def _have_same_bits(first: Array, second: Array) -> bool:
    """Unlike `==`, this takes a NaN to equal itself."""
    if first.shape != second.shape:
        return False
    first_bits = first.view(np.int64)
    second_bits = second.view(np.int64)
    if not np.array_equal(first_bits[:_QUICK_CHECK_ROWS], second_bits[:_QUICK_CHECK_ROWS]):
        return False
    return np.array_equal(first_bits, second_bits)


@kernel
def _world_positions(first: int, end: int, rows: Ints, poses: Poses, out: FloatRows) -> None:
    for i in range(first, end):
        row = rows[i]
        if not row:
            vec.store(out, i, (np.nan, np.nan, np.nan))
        elif poses.parent[row]:
            vec.store(out, i, world_affine(poses, row)[3])
        else:
            vec.store(out, i, vec.load(poses.position, row))
