"""Reading and setting `container[index]`."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from engine.compiler import numbers, vectors
from engine.compiler.array_values import ArrayValue
from engine.compiler.code import Reg, whole
from engine.compiler.dict_keys import key_position
from engine.compiler.operators import as_vector, container_of, is_matrix, numbers_of, unchangeable
from engine.compiler.phi import as_number, cases, for_each_option, present, split_eithers
from engine.compiler.slices import RunTimeSlice
from engine.compiler.translation import MAX_VECTOR_SIZE, Translation, error
from engine.compiler.unification import choices_of
from engine.compiler.values import (
    NONE,
    Choice,
    CompileError,
    Const,
    DeferredCall,
    DictValue,
    Either,
    Maybe,
    Number,
    Tuple,
    Value,
    Vector,
)

# Indices


def sequence_index(builder: Translation, index: Value, length: Value) -> Reg:
    """Write the check that an index is in range, and return it counted from the start."""
    number = as_number(builder, index)
    size = as_number(builder, length).reg
    if numbers.is_float(number.cls):
        raise CompileError("an index must be a whole number, and this is a float; put int() around it")
    out_of_range = error(IndexError, "index {} is out of range for {} items", number, length)
    if isinstance(index, Const) and isinstance(length, Const):
        if not -length.value <= index.value < length.value:
            builder.fail(out_of_range)
        return whole(index.value % length.value)
    position = numbers.convert(builder, number, int).reg
    if not builder.is_kernel:
        is_negative = builder.op("icmp slt", position, 0)
        position = builder.select(is_negative, builder.op("add", position, size), position)
    builder.check_index(builder.op("icmp uge", position, size), out_of_range)
    return position


def array_index(builder: Translation, index: Value, length: Value) -> Reg:
    """`sequence_index`, for a numpy array."""
    if numbers.is_bool(as_number(builder, index).cls):
        raise CompileError("numpy takes true or false as a mask, and not as an index; put int() around it")
    return sequence_index(builder, index, length)


def constant_slice(index: Value) -> slice | None:
    """The index, if it is a slice that is known at compile time."""
    if isinstance(index, Const) and isinstance(index.value, slice):
        return index.value
    return None


# Reading


def item(builder: Translation, container: Value, index: Value) -> Value:
    """`container[index]`."""
    if isinstance(container, Maybe | Choice | Either) or container is NONE:
        return for_each_option(builder, container, lambda option: item(builder, option, index))
    if isinstance(index, Either):
        return split_eithers(builder, [index], partial(item, builder, container))
    match container:
        case Vector():
            return _vector_item(builder, container, index)
        case Tuple():
            return _tuple_item(builder, container, index)
        case DictValue():
            return _dict_item(builder, container, index)
        case Const(enum_class) if hasattr(enum_class, "__members__"):
            members = enum_class.__members__
            by_name = DictValue(tuple(members), tuple(map(Const, members.values())))
            return _dict_item(builder, by_name, index)
    return container.item(builder, index)


def _vector_item(builder: Translation, vector: Vector, index: Value) -> Value:
    if span := constant_slice(index):
        return vectors.sliced(vector, span)
    if isinstance(index, Tuple) and index.cls is list:
        picked = [as_number(builder, item(builder, vector, position)) for position in index.items]
        return vectors.make(builder, picked)
    return vectors.load(builder, vector, array_index(builder, index, Const(vector.size)))


def _tuple_item(builder: Translation, container: Tuple, index: Value) -> Value:
    items = container.items
    if container_of(container) is set:
        raise CompileError("a set can't be indexed")
    if is_matrix(container) and isinstance(index, Tuple) and len(index.items) == 2:
        row_index, column_index = index.items
        row = item(builder, container, row_index)
        if isinstance(row, Tuple):
            raise CompileError("take one row of a matrix at a time, as in matrix[3, :3]")
        return item(builder, row, column_index)
    if span := constant_slice(index):
        return Tuple(items[span], container_of(container))
    checked_index = array_index if is_matrix(container) else sequence_index
    position = checked_index(builder, index, Const(len(items)))
    if position.text.isdecimal():
        return items[int(position.text)]
    if not items:
        builder.fail(error(IndexError, "there are no items to index"))
    return _item_at_run_time(builder, items, position)


def _item_at_run_time(builder: Translation, items: Sequence[Value], position: Reg) -> Value:
    """If the items are all ints or all floats, they are read from memory, which needs no branch."""
    constants = [value.value for value in items if isinstance(value, Const)]
    if len(constants) == len(items) and set(map(type, constants)) in ({int}, {float}):
        cls = type(constants[0])
        if cls is float or max(map(abs, constants)) <= numbers.INT64_MAX:
            table = builder.constant_bytes(np.array(constants, cls).tobytes())
            return numbers.load(builder, cls, table, position)
    are_objects = all(map(choices_of, items)) and all(constant is not None for constant in constants)
    if len(constants) == len(items) > 1 and are_objects:
        return Choice(position, tuple(constants))
    classes = {value.cls if isinstance(value, Number) else None for value in items}
    if len(items) <= MAX_VECTOR_SIZE and classes in ({int}, {float}):
        vector = vectors.make(builder, [as_number(builder, value) for value in items], classes.pop())
        return vectors.load(builder, vector, position)
    return cases(builder, position, [partial(_as_it_is, value) for value in items])


def _dict_item(builder: Translation, table: DictValue, key: Value) -> Value:
    position = key_position(builder, table.keys, key)
    if position.text.isdecimal():
        return table.items[int(position.text)]
    builder.fail_if(builder.op("icmp slt", position, 0), DeferredCall(KeyError, (key,)))
    if not table.items:
        builder.fail(DeferredCall(KeyError, (key,)))
    return _item_at_run_time(builder, table.items, position)


def _as_it_is(value: Value) -> Value:
    return value


# Setting


def set_item(builder: Translation, container: Value, index: Value, value: Value) -> Value:
    """`container[index] = value`. It returns NONE, so that it can be a branch of a switch."""
    container = present(builder, container)
    if not isinstance(container, Vector | Tuple | DictValue | Either):
        container.set_item(builder, index, value)
        return NONE
    value = as_vector(builder, value)
    if any(isinstance(operand, Either) for operand in (container, index, value)):
        return split_eithers(builder, [container, index, value], partial(set_item, builder))
    if is_matrix(container) and isinstance(index, Tuple) and len(index.items) == 2:
        row_index, column_index = index.items
        row = item(builder, container, row_index)
        if not isinstance(row, Tuple):
            return set_item(builder, row, column_index, value)
    if not isinstance(container, Vector):
        raise unchangeable(container)

    vectors.check_writable(container)
    if isinstance(index, RunTimeSlice):
        raise CompileError("a slice that is assigned to needs constant ends here; loop over the indices")
    if span := constant_slice(index):
        _set_all(builder, vectors.sliced(container, span), value)
    elif isinstance(index, Vector) and index.cls is np.bool_ and index.size == container.size:
        _set_masked(builder, container, index, as_number(builder, value))
    else:
        _set_one(builder, container, index, value)
    return NONE


def _set_all(builder: Translation, vector: Vector, value: Value) -> None:
    if isinstance(value, ArrayValue):
        value = value.to_vector(builder, vector.size)
    items = numbers_of(builder, value)
    if not isinstance(present(builder, value), Vector):
        items = [_checked_for_storing(builder, number, vector.cls) for number in items]
    if len(items) == 1:
        items *= vector.size
    if len(items) != vector.size:
        raise CompileError(f"{value} doesn't fit in {vector}")
    vectors.write(builder, vector, items)


def _set_masked(builder: Translation, vector: Vector, mask: Vector, number: Number) -> None:
    if number.cls in (int, float):
        number = _checked_for_storing(builder, number, vector.cls)
    number = numbers.convert(builder, number, vector.cls)
    items = []
    for is_chosen, old in zip(vectors.read(builder, mask), vectors.read(builder, vector), strict=True):
        items.append(Number(builder.select(is_chosen.reg, number.reg, old.reg), old.cls))
    vectors.write(builder, vector, items)


def _set_one(builder: Translation, vector: Vector, index: Value, value: Value) -> None:
    position = vectors.unsliced_index(builder, vector, array_index(builder, index, Const(vector.size)))
    number = _checked_for_storing(builder, as_number(builder, value), vector.cls)
    numbers.store(builder, number, vector.cls, vector.pointer, position)


def _checked_for_storing(builder: Translation, number: Number, cls: type) -> Number:
    """numpy won't store a lone number that is out of range, but for one of its own in an unsigned array."""
    is_checked = number.cls in (int, float) or not numbers.is_unsigned(cls)
    if numbers.is_integer(cls) and is_checked:
        number = numbers.convert(builder, number, int)
        numbers.check_fits(builder, number, cls)
    return number
