"""One row for each entity: its id, and its place in the hierarchy."""

import math
from typing import Any

import numpy as np

from engine.ecs.storage import tree
from engine.ecs.storage.arrays import NO_IDS, FreeList, IdBuffer, capacity_for, enlarged, zeros
from engine.ecs.storage.directory import Directory
from engine.ecs.storage.tree import TreeLinks
from engine.maths.vec import Array

_FEW_ROWS = 64
"""For this many rows or fewer, a Python loop is used, because loading a kernel would cost more."""


class EntityRows:
    """The arrays that all entities share, indexed by row. Row 0 is no entity's.

    Rows are reused and renumbered between ticks, so no result may depend on them.
    """

    def __init__(self, entities: Array = NO_IDS, parents: Array = NO_IDS, last_id: int = 0) -> None:
        """Rows from 1 up for these entities, which are in id order, under the parents with these ids."""
        self.count = len(entities)
        self.places = FreeList(self.count + 1)
        """It hands out the rows."""
        self.released = IdBuffer()
        """Rows that lost their entities, and wait until nothing can hold a view of their components."""
        rows = np.arange(1, self.count + 1, dtype=np.int32)
        capacity = capacity_for(self.count + 1)
        self.directory = Directory(entities, rows, last_id)
        self.ids = zeros(capacity, np.int64)
        """Each row's entity, or 0. This is what says that an entity exists."""
        self.ids[rows] = entities
        self.tree = TreeLinks(*(zeros(capacity, np.int32) for _ in TreeLinks._fields))
        self._make_views()
        self.relink(rows[parents != 0], self.directory.rows_of(parents[parents != 0]))

    def grow(self, count: int) -> None:
        """Make room for `count` more entities."""
        end = self.places.end
        capacity = capacity_for(end + count)
        ids = enlarged(self.ids, capacity, end)
        self.tree = TreeLinks(*(enlarged(array, capacity, end) for array in self.tree))
        self.ids = ids
        self._make_views()

    def relink(self, rows: Array, parents: Array) -> None:
        """Put each row under a parent's row, or under none."""
        if len(rows) > _FEW_ROWS:
            tree.relink_many(self.tree, rows.astype(np.int32), parents.astype(np.int32))
        else:
            for row, parent in zip(rows.tolist(), parents.tolist(), strict=True):
                self.set_parent(row, parent)

    def set_parent(self, row: int, parent: int) -> None:
        """Put a row under another row, or under none if `parent` is 0."""
        if self.links.parent[row]:
            tree.unlink(self.links, row)
        if parent:
            tree.link(self.links, row, parent)

    def children(self, row: int) -> list[int]:
        """The ids of a row's children, in order."""
        ids = []
        child = self.links.first_child[row]
        while child:
            ids.append(self.id_at[child])
            child = self.links.next_sibling[child]
        return sorted(ids)

    def family(self, root: int, limit: float = math.inf) -> list[int]:
        """A row and the rows of its descendants, parents first. It stops after `limit` rows."""
        rows: list[int] = []
        row = root
        while row and len(rows) < limit:
            rows.append(row)
            row = tree.next_below(self.links, row, root)
        return rows

    def families(self, roots: Array) -> Array:
        """These distinct rows and the rows of their descendants, each once."""
        if not self.tree.first_child[roots].any():
            return roots
        if len(roots) <= _FEW_ROWS:
            families = [self.family(root, _FEW_ROWS) for root in roots.tolist()]
            if max(map(len, families)) < _FEW_ROWS:
                return np.array(list({row: None for family in families for row in family}), np.int32)
        out = np.empty(self.count, np.int32)
        listed = np.zeros(self.places.end, np.bool_)
        return out[: tree.list_families(self.tree, roots.astype(np.int32), listed, out)]

    def descends(self, row: int, root: int) -> bool:
        """Whether `row` is `root` or one of its descendants.

        It searches up from `row` and down from `root` in step, so the shorter way sets the cost.
        """
        below = root
        while row and below:
            if row == root:
                return True
            row = self.links.parent[row]
            below = tree.next_below(self.links, below, root)
        return False

    def _make_views(self) -> None:
        """`id_at` and `links` are `ids` and `tree` as memoryviews, which are twice as quick for one row."""
        self.id_at = self.ids.data
        views: list[Any] = [array.data for array in self.tree]
        self.links = TreeLinks(*views)
