"""The `Others` parameter in compiled code. `OthersSnapshot` explains the words *index* and *place*."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import TypeAlias

import numpy as np

from engine.compiler import numbers, vectors
from engine.compiler.code import FALSE, TRUE, Reg, real, whole
from engine.compiler.input_arrays import InputArray
from engine.compiler.operators import as_float, flag, floats, holds_either
from engine.compiler.phi import as_number, cases
from engine.compiler.translation import Translation
from engine.compiler.unification import alternatives, is_numeric
from engine.compiler.values import (
    NONE,
    CompileError,
    Const,
    DeferredCall,
    IteratorValue,
    Maybe,
    Method,
    Number,
    Tuple,
    Value,
    Vector,
)
from engine.ecs.each.codegen.components import ComponentValue, entity_id
from engine.ecs.each.codegen.filtered_search import NOBODY, FilteredSearch
from engine.ecs.each.codegen.storage import ComponentStorage, row_of, slots_by_row
from engine.ecs.each.others import NOT_A_FILTER, NOT_ENTITIES, no_position_error, not_in_others_error
from engine.errors import suggest
from engine.maths import tree_search
from engine.maths.vec import Array

_POSITION_IS_READ_ONLY = "another entity's position is read-only; work on a .copy()"
_EVERYWHERE = Const(math.inf)

_PlaceWriter: TypeAlias = Callable[[str, str], Reg]
"""It writes the code that gives a loop's next place, and takes two blocks that this code may jump to instead.

