"""The data behind `Others`: every entity with some component, as it was when a system began."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.compiler.runtime import address_of, float_bits, kernel, with_width
from engine.compiler.runtime.arrays import FloatRows, Ints, Longs
from engine.compiler.runtime.threads import in_parallel
from engine.ecs.base_world import BaseWorld, column_table, internals
from engine.ecs.hierarchy.ancestors import Poses, poses_of, with_fixed_widths, world_affine
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.storage.table import ComponentTable
from engine.maths import tree_search, vec
from engine.maths.point_tree import PointTree, TreeBuilder
from engine.maths.vec import V3, Array


class IdBuckets(NamedTuple):
    """A table that shortens the search for an id, whose bucket is `(id - lowest_id) >> shift`."""

    lowest_id: int
    shift: int
    starts: Array
    """Each bucket's first index, and then the count. There are at most two buckets for each entity."""


class _Listing(NamedTuple):
    """The entities of a snapshot in some order, with their rows and their positions in world space."""

    entities: Longs
    rows: Ints
    positions: FloatRows


def take_snapshot(world: BaseWorld, cls: type) -> "OthersSnapshot":
    """What `Others[cls]` reads in a system that begins now."""
    selection = internals(world).select((cls,))
    if selection.others is None:
        table = internals(world).entities.table(cls)
        transforms = column_table(world, Transform)
        selection.others = OthersSnapshot(table, transforms, selection.entities, selection.rows)
    snapshot: OthersSnapshot = selection.others
    snapshot.may_have_moved = True
    return snapshot


def positions_by_row(world: BaseWorld, table: ComponentTable, *, must_copy: bool) -> Array:
    """The world position of each entity in a table, or NaN with no Transform. Other rows mean nothing."""
    transforms = column_table(world, Transform)
    poses = poses_of(transforms)
    if isinstance(table, ColumnTable):
        rows = table.row_of[: table.end]
    else:
        rows = internals(world).select((table.cls,)).rows
    if not must_copy and _are_all_roots(rows, transforms.slot_of, poses.parent):
        return poses.position
    positions = np.empty((internals(world).store.rows.places.end, 3))
    in_parallel(_fill_positions, 0, len(rows), rows, transforms.slot_of, poses, positions)
    return positions


