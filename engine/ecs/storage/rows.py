"""One row for each entity: its id, and its place in the hierarchy."""

import math
from typing import Any

import numpy as np

from engine.ecs.storage import tree
from engine.ecs.storage.arrays import NO_IDS, FreeList, IdBuffer, capacity_for, enlarged, zeros
from engine.ecs.storage.directory import Directory
from engine.ecs.storage.tree import Tree
from engine.maths.vec import Array

FEW = 64
"""Up to so many, a Python loop over the tree is quicker than loading a kernel is worth."""


class Rows:
    """Row 0 is no entity's. Rows are reused and renumbered between ticks, so nothing may depend on them."""

    def __init__(self, entities: Array = NO_IDS, parents: Array = NO_IDS, last_id: int = 0) -> None:
        """Rows from 1 up for these entities, which are in id order, under the parents with these ids."""
        self.count = len(entities)
        self.places = FreeList(self.count + 1)
        self.released = IdBuffer()
        """Rows that lost their entities, and wait until nothing can hold a view of their components."""
        rows, capacity = np.arange(1, self.count + 1, dtype=np.int32), capacity_for(self.count + 1)
        self.directory = Directory(entities, rows, last_id)
        self.ids = zeros(capacity, np.int64)
        """Each row's entity, or 0. This is what says that an entity exists."""
        self.ids[rows] = entities
        self.tree = Tree(*(zeros(capacity, np.int32) for _ in Tree._fields))
        self._look()
        self.relink(rows[parents != 0], self.directory.rows_of(parents[parents != 0]))

    def grow(self, count: int) -> None:
        """Make room for so many more."""
        capacity, end = capacity_for(self.places.end + count), self.places.end
        larger = enlarged(self.ids, capacity, end), Tree(*(enlarged(a, capacity, end) for a in self.tree))
        self.ids, self.tree = larger
        self._look()

    def relink(self, rows: Array, parents: Array) -> None:
        """Put each row under a parent's row, or under none."""
        if len(rows) > FEW:
            tree.relink_many(self.tree, rows.astype(np.int32), parents.astype(np.int32))
        else:
            for row, above in zip(rows.tolist(), parents.tolist(), strict=True):
                self.set_parent(row, above)

    def set_parent(self, row: int, above: int) -> None:
        if self.links.parent[row]:
            tree.unlink(self.links, row)
        if above:
            tree.link(self.links, row, above)

    def children(self, row: int) -> list[int]:
        """The ids of a row's children, in order."""
        found, row = [], self.links.first_child[row]
        while row:
            found.append(self.id_at[row])
            row = self.links.next_sibling[row]
        return sorted(found)

    def family(self, root: int, most: float = math.inf) -> list[int]:
        """A row and the rows of its descendants, parents first, as far as the `most` that are wanted."""
        found: list[int] = []
        row = root
        while row and len(found) < most:
            found.append(row)
            row = tree.next_below(self.links, row, root)
        return found

    def families(self, roots: Array) -> Array:
        """These distinct rows and the rows of their descendants, each once."""
        if not self.tree.first_child[roots].any():
            return roots
        if len(roots) <= FEW:
            families = [self.family(root, FEW) for root in roots.tolist()]
            if max(map(len, families)) < FEW:
                return np.array(list({row: None for family in families for row in family}), np.int32)
        out = np.empty(self.count, np.int32)
        listed = np.zeros(self.places.end, np.bool_)
        return out[: tree.list_families(self.tree, roots.astype(np.int32), listed, out)]

    def descends(self, row: int, root: int) -> bool:
        """Search up from `row` and down from `root` in step, so the shorter way sets the cost."""
        below = root
        while row and below:
            if row == root:
                return True
            row, below = self.links.parent[row], tree.next_below(self.links, below, root)
        return False

    def _look(self) -> None:
        """Python reads one number from a memoryview in half the time that an array takes."""
        self.id_at = self.ids.data
        views: list[Any] = [array.data for array in self.tree]
        self.links = Tree(*views)