The first tries again, and the second ends the loop.
"""


@dataclass(frozen=True, eq=False)
class OthersValue(Value):
    """One entity's Others."""

    running_entity: Reg
    storage: ComponentStorage
    searched_classes: list[type]
    """The components that the system searches by distance. All of its OthersValues add to the same list."""

    def __str__(self) -> str:
        return f"Others[{self.storage.table.cls.__name__}]"

    # What Python code can do with it

    def attribute(self, builder: Translation, name: str) -> Value:
        if name == "__bool__":
            return self.length(builder)
        if name not in _METHODS:
            raise CompileError(f"Others has no {name!r}{suggest(name, _METHODS)}")
        return Method(_METHODS[name], self, writes_code=True)

    def length(self, builder: Translation) -> Value:
        table = self.storage.table
        _, own_slot = self._row_and_slot(builder, self.running_entity)
        left_out = builder.cast("zext", builder.op("icmp ne", own_slot, 0), "i64")
        count = builder.inputs.word((table, "count"), "i64", lambda _: table.count)
        return Number(builder.op("sub", count, left_out), int)

    def contains(self, builder: Translation, value: Value) -> Value:
        entity = entity_id(builder, value).reg
        is_another = builder.op("icmp ne", entity, self.running_entity)
        _, slot = self._row_and_slot(builder, entity)
        return flag(builder.op("and", is_another, builder.op("icmp ne", slot, 0)))

    def item(self, builder: Translation, index: Value) -> Value:
        _, slot_or_place = self.locate(builder, index)
        return ComponentValue(slot_or_place, self.storage)

    def iterate(self, builder: Translation) -> IteratorValue:
        self.storage.go_by_place()
        counter = builder.cell("i64")
        place_of_index = self.array(builder, "place_of_index")
        builder.store(whole(0), counter)

        def write_next_place(again: str, end: str) -> Reg:
            index = builder.load("i64", counter)
            builder.leave_unless(builder.op("icmp slt", index, self.count(builder)), end)
            builder.store(builder.op("add", index, 1), counter)
            return builder.load_index(place_of_index, index)

        return self.loop_over(builder, write_next_place)

    # The steps that those share

    def array(self, builder: Translation, name: str) -> Reg:
        """A pointer to one of the snapshot's arrays."""
        return self._input(builder, name, "ptr")

    def tree_nodes(self, builder: Translation) -> Reg:
        """A pointer to the snapshot's tree. It is read early, since it decides the order of the arrays."""
        self.storage.go_by_place()
        self.searched_classes.append(self.storage.table.cls)
        return self._input(builder, "tree.nodes", "ptr", early=True)

    def kernel_pointer(self, builder: Translation, name: str) -> str:
        """A pointer to one of `tree_search`'s kernels. It is an input, since it differs in every process."""
        return builder.cast("inttoptr", self._input(builder, f"{name}_address", "i64"), "ptr").text

    def index_of(self, builder: Translation, entity: Reg) -> Reg:
        """-1 if the entity is not in the snapshot."""
        lowest_id, shift, start_count = (
            Number(self._input(builder, f"id_buckets.{name}", "i64"), int)
            for name in ("lowest_id", "shift", "starts.size")
        )
        starts = InputArray(self.array(builder, "id_buckets.starts"), (start_count,), np.int64, "starts")
        count = Number(self.count(builder), int)
        entities = InputArray(self.array(builder, "entities"), (count,), np.int64, "entities")
        index = builder.run(_find_index, Number(entity, int), entities, lowest_id, shift, starts)
        return as_number(builder, index).reg

    def locate(self, builder: Translation, value: Value) -> tuple[Reg, Reg]:
        """An entity's row, and its index in the columns. The code raises if it is not one of the others."""
        entity = entity_id(builder, value).reg
        row, slot = self._row_and_slot(builder, entity)
        is_self = builder.op("icmp eq", entity, self.running_entity)
        is_missing = builder.op("icmp eq", slot, 0)
        details = (Const(self.storage.table.cls), value, Number(self.running_entity, int))
        builder.fail_if(builder.op("or", is_self, is_missing), DeferredCall(not_in_others_error, details))
        if self.storage.is_by_place:
            index = self.index_of(builder, entity)
            return row, builder.load_index(self.array(builder, "place_of_index"), index)
        self.storage.go_by_slot()
        return row, slot

    def _row_and_slot(self, builder: Translation, entity: Reg) -> tuple[Reg, Reg]:
        row = row_of(builder, Number(entity, int))
        return row, builder.load_index(slots_by_row(builder, self.storage.table), row)

    def position_at(self, builder: Translation, place: Reg) -> Vector:
        return vectors.view(
            builder, np.float64, 3, self.array(builder, "positions"), place, _POSITION_IS_READ_ONLY
        )

    def loop_over(self, builder: Translation, write_next_place: _PlaceWriter) -> IteratorValue:
        """A loop that gives `(entity, position, component)` for each place but the running entity's."""

        def advance() -> tuple[Value, Callable[[], Value]]:
            again = builder.block()
            end = builder.block()
            joined = builder.block()
            builder.jump(again)

            builder.here = again
            next_place = write_next_place(again, end)
            next_entity = builder.load("i64", self.array(builder, "entity_at_place"), next_place)
            builder.leave_unless(builder.op("icmp ne", next_entity, self.running_entity), again)
            found = builder.here
            builder.jump(joined)

            builder.here = end
            builder.jump(joined)

            builder.here = joined
            place = builder.phi(joined, [(next_place, found), (whole(0), end)])
            entity = builder.phi(joined, [(next_entity, found), (whole(0), end)])
            has_item = builder.phi(joined, [(TRUE, found), (FALSE, end)])

            def write_item() -> Value:
                component = ComponentValue(place, self.storage)
                return Tuple((Number(entity, int), self.position_at(builder, place), component))

            return flag(has_item), write_item

        return IteratorValue(advance)

    def count(self, builder: Translation) -> Reg:
        return self._input(builder, "entities.size", "i64")

    def _input(self, builder: Translation, path: str, llvm_type: str, *, early: bool = False) -> Reg:
        """A number or an array that is read from the snapshot before each run, by its attribute's path."""
        snapshot = self.storage.snapshot(builder)
        return builder.inputs.word(path, llvm_type, attrgetter(path), snapshot, early=early)


def _find_index(entity: int, entities: Array, lowest_id: int, shift: int, starts: Array) -> int:
    """A binary search in the entity's bucket of `IdBuckets`, compiled into the system. -1 if it is absent."""
    if entity < lowest_id:
        return -1
    bucket = (entity - lowest_id) >> shift
    if bucket >= len(starts) - 1:
        return -1
    low = int(starts[bucket])
    high = int(starts[bucket + 1])
    while low < high:
        middle = (low + high) >> 1
        if entities[middle] == entity:
            return middle
        if entities[middle] < entity:
            low = middle + 1
        else:
            high = middle
    return -1


# The methods. Error messages call each by the name of its function here, without the underscore.


