"""Slices of arrays, and arithmetic on arrays whose lengths are known only at run time.

Compiled code allocates nothing. So the result of arithmetic only remembers how to work out its numbers, and
does that when they are read.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import ClassVar

import numpy as np

from engine.compiler import numbers, vectors
from engine.compiler.array_functions import ARRAY_METHODS
from engine.compiler.array_reductions import holds
from engine.compiler.array_values import ArrayValue, NumberAction, item_count
from engine.compiler.code import Reg, whole
from engine.compiler.comparisons import differ
from engine.compiler.inputs import InputOrigin, axis_length
from engine.compiler.loops import iterate_by_index
from engine.compiler.operators import ambiguous_truth, elementwise, numbers_of
from engine.compiler.packing import SHORT_LENGTH
from engine.compiler.phi import as_number
from engine.compiler.slices import as_slice, span_of
from engine.compiler.subscripts import array_index, constant_slice, item
from engine.compiler.translation import Translation, error
from engine.compiler.values import (
    CompileError,
    Const,
    IteratorValue,
    Method,
    Number,
    Tuple,
    Value,
    Vector,
)

_EVERYTHING = slice(None)


def why_read_only(name: str) -> str:
    return (
        f"{name} is read-only in a compiled system, though a resource's array takes += and -=; "
        "work on a .copy(), or change it in a plain system"
    )


class RunTimeArray(ArrayValue):
    """What whole arrays, slices and the results of arithmetic have in common."""

    @abstractmethod
    def stretched(self, builder: Translation, shape: tuple[Value, ...]) -> "RunTimeArray":
        """`np.broadcast_to`, for a shape that is known to suit. No later write to a vector changes it."""

    @property
    def vector_size(self) -> int:
        """Its length, if it is a single row and that is built into the code. Otherwise 0."""
        if len(self.shape) == 1 and isinstance(self.shape[0], Const):
            return int(self.shape[0].value)
        return 0

    def attribute(self, builder: Translation, name: str) -> Value:
        match name:
            case "size":
                return Number(item_count(builder, self.shape), int)
            case "shape":
                return Tuple(self.shape)
            case "ndim":
                return Const(len(self.shape))
            case "__bool__":
                raise ambiguous_truth()
        if name in ARRAY_METHODS:
            return Method(ARRAY_METHODS[name], self, writes_code=True)
        raise CompileError(
            f"{self} has no .{name} in a compiled system; it has shape, size, {', '.join(ARRAY_METHODS)}. "
            "For the rest, loop over it"
        )

    def length(self, builder: Translation) -> Value:
        return self.shape[0]

    def iterate(self, builder: Translation) -> IteratorValue:
        return iterate_by_index(builder, self)

    def contains(self, builder: Translation, value: Value) -> Value:
        return holds(builder, self, as_number(builder, value))

    def elements(self, builder: Translation) -> list[Value]:
        """A short one can be used whole, if its length is an input's. That is then built into the code."""
        length = _fixed_length(builder, self.shape[0], _EVERYTHING)
        if length is None:
            raise CompileError(
                f"{self} has a length that is known only at run time, so it is no vector here; "
                "unpack it, as in `x, y, z = ...`, or loop over it"
            )
        return [self.item(builder, Const(index)) for index in range(length)]

    def portable(self, builder: Translation) -> Value:
        length = _fixed_length(builder, self.shape[0], _EVERYTHING)
        if not length:
            return super().portable(builder)
        return builder.portable(Tuple(tuple(self.elements(builder)), np.ndarray))

    def to_vector(self, builder: Translation, size: int) -> Vector:
        if len(self.shape) > 1:
            raise CompileError(f"expected {size} numbers, but {self} has rows")
        length = self.shape[0]
        wrong_length = error(ValueError, f"expected {size} numbers, not {{}}", length)
        builder.fail_if(differ(builder, length, Const(size)), wrong_length)
        return vectors.make(builder, [self.load(builder, [whole(index)]) for index in range(size)])

    def combine(self, builder: Translation, action: NumberAction, operands: Sequence[Value]) -> Value:
        """If the result is a row of a known length, it is a vector."""
        parts = [_as_operand(builder, operand) for operand in operands]
        shapes = [part.shape for part in parts if isinstance(part, RunTimeArray)]
        shape = reduce(partial(_common_shape, builder), shapes)
        inputs: list[RunTimeArray | Number] = []
        for part in parts:
            if isinstance(part, RunTimeArray):
                inputs.append(part.stretched(builder, shape))
            else:
                inputs += numbers_of(builder, part)
        trial = [each if isinstance(each, Number) else numbers.constant(each.cls(1)) for each in inputs]
        result = ComputedArray(action, tuple(inputs), shape, action(*trial).cls)
        return result.to_vector(builder, result.vector_size) if result.vector_size else result


