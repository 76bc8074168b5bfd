"""A numpy array that a system reads from a global or a resource. It is read-only, and may be of any size."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from engine.compiler import numbers
from engine.compiler.code import Reg, whole
from engine.compiler.comparisons import is_among
from engine.compiler.inputs import InputOrigin, axis_length
from engine.compiler.loops import iterate_by_index
from engine.compiler.number_lists import SHORT_LENGTH
from engine.compiler.phi import as_number
from engine.compiler.subscripts import array_index, check_not_sliced, item
from engine.compiler.translation import Translation
from engine.compiler.values import CompileError, Const, IteratorValue, Number, Tuple, Value, Vector

_LONGEST_FIXED_ROW = 4
"""A row up to this long is a vector, whose length is built into the code. Other lengths may change."""
_UNSUPPORTED_DTYPES = ("uint64", "float16", "float128")


def check_dtype(source: InputOrigin) -> None:
    dtype = source.sample.dtype
    if dtype.kind not in "biuf" or dtype.name in _UNSUPPORTED_DTYPES or not dtype.isnative:
        raise CompileError(f"{source.name} holds {dtype}; a compiled system reads arrays of plain numbers")


def input_array_of(builder: Translation, source: InputOrigin) -> Value:
    """The source's object is an array with at least one dimension."""

    def assumed(array: NDArray[np.generic]) -> object:
        return type(array), array.dtype, array.ndim, min(array.shape[-1], _LONGEST_FIXED_ROW + 1)

    sample = source.sample
    source.look = assumed
    pointer = builder.inputs.word("data", "ptr", _contiguous, source)
    shape: list[Value] = []
    for axis in range(sample.ndim):
        if axis == sample.ndim - 1 and 0 < sample.shape[axis] <= _LONGEST_FIXED_ROW:
            shape.append(Const(sample.shape[axis]))
        else:
            shape.append(Number(builder.inputs.word(axis, "i64", axis_length(axis), source), int))
    return _array_or_vector(pointer, tuple(shape), sample.dtype.type, source.name)


def _contiguous(array: NDArray[np.generic]) -> NDArray[np.generic]:
    """A small array is copied, since it may be a view of a column that the system is about to write."""
    return array.copy() if array.size <= SHORT_LENGTH else np.ascontiguousarray(array)


def _array_or_vector(pointer: Reg, shape: tuple[Value, ...], cls: type, name: str) -> Value:
    """A single row whose length is built into the code is a vector."""
    size = shape[0]
    if len(shape) == 1 and isinstance(size, Const):
        why = (
            f"{name} is read-only in a compiled system, though a resource's array takes += and -=; "
            "work on a .copy(), or change it in a plain system"
        )
        return Vector(pointer, whole(0), size.value, cls, locked=why)
    return InputArray(pointer, shape, cls, name)


@dataclass(frozen=True, eq=False)
class InputArray(Value):
    """The whole array, or one of its rows that is not a vector."""

    pointer: Reg
    shape: tuple[Value, ...]
    cls: type
    """The class of its numbers."""
    name: str
    is_object: ClassVar[bool] = True

    def __str__(self) -> str:
        return f"the array {self.name}"

    def attribute(self, builder: Translation, name: str) -> Value:
        match name:
            case "size":
                return Number(_item_count(builder, self.shape), int)
            case "shape":
                return Tuple(self.shape)
            case "ndim":
                return Const(len(self.shape))
        raise CompileError(
            f"{self} has only indices, len(), shape and size here; do the rest in a plain system"
        )

    def length(self, builder: Translation) -> Value:
        return self.shape[0]

    def iterate(self, builder: Translation) -> IteratorValue:
        return iterate_by_index(builder, self)

    def elements(self, builder: Translation) -> list[Value]:
        """A short one can be used whole. Its length is then built into the code."""
        size = self.shape[0]
        source = builder.inputs.source_of(size.reg) if isinstance(size, Number) else None
        if source is None or len(source.sample) > SHORT_LENGTH or source.sample.ndim != len(self.shape):
            return super().elements(builder)
        builder.inputs.assume_unchanged(source, "length", len)
        return [self.item(builder, Const(index)) for index in range(len(source.sample))]

    def contains(self, builder: Translation, value: Value) -> Value:
        if len(self.shape) > 1:
            raise CompileError(f"`in` doesn't work on {self}, which has rows; loop over them")
        return builder.run(is_among, value, self)

    def item(self, builder: Translation, index: Value) -> Value:
        check_not_sliced(self, index)
        if isinstance(index, Tuple):
            result: Value = self
            for axis_index in index.items:
                result = item(builder, result, axis_index)
            return result
        position = array_index(builder, index, self.shape[0])
        row_shape = self.shape[1:]
        start = builder.op("mul", position, _item_count(builder, row_shape))
        if not row_shape:
            return numbers.load(builder, self.cls, self.pointer, start)
        row = builder.offset(numbers.stored_as(self.cls), self.pointer, start)
        return _array_or_vector(row, row_shape, self.cls, self.name)


def _item_count(builder: Translation, shape: tuple[Value, ...]) -> Reg:
    count = whole(1)
    for size in shape:
        count = builder.op("mul", count, as_number(builder, size).reg)
    return count
