"""A numpy array that a system reads from a global or a resource. It is read-only, and may be of any size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from engine.compiler import numbers
from engine.compiler.array_slices import ArraySlice, RunTimeArray, axis_indices, length_of_axis, why_read_only
from engine.compiler.array_values import item_count
from engine.compiler.code import Reg, whole
from engine.compiler.inputs import InputOrigin
from engine.compiler.packing import LONGEST_FIXED_ROW, contiguous
from engine.compiler.subscripts import array_index, item
from engine.compiler.translation import Translation
from engine.compiler.unification import is_numeric
from engine.compiler.values import CompileError, Const, Maybe, Number, Tuple, Value, Vector

_UNSUPPORTED_DTYPES = ("uint64", "float16", "float128")


def check_dtype(name: str, dtype: np.dtype[np.generic]) -> None:
    if dtype.kind not in "biuf" or dtype.name in _UNSUPPORTED_DTYPES or not dtype.isnative:
        raise CompileError(f"{name} holds {dtype}; a compiled system reads arrays of plain numbers")


def input_array_of(builder: Translation, source: InputOrigin) -> Value:
    """The source's object is an array with at least one dimension."""

    def assumed(array: NDArray[np.generic]) -> object:
        return type(array), array.dtype, array.ndim, min(array.shape[-1], LONGEST_FIXED_ROW + 1)

    sample = source.sample
    source.look = assumed
    pointer = builder.inputs.word("data", "ptr", contiguous, source)
    shape: list[Value] = []
    for axis in range(sample.ndim):
        if axis == sample.ndim - 1 and 0 < sample.shape[axis] <= LONGEST_FIXED_ROW:
            shape.append(Const(sample.shape[axis]))
        else:
            shape.append(Number(length_of_axis(builder, source, axis), int))
    return array_or_vector(pointer, tuple(shape), sample.dtype.type, source.name)


def array_or_vector(pointer: Reg, shape: tuple[Value, ...], cls: type, name: str) -> Value:
    """A single row whose length is built into the code is a vector."""
    size = shape[0]
    if len(shape) == 1 and isinstance(size, Const):
        return Vector(pointer, whole(0), size.value, cls, locked=why_read_only(name))
    return InputArray(pointer, shape, cls, name)


@dataclass(frozen=True, eq=False)
class InputArray(RunTimeArray):
    """The whole array, or one of its rows that is not a vector."""

    pointer: Reg
    shape: tuple[Value, ...]
    cls: type
    """The class of its numbers."""
    name: str
    is_object: ClassVar[bool] = True

    def __str__(self) -> str:
        return f"the array {self.name}"

    def load(self, builder: Translation, indices: Sequence[Reg]) -> Number:
        return self.as_slice(builder).load(builder, indices)

    def stretched(self, builder: Translation, shape: tuple[Value, ...]) -> RunTimeArray:
        return self.as_slice(builder).stretched(builder, shape)

    def item(self, builder: Translation, index: Value) -> Value:
        if isinstance(index, Tuple) and issubclass(index.cls, tuple) and all(map(_is_number, index.items)):
            axis_indices(self, index)  # This checks that there are not too many.
            result: Value = self
            for axis_index in index.items:
                result = item(builder, result, axis_index)
            return result
        if not _is_number(index):
            return self.as_slice(builder).item(builder, index)
        position = array_index(builder, index, self.shape[0])
        row_shape = self.shape[1:]
        start = builder.op("mul", position, item_count(builder, row_shape))
        if not row_shape:
            return numbers.load(builder, self.cls, self.pointer, start)
        row = builder.offset(numbers.stored_as(self.cls), self.pointer, start)
        return array_or_vector(row, row_shape, self.cls, self.name)

    def as_slice(self, builder: Translation) -> ArraySlice:
        return ArraySlice(self.pointer, whole(0), self.shape, self.strides_of(builder), self.cls, self.name)


def _is_number(index: Value) -> bool:
    return is_numeric(index.inner if isinstance(index, Maybe) else index)
