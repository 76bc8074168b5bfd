"""Tables: lists, tuples and dicts of records, which a system indexes at run time.

A *column* is an origin whose object is a list, such as every entry of a table, or one field of each. A value
is a column and an index. Only the fields that the code reads become columns, and those are packed before each
run. So neither the code nor the count of its inputs grows with the table, and edits need no compiling.
"""

import enum
import inspect
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from operator import attrgetter, itemgetter
from types import ModuleType
from typing import ClassVar, TypeAlias

import numpy as np

from engine.compiler import literals, numbers, packing
from engine.compiler.array_slices import why_read_only
from engine.compiler.class_members import is_fixed, no_attribute, watch_member
from engine.compiler.code import Reg, whole
from engine.compiler.dict_keys import MISSING, key_position
from engine.compiler.input_arrays import array_or_vector, check_dtype
from engine.compiler.inputs import Getter, InputOrigin, identity
from engine.compiler.loops import iterate, make_zip
from engine.compiler.operators import flag
from engine.compiler.packing import COLLECTIONS, LONGEST_FIXED_ROW, MOST_ITEMS, FailedRead
from engine.compiler.phi import cases, for_each_option
from engine.compiler.sequences import RunTimeMapping, RunTimeSequence
from engine.compiler.subscripts import item
from engine.compiler.translation import Replacement, Translation, error
from engine.compiler.values import (
    NONE,
    Choice,
    CompileError,
    Const,
    DeferredCall,
    IteratorValue,
    Method,
    Number,
    PythonObject,
    Tuple,
    Value,
    Vector,
    is_number,
)

_Fetch: TypeAlias = Callable[[Translation, str, InputOrigin, Hashable, Getter], Value]
"""The type of `globals.fetch`."""

_DEEPEST_FIELD = 12
"""Each link that a loop follows from entry to entry makes a new column, so a ring of them must be refused."""


def is_table(collection: PythonObject) -> bool:
    """Whether a list, a tuple or a dict holds only records, or has too many items to fetch one by one."""
    if type(collection) not in COLLECTIONS and not isinstance(collection, Mapping):
        return False
    is_set = isinstance(collection, set | frozenset)
    return len(collection) > MOST_ITEMS or (not is_set and _holds_records(collection))


def _holds_records(value: PythonObject) -> bool:
    """Whether it is a game's record, or holds some and nothing else, in collections of any depth."""
    if isinstance(value, Mapping):
        value = [*value.values()]
    if type(value) in COLLECTIONS:
        filled = [each for each in value if each is not None and not _is_empty_collection(each)]
        return bool(filled) and all(map(_holds_records, filled))
    cls = type(value)
    is_record = packing.is_plain_dataclass(cls) or hasattr(cls, "_fields")
    return is_record and not is_fixed(cls.__module__)


def _is_empty_collection(value: PythonObject) -> bool:
    return type(value) in (*COLLECTIONS, dict) and not value


@dataclass(frozen=True, eq=False)
class _OutermostTable(Value):
    """A table that is not part of another."""

    source: InputOrigin
    fetch: _Fetch

    def constant_entry(self, builder: Translation, key: Value) -> Value | None:
        """An entry that a constant picks is fetched by itself, like any other global."""
        if not isinstance(key, Const):
            return None
        table = self.source.sample
        if isinstance(table, Mapping):
            is_there = key.value in table
        else:
            count = len(table) if isinstance(table, list | tuple) else 0
            is_there = isinstance(key.value, int) and -count <= key.value < count
        if not is_there or isinstance(table[key.value], tuple):  # A tuple must mix with the other entries.
            return None
        name = f"{self.source.name}[...]"
        return self.fetch(builder, name, self.source, ("item", key.value), itemgetter(key.value))


def table_of(builder: Translation, source: InputOrigin, fetch: _Fetch) -> Value:
    """The source's object `is_table`."""
    outermost = _OutermostTable(source, fetch)
    column = builder.inputs.source(source.name, source, "table", lambda table: [table])
    if isinstance(source.sample, Mapping):
        return TableDict(column, whole(0), outermost)
    return _sequence(builder, column, whole(0), "items", packing.joined, outermost)


# The value of one object in a column


def _derived(builder: Translation, column: InputOrigin, key: Hashable, step: Getter) -> InputOrigin:
    return builder.inputs.source(column.name, column, key, step)


def _assumed(builder: Translation, column: InputOrigin, key: Hashable, step: Getter) -> PythonObject:
    """What `step` gets from a column, which is then built into the code."""
    origin = _derived(builder, column, key, step)
    origin.look = identity
    return origin.sample


