"""Sums in compiled code: `+=` and `-=` on another entity's field, or on a number or an array of a resource.

The load that begins such a statement gives a SummandValue. Adding to that appends a record to its
destination's buffer, and gives SUMMED, whose store does nothing. `each.sums` describes the records.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from engine.compiler import arithmetic, loops, numbers, operators, subscripts, vectors
from engine.compiler.array_slices import ArraySlice, axis_indices
from engine.compiler.buffers import APPEND_FUNCTION, WORDS_PER_BUFFER
from engine.compiler.code import NULL, Reg, whole
from engine.compiler.globals import InputObject
from engine.compiler.input_arrays import InputArray
from engine.compiler.inputs import InputOrigin
from engine.compiler.interpreter import Interpreter
from engine.compiler.phi import present, split_eithers
from engine.compiler.slices import as_slice
from engine.compiler.slicing import item_or_slice
from engine.compiler.unification import alternatives, is_numeric
from engine.compiler.values import (
    CompileError,
    Const,
    DictValue,
    Either,
    Number,
    PythonFunction,
    Tuple,
    Value,
    Vector,
)
from engine.ecs.each.codegen.components import ComponentValue
from engine.ecs.each.codegen.program import SumDestination, buffer_places
from engine.ecs.each.codegen.resource_reads import ResourceReads
from engine.ecs.each.codegen.storage import ComponentStorage, slots_by_row
from engine.ecs.each.summands import ONLY_SUMS
from engine.ecs.each.sums import (
    Undo,
    add_to_array,
    add_to_attribute,
    add_to_column,
    add_to_item,
    add_to_list,
    no_floats_message,
    no_numbers_message,
)

SUMMED = Const(object())


@dataclass(frozen=True, eq=False)
class SummandValue(Value):
    """A shared number or vector that is about to be added to."""

    buffer: Reg
    cells: tuple[Reg, ...]
    """The flat index of each of its numbers in the destination."""
    name: str
    takes_floats: bool
    is_object: ClassVar[bool] = True

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False)
class _ArraySummand(Value):
    """A resource's array, or a part of one, whose size is known only at run time."""

    array: Value
    source: InputOrigin | None
    """The whole array's origin. It keeps the summands of two arrays apart where paths meet."""
    is_object: ClassVar[bool] = True

    def __str__(self) -> str:
        return str(self.array)


