"""Vectors in memory. LLVM turns the cells of most back into registers."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from engine.compiler import numbers
from engine.compiler.code import Reg, whole
from engine.compiler.translation import MAX_SIZE, Translation
from engine.compiler.values import CompileError, Number, Vector


def element_class(*classes: type) -> type:
    """That of the array which numpy would make from such numbers."""
    return reduce(partial(numbers.result_of, operator.add), (np.dtype(cls).type for cls in classes))


def view(c: Translation, cls: type, size: int, column: Reg, slot: Reg, locked: str = "") -> Vector:
    """A row of a two-dimensional array."""
    return Vector(c.offset(f"[{size} x {numbers.stored_as(cls)}]", column, slot), whole(0), size, cls, locked)


def empty(c: Translation, size: int, cls: type) -> Vector:
    if not 0 < size <= MAX_SIZE:
        raise CompileError(f"a vector in a compiled system holds 1 to {MAX_SIZE} numbers, not {size}")
    return Vector(c.cell(numbers.stored_as(cls), size), whole(c.serial()), size, cls)


def make(c: Translation, items: Sequence[Number], cls: type | None = None) -> Vector:
    vector = empty(
        c, len(items), cls or element_class(*(item.cls for item in items or [Number(whole(0), float)]))
    )
    write(c, vector, items)
    return vector


def sliced(vector: Vector, span: slice) -> Vector:
    chosen = range(vector.size)[span]
    if not chosen:
        raise CompileError(f"this slice of {vector} is empty")
    start = vector.start + chosen.start * vector.step
    step = vector.step * chosen.step
    size = vector.whole.size
    is_whole = (start, step, len(chosen)) == (0, 1, size)
    return replace(vector, size=len(chosen), start=start, step=step, sliced_from=0 if is_whole else size)


def place(c: Translation, vector: Vector, index: Reg | int) -> Reg | int:
    """Where one of its numbers is, counting from its pointer."""
    if isinstance(index, int):
        return vector.start + index * vector.step
    return c.op("add", c.op("mul", index, vector.step), vector.start) if vector.sliced_from else index


def read(c: Translation, vector: Vector) -> list[Number]:
    return [numbers.load(c, vector.cls, vector.pointer, place(c, vector, k)) for k in range(vector.size)]


def write(c: Translation, vector: Vector, items: Sequence[Number]) -> None:
    check_writable(vector)
    for k, item in enumerate(items):
        numbers.store(c, item, vector.cls, vector.pointer, place(c, vector, k))


def check_writable(vector: Vector) -> None:
    if vector.locked:
        raise CompileError(vector.locked)