@dataclass(frozen=True, eq=False)
class ArraySlice(RunTimeArray):
    """A view of some of the numbers of an array or a vector."""

    memory: Reg | Vector
    """The address of an array, or a whole vector, which a loop may have to move."""
    start: Reg
    """Where its first number is in that."""
    shape: tuple[Value, ...]
    strides: tuple[Reg, ...]
    cls: type
    name: str
    """Of what it was cut from."""
    is_object: ClassVar[bool] = True

    def __str__(self) -> str:
        return f"a slice of {self.name}"

    @property
    def pointer(self) -> Reg:
        """The address that `start` counts from."""
        return self.memory.pointer if isinstance(self.memory, Vector) else self.memory

    def strides_of(self, builder: Translation) -> tuple[Reg, ...]:
        return self.strides

    def load(self, builder: Translation, indices: Sequence[Reg]) -> Number:
        position = self.start
        for index, stride in zip(indices, self.strides, strict=True):
            position = builder.op("add", position, builder.op("mul", index, stride))
        return numbers.load(builder, self.cls, self.pointer, position)

    def set_item(self, builder: Translation, index: Value, value: Value) -> None:
        if isinstance(self.memory, Vector):
            raise CompileError(f"can't change {self} whose ends are not constants; index the vector itself")
        super().set_item(builder, index, value)

    def stretched(self, builder: Translation, shape: tuple[Value, ...]) -> RunTimeArray:
        strides = [whole(0)] * (len(shape) - len(self.shape))
        for length, stride in zip(self.shape, self.strides, strict=True):
            is_single = builder.op("icmp eq", as_number(builder, length).reg, 1)
            strides.append(builder.select(is_single, whole(0), stride))
        memory = self.memory
        if isinstance(memory, Vector):
            memory = vectors.make(builder, vectors.read(builder, memory))
        return replace(self, memory=memory, shape=shape, strides=tuple(strides))

    def item(self, builder: Translation, index: Value) -> Value:
        part = self.cut(builder, index)
        if not part.shape:
            return part.load(builder, [])
        if part.vector_size:
            return replace(part.to_vector(builder, part.vector_size), locked=why_read_only(self.name))
        return part

    def cut(self, builder: Translation, index: Value) -> "ArraySlice":
        """What an index picks, as a view even if that is a short row or a single number."""
        start = self.start
        shape = []
        strides = []
        for axis_index, length, stride in zip(
            axis_indices(self, index), self.shape, self.strides, strict=True
        ):
            limits = as_slice(axis_index)
            if constant_slice(axis_index) == _EVERYTHING:
                shape.append(length)
                strides.append(stride)
                continue
            if limits is None:
                first = array_index(builder, axis_index, length)
            else:
                span = span_of(builder, limits, length)
                first = span.first
                shape.append(_constant_length(builder, axis_index, length) or span.length)
                strides.append(builder.op("mul", stride, span.step))
            start = builder.op("add", start, builder.op("mul", first, stride))
        return replace(self, start=start, shape=tuple(shape), strides=tuple(strides))


@dataclass(frozen=True, eq=False)
class ComputedArray(RunTimeArray):
    """The result of `action` at each index of some arrays."""

    action: NumberAction
    operands: tuple[RunTimeArray | Number, ...]
    """Each array among them has the result's shape."""
    shape: tuple[Value, ...]
    cls: type

    def __str__(self) -> str:
        return "an array that is worked out from a grid"

    def load(self, builder: Translation, indices: Sequence[Reg]) -> Number:
        arguments = [
            each if isinstance(each, Number) else each.load(builder, indices) for each in self.operands
        ]
        return self.action(*arguments)

    def stretched(self, builder: Translation, shape: tuple[Value, ...]) -> RunTimeArray:
        operands = [
            each if isinstance(each, Number) else each.stretched(builder, shape) for each in self.operands
        ]
        return replace(self, operands=tuple(operands), shape=shape)

    def item(self, builder: Translation, index: Value) -> Value:
        operands = [
            each if isinstance(each, Number) else item(builder, each, index) for each in self.operands
        ]
        return elementwise(builder, self.action, *operands)

    def set_item(self, builder: Translation, index: Value, value: Value) -> None:
        raise CompileError(f"can't change {self}; use np.where, or loop over it")


def slice_of_vector(vector: Vector) -> ArraySlice:
    """All of a vector, as a view that can be cut at run time."""
    shape = (Const(vector.size),)
    memory = vector.unsliced
    return ArraySlice(memory, whole(vector.start), shape, (whole(vector.step),), vector.cls, "a vector")