class OthersSnapshot:
    """The entities that have one component. Every system uses it again until one of them comes or goes.

    An entity's *index* is its rank in id order. Its *place* is its position in the copied arrays. The two
    are equal until `tree` is asked for. Places then follow the tree's order, so that neighbours in space
    are close in memory too. So a system that needs `tree` must ask for it before anything else.
    """

    def __init__(self, table: ComponentTable, transforms: ColumnTable, entities: Array, rows: Array) -> None:
        self.table = table
        self.entities = entities
        """The entities, by index."""
        self.entity_at_place = entities
        self.row_at_place = rows
        self.may_have_moved = True
        """Whether the positions have yet to be compared with those in the world, for the present system."""
        self._transforms = transforms
        self._rows = rows
        self._tree: PointTree | None = None
        """The latest tree, which gives the places even after something has moved."""
        self._is_tree_current = False
        self._are_positions_current = False
        self._place_of_index: Array | None = None

    @property
    def tree(self) -> PointTree:
        """The spatial index of their positions in world space. It is built again if something has moved."""
        if self.may_have_moved:
            self._locate()
        if self._tree is None or not self._is_tree_current:
            self._forget_tree()  # first, in case building is interrupted
            tree = self._tree_builder.build(self._by_index.positions)
            self._arrange(tree)
            self.entity_at_place = self._by_place.entities
            self.row_at_place = self._by_place.rows
            self._tree = tree
            self._is_tree_current = True
        return self._tree

    @property
    def positions(self) -> Array:
        """Positions in world space, by place, until the next system. An entity with no Transform has NaN."""
        if self.may_have_moved:
            self._locate()
        if self._tree is None:
            return self._by_index.positions
        if not self._are_positions_current:
            self._arrange(self._tree)
        return self._by_place.positions

    @property
    def place_of_index(self) -> Array:
        if self._place_of_index is None:
            places = np.arange(len(self.entities), dtype=np.int32)
            if self._tree is not None:
                _invert(self._tree.order, places)
            self._place_of_index = places
        return self._place_of_index

    @cached_property
    def id_buckets(self) -> IdBuckets:
        entities = self.entities
        if not len(entities):
            return IdBuckets(0, 0, np.zeros(1, np.int64))
        lowest = entities[0]
        span = int(entities[-1] - lowest)
        shift = (span // (2 * len(entities))).bit_length()
        starts = np.zeros((span >> shift) + 2, np.int64)
        _find_bucket_starts(entities, shift, starts)
        return IdBuckets(int(lowest), shift, starts)

    @cached_property
    def search_address(self) -> int:
        """Where compiled code finds `tree_search.search`."""
        return address_of(tree_search.search)

    @cached_property
    def closest_address(self) -> int:
        """Where compiled code finds `tree_search.closest`."""
        return address_of(tree_search.closest)

    @cached_property
    def next_block_address(self) -> int:
        """Where compiled code finds `tree_search.next_block`."""
        return address_of(tree_search.next_block)

    @cached_property
    def contenders_address(self) -> int:
        """Where compiled code finds `tree_search.contenders`."""
        return address_of(tree_search.contenders)

    @cached_property
    def accept_address(self) -> int:
        """Where compiled code finds `tree_search.accept`."""
        return address_of(tree_search.accept)

    def column(self, name: str) -> Array:
        """A new copy of one field of a column component, by place."""
        assert isinstance(self.table, ColumnTable)
        return self.table[name].take(self.table.slots(self.row_at_place), axis=0)

    @cached_property
    def _by_index(self) -> _Listing:
        return _Listing(self.entities, self._rows, np.zeros((len(self._rows), 3)))

    @cached_property
    def _by_place(self) -> _Listing:
        return _Listing._make(map(np.empty_like, self._by_index))

    @cached_property
    def _tree_builder(self) -> TreeBuilder:
        return TreeBuilder(len(self._rows))

    def _locate(self) -> None:
        """Copy the positions from the world. If that is interrupted, they count as having moved."""
        was_tree_current = self._is_tree_current
        were_positions_current = self._are_positions_current
        self._is_tree_current = False
        self._are_positions_current = False
        poses = poses_of(self._transforms)
        count = len(self._rows)
        if not any(in_parallel(_update_positions, 0, count, self._transforms.slot_of, poses, self._by_index)):
            self._is_tree_current = was_tree_current
            self._are_positions_current = were_positions_current
        self.may_have_moved = False

    def _forget_tree(self) -> None:
        """Go back to id order."""
        self._tree = None
        self._place_of_index = None
        self.entity_at_place = self.entities
        self.row_at_place = self._rows

    def _arrange(self, tree: PointTree) -> None:
        """Fill the arrays that go by place."""
        in_parallel(_copy_in_order, 0, len(tree.order), tree.order, self._by_index, self._by_place)
        self._are_positions_current = True


@kernel
def _update_positions(first: int, end: int, transform_slots: Ints, poses: Poses, listing: _Listing) -> bool:
    """Returns whether any bit of a position has changed. Unlike `==`, that takes a NaN to equal itself."""
    poses = with_fixed_widths(poses)
    positions = with_width(listing.positions, 3)
    changed_bits = 0
    for i in range(first, end):
        position = _world_position(poses, transform_slots[listing.rows[i]])
        for axis in range(3):
            changed_bits |= float_bits(positions[i, axis]) ^ float_bits(position[axis])
        vec.store(positions, i, position)
    return changed_bits != 0


@kernel
def _copy_in_order(first: int, end: int, order: Ints, by_index: _Listing, by_place: _Listing) -> None:
    sources = with_width(by_index.positions, 3)
    targets = with_width(by_place.positions, 3)
    for place in range(first, end):
        index = order[place]
        by_place.entities[place] = by_index.entities[index]
        by_place.rows[place] = by_index.rows[index]
        vec.store(targets, place, vec.load(sources, index))


def _world_position(poses: Poses, slot: int) -> V3:
    """A Transform's slot is its row, and 0 where there is none."""
    if not slot:
        return (np.nan, np.nan, np.nan)
    return world_affine(poses, slot)[3] if poses.parent[slot] else vec.load(poses.position, slot)


@kernel
def _are_all_roots(rows: Ints, transform_slots: Ints, parents: Ints) -> bool:
    """Whether each row has a Transform and no parent. Row 0, which stands for a free slot, passes."""
    differences = 0
    for row in rows:
        differences |= (transform_slots[row] ^ row) | parents[row]
    return differences == 0


@kernel
def _fill_positions(
    first: int, end: int, rows: Ints, transform_slots: Ints, poses: Poses, positions: FloatRows
) -> None:
    poses = with_fixed_widths(poses)
    positions = with_width(positions, 3)
    for i in range(first, end):
        vec.store(positions, rows[i], _world_position(poses, transform_slots[rows[i]]))


@kernel
def _find_bucket_starts(entities: Longs, shift: int, starts: Longs) -> None:
    """`starts` holds zeros."""
    for entity in entities:
        starts[((entity - entities[0]) >> shift) + 1] += 1
    total = 0
    for bucket in range(len(starts)):
        total += starts[bucket]
        starts[bucket] = total


@kernel
def _invert(order: Ints, places: Ints) -> None:
    for place in range(len(order)):
        places[order[place]] = place
