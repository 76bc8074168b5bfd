"""The arrays and records that a kernel reads and writes in place."""

import operator
from collections.abc import MutableSequence, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from engine.compiler import numbers
from engine.compiler.code import Reg, whole
from engine.compiler.comparisons import differ
from engine.compiler.loops import iterate_by_index, length
from engine.compiler.operators import binary
from engine.compiler.phi import as_number
from engine.compiler.subscripts import constant_slice, set_item
from engine.compiler.translation import MAX_VECTOR_SIZE, Translation, error
from engine.compiler.values import (
    NONE,
    CompileError,
    Const,
    IteratorValue,
    Number,
    Tuple,
    Value,
    Vector,
    lift,
)
from engine.errors import suggest

Dtype: TypeAlias = np.dtype[np.generic]

GLOBALS_ARE_CONSTANT = "a kernel can't change a global"
_OUT_OF_RANGE = error(IndexError, "an index is out of range")


@cache
def interned(dtype: Dtype) -> Dtype:
    """One object for all equal dtypes, since the forms of values compare them by identity."""
    if dtype.fields and not dtype.isalignedstruct:
        raise CompileError("a kernel's records must be aligned; make the dtype with align=True")
    return dtype


class _Location(NamedTuple):
    """Some memory that an index or a field's name refers to."""

    pointer: Reg
    shape: tuple[Value, ...]
    dtype: Dtype

    def read(self, builder: Translation) -> Value:
        """A number, or else a view: a record, a vector if its length is short and fixed, or an array."""
        pointer, shape, dtype = self
        if not shape and dtype.fields:
            return KernelRecord(pointer, interned(dtype))
        if not shape:
            return numbers.load(builder, dtype.type, pointer)
        size = shape[0]
        if (
            len(shape) == 1
            and isinstance(size, Const)
            and 0 < size.value <= MAX_VECTOR_SIZE
            and not dtype.fields
        ):
            return Vector(pointer, whole(0), size.value, dtype.type)
        return KernelArray(pointer, shape, interned(dtype))

    def write(self, builder: Translation, value: Value) -> None:
        pointer, shape, dtype = self
        if shape:
            set_item(builder, self.read(builder), Const(slice(None)), value)
        elif not dtype.fields:
            numbers.store(builder, as_number(builder, value), dtype.type, pointer)
        elif isinstance(value, KernelRecord) and value.dtype == dtype:
            words = f"[{dtype.itemsize // dtype.alignment} x i{8 * dtype.alignment}]"
            builder.store(builder.load(words, value.pointer), pointer)
        else:
            raise CompileError(f"expected a record like those in the array, not {value}")


@dataclass(frozen=True, eq=False)
class SliceValue(Value):
    """A slice with no step, whose ends may be known only at run time. An end that is left out is NONE."""

    start: Value
    stop: Value

    def __str__(self) -> str:
        return "a slice"


def make_slice(builder: Translation, start: Value, stop: Value, step: Value = NONE) -> Value:
    """The replacement for `slice`."""
    if isinstance(start, Const) and isinstance(stop, Const) and isinstance(step, Const):
        return Const(slice(start.value, stop.value, step.value))
    if step is not NONE:
        raise CompileError("a slice in a kernel can have a step only if its ends are constants")
    return SliceValue(start, stop)


