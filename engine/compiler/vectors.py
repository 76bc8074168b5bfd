"""Allocating, reading and writing vectors. LLVM turns most that are on the stack back into registers."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from engine.compiler import numbers
from engine.compiler.code import Reg, whole
from engine.compiler.translation import MAX_VECTOR_SIZE, Translation
from engine.compiler.values import CompileError, Number, Vector


def element_class(*classes: type) -> type:
    """The class of the items of the array that numpy would make from numbers of these classes."""
    numpy_classes: list[type] = [np.dtype(cls).type for cls in classes]
    return reduce(partial(numbers.result_of, operator.add), numpy_classes)


def view(builder: Translation, cls: type, size: int, array: Reg, row: Reg, locked: str = "") -> Vector:
    """A row of a two-dimensional array. See `Vector.locked`."""
    pointer = builder.offset(f"[{size} x {numbers.stored_as(cls)}]", array, row)
    return Vector(pointer, whole(0), size, cls, locked)


def empty(builder: Translation, size: int, cls: type) -> Vector:
    """A new vector on the stack, with nothing in it yet."""
    check_size(size)
    pointer = builder.cell(numbers.stored_as(cls), size)
    return Vector(pointer, whole(builder.serial()), size, cls)


def make(builder: Translation, items: Sequence[Number], cls: type | None = None) -> Vector:
    """A new vector on the stack. Its class is the one that numpy would choose, unless `cls` says."""
    check_size(len(items))
    if cls is None:
        cls = element_class(*(item.cls for item in items))
    vector = empty(builder, len(items), cls)
    write(builder, vector, items)
    return vector


def sliced(vector: Vector, span: slice) -> Vector:
    """A view of some of a vector's numbers."""
    indices = range(vector.size)[span]
    if not indices:
        raise CompileError(f"this slice of {vector} is empty")
    start = vector.start + indices.start * vector.step
    step = vector.step * indices.step
    full_size = vector.unsliced.size
    is_all = start == 0 and step == 1 and len(indices) == full_size
    return replace(vector, size=len(indices), start=start, step=step, sliced_from=0 if is_all else full_size)


def unsliced_index(builder: Translation, vector: Vector, index: Reg | int) -> Reg | int:
    """Where one of a vector's numbers is, counting from its pointer."""
    if isinstance(index, int):
        return vector.start + index * vector.step
    if not vector.sliced_from:
        return index
    return builder.op("add", builder.op("mul", index, vector.step), vector.start)


def load(builder: Translation, vector: Vector, index: Reg | int) -> Number:
    """One of a vector's numbers. The index must be in range."""
    return numbers.load(builder, vector.cls, vector.pointer, unsliced_index(builder, vector, index))


def read(builder: Translation, vector: Vector) -> list[Number]:
    return [load(builder, vector, index) for index in range(vector.size)]


def write(builder: Translation, vector: Vector, items: Sequence[Number]) -> None:
    check_writable(vector)
    for index, item in enumerate(items):
        numbers.store(builder, item, vector.cls, vector.pointer, unsliced_index(builder, vector, index))


def check_size(size: int) -> None:
    if not 0 < size <= MAX_VECTOR_SIZE:
        raise CompileError(f"a vector in a compiled system holds 1 to {MAX_VECTOR_SIZE} numbers, not {size}")


def check_writable(vector: Vector) -> None:
    if vector.locked:
        raise CompileError(vector.locked)
