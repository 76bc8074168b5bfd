"""Replacements for `np.interp` and `np.searchsorted`, which look numbers up in sorted tables."""

import math
from collections.abc import Sequence

import numpy as np

from engine.compiler import numbers, vectors
from engine.compiler.operators import as_vector, elementwise, floats
from engine.compiler.phi import as_number, present
from engine.compiler.translation import MAX_VECTOR_SIZE, Translation
from engine.compiler.values import NONE, CompileError, Const, Number, Tuple, Value, Vector

_LEFT = Const("left")


def interp(
    builder: Translation, x: Value, xp: Value, fp: Value, left: Value = NONE, right: Value = NONE
) -> Value:
    xs = _as_table(builder, xp)
    ys = _as_table(builder, fp)

    def of_number(number: Number) -> Number:
        return as_number(builder, builder.run(_interpolated, number, xs, ys, left, right))

    return elementwise(builder, of_number, x)


def searchsorted(builder: Translation, a: Value, v: Value, side: Value = _LEFT) -> Value:
    if not isinstance(side, Const) or side.value not in ("left", "right"):
        raise CompileError(f"np.searchsorted's side must be written as 'left' or 'right', not {side}")
    table = present(builder, a)
    if isinstance(table, Tuple) and 0 < len(table.items) <= MAX_VECTOR_SIZE:
        table = as_vector(builder, table)

    def of_number(number: Number) -> Number:
        # numpy makes an array of a Python float, so a table of float32 doesn't round it.
        number = numbers.convert(builder, number, np.dtype(number.cls).type)
        position = builder.run(_insertion_point, table, number, Const(side.value == "right"))
        return numbers.convert(builder, as_number(builder, position), np.int64)

    return elementwise(builder, of_number, v)


def _insertion_point(table: Sequence[float], number: float, is_after_equals: bool) -> int:
    """This is compiled."""
    low = 0
    high = len(table)
    while low < high:
        middle = (low + high) // 2
        entry = table[middle]
        goes_after = (
            not _is_sorted_before(number, entry) if is_after_equals else _is_sorted_before(entry, number)
        )
        if goes_after:
            low = middle + 1
        else:
            high = middle
    return low


def _is_sorted_before(a: float, b: float) -> bool:
    """This is compiled. NaN is sorted last."""
    return bool(a < b or (math.isnan(b) and not math.isnan(a)))


def _as_table(builder: Translation, table: Value) -> Value:
    """A tuple may mix ints and floats. As a vector, it can be indexed with no branch."""
    table = present(builder, table)
    if isinstance(table, Vector) or (isinstance(table, Tuple) and 0 < len(table.items) <= MAX_VECTOR_SIZE):
        return vectors.make(builder, floats(builder, table))
    return table


def _interpolated(
    at: float, xs: Sequence[float], ys: Sequence[float], left: float | None, right: float | None
) -> np.float64:
    """This is compiled. It does numpy's arithmetic in numpy's order."""
    if len(xs) != len(ys):
        raise ValueError(f"np.interp needs tables of one length, not of {len(xs)} and {len(ys)}")
    if len(xs) == 0:
        raise ValueError("np.interp needs at least one point in its tables")
    x = np.float64(at)
    low = 0
    high = len(xs) - 1
    if x > np.float64(xs[high]):
        return np.float64(ys[high] if right is None else right)
    if x < np.float64(xs[0]):
        return np.float64(ys[0] if left is None else left)
    if high == 0 or x == np.float64(xs[high]):
        return np.float64(ys[high])
    if math.isnan(x):
        return x

    while high - low > 1:
        middle = (low + high) // 2
        if x >= np.float64(xs[middle]):
            low = middle
        else:
            high = middle
    start = (np.float64(xs[low]), np.float64(ys[low]))
    end = (np.float64(xs[high]), np.float64(ys[high]))
    return _on_line(x, start, end)


def _on_line(
    x: np.float64, start: tuple[np.float64, np.float64], end: tuple[np.float64, np.float64]
) -> np.float64:
    """This is compiled. If an infinity spoils the result from one end, it tries from the other."""
    start_x, start_y = start
    end_x, end_y = end
    if x == start_x:
        return start_y
    slope = (end_y - start_y) / (end_x - start_x)
    y = slope * (x - start_x) + start_y
    if math.isnan(y):
        y = slope * (x - end_x) + end_y
    if math.isnan(y) and start_y == end_y:
        return start_y
    return y
