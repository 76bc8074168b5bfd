"""The functions of numpy that make vectors, or take whole ones."""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, cast

import numpy as np

from engine.compiler import numbers, vectors
from engine.compiler.code import whole
from engine.compiler.operators import binary, elements, floats, truth, with_one_class
from engine.compiler.phi import as_number, spread
from engine.compiler.scalar_functions import clip, float_function, least, most, whether
from engine.compiler.translation import Translation
from engine.compiler.values import (
    NONE,
    CompileError,
    Const,
    Either,
    Number,
    Tuple,
    Value,
    Vector,
)


def _element(dtype: Value | None, default: type | None) -> type | None:
    if dtype is None:
        return default
    if not isinstance(dtype, Const) or np.dtype(dtype.value).name not in (
        "float64",
        "float32",
        "int64",
        "bool",
    ):
        raise CompileError(f"a vector's dtype can be float, np.float32, int or bool here, not {dtype}")
    return np.dtype(dtype.value).type  # type: ignore[no-any-return]


def make_array(c: Translation, items: Value, /, dtype: Value | None = None) -> Value:
    given = elements(c, items)
    if isinstance(items, Tuple) and items.cls in (set, frozenset):
        raise CompileError("numpy makes no vector of a set; use a tuple")
    is_nested = bool(given) and all(map(_is_sequence, given))
    rows = [elements(c, row) for row in given] if is_nested else [given]
    if len(set(map(len, rows))) > 1:
        raise CompileError("the rows of a matrix must be of one length")
    if any(_is_sequence(each) for row in rows for each in row) and is_nested:
        return Tuple(tuple(make_array(c, row, dtype) for row in given), np.ndarray)

    def make(flat: list[Number]) -> Value:
        width = len(rows[0])
        made = [vectors.make(c, flat[k * width :][:width], _element(dtype, None)) for k in range(len(rows))]
        return Tuple(tuple(made), np.ndarray) if is_nested else made[0]

    flat = [each for row in rows for each in row]
    return make([as_number(c, each) for each in flat]) if dtype else with_one_class(c, flat, make)


def _is_sequence(value: Value) -> bool:
    return isinstance(value.options[0] if isinstance(value, Either) else value, Tuple | Vector)


def _all_numbers(c: Translation, value: Value) -> list[Value]:
    """Of a vector, or of the rows of a matrix or a short table."""
    items = elements(c, value)
    return (
        [*items] if not any(map(_is_sequence, items)) else [x for row in items for x in _all_numbers(c, row)]
    )


def reduction(action: Callable[[Translation, list[Number]], Value]) -> Callable[..., Value]:
    """One of numpy's, over every number."""

    def write(c: Translation, value: Value, /, axis: Value = NONE) -> Value:
        items = _all_numbers(c, value)
        is_only_axis = (
            isinstance(axis, Const) and axis.value in (0, -1) and not _is_sequence(elements(c, value)[0])
        )
        if not items or not (axis is NONE or is_only_axis):
            raise CompileError(
                "a compiled system takes all of the numbers here, and no axis; loop over the rows"
            )
        return with_one_class(c, items, partial(action, c))

    return write


def _pairwise_sum(c: Translation, items: list[Number], cls: type) -> Number:
    """In numpy's order, which keeps eight running totals."""
    add = partial(numbers.binary, c, operator.add)
    terms = [numbers.convert(c, each, cls) for each in items]
    whole_rounds = len(terms) // 8 * 8
    if whole_rounds:
        totals = [reduce(add, terms[k:whole_rounds:8]) for k in range(8)]
        while len(totals) > 1:
            totals = [*map(add, totals[::2], totals[1::2])]
        terms = totals + terms[whole_rounds:]
    return add(numbers.convert(c, numbers.constant(0), cls), reduce(add, terms))


def _array_sum(c: Translation, items: list[Number]) -> Value:
    return _pairwise_sum(c, items, numbers.result_of(np.sum, items[0].cls))


def _mean(c: Translation, items: list[Number]) -> Value:
    cls = numbers.result_of(np.mean, items[0].cls)
    total = numbers.convert(c, _pairwise_sum(c, items, cls), np.float64)
    return numbers.convert(c, numbers.binary(c, operator.truediv, total, numbers.constant(len(items))), cls)