def _as_operand(builder: Translation, value: Value) -> Value:
    """A vector or a matrix as an array. Any other value is returned as it is."""
    if isinstance(value, Vector):
        return slice_of_vector(value)
    if not isinstance(value, Tuple):
        return value
    rows = [numbers_of(builder, row) for row in value.items]
    flat = vectors.make(builder, [number for row in rows for number in row])
    width = len(rows[0])
    shape = (Const(len(rows)), Const(width))
    return ArraySlice(flat, whole(0), shape, (whole(width), whole(1)), flat.cls, "a matrix")


def axis_indices(array: ArrayValue, index: Value) -> list[Value]:
    """What an index says for each axis: a number or a slice."""
    is_tuple = isinstance(index, Tuple) and issubclass(index.cls, tuple)
    indices = list(index.items) if isinstance(index, Tuple) and is_tuple else [index]
    for each in indices:
        if isinstance(each, ArrayValue | Vector) and numbers.is_bool(each.cls):
            raise CompileError(f"a mask can't index {array} here; write np.where(mask, grid, 0), or a loop")
        if isinstance(each, Tuple | Vector | ArrayValue) or (isinstance(each, Const) and each.value is None):
            raise CompileError(
                f"{array} takes only whole numbers and slices as indices here, not {each}; "
                "write one for each axis, as in grid[x, z]"
            )
    gap = len(indices)
    for position, each in enumerate(indices):
        if isinstance(each, Const) and each.value is Ellipsis:
            gap = position
            del indices[position]
            break
    missing = len(array.shape) - len(indices)
    if missing < 0:
        raise CompileError(f"{array} takes at most {len(array.shape)} indices, not {len(indices)}")
    indices[gap:gap] = [Const(_EVERYTHING)] * missing
    return indices


# Lengths


def _constant_length(builder: Translation, index: Value, length: Value) -> Const | None:
    """The length of a short slice such as [:3] or [-2:], which stays the same as its array grows."""
    span = constant_slice(index)
    if span is None or span.step == 0:
        return None
    depends_on_array = len(range(numbers.INT64_MAX)[span]) > SHORT_LENGTH
    if depends_on_array and not isinstance(length, Const):
        return None
    count = _fixed_length(builder, length, span)
    return None if count is None else Const(count)


def _fixed_length(builder: Translation, length: Value, span: slice) -> int | None:
    """How many items a slice takes from an axis, if they are few and that can be built into the code."""
    if isinstance(length, Const):
        return len(range(length.value)[span])
    reg = as_number(builder, length).reg
    source = builder.inputs.source_of(reg)
    if source is None:
        return None
    axis = _axis_of(builder, source, reg)
    count = len(range(source.sample.shape[axis])[span])
    if count > SHORT_LENGTH:
        return None
    key = ("length", axis, repr(span))
    builder.inputs.assume_unchanged(source, key, lambda array: len(range(array.shape[axis])[span]))
    return count


def length_of_axis(builder: Translation, source: InputOrigin, axis: int) -> Reg:
    return builder.inputs.word(axis, "i64", axis_length(axis), source)


def _axis_of(builder: Translation, source: InputOrigin, length: Reg) -> int:
    axes = range(len(source.sample.shape))
    return next(axis for axis in axes if length_of_axis(builder, source, axis) == length)


def _common_shape(builder: Translation, a: tuple[Value, ...], b: tuple[Value, ...]) -> tuple[Value, ...]:
    """The shape to which numpy broadcasts two others. The code raises if there is none."""
    if len(a) < len(b):
        return _common_shape(builder, b, a)
    extra = len(a) - len(b)
    mismatch = error(ValueError, "arrays of the shapes {} and {} can't be combined", Tuple(a), Tuple(b))
    shape = list(a[:extra])
    for first, second in zip(a[extra:], b, strict=True):
        shape.append(_common_length(builder, first, second, mismatch))
    return tuple(shape)


def _common_length(builder: Translation, a: Value, b: Value, mismatch: Value) -> Value:
    first = as_number(builder, a).reg
    second = as_number(builder, b).reg
    if first == second:
        return a
    is_first_single = builder.op("icmp eq", first, 1)
    is_either_single = builder.op("or", is_first_single, builder.op("icmp eq", second, 1))
    suits = builder.op("or", is_either_single, builder.op("icmp eq", first, second))
    builder.fail_if(builder.negated(suits), mismatch)
    for length in (a, b):
        if isinstance(length, Const) and length.value != 1:
            return length
    return Number(builder.select(is_first_single, second, first), int)