class SumWriter:
    """Writes the sums of one system, and lists their destinations."""

    def __init__(self, builder: Interpreter) -> None:
        self.destinations: list[SumDestination] = []
        self.reads = ResourceReads(builder)
        self.snapshots: list[ComponentStorage] = []
        """The storages behind its Others."""
        self._builder = builder

    # The load

    def attribute_to_update(self, name: str, owner: Value) -> Value:
        return self.reads.for_each_object(owner, partial(self._attribute_to_update, name))

    def item_to_update(self, index: Value, container: Value) -> Value:
        return self.reads.for_each_origin(container, partial(self._item_to_update, index))

    def _attribute_to_update(self, name: str, owner: Value) -> Value:
        builder = self._builder
        value = builder.attribute(owner, name)
        if isinstance(owner, ComponentValue) and owner.storage.is_snapshot:
            return self._field_summand(owner, name) or value
        if isinstance(owner, InputObject) and self.reads.is_in_resource(owner.source):
            if _is_plain_number(value):
                return self._number_summand(add_to_attribute, owner.source, name, f"{owner}.{name}")
            return self._traced(value)
        return value

    def _item_to_update(self, index: Value, container: Value) -> Value:
        builder = self._builder
        if isinstance(index, Either):
            return split_eithers(builder, [index], partial(self._item_to_update, container=container))
        if isinstance(container, DictValue):
            return subscripts.item(builder, self._with_summands(container), index)
        if isinstance(container, Tuple):
            return self._item_of_short_list(container, index)
        if isinstance(container, InputArray) and any(map(as_slice, axis_indices(container, index))):
            container = container.as_slice(builder)
        if isinstance(container, ArraySlice):
            return self._part_of_slice(container, index)
        return self._traced(item_or_slice(builder, container, index))

    def _part_of_slice(self, array: ArraySlice, index: Value) -> Value:
        """Reading a short row copies it, so the addresses of its numbers are taken from the view."""
        builder = self._builder
        part = array.cut(builder, index)
        row = [part.load(builder, [whole(position)]) for position in range(part.vector_size)]
        summand = self._summand_at([builder.addresses[number] for number in row]) if row else None
        return summand or self._traced(array.item(builder, index))

    def _item_of_short_list(self, items: Tuple, index: Value) -> Value:
        """A short row of a list of numbers has an address. A list of arrays has their own."""
        builder = self._builder
        if items.cls is not list:
            return subscripts.item(builder, items, index)
        if items not in builder.addresses:
            return self.reads.for_each_item(items, index, self._traced_if_array)
        position = subscripts.sequence_index(builder, index, Const(len(items.items)))
        address = builder.offset("i64", builder.addresses[items], position)
        return self._summand_at([address]) or subscripts.item(builder, items, index)

    def _with_summands(self, table: DictValue) -> DictValue:
        """A resource's dict, with a summand in place of each number. Any other dict stays as it is."""
        items = []
        for key, item in zip(table.keys, table.items, strict=True):
            source = self._builder.inputs.source_of(item.reg) if isinstance(item, Number) else None
            owner = source.parent if source else None
            is_its_own = owner and isinstance(owner.sample, dict) and tuple(owner.sample) == table.keys
            if owner and is_its_own and self.reads.is_in_resource(owner):
                items.append(self._number_summand(add_to_item, owner, key, owner.name))
            else:
                items.append(self._traced_if_array(item))
        return replace(table, items=tuple(items))

    def _traced_if_array(self, value: Value) -> Value:
        return value if is_numeric(value) else self._traced(value)

    def _traced(self, value: Value) -> Value:
        """A summand, if the value was read from shared memory, and otherwise the value itself."""
        builder = self._builder
        if isinstance(value, Vector):
            if self._destination_at(builder.base_of(value.pointer)) is None:
                return value
            indices = [vectors.unsliced_index(builder, value, index) for index in range(value.size)]
            item_type = numbers.stored_as(value.cls)
            return self._summand_at([builder.offset(item_type, value.pointer, i) for i in indices]) or value
        if value in builder.addresses and is_numeric(value):
            return self._summand_at([builder.addresses[value]]) or value
        pointer = getattr(value, "pointer", None)
        if pointer and self._destination_at(builder.base_of(pointer)):
            return _ArraySummand(value, builder.inputs.source_of(builder.base_of(pointer)))
        return value

    def _summand_at(self, addresses: list[Reg]) -> SummandValue | None:
        builder = self._builder
        base = builder.base_of(addresses[0])
        found = self._destination_at(base)
        if found is None:
            return None
        destination, dtype, name = found
        start = builder.cast("ptrtoint", base, "i64")
        cells = []
        for address in addresses:
            offset = builder.op("sub", builder.cast("ptrtoint", address, "i64"), start)
            cells.append(builder.op("ashr", offset, dtype.itemsize.bit_length() - 1))
        if destination.table:
            cells = self._cells_by_slot(destination, cells)
        return self._summand(destination, cells, name, None if destination.add is add_to_list else dtype)

    def _field_summand(self, component: ComponentValue, name: str) -> SummandValue | None:
        table = component.storage.column_table
        column = table.columns.get(name)
        if column is None or column.pooled or column.is_entity:
            return None
        builder = self._builder
        width = column.shape[0] if column.shape else 1
        first = builder.op("mul", self._slot_at(component.storage, component.slot), width)
        cells = [builder.op("add", first, lane) for lane in range(width)]
        destination = SumDestination(add_to_column, None, table, name)
        return self._summand(destination, cells, f"{table.cls.__name__}.{name}", np.dtype(column.dtype))

    def _number_summand(self, add: Callable[..., Undo], owner: InputOrigin, key: object, name: str) -> Value:
        return self._summand(SumDestination(add, owner, None, key), [whole(0)], name, None)

    def _summand(
        self, destination: SumDestination, cells: list[Reg], name: str, dtype: np.dtype[np.generic] | None
    ) -> SummandValue:
        """`dtype` is None for Python's own numbers, which take any amount."""
        if dtype is not None and dtype.kind not in "iuf":
            raise CompileError(no_numbers_message(name))
        if destination not in self.destinations:
            self.destinations.append(destination)
        if destination.source:
            destination.source.is_passed_on = True
        takes_floats = dtype is None or dtype.kind == "f"
        buffer, cells = self._placed(destination, cells)
        return SummandValue(buffer, tuple(cells), name, takes_floats)

    def _placed(self, destination: SumDestination, cells: list[Reg]) -> tuple[Reg, list[Reg]]:
        """Its buffer, and its flat indices there. If it may share a buffer, each run looks them up."""
        builder = self._builder
        index = self.destinations.index(destination)
        earlier_parts = [each.part for each in self.destinations[:index] if each.source]
        if destination.table or destination.part not in earlier_parts:
            return whole(index + 1), cells
        places = builder.inputs.word("buffer places", "ptr", partial(buffer_places, self.destinations))
        first_cell = builder.load("i64", places, 2 * index + 1)
        return builder.load("i64", places, 2 * index), [builder.op("add", cell, first_cell) for cell in cells]

    # Finding destinations

    def _destination_at(self, base: Reg) -> tuple[SumDestination, np.dtype[np.generic], str] | None:
        """The destination, dtype and name of the input that starts at an address, if it takes sums."""
        for storage in self.snapshots:
            for name, pointer in storage.copied_columns.items():
                if pointer == base:
                    table = storage.column_table
                    destination = SumDestination(add_to_column, None, table, name)
                    return destination, np.dtype(table.columns[name].dtype), f"{table.cls.__name__}.{name}"
        source = self._builder.inputs.source_of(base)
        if source is None:
            return None
        if isinstance(source.sample, np.ndarray) and self.reads.is_in_resource(source):
            return SumDestination(add_to_array, source, None, source.name), source.sample.dtype, source.name
        items = source.parent  # a list of numbers is read through a packed copy
        is_packed = hasattr(source.sample, "numbers")
        if is_packed and items and isinstance(items.sample, list) and self.reads.is_in_resource(items):
            if set(source.sample.layout.classes) == {(bool,)}:
                raise CompileError(no_numbers_message(items.name))
            destination = SumDestination(add_to_list, items, None, items.name)
            return destination, source.sample.numbers.dtype, items.name
        return None

    def _cells_by_slot(self, destination: SumDestination, cells: list[Reg]) -> list[Reg]:
        """From flat indices in a snapshot's copy of a column, to those in the column itself."""
        builder = self._builder
        storage = next(each for each in self.snapshots if each.table is destination.table)
        (width,) = storage.column_table.columns[str(destination.key)].shape or (1,)
        place = builder.op("udiv", cells[0], width)
        shift = builder.op("mul", builder.op("sub", self._slot_at(storage, place), place), width)
        return [builder.op("add", cell, shift) for cell in cells]

    def _slot_at(self, storage: ComponentStorage, place: Reg) -> Reg:
        if not storage.is_by_place:
            return place
        builder = self._builder
        rows = builder.inputs.word(
            "row_at_place", "ptr", operator.attrgetter("row_at_place"), storage.snapshot(builder)
        )
        return builder.load_index(slots_by_row(builder, storage.table), builder.load_index(rows, place))

    # The addition

    def in_place(self, function: PythonFunction, target: Value, amount: Value) -> Value:
        builder = self._builder
        if not any(isinstance(option, SummandValue | _ArraySummand) for option in alternatives(target)):
            return operators.in_place(builder, function, target, amount)
        if function not in (operator.add, operator.sub):
            raise CompileError(f"can't change {target} in this way: {ONLY_SUMS}")
        amount = operators.as_vector(builder, present(builder, amount))
        return split_eithers(builder, [target, amount], partial(self._add, function))

    def _add(self, function: PythonFunction, target: Value, amount: Value) -> Value:
        builder = self._builder
        if isinstance(target, _ArraySummand):
            return self._add_to_each(function, target.array, amount)
        if not isinstance(target, SummandValue):
            raise CompileError("this is shared on one path and not on another; write an `if` for each")
        amounts = operators.numbers_of(builder, amount)
        if len(amounts) == 1:
            amounts *= len(target.cells)
        if len(amounts) != len(target.cells):
            raise CompileError(f"{amount} doesn't fit in {target}")
        for cell, number in zip(target.cells, amounts, strict=True):
            is_float = numbers.is_float(number.cls)
            if is_float and not target.takes_floats:
                raise CompileError(no_floats_message(target.name))
            number = numbers.convert(builder, number, float if is_float else int)
            if function is operator.sub:
                number = arithmetic.unary(builder, operator.neg, number)
            first_word = builder.op("add", builder.op("shl", cell, 1), int(is_float))
            self._append(target.buffer, first_word, number.reg)
        return SUMMED

    def _append(self, buffer: Reg, target: Reg, amount: Reg) -> None:
        """Write the code that adds a record to a buffer."""
        builder = self._builder
        builder.declarations["append"] = APPEND_FUNCTION
        header = builder.offset(f"[{WORDS_PER_BUFFER} x i64]", Reg("ptr", "%notes"), buffer)
        record = builder.invoke("@append", "ptr", header, whole(2))
        builder.leave_unless(builder.op("icmp ne", record, NULL), builder.stop, is_rare=True)
        builder.store(target, record, 0)
        builder.store(amount, record, 1)

    def _add_to_each(self, function: PythonFunction, array: Value, amount: Value) -> Value:
        """Write a loop over an array's first axis."""
        builder = self._builder
        if not is_numeric(amount):
            raise CompileError(f"only one number can be added to all of {array}; loop over its indices")
        indices = loops.count_up_to(builder, array.length(builder))
        head = builder.block()
        done = builder.block()
        builder.jump(head)
        builder.here = head
        has_index, get_index = indices.advance()
        builder.leave_unless(operators.truth(builder, has_index), done)
        if self.in_place(function, self.item_to_update(get_index(), array), amount) is not SUMMED:
            raise CompileError(f"can't tell which array {array} is; write an `if` for each")
        builder.jump(head)
        builder.here = done
        return SUMMED


def _is_plain_number(value: Value) -> bool:
    return isinstance(value, Number) and not numbers.is_bool(value.cls)