def _value_at(builder: Translation, column: InputOrigin, index: Reg) -> Value:
    """The code branches if the column's objects are of several kinds, such as ints, floats and None."""
    groups = _derived(builder, column, "groups", packing.grouped)
    groups.look = attrgetter("kinds")
    count = len(groups.sample.kinds)
    if count == 0:
        builder.fail(error(IndexError, "there are no items to index"))
    members = [_derived(builder, groups, number, _members_getter(number)) for number in range(count)]
    if count == 1:
        return _value_in_group(builder, members[0], index)
    places = builder.offset(
        "[2 x i64]", builder.inputs.word("places", "ptr", attrgetter("places"), groups), index
    )
    position = builder.load("i64", places, 1)
    branches = [partial(_value_in_group, builder, group, position) for group in members]
    for group in members:
        if isinstance(group.sample[0], np.ndarray):
            check_dtype(group.name, group.sample[0].dtype)
    try:
        return cases(builder, builder.load("i64", places), branches)
    except CompileError:
        names = " and ".join(dict.fromkeys(type(group.sample[0]).__name__ for group in members))
        raise CompileError(
            f"{column.name} differs too much between entries, where it holds {names}; "
            "give them all one kind of value, such as a number, a text or a vector of one length, or None"
        ) from None


def _members_getter(number: int) -> Getter:
    return lambda groups: groups.members[number]


def _value_in_group(builder: Translation, column: InputOrigin, index: Reg) -> Value:
    """The column's objects are all of one kind."""
    sample = column.sample[0]
    if sample is None:
        return NONE
    if isinstance(sample, FailedRead):
        builder.fail(DeferredCall(attrgetter("exception"), (_passed_on(column, index),)))
    if isinstance(sample, enum.Enum) and not isinstance(sample, enum.Flag):
        return _choice(builder, column, index, tuple(type(sample)))
    if is_number(sample) and not isinstance(sample, enum.Enum):
        cls = numbers.class_of(sample)
        data = builder.inputs.word("numbers", "ptr", lambda objects: np.array(objects, cls), column)
        return numbers.load(builder, cls, data, index)
    if isinstance(sample, np.ndarray):
        return _array(builder, column, index)
    if isinstance(sample, Mapping):
        return TableDict(column, index)
    if type(sample) in COLLECTIONS:
        length = (
            None
            if _holds_records(column.sample)
            else _assumed(builder, column, "short", packing.short_tuple_length)
        )
        if length is None:
            return _sequence(builder, column, index, "items", packing.joined)
        return _tuple(builder, column, index, length, tuple)
    if isinstance(sample, str | enum.Enum | ModuleType | type) or inspect.isroutine(sample):
        return _choice(builder, column, index, _assumed(builder, column, "options", packing.distinct))
    entry = TableEntry(column, index)
    if isinstance(sample, tuple):
        # As a tuple it mixes with other tuples and with vectors, but every field is packed for each run.
        is_point = len(sample) <= LONGEST_FIXED_ROW and all(map(is_number, sample))
        if is_point or len(column.sample) <= MOST_ITEMS:
            return entry.as_tuple(builder)
    return entry


def _choice(builder: Translation, column: InputOrigin, index: Reg, options: tuple[object, ...]) -> Value:
    if len(options) == 1:
        return Const(options[0])
    positions = builder.inputs.word("positions", "ptr", partial(packing.positions_in, options), column)
    return Choice(builder.load("i64", positions, index), options)


def _array(builder: Translation, column: InputOrigin, index: Reg) -> Value:
    """Vectors are copied side by side. Longer arrays stay where they are."""
    sample = column.sample[0]
    cls = sample.dtype.type
    check_dtype(column.name, sample.dtype)
    if sample.ndim == 0:
        return _field(builder, column, index, column.name, "only", itemgetter(()))
    has_fixed_rows = 0 < sample.shape[-1] <= LONGEST_FIXED_ROW
    if sample.ndim == 1 and has_fixed_rows:
        rows = builder.inputs.word("rows", "ptr", lambda arrays: np.array(arrays), column)
        pointer = builder.offset(f"[{len(sample)} x {numbers.stored_as(cls)}]", rows, index)
        return Vector(pointer, whole(0), len(sample), cls, why_read_only(column.name))

    arrays = builder.inputs.word("arrays", "ptr", packing.array_of_arrays, column)
    data_field = builder.offset("i8", builder.load("ptr", arrays, index), object.__basicsize__)
    shapes = builder.inputs.word(
        "shapes", "ptr", lambda arrays: np.array([each.shape for each in arrays], np.int64), column
    )
    lengths = builder.offset(f"[{sample.ndim} x i64]", shapes, index)
    shape: list[Value] = [Number(builder.load("i64", lengths, axis), int) for axis in range(sample.ndim)]
    if has_fixed_rows:
        shape[-1] = Const(sample.shape[-1])
    return array_or_vector(builder.load("ptr", data_field), tuple(shape), cls, column.name)


