"""Keeping floats out of IntArray fields in compiled code, as `IntArrayView` does in Python."""

from functools import partial

import numpy as np

from engine.compiler import numbers, vectors
from engine.compiler.code import whole
from engine.compiler.operators import as_vector, elements, numbers_of
from engine.compiler.phi import as_number, for_each_option, present, split_eithers
from engine.compiler.translation import Translation, error
from engine.compiler.values import NONE, CompileError, Value, Vector, parts
from engine.ecs.storage.int_view import NO_FLOATS
from engine.errors import EngineError


def write_whole_numbers(builder: Translation, field: Vector, value: Value) -> None:
    """`field = value`."""

    def check_and_write(option: Value) -> Value:
        items = [as_number(builder, item) for item in elements(builder, option)]
        if len(items) != field.size:
            raise CompileError(f"expected {field.size} whole numbers, not {option}")
        if any(numbers.is_float(item.cls) for item in items):
            raise CompileError(NO_FLOATS)
        vectors.write(builder, field, items)
        return NONE

    for_each_option(builder, present(builder, value), check_and_write)


def check_item_assignment(builder: Translation, container: Value, value: Value) -> None:
    """Refuse `container[...] = value` if it would cut a float to fit it in an IntArray field."""
    if any(map(_holds_editable_integers, parts(container, Vector))):
        operands = [present(builder, container), as_vector(builder, value)]
        split_eithers(builder, operands, partial(_refuse_floats, builder))


def _holds_editable_integers(vector: Vector) -> bool:
    return vector.cls is np.int64 and not vector.locked


def _refuse_floats(builder: Translation, container: Value, value: Value) -> Value:
    """The only editable integers that aren't on the stack are those of IntArray fields."""
    if not isinstance(container, Vector) or not _holds_editable_integers(container):
        return NONE
    if not any(numbers.is_float(number.cls) for number in numbers_of(builder, value)):
        return NONE
    if container.allocation == whole(0):
        raise CompileError(NO_FLOATS)
    # A variable may hold a field on one path, and a vector of the system's own on another.
    builder.fail_if(builder.op("icmp eq", container.allocation, 0), error(EngineError, NO_FLOATS))
    return NONE
