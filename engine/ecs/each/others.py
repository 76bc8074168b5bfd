"""The `Others` parameter, as an uncompiled function gets it. `codegen.others` is its compiled form.

`OthersSnapshot` explains the words *index* and *place*.
"""

import math
from collections.abc import Callable, Container, Iterator
from functools import partial
from typing import Generic, TypeVar, cast

from engine.ecs.each.component_proxy import ColumnComponentProxy
from engine.ecs.each.others_snapshot import OthersSnapshot
from engine.ecs.each.read_only import Guard, ObjectProxy
from engine.ecs.each.summands import Sums
from engine.ecs.storage.column_table import ColumnTable
from engine.errors import EngineError, require
from engine.maths import neighbours, vec
from engine.maths.vec import Array, Vector

C = TypeVar("C")

NOT_A_FILTER = "`where` takes a function of the other's component, as in where=lambda other: other.team == 1"
NOT_ENTITIES = "`exclude` takes a tuple, a list or an array of entities, as in exclude=(unit.target,)"


class Others(Generic[C]):
    """A parameter of an `each` system: every *other* entity with a C, as it was when the system began.

    `entity in others` and `others[entity]` reach one by id. `len(others)` counts them, and a `for` loop
    gives what `within` does, for all of them in id order. Their numbers take `+=` and `-=`, which
    are carried out when the system ends.
    """

    def __init__(self, copy: "OthersCopy[C]", running_entity: int) -> None:
        self._copy = copy
        self._snapshot = copy.snapshot
        self._running_entity = running_entity

    def within(self, point: Vector, radius: float) -> Iterator[tuple[int, Array, C]]:
        """`(entity, world position, component)` for each that is at most `radius` from `point`."""
        places = neighbours.places_within(self._snapshot.tree, vec.of(point, "point"), radius)
        return self._visit(places)

    def nearest(
        self,
        point: Vector,
        radius: float = math.inf,
        *,
        where: Callable[[C], object] | None = None,
        exclude: Container[int | None] = (),
    ) -> int:
        """The nearest that is at most `radius` from `point`, or 0. A tie goes to the lowest id.

        `where` takes another entity's component, and says whether that entity counts. It is asked only about
        those in reach that would beat the best so far, in an order that depends only on the world's state.
        The entities in `exclude` never count, and `where` is not asked about them.
        """
        require(isinstance(exclude, Container) and not isinstance(exclude, str), NOT_ENTITIES)
        excludes_none = isinstance(exclude, tuple) and not exclude
        if where is not None or not excludes_none:
            return self._nearest_where(point, radius, where, exclude)
        excluded = self._index_of(self._running_entity)
        index = neighbours.nearest_index(self._snapshot.tree, vec.of(point, "point"), radius, excluded)
        return 0 if index < 0 else int(self._snapshot.entities[index])

    def position(self, entity: int) -> Array:
        """Another entity's position in world space."""
        position: Array = self._copy.positions[self._place_of(entity)]
        if math.isnan(position[0]):
            raise no_position_error(entity)
        return position

    def __contains__(self, entity: int | None) -> bool:
        return entity != self._running_entity and self._index_of(entity) >= 0

    def __getitem__(self, entity: int) -> C:
        return self._copy.component_at(self._place_of(entity))

    def __iter__(self) -> Iterator[tuple[int, Array, C]]:
        return self._visit(self._snapshot.place_of_index.tolist())

    def __len__(self) -> int:
        count = len(self._snapshot.entities)
        return count - 1 if self._index_of(self._running_entity) >= 0 else count

    def _nearest_where(
        self,
        point: Vector,
        radius: float,
        where: Callable[[C], object] | None,
        exclude: Container[int | None],
    ) -> int:
        require(where is None or callable(where), NOT_A_FILTER)
        tree = self._snapshot.tree
        entities = self._snapshot.entity_at_place

        def accepts(place: int) -> object:
            entity = entities.item(place)
            if entity == self._running_entity or entity in exclude:
                return False
            return where is None or where(self._copy.component_at(place))

        place = neighbours.nearest_accepted(tree, vec.of(point, "point"), radius, accepts)
        return 0 if place < 0 else int(entities[place])

    def _visit(self, places: list[int]) -> Iterator[tuple[int, Array, C]]:
        for place in places:
            entity = self._snapshot.entity_at_place.item(place)
            if entity != self._running_entity:
                yield entity, self._copy.positions[place], self._copy.component_at(place)

    def _index_of(self, entity: int | None) -> int:
        """-1 if the entity is not in the snapshot."""
        entities = self._snapshot.entities
        index = int(entities.searchsorted(entity or 0))
        return index if index < len(entities) and entities[index] == entity else -1

    def _place_of(self, entity: int) -> int:
        if entity not in self:
            raise not_in_others_error(self._snapshot.table.cls, entity, self._running_entity)
        return int(self._snapshot.place_of_index[self._index_of(entity)])


def not_in_others_error(cls: type, entity: int | None, running_entity: int) -> EngineError:
    if entity == running_entity:
        return EngineError(f"entity {entity} is the one that is running, and Others has only the others")
    problem = f"entity {entity} has no {cls.__name__}, or is gone" if entity else f"{entity} is no entity"
    return EngineError(f"{problem}; check first with `if entity in others`")


def no_position_error(entity: int) -> EngineError:
    return EngineError(f"entity {entity} has no position; give it a Transform")


class OthersCopy(Generic[C]):
    """A copy of everything in a snapshot, since Python code can't say beforehand what it will read."""

    def __init__(self, snapshot: OthersSnapshot, duplicate: Callable[[object], object], sums: Sums) -> None:
        table = snapshot.table
        self.snapshot = snapshot
        self._sums = sums
        self._index_at_place = snapshot.tree.order  # first, since asking for the tree decides the places
        self.positions = vec.read_only(snapshot.positions.copy())
        self._column_table = table if isinstance(table, ColumnTable) else None
        self._columns: dict[str, Array] = {}
        """A column component's fields, by place."""
        self._objects: list[object] = []
        """Plain components, by index."""
        if self._column_table is not None:
            self._columns = {
                name: vec.read_only(snapshot.column(name)) for name in self._column_table.columns
            }
        else:
            self._objects = [duplicate(table.objects[entity]) for entity in snapshot.entities.tolist()]

    def component_at(self, place: int) -> C:
        """A read-only proxy that behaves as the component does."""
        table = self._column_table
        proxy: object
        if table is None:
            proxy = ObjectProxy(self._objects[self._index_at_place[place]], Guard(None), "other")
        else:
            slot = table.slot_at[self.snapshot.row_at_place[place]]
            read_field = partial(self._read_field, table, place=place)
            proxy = ColumnComponentProxy(table, slot, read_field, self._sums)
        return cast(C, proxy)

    def _read_field(self, table: ColumnTable, name: str, place: int) -> object:
        stored = self._columns[name][place]
        if name in table.pools:
            return table.pools[name].values[stored]
        if table.columns[name].is_entity:
            entity = int(stored)
            return entity if table.owner.rows.directory.row_of(entity) else None
        return stored if stored.ndim else stored.item()