def _tuple(builder: Translation, column: InputOrigin, index: Reg, length: int, cls: type) -> Tuple:
    fields = getattr(cls, "_fields", None)
    items = []
    for position in range(length):
        name = f"{column.name}.{fields[position]}" if fields else f"{column.name}[{position}]"
        items.append(_field(builder, column, index, name, position, itemgetter(position)))
    return Tuple(tuple(items), cls)


def _field(
    builder: Translation, column: InputOrigin, index: Reg, name: str, key: Hashable, read: Getter
) -> Value:
    """What `read` gets from one of a column's objects."""
    fields = builder.inputs.source(name, column, ("field", key), partial(packing.read_each, read=read))
    return _value_at(builder, fields, index)


def _sequence(
    builder: Translation,
    column: InputOrigin,
    index: Reg,
    key: str,
    join: Getter,
    outermost: _OutermostTable | None = None,
) -> "TableList":
    """The items that `join` finds in one of a column's collections."""
    items = builder.inputs.source(f"{column.name}[...]", column, key, join)
    starts = builder.inputs.word("starts", "ptr", packing.starts_of, column)
    start = builder.load("i64", starts, index)
    size = builder.op("sub", builder.load("i64", starts, builder.op("add", index, 1)), start)
    return TableList(column, index, items, start, size, outermost)


def _passed_on(column: InputOrigin, index: Reg) -> Value:
    """One of a column's objects itself, for an event or an exception."""
    column.is_passed_on = True

    def latest_at(position: int) -> object:
        objects: PythonObject = column.latest
        return objects[position]

    return DeferredCall(latest_at, (Number(index, int),))


# Entries, and the collections that hold them


@dataclass(frozen=True, eq=False)
class TableEntry(Value):
    """One of a column's objects, such as a dataclass. Its properties are read before each run."""

    column: InputOrigin
    index: Reg
    is_object: ClassVar[bool] = True

    def __str__(self) -> str:
        return self.column.name

    def attribute(self, builder: Translation, name: str) -> Value:
        entries = self.column.sample
        if name == "__bool__":
            return _field(builder, self.column, self.index, self.column.name, name, bool)
        members = [inspect.getattr_static(cls, name, None) for cls in packing.classes_of(entries)]
        is_hidden = any(name in getattr(each, "__dict__", ()) for each in entries)
        if any(map(inspect.isfunction, members)) and not is_hidden:
            return self._method(builder, name)
        if all(member is None for member in members) and not any(hasattr(each, name) for each in entries):
            raise no_attribute(self, name, dir(entries[0]))
        path = f"{self}.{name}"
        if path.count(".") > _DEEPEST_FIELD:
            raise CompileError(
                "this follows the links between a table's entries with no end; "
                "link them by their keys, as in KINDS[kind.next]"
            )
        read = partial(packing.attribute_of_each, name=name)
        return _value_at(builder, builder.inputs.source(path, self.column, ("field", name), read), self.index)

    def _method(self, builder: Translation, name: str) -> Value:
        """Each class among the entries may have its own."""
        classes = _assumed(builder, self.column, "classes", packing.classes_of)

        def method_of(cls: Value) -> Value:
            assert isinstance(cls, Const)
            watch_member(builder, cls.value, name)
            member = inspect.getattr_static(cls.value, name, None)
            if not inspect.isfunction(member):
                builder.fail(error(AttributeError, f"a {cls} has no method {name!r}"))
            return Method(member, self)

        if len(classes) == 1:
            return method_of(Const(classes[0]))
        return for_each_option(
            builder, _field(builder, self.column, self.index, str(self), type, type), method_of
        )

    def assign(self, builder: Translation, name: str, value: Value) -> None:
        raise CompileError(
            f"{self} is read-only in a compiled system, since entities share it; "
            "keep what changes in a component, or change it in a plain system"
        )

    def equals(self, builder: Translation, value: Value) -> Value:
        if value is NONE:
            return Const(False)
        if isinstance(value, Const):
            other = value.value
            return _field(
                builder, self.column, self.index, str(self), ("==", other), lambda entry: entry == other
            )
        raise CompileError(f"{self} can't be compared with {value}; compare their keys, or a field of each")

    def portable(self, builder: Translation) -> Value:
        return _passed_on(self.column, self.index)

    def by_itself(self, builder: Translation, fetch: _Fetch) -> Value:
        """The entry as an input of its own. That takes a branch for each, so their count is built in."""
        count = _assumed(builder, self.column, "count", len)
        branches = []
        for position in range(count):
            branches.append(partial(fetch, builder, str(self), self.column, position, itemgetter(position)))
        return cases(builder, self.index, branches)

    def as_tuple(self, builder: Translation) -> Tuple:
        """A named tuple's fields."""
        sample = self.column.sample[0]
        if not hasattr(sample, "_fields"):
            raise CompileError(
                f"{self} is a {type(sample).__name__}, which has no items here; read its fields"
            )
        return _tuple(builder, self.column, self.index, len(sample), type(sample))

    def elements(self, builder: Translation) -> list[Value]:
        return list(self.as_tuple(builder).items)

    def length(self, builder: Translation) -> Value:
        return Const(len(self.elements(builder)))

    def item(self, builder: Translation, index: Value) -> Value:
        return item(builder, self.as_tuple(builder), index)

    def iterate(self, builder: Translation) -> IteratorValue:
        return iterate(builder, self.as_tuple(builder))


