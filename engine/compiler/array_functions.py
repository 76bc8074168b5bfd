"""Replacements for the functions and methods of numpy that make vectors, or take whole ones."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce, wraps

import numpy as np

from engine.compiler import arithmetic, loops, numbers, vectors
from engine.compiler.array_reductions import REDUCTIONS, RUNNING_TOTALS
from engine.compiler.array_values import ArrayValue, item_count
from engine.compiler.code import whole
from engine.compiler.interpolation import interp, searchsorted
from engine.compiler.operators import (
    binary,
    container_of,
    elements,
    elementwise,
    floats,
    total_of,
    truth,
    with_one_class,
    with_one_length,
)
from engine.compiler.phi import as_number, present, split_eithers
from engine.compiler.reductions import all_true, any_true, known_items
from engine.compiler.scalar_functions import clip, float_function, maximum, minimum
from engine.compiler.translation import Replacement, Replacements, Translation, error
from engine.compiler.unification import alternatives
from engine.compiler.values import NONE, CompileError, Const, Number, PythonFunction, Tuple, Value, Vector

_DTYPES = ("float64", "float32", "int64", "bool")
_NO_AXIS = (
    "a compiled system takes all of the numbers here, and no axis; "
    "loop over the rows, or take one layer at a time, as in flow[a:b, c:d, 0].mean()"
)


# Making vectors


def make_array(builder: Translation, items: Value, /, dtype: Value | None = None) -> Value:
    """`np.array`. It gives a vector, or for nested items a matrix, which is a Tuple of its rows."""
    items = present(builder, items)
    if isinstance(items, ArrayValue) and not _is_short(builder, items):
        cls = _element_class(dtype) or items.cls
        return elementwise(builder, lambda number: numbers.convert(builder, number, cls), items)
    outer = elements(builder, items)
    if isinstance(items, Tuple) and container_of(items) is set:
        raise CompileError("numpy makes no vector of a set; use a tuple")
    is_nested = bool(outer) and all(map(_is_sequence, outer))
    rows = [elements(builder, row) for row in outer] if is_nested else [outer]
    if len(set(map(len, rows))) > 1:
        raise CompileError("the rows of a matrix must be of one length")
    flat = [item for row in rows for item in row]
    if is_nested and any(map(_is_sequence, flat)):  # It has three or more dimensions.
        return Tuple(tuple(make_array(builder, row, dtype) for row in outer), np.ndarray)

    def from_numbers(all_numbers: list[Number]) -> Value:
        width = len(rows[0])
        new_rows = []
        for row in range(len(rows)):
            row_numbers = all_numbers[row * width : (row + 1) * width]
            new_rows.append(vectors.make(builder, row_numbers, _element_class(dtype)))
        return Tuple(tuple(new_rows), np.ndarray) if is_nested else new_rows[0]

    if dtype is None:
        return with_one_class(builder, flat, from_numbers)
    return from_numbers([as_number(builder, item) for item in flat])


def _is_short(builder: Translation, array: ArrayValue) -> bool:
    """Whether it can be copied into a vector or a matrix."""
    has_fixed_rows = all(isinstance(length, Const) for length in array.shape[1:])
    return has_fixed_rows and known_items(builder, array) is not None


def _asarray(builder: Translation, items: Value, /, dtype: Value | None = None) -> Value:
    if isinstance(items, Vector) and _element_class(dtype) in (None, items.cls):
        return items
    return make_array(builder, items, dtype)


def _full(builder: Translation, size: Value, value: Value, /, dtype: Value | None = None) -> Value:
    if isinstance(size, Tuple) and len(size.items) == 1:
        size = size.items[0]
    if not isinstance(size, Const) or type(size.value) is not int:
        raise CompileError(
            "a vector's length must be written as a number in a compiled system, as in np.zeros(3)"
        )
    vectors.check_size(size.value)
    return vectors.make(builder, [as_number(builder, value)] * size.value, _element_class(dtype))


def _zeros(builder: Translation, size: Value, /, dtype: Value | None = None) -> Value:
    return _full(builder, size, Const(0.0), dtype)


def _ones(builder: Translation, size: Value, /, dtype: Value | None = None) -> Value:
    return _full(builder, size, Const(1.0), dtype)


def _zeros_like(builder: Translation, vector: Value, /) -> Value:
    dtype = Const(getattr(vector, "cls", float))
    return _full(builder, loops.length(builder, vector), Const(0), dtype)


def _copy(builder: Translation, vector: Value) -> Value:
    return make_array(builder, vector)


def _astype(builder: Translation, vector: Value, dtype: Value) -> Value:
    return make_array(builder, vector, dtype)


def _tolist(builder: Translation, array: Value) -> Value:
    if not isinstance(array, Vector):
        return Tuple(tuple(_tolist(builder, row) for row in elements(builder, array)), list)
    items = [numbers.to_python_class(builder, number) for number in vectors.read(builder, array)]
    return Tuple(tuple(items), list)


def _element_class(dtype: Value | None) -> type | None:
    """The class that an argument `dtype` asks for, if there is one."""
    if dtype is None:
        return None
    if not isinstance(dtype, Const) or np.dtype(dtype.value).name not in _DTYPES:
        raise CompileError(f"a vector's dtype can be float, np.float32, int or bool here, not {dtype}")
    cls: type = np.dtype(dtype.value).type
    return cls


def _is_sequence(value: Value) -> bool:
    return isinstance(alternatives(value)[0], Tuple | Vector | ArrayValue)


# Reductions


def _reduction(action: Callable[[Translation, list[Number]], Value]) -> Replacement:
    """Make a function of a flat list of numbers, all of one class, into one that takes an array."""

    of_any_size = REDUCTIONS.get(action.__name__.strip("_"))

    @wraps(action)
    def write(builder: Translation, array: Value, /, axis: Value = NONE) -> Value:
        array = present(builder, array)
        if axis is not NONE and not _is_only_axis(builder, array, axis):
            raise CompileError(_NO_AXIS)
        if of_any_size and isinstance(array, ArrayValue):
            return of_any_size(builder, array)
        items = _flattened(builder, array)
        if not items:
            raise CompileError(_NO_AXIS)
        return with_one_class(builder, items, partial(action, builder))

    return write


def _flattened(builder: Translation, array: Value) -> list[Value]:
    """The numbers of a vector, or of all the rows of a matrix or a short table."""
    items = elements(builder, array)
    if not any(map(_is_sequence, items)):
        return list(items)
    return [number for row in items for number in _flattened(builder, row)]


def _is_only_axis(builder: Translation, array: Value, axis: Value) -> bool:
    if not isinstance(axis, Const) or axis.value not in (0, -1):
        return False
    if isinstance(array, ArrayValue):
        return len(array.shape) == 1
    return not _is_sequence(elements(builder, array)[0])


@_reduction
def _sum(builder: Translation, items: list[Number]) -> Value:
    return _pairwise_sum(builder, items, numbers.result_of(np.sum, items[0].cls))


@_reduction
def _mean(builder: Translation, items: list[Number]) -> Value:
    cls = numbers.result_of(np.mean, items[0].cls)
    total = numbers.convert(builder, _pairwise_sum(builder, items, cls), np.float64)
    mean = arithmetic.binary(builder, operator.truediv, total, numbers.constant(len(items)))
    return numbers.convert(builder, mean, cls)


def _pairwise_sum(builder: Translation, items: list[Number], cls: type) -> Number:
    """It adds in the same order as numpy, and so rounds alike."""
    add = partial(arithmetic.binary, builder, operator.add)
    terms = [numbers.convert(builder, item, cls) for item in items]
    end = len(terms) - len(terms) % RUNNING_TOTALS
    if end:
        totals = [reduce(add, terms[first:end:RUNNING_TOTALS]) for first in range(RUNNING_TOTALS)]
        while len(totals) > 1:
            totals = list(map(add, totals[::2], totals[1::2]))
        terms = totals + terms[end:]
    zero = numbers.convert(builder, numbers.constant(0), cls)
    return add(zero, reduce(add, terms))


@_reduction
def _min(builder: Translation, items: Sequence[Value]) -> Value:
    return reduce(partial(minimum, builder), items)


@_reduction
def _max(builder: Translation, items: Sequence[Value]) -> Value:
    return reduce(partial(maximum, builder), items)


@_reduction
def _any(builder: Translation, items: list[Number]) -> Value:
    return Number(truth(builder, any_true(builder, Tuple(tuple(items)))), np.bool_)


@_reduction
def _all(builder: Translation, items: list[Number]) -> Value:
    return Number(truth(builder, all_true(builder, Tuple(tuple(items)))), np.bool_)


@_reduction
def _count_nonzero(builder: Translation, items: list[Number]) -> Value:
    flags = [numbers.convert(builder, item, bool) for item in items]
    return _pairwise_sum(builder, flags, numbers.result_of(np.count_nonzero, items[0].cls))


@_reduction
def _argmin(builder: Translation, items: list[Number]) -> Value:
    return _index_of_best(builder, operator.lt, items)


@_reduction
def _argmax(builder: Translation, items: list[Number]) -> Value:
    return _index_of_best(builder, operator.gt, items)


def _index_of_best(builder: Translation, beats: PythonFunction, items: list[Number]) -> Value:
    """As in numpy, the first NaN beats any number."""
    best = items[0]
    best_index = whole(0)
    for index, candidate in enumerate(items[1:], 1):
        is_better = arithmetic.compare(builder, beats, candidate, best)
        is_better = builder.op("or", is_better, arithmetic.is_nan(builder, candidate))
        has_met_no_nan = arithmetic.compare(builder, operator.eq, best, best)
        wins = builder.op("and", is_better, has_met_no_nan)
        best = Number(builder.select(wins, candidate.reg, best.reg), best.cls)
        best_index = builder.select(wins, whole(index), best_index)
    return Number(best_index, np.int64)


def _unravel_index(builder: Translation, index: Value, shape: Value) -> Value:
    lengths = [numbers.convert(builder, as_number(builder, each), int) for each in elements(builder, shape)]
    rest = as_number(builder, index)
    if numbers.is_float(rest.cls):
        raise CompileError("an index must be a whole number, and this is a float; put int() around it")
    rest = numbers.convert(builder, rest, np.int64)
    is_outside = builder.op("icmp uge", rest.reg, item_count(builder, lengths))
    builder.fail_if(
        is_outside, error(ValueError, "index {} is outside the shape {}", rest, Tuple(tuple(lengths)))
    )
    indices = []
    for length in reversed(lengths):
        indices.append(arithmetic.binary(builder, operator.mod, rest, length))
        rest = arithmetic.binary(builder, operator.floordiv, rest, length)
    return Tuple(tuple(reversed(indices)))


@_reduction
def _norm(builder: Translation, items: list[Number]) -> Value:
    cls = np.float32 if items[0].cls is np.float32 else np.float64
    items = [numbers.convert(builder, item, cls) for item in items]
    squares = [arithmetic.binary(builder, operator.mul, item, item) for item in items]
    total = as_number(builder, total_of(builder, squares))
    return Number(numbers.intrinsic(builder, "sqrt", total.reg), cls)


# Products in numpy's classes


def _dot(builder: Translation, a: Value, b: Value) -> Value:
    arrays = [make_array(builder, a), make_array(builder, b)]
    return split_eithers(builder, arrays, partial(binary, builder, operator.matmul))


def _cross(builder: Translation, a: Value, b: Value) -> Value:
    def of_vectors(first: Value, second: Value) -> Value:
        return make_array(builder, builder.run(_cross_product, first, second))

    matching_floats(builder, a, b, 3)  # This checks their lengths.
    return split_eithers(builder, [make_array(builder, a), make_array(builder, b)], of_vectors)


def _cross_product(a: Sequence[float], b: Sequence[float]) -> tuple[float, float, float]:
    """This is compiled."""
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


# Geometry in Python's floats


def matching_floats(
    builder: Translation, a: Value, b: Value, *sizes: int
) -> tuple[list[Number], list[Number]]:
    """`floats` of two vectors or tuples, which must be of one length."""
    a, b = with_one_length(builder, a, b)
    first = floats(builder, a, *sizes)
    return first, floats(builder, b, len(first))


def dot(builder: Translation, a: Value, b: Value) -> Value:
    first, second = matching_floats(builder, a, b)
    products = map(partial(arithmetic.binary, builder, operator.mul), first, second)
    return total_of(builder, list(products))


def length_of(builder: Translation, vector: Value) -> Number:
    square = as_number(builder, dot(builder, vector, vector))
    return Number(float_function(builder, "sqrt", square), float)


def distance(builder: Translation, a: Value, b: Value) -> Value:
    first, second = matching_floats(builder, a, b)
    differences = map(partial(arithmetic.binary, builder, operator.sub), first, second)
    return length_of(builder, Tuple(tuple(differences)))


VECTOR_METHODS: dict[str, Replacement] = {
    "copy": _copy,
    "tolist": _tolist,
    "astype": _astype,
    "sum": _sum,
    "mean": _mean,
    "min": _min,
    "max": _max,
    "any": _any,
    "all": _all,
    "argmin": _argmin,
    "argmax": _argmax,
    "dot": _dot,
    "clip": clip,
}
"""The methods of a vector or a matrix. An error about one uses its replacement's name."""

ARRAY_METHODS = {name: method for name, method in VECTOR_METHODS.items() if name not in ("tolist", "dot")}
"""Those that an array of any size has too."""

REPLACEMENTS: Replacements = {
    np.array: make_array,
    np.asarray: _asarray,
    np.full: _full,
    np.zeros: _zeros,
    np.ones: _ones,
    np.zeros_like: _zeros_like,
    np.copy: _copy,
    np.sum: _sum,
    np.mean: _mean,
    np.min: _min,
    np.max: _max,
    np.any: _any,
    np.all: _all,
    np.argmin: _argmin,
    np.argmax: _argmax,
    np.count_nonzero: _count_nonzero,
    np.unravel_index: _unravel_index,
    np.interp: interp,
    np.searchsorted: searchsorted,
    np.dot: _dot,
    np.cross: _cross,
    np.linalg.norm: _norm,
    math.dist: distance,
}