def _within(builder: Translation, others: OthersValue, point: Value, radius: Value) -> Value:
    """`tree_search.search` finds places a batch at a time, and the loop goes through each batch."""
    nodes = others.tree_nodes(builder)
    sphere = _sphere(builder, point, radius)
    scratch = builder.cell("i32", tree_search.SCRATCH_SIZE)
    cursor = builder.cell("i64")
    batch_size = builder.cell("i64")
    builder.store(Reg("i32", str(tree_search.NOT_STARTED)), scratch)
    builder.store(whole(0), cursor)
    builder.store(whole(0), batch_size)

    def write_next_place(again: str, end: str) -> Reg:
        position = builder.load("i64", cursor)
        batch_has_more, batch_is_used_up = builder.branch(
            builder.op("icmp slt", position, builder.load("i64", batch_size))
        )

        builder.here = batch_is_used_up
        count = builder.invoke(others.kernel_pointer(builder, "search"), "i64", nodes, *sphere, scratch)
        builder.store(whole(0), cursor)
        builder.store(count, batch_size)
        builder.leave_unless(builder.op("icmp ne", count, 0), end)
        builder.jump(again)

        builder.here = batch_has_more
        builder.store(builder.op("add", position, 1), cursor)
        return builder.load_index(scratch, builder.op("add", position, tree_search.RESULTS))

    return others.loop_over(builder, write_next_place)


def _nearest(
    builder: Translation,
    others: OthersValue,
    point: Value,
    radius: Value = _EVERYWHERE,
    *,
    where: Value = NONE,
    exclude: Value = NOBODY,
) -> Value:
    if isinstance(exclude.inner if isinstance(exclude, Maybe) else exclude, Number | Const):
        raise CompileError(NOT_ENTITIES)
    search = partial(_nearest_where, builder, others, _sphere(builder, point, radius), exclude)
    if not isinstance(where, Maybe):
        return search(where)
    branches = [partial(search, NONE), partial(search, where.inner)]
    return cases(builder, builder.cast("zext", where.present, "i64"), branches)


def _nearest_of_all(builder: Translation, others: OthersValue, sphere: list[Reg]) -> Value:
    nodes = others.tree_nodes(builder)
    excluded = others.index_of(builder, others.running_entity)
    closest = others.kernel_pointer(builder, "closest")
    stack = builder.cell("i32", tree_search.STACK_SIZE)
    index = builder.invoke(closest, "i64", nodes, *sphere, excluded, stack)
    return _entity_or_zero(builder, others.array(builder, "entities"), index)


def _nearest_where(
    builder: Translation, others: OthersValue, sphere: list[Reg], exclude: Value, where: Value
) -> Value:
    if where is NONE:
        if exclude is NOBODY:
            return _nearest_of_all(builder, others, sphere)
    elif isinstance(where, Number | Vector) or (isinstance(where, Const) and not callable(where.value)):
        raise CompileError(NOT_A_FILTER)
    place = FilteredSearch(builder, others, sphere, where, exclude).write()
    return _entity_or_zero(builder, others.array(builder, "entity_at_place"), place)


def _entity_or_zero(builder: Translation, entities: Reg, index: Reg) -> Value:
    """An item of an array of entities, or 0 for a negative index."""
    # To need no branch, this loads either from the array or from a cell that holds 0.
    is_found = builder.op("icmp sge", index, 0)
    no_entity = builder.cell("i64")
    builder.store(whole(0), no_entity)
    entity = builder.offset("i64", entities, index)
    return Number(builder.load("i64", builder.select(is_found, entity, no_entity)), int)


def _position(builder: Translation, others: OthersValue, entity: Value) -> Value:
    row, place = others.locate(builder, entity)
    if others.storage.is_by_place:
        position = others.position_at(builder, place)
    else:
        positions = others.storage.positions_by_row(builder)
        position = vectors.view(builder, np.float64, 3, positions, row, _POSITION_IS_READ_ONLY)
    is_nan = builder.op("fcmp uno", builder.load("double", position.pointer), real(0.0))
    builder.fail_if(is_nan, DeferredCall(no_position_error, (entity,)))
    return position


_METHODS: dict[str, Callable[..., Value]] = {"within": _within, "nearest": _nearest, "position": _position}
SEARCHES = (_within, _nearest)


def as_search_argument(builder: Translation, value: Value) -> Value:
    """A radius or a point whose class differs from path to path, as floats. Anything else stays as it is."""
    if not holds_either(value):
        return value
    either = value.inner if isinstance(value, Maybe) else value
    if is_numeric(either):
        return as_float(builder, value)
    if isinstance(alternatives(either)[0], Vector | Tuple):
        return Tuple(tuple(floats(builder, value)))
    return value


def _sphere(builder: Translation, point: Value, radius: Value) -> list[Reg]:
    """The x, y, z and radius of a search, as floats."""
    x, y, z = floats(builder, point, 3)
    size = numbers.convert(builder, as_number(builder, radius), float)
    return [x.reg, y.reg, z.reg, size.reg]