@dataclass(frozen=True, eq=False)
class TableList(RunTimeSequence):
    """A list, a tuple or a set in a column, or the keys or values of a dict in one."""

    column: InputOrigin
    index: Reg
    items: InputOrigin
    """The items of all the column's collections, one after another."""
    start: Reg
    size: Reg
    outermost: _OutermostTable | None

    def __str__(self) -> str:
        return f"the table {self.column.name}"

    def length(self, builder: Translation) -> Value:
        return Number(self.size, int)

    def item_at(self, builder: Translation, position: Reg) -> Value:
        return _value_at(builder, self.items, builder.op("add", self.start, position))

    def item(self, builder: Translation, index: Value) -> Value:
        entry = self.outermost.constant_entry(builder, index) if self.outermost else None
        return entry or super().item(builder, index)

    def elements(self, builder: Translation) -> list[Value]:
        """Short ones of one length can be used whole. That length is then built into the code."""
        length = packing.shared_length(self.column.sample)
        if length is None or length > MOST_ITEMS:
            return super().elements(builder)
        _assumed(builder, self.column, "length", packing.shared_length)
        return [self.item(builder, Const(position)) for position in range(length)]

    def portable(self, builder: Translation) -> Value:
        if isinstance(self.column.sample[0], Mapping):
            return super().portable(builder)
        return _passed_on(self.column, self.index)


@dataclass(frozen=True, eq=False)
class TableDict(RunTimeMapping):
    """A dict in a column. The keys that any of the column's dicts has are built into the code."""

    column: InputOrigin
    index: Reg
    outermost: _OutermostTable | None = None

    def __str__(self) -> str:
        return f"the table {self.column.name}"

    def key_list(self, builder: Translation) -> TableList:
        return _sequence(builder, self.column, self.index, "keys", packing.joined)

    def value_list(self, builder: Translation) -> TableList:
        return _sequence(builder, self.column, self.index, "values", packing.joined_values)

    def attribute(self, builder: Translation, name: str) -> Value:
        if name == "__bool__":
            return self.length(builder)
        if name not in _DICT_METHODS:
            raise CompileError(
                f"{self} is read-only in a compiled system, and has no .{name}; change it in a plain system"
            )
        return Method(_DICT_METHODS[name], self, writes_code=True)

    def contains(self, builder: Translation, value: Value) -> Value:
        return flag(builder.op("icmp ne", self._position_of(builder, value), MISSING))

    def item(self, builder: Translation, index: Value) -> Value:
        entry = self.outermost.constant_entry(builder, index) if self.outermost else None
        if entry is not None:
            return entry
        position = self._position_of(builder, index)
        builder.fail_if(builder.op("icmp eq", position, MISSING), DeferredCall(KeyError, (index,)))
        return _value_at(builder, self.value_list(builder).items, position)

    def portable(self, builder: Translation) -> Value:
        return _passed_on(self.column, self.index)

    def _position_of(self, builder: Translation, key: Value) -> Reg:
        """Where a key's value is among those of all the column's dicts, or MISSING."""
        keys = _assumed(builder, self.column, "all keys", packing.all_keys)
        if not keys:
            return whole(MISSING)
        number = key_position(builder, keys, key)
        is_unknown = builder.op("icmp eq", number, MISSING)
        positions = builder.inputs.word("positions", "ptr", packing.value_positions, self.column)
        row = builder.offset(f"[{len(keys)} x i64]", positions, self.index)
        position = builder.load("i64", row, builder.select(is_unknown, whole(0), number))
        return builder.select(is_unknown, whole(MISSING), position)


def _keys(builder: Translation, table: TableDict) -> Value:
    return table.key_list(builder)


def _values(builder: Translation, table: TableDict) -> Value:
    return table.value_list(builder)


def _items(builder: Translation, table: TableDict) -> Value:
    return make_zip(builder, table.key_list(builder), table.value_list(builder))


_DICT_METHODS: dict[str, Replacement] = {
    "get": literals.get,
    "keys": _keys,
    "values": _values,
    "items": _items,
}
