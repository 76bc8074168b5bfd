"""The arrays and records that a kernel reads and writes in place."""

import operator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from engine.compiler import numbers
from engine.compiler.code import Reg, whole
from engine.compiler.loops import by_index, length
from engine.compiler.operators import binary, truth
from engine.compiler.phi import as_number
from engine.compiler.subscripts import set_item
from engine.compiler.translation import MAX_SIZE, Translation, error
from engine.compiler.values import NONE, CompileError, Const, Loop, Number, Tuple, Value, Vector, lift
from engine.errors import suggest


@cache
def interned(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """One object for all equal dtypes, since the forms of values compare them by identity."""
    if dtype.fields and not dtype.isalignedstruct:
        raise CompileError("a kernel's records must be aligned; make the dtype with align=True")
    return dtype


@dataclass(frozen=True, eq=False)
class Span(Value):
    """A slice whose ends are known only at run time."""

    start: Value
    stop: Value

    def __str__(self) -> str:
        return "a slice"


def make_slice(c: Translation, start: Value, stop: Value, step: Value = NONE) -> Value:
    if isinstance(start, Const) and isinstance(stop, Const) and isinstance(step, Const):
        return Const(slice(start.value, stop.value, step.value))
    if step is not NONE:
        raise CompileError("a slice in a kernel can have a step only if its ends are constants")
    return Span(start, stop)


def view_at(c: Translation, pointer: Reg, shape: tuple[Value, ...], dtype: np.dtype[Any]) -> Value:
    """What indexing gives: a number, a record, a vector if its length is short and fixed, or an array."""
    if not shape:
        return Record(pointer, interned(dtype)) if dtype.fields else numbers.load(c, dtype.type, pointer)
    size = shape[0].value if len(shape) == 1 and isinstance(shape[0], Const) else 0
    if 0 < size <= MAX_SIZE and not dtype.fields:
        return Vector(pointer, whole(0), size, dtype.type)
    return Array(pointer, shape, interned(dtype))


def store_at(
    c: Translation, pointer: Reg, shape: tuple[Value, ...], dtype: np.dtype[Any], value: Value
) -> None:
    if shape:
        set_item(c, view_at(c, pointer, shape, dtype), Const(slice(None)), value)
    elif not dtype.fields:
        numbers.store(c, as_number(c, value), dtype.type, pointer)
    elif isinstance(value, Record) and value.dtype == dtype:
        words = f"[{dtype.itemsize // dtype.alignment} x i{8 * dtype.alignment}]"
        c.store(c.load(words, value.pointer), pointer)
    else:
        raise CompileError(f"expected a record like those in the array, not {value}")


@dataclass(frozen=True, eq=False)
class Array(Value):
    """A contiguous array. An index counts from the end only if it is a constant."""

    pointer: Reg
    shape: tuple[Value, ...]
    dtype: np.dtype[Any]

    def __str__(self) -> str:
        return f"an array of {self.dtype}"

    def attribute(self, c: Translation, name: str) -> Value:
        if name != "shape":
            raise CompileError(
                f"an array has only indices, slices, len() and shape in a kernel, and no {name}"
            )
        return Tuple(self.shape)

    def length(self, c: Translation) -> Value:
        return self.shape[0]

    def iterate(self, c: Translation) -> Loop:
        return by_index(c, self)

    def item(self, c: Translation, index: Value) -> Value:
        if span := _span_of(index):
            return self._sliced(c, span)
        return view_at(c, *self._locate(c, index), self.dtype)

    def set_item(self, c: Translation, index: Value, value: Value) -> None:
        if not (span := _span_of(index)):
            store_at(c, *self._locate(c, index), self.dtype, value)
        elif isinstance(value, Array | Vector | Tuple):
            part = self._sliced(c, span)
            differ = truth(c, binary(c, operator.ne, part.length(c), length(c, value)))
            c.fail_if(differ, error(TypeError, "this slice and its new items differ in length"), always=True)
            c.run(_copy, part, value)
        else:
            c.run(_fill, self._sliced(c, span), value)

    def _locate(self, c: Translation, index: Value) -> tuple[Reg, tuple[Value, ...]]:
        """The address of an item or a row, and its shape."""
        indices = index.items if isinstance(index, Tuple) else (index,)
        if len(indices) > len(self.shape):
            raise CompileError(f"{self} with {len(self.shape)} dimensions can't take {len(indices)} indices")
        places = [_position(c, each, size) for each, size in zip(indices, self.shape, strict=False)]
        for place, size in zip(places, self.shape, strict=False):
            c.check_index(c.op("icmp uge", place, as_number(c, size).reg), _OUT_OF_RANGE)
        return self._address(c, places), self.shape[len(indices) :]

    def _address(self, c: Translation, places: list[Reg]) -> Reg:
        flat = places[0]
        for axis, size in enumerate(self.shape[1:], 1):
            flat = c.op("mul", flat, as_number(c, size).reg)
            if axis < len(places):
                flat = c.op("add", flat, places[axis])
        return c.offset(f"[{self.dtype.itemsize} x i8]", self.pointer, flat)

    def _sliced(self, c: Translation, span: Span) -> "Array":
        size = as_number(c, self.shape[0]).reg
        start = whole(0) if span.start is NONE else _position(c, span.start, self.shape[0])
        stop = size if span.stop is NONE else _position(c, span.stop, self.shape[0])
        c.check_index(c.op("icmp slt", c.op("or", start, stop), 0), _OUT_OF_RANGE)
        stop = numbers.intrinsic(c, "smin", stop, size)
        count = numbers.intrinsic(c, "smax", c.op("sub", stop, start), whole(0))
        return replace(self, pointer=self._address(c, [start]), shape=(Number(count, int), *self.shape[1:]))


@dataclass(frozen=True, eq=False)
class Record(Value):
    """An item of a structured array, whose fields are its attributes."""

    pointer: Reg
    dtype: np.dtype[Any]

    def __str__(self) -> str:
        return "a record"

    def attribute(self, c: Translation, name: str) -> Value:
        return view_at(c, *self._field(c, name))

    def assign(self, c: Translation, name: str, value: Value) -> None:
        store_at(c, *self._field(c, name), value)

    def _field(self, c: Translation, name: str) -> tuple[Reg, tuple[Value, ...], np.dtype[Any]]:
        fields: Any = self.dtype.fields
        if name not in fields:
            raise CompileError(f"this record has no field {name!r}{suggest(name, fields)}")
        dtype, offset = fields[name][:2]
        return c.offset("i8", self.pointer, offset), tuple(map(Const, dtype.shape)), dtype.base


def constant_array(c: Translation, array: Any) -> Value:
    """A global, which is built into the code."""
    found = view_at(c, c.constant_bytes(array.tobytes()), tuple(map(Const, array.shape)), array.dtype)
    return replace(found, locked="a kernel can't change a global") if isinstance(found, Vector) else found


def fixed_width(c: Translation, array: Value, width: Value) -> Value:
    """`with_width`."""
    if not isinstance(array, Array) or len(array.shape) != 2 or not isinstance(width, Const):
        raise CompileError("with_width takes an array of two dimensions, and a constant")
    differs = truth(c, binary(c, operator.ne, array.shape[1], width))
    c.fail_if(differs, error(TypeError, f"expected an array with rows of {width.value}"), always=True)
    return replace(array, shape=(array.shape[0], width))


_OUT_OF_RANGE = error(IndexError, "an index is out of range")


def _span_of(index: Value) -> Span | None:
    if isinstance(index, Const) and isinstance(index.value, slice):
        if index.value.step is not None:
            raise CompileError("a kernel can't slice an array with a step; loop over a range")
        return Span(lift(index.value.start), lift(index.value.stop))
    return index if isinstance(index, Span) else None


def _position(c: Translation, index: Value, size: Value) -> Reg:
    if isinstance(index, Const) and isinstance(index.value, int) and index.value < 0:
        index = binary(c, operator.add, index, size)
    number = as_number(c, index)
    if numbers.kind_of(number.cls) != "i":
        raise CompileError(f"an index must be a whole number, and this is {number}; put int() around it")
    return number.reg


def _fill(array: Any, value: Any) -> None:
    for index in range(len(array)):
        array[index] = value


def _copy(array: Any, items: Any) -> None:
    """From first to last, so the two must not overlap."""
    for index in range(len(array)):
        array[index] = items[index]