def _place_of(beats: Callable[..., Any]) -> Callable[[Translation, list[Number]], Value]:
    """argmin or argmax. The first NaN beats any number."""

    def write(c: Translation, items: list[Number]) -> Value:
        best = items[0]
        place = whole(0)
        for k, new in enumerate(items[1:], 1):
            wins = c.op(
                "or", numbers.binary(c, beats, new, best).reg, numbers.binary(c, operator.ne, new, new).reg
            )
            wins = c.op("and", wins, numbers.binary(c, operator.eq, best, best).reg)
            best = Number(c.select(wins, new.reg, best.reg), best.cls)
            place = c.select(wins, whole(k), place)
        return Number(place, np.int64)

    return write


def _array_dot(c: Translation, a: Value, b: Value) -> Value:
    return spread(c, [make_array(c, a), make_array(c, b)], partial(binary, c, operator.matmul))


def array_cross(c: Translation, a: Value, b: Value) -> Value:
    matching_floats(c, a, b, 3)
    return spread(
        c, [make_array(c, a), make_array(c, b)], lambda *both: make_array(c, c.run(_cross_product, *both))
    )


def _cross_product(a: Sequence[float], b: Sequence[float]) -> tuple[float, float, float]:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def norm(c: Translation, items: list[Number]) -> Value:
    cls = np.float32 if items[0].cls is np.float32 else np.float64
    own = [numbers.convert(c, each, cls) for each in items]
    total = as_number(c, _total(c, [numbers.binary(c, operator.mul, each, each) for each in own]))
    return Number(numbers.intrinsic(c, "sqrt", total.reg), cls)


def as_array(c: Translation, items: Value, /, dtype: Value | None = None) -> Value:
    return (
        items
        if isinstance(items, Vector) and _element(dtype, items.cls) is items.cls
        else make_array(c, items, dtype)
    )


def make_full(c: Translation, size: Value, value: Value, /, dtype: Value | None = None) -> Value:
    size = size.items[0] if isinstance(size, Tuple) and len(size.items) == 1 else size
    if not isinstance(size, Const) or type(size.value) is not int:
        raise CompileError(
            "a vector's length must be written as a number in a compiled system, as in np.zeros(3)"
        )
    return vectors.make(c, [as_number(c, value)] * max(0, min(size.value, 1000)), _element(dtype, None))


def matching_floats(c: Translation, a: Value, b: Value, *sizes: int) -> tuple[list[Number], list[Number]]:
    first = floats(c, a, *sizes)
    return first, floats(c, b, len(first))


def _total(c: Translation, terms: Sequence[Value]) -> Value:
    return reduce(partial(binary, c, operator.add), terms)


def dot(c: Translation, a: Value, b: Value) -> Value:
    return _total(
        c, [numbers.binary(c, operator.mul, *pair) for pair in zip(*matching_floats(c, a, b), strict=True)]
    )


def length_of(c: Translation, vector: Value) -> Number:
    return Number(float_function(c, "sqrt", as_number(c, dot(c, vector, vector))), float)


def distance(c: Translation, a: Value, b: Value) -> Value:
    gaps = (numbers.binary(c, operator.sub, *pair) for pair in zip(*matching_floats(c, a, b), strict=True))
    return length_of(c, Tuple(tuple(gaps)))


def _to_list(c: Translation, value: Value) -> Value:
    if not isinstance(value, Vector):
        return Tuple(tuple(_to_list(c, row) for row in elements(c, value)), list)
    return Tuple(tuple(numbers.convert(c, x, type(value.cls().item())) for x in vectors.read(c, value)), list)


VECTOR_METHODS: dict[str, Callable[..., Value]] = {
    "copy": lambda c, vector: make_array(c, vector),
    "tolist": _to_list,
    "sum": reduction(_array_sum),
    "min": reduction(lambda c, items: reduce(partial(least, c), items[1:], cast(Value, items[0]))),
    "max": reduction(lambda c, items: reduce(partial(most, c), items[1:], cast(Value, items[0]))),
    "any": reduction(lambda c, items: Number(truth(c, whether("or")(c, Tuple(tuple(items)))), np.bool_)),
    "all": reduction(lambda c, items: Number(truth(c, whether("and")(c, Tuple(tuple(items)))), np.bool_)),
    "dot": _array_dot,
    "clip": clip,
    "mean": reduction(_mean),
    "argmin": reduction(_place_of(operator.lt)),
    "argmax": reduction(_place_of(operator.gt)),
    "astype": lambda c, vector, dtype: make_array(c, vector, dtype),
}
