"""What array code may use of the storage: a component's columns, and the rows of entities.

Each entity has a *row*, which indexes the columns of Transform. Each of its other column components has a
*slot*, which indexes that component's columns. Row 0 and slot 0 mean "none". Both may change between
ticks, so keep entities, never rows or slots.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol, TypeVar

from engine.ecs.base_world import BaseWorld, column_table
from engine.maths.vec import Array

T = TypeVar("T")
W = TypeVar("W", bound=BaseWorld)
R = TypeVar("R", bound=tuple[Any, ...])


class ValuePool(Protocol):
    """The distinct values of a field that isn't a number. Its column holds indices into these."""

    @property
    def values(self) -> list[Any]:
        """By index. The first is the field's default."""

    @property
    def version(self) -> int:
        """It rises whenever `values` changes, so what is worked out from them can be kept until then."""

    def index(self, value: object) -> int:
        """A value's index. A new value is added."""

    def find(self, value: object) -> int:
        """A value's index, or -1."""

    def where(self, indices: Array, value: object) -> Array:
        """Which of these indices stand for `value`."""


class Table(Protocol):
    """One column component's arrays, by slot. Index it with a field's name. Writes to it are not checked."""

    @property
    def count(self) -> int:
        """How many entities have the component."""

    @property
    def end(self) -> int:
        """No slot from this one on is in use."""

    @property
    def slot_of(self) -> Array:
        """Each row's slot, or 0 if its entity lacks the component."""

    @property
    def row_of(self) -> Array:
        """Each slot's row, or 0 if the slot is free."""

    @property
    def aligned(self) -> bool:
        """Whether each slot equals its row, as it does once the component is common."""

    @property
    def version(self) -> int:
        """It rises after entities gain or lose the component: at the next query, or the system's end."""

    @property
    def pools(self) -> Mapping[str, ValuePool]:
        """The values of each field that isn't a number."""

    def __getitem__(self, name: str) -> Array: ...

    def columns_as(self, record: type[R]) -> R:
        """The columns that the fields of a NamedTuple name, ready for a kernel. Asking again costs little.

        A field stands for the column of its name, or else for the private one with an underscore before it.
        """

    def cached(self, make: Callable[["Table"], T]) -> T:
        """`make(table)`, kept until an array is replaced. It suits views of columns, and not their values."""

    def slots(self, rows: Array) -> Array:
        """The slots of rows that all have the component. It is quicker than `slot_of[rows]`."""


class Members(NamedTuple):
    """The entities that have a column component, in id order."""

    table: Table
    """The component's columns."""
    entities: Array
    """Their ids."""
    rows: Array
    """Their rows."""
    slots: Array
    """Their slots in `table`."""


def table_of(world: BaseWorld, component: type) -> Table:
    """The arrays of a column component."""
    try:
        return world._store.column_table_of[component]
    except (KeyError, TypeError):
        pass  # it has no table yet, or something is wrong
    return column_table(world, component)


def members(world: BaseWorld, component: type, *others: type) -> Members:
    """The entities that have a column component, and any `others` too.

    It gives the very same object until one comes or goes or is renumbered, so don't write to its arrays.
    """
    chosen = world._internals.select((component, *others))
    if chosen.members is None:
        table = column_table(world, component)
        chosen.members = Members(table, chosen.entities, chosen.rows, table.slots(chosen.rows))
    kept: Members = chosen.members
    return kept


def cached_columns(world: W, make: Callable[[W], T]) -> T:
    """`make(world)`, kept until an entity or a component comes or goes, or an array is replaced.

    It suits a record of several tables' arrays and counts, and not the values in those arrays.
    """
    store = world._store
    kept: dict[object, T] = store.cached_columns
    now = store.version, store.epoch
    if store.unrecorded or store.columns_cached_at != now:
        kept.clear()
        store.columns_cached_at = now
    if make in kept:
        return kept[make]
    columns = make(world)
    for table in store.column_tables:
        if table.gathered:  # Only getting its columns again would write the edits to its copies back.
            return columns
    kept[make] = columns
    return columns


def row_of(world: BaseWorld, entity: int) -> int:
    """An entity's row, or 0 if it is gone."""
    return world._store.rows.directory.row_of(entity)


def rows_of(world: BaseWorld, entities: Array) -> Array:
    """The rows of an array of entities. One that is gone gets 0."""
    return world._store.rows.directory.rows_of(entities)


def entities_by_row(world: BaseWorld) -> Array:
    """Each row's entity, or 0. It is the engine's own array, so don't write to it."""
    return world._store.rows.ids


def parents_by_row(world: BaseWorld) -> Array:
    """The row of each row's parent, or 0. It is the engine's own array, so don't write to it."""
    return world._store.rows.tree.parent