@dataclass(frozen=True, eq=False)
class KernelArray(Value):
    """A contiguous array. An index counts from the end only if it is a constant."""

    pointer: Reg
    shape: tuple[Value, ...]
    dtype: Dtype

    def __str__(self) -> str:
        return f"an array of {self.dtype}"

    def attribute(self, builder: Translation, name: str) -> Value:
        if name != "shape":
            raise CompileError(
                f"an array has only indices, slices, len() and shape in a kernel, and no {name}"
            )
        return Tuple(self.shape)

    def length(self, builder: Translation) -> Value:
        return self.shape[0]

    def iterate(self, builder: Translation) -> IteratorValue:
        return iterate_by_index(builder, self)

    def item(self, builder: Translation, index: Value) -> Value:
        if span := _as_slice(index):
            return self._sliced(builder, span)
        return self._locate(builder, index).read(builder)

    def set_item(self, builder: Translation, index: Value, value: Value) -> None:
        span = _as_slice(index)
        if span is None:
            self._locate(builder, index).write(builder, value)
            return
        part = self._sliced(builder, span)
        if isinstance(value, KernelArray | Vector | Tuple):
            is_wrong_length = differ(builder, part.length(builder), length(builder, value))
            exception = error(TypeError, "this slice and its new items differ in length")
            builder.fail_if(is_wrong_length, exception, always=True)
            builder.run(_copy, part, value)
        else:
            builder.run(_fill, part, value)

    def _locate(self, builder: Translation, index: Value) -> _Location:
        """Where an item or a row is."""
        indices = index.items if isinstance(index, Tuple) else (index,)
        if len(indices) > len(self.shape):
            raise CompileError(f"{self} with {len(self.shape)} dimensions can't take {len(indices)} indices")
        positions = [_position(builder, *pair) for pair in zip(indices, self.shape, strict=False)]
        for position, size in zip(positions, self.shape, strict=False):
            is_outside = builder.op("icmp uge", position, as_number(builder, size).reg)
            builder.check_index(is_outside, _OUT_OF_RANGE)
        return _Location(self._address(builder, positions), self.shape[len(indices) :], self.dtype)

    def _address(self, builder: Translation, positions: list[Reg]) -> Reg:
        """`positions` are along the first axes. Along any others, the position is 0."""
        flat_index = positions[0]
        for axis, size in enumerate(self.shape[1:], 1):
            flat_index = builder.op("mul", flat_index, as_number(builder, size).reg)
            if axis < len(positions):
                flat_index = builder.op("add", flat_index, positions[axis])
        return builder.offset(f"[{self.dtype.itemsize} x i8]", self.pointer, flat_index)

    def _sliced(self, builder: Translation, span: SliceValue) -> "KernelArray":
        """As in Python, a slice stops at the end of the array, and is empty if it stops before it starts."""
        size = as_number(builder, self.shape[0]).reg
        start = whole(0) if span.start is NONE else _position(builder, span.start, self.shape[0])
        stop = size if span.stop is NONE else _position(builder, span.stop, self.shape[0])
        is_either_negative = builder.op("icmp slt", builder.op("or", start, stop), 0)
        builder.check_index(is_either_negative, _OUT_OF_RANGE)
        stop = numbers.intrinsic(builder, "smin", stop, size)
        count = numbers.intrinsic(builder, "smax", builder.op("sub", stop, start), whole(0))
        shape = (Number(count, int), *self.shape[1:])
        return replace(self, pointer=self._address(builder, [start]), shape=shape)


@dataclass(frozen=True, eq=False)
class KernelRecord(Value):
    """An item of a structured array, whose fields are its attributes."""

    pointer: Reg
    dtype: Dtype

    def __str__(self) -> str:
        return "a record"

    def attribute(self, builder: Translation, name: str) -> Value:
        return self._locate(builder, name).read(builder)

    def assign(self, builder: Translation, name: str, value: Value) -> None:
        self._locate(builder, name).write(builder, value)

    def _locate(self, builder: Translation, name: str) -> _Location:
        fields = self.dtype.fields
        assert fields
        if name not in fields:
            raise CompileError(f"this record has no field {name!r}{suggest(name, fields)}")
        dtype, offset = fields[name][:2]
        return _Location(
            builder.offset("i8", self.pointer, offset), tuple(map(Const, dtype.shape)), dtype.base
        )


def constant_array(builder: Translation, array: NDArray[np.generic]) -> Value:
    """An array that is a global, which is built into the code."""
    pointer = builder.constant_bytes(array.tobytes())
    value = _Location(pointer, tuple(map(Const, array.shape)), array.dtype).read(builder)
    if isinstance(value, Vector):
        return replace(value, locked=GLOBALS_ARE_CONSTANT)
    return value


def fix_width(builder: Translation, array: Value, width: Value) -> Value:
    """The replacement for `with_width`."""
    if not isinstance(array, KernelArray) or len(array.shape) != 2 or not isinstance(width, Const):
        raise CompileError("with_width takes an array of two dimensions, and a constant")
    height, actual_width = array.shape
    exception = error(TypeError, f"expected an array with rows of {width.value}")
    builder.fail_if(differ(builder, actual_width, width), exception, always=True)
    return replace(array, shape=(height, width))


def _as_slice(index: Value) -> SliceValue | None:
    if span := constant_slice(index):
        if span.step is not None:
            raise CompileError("a kernel can't slice an array with a step; loop over a range")
        return SliceValue(lift(span.start), lift(span.stop))
    return index if isinstance(index, SliceValue) else None


def _position(builder: Translation, index: Value, size: Value) -> Reg:
    """An index counted from the start. It is not checked."""
    if isinstance(index, Const) and isinstance(index.value, int) and index.value < 0:
        index = binary(builder, operator.add, index, size)
    number = as_number(builder, index)
    if not numbers.is_integer(number.cls):
        raise CompileError(f"an index must be a whole number, and this is {number}; put int() around it")
    return number.reg


def _fill(array: MutableSequence[object], value: object) -> None:
    """This is compiled."""
    for index in range(len(array)):
        array[index] = value


def _copy(array: MutableSequence[object], items: Sequence[object]) -> None:
    """This is compiled. It copies from first to last, so the two must not overlap."""
    for index in range(len(array)):
        array[index] = items[index]
