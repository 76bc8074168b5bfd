"""`sum`, `max` and their like over an array of any size, with numpy's results.

The loops are plain Python, which is compiled. Each gets its numbers in order by calling `take`.
"""

import operator
from collections.abc import Callable, MutableSequence, Sequence
from typing import TypeAlias

import numpy as np

from engine.compiler import arithmetic, numbers, vectors
from engine.compiler.array_values import ArrayValue, item_count
from engine.compiler.code import whole
from engine.compiler.operators import truth
from engine.compiler.phi import as_number
from engine.compiler.translation import Translation, error
from engine.compiler.values import NONE, Const, Method, Number, PythonFunction, Tuple, Value

_Take: TypeAlias = Callable[[], float]

RUNNING_TOTALS = 8
"""numpy sums this many interleaved runs of numbers, and then adds those in pairs."""
_LONGEST_BLOCK = 128
"""numpy sums more numbers than this as two halves."""
_MOST_HALVINGS = 48
_BUFFER_SIZE = 8192
"""How many numbers numpy gathers at a time, if they are unevenly spaced or must be converted."""


def _count(builder: Translation, array: ArrayValue) -> Number:
    return Number(item_count(builder, array.shape), int)


def _taker(builder: Translation, array: ArrayValue, cls: type) -> Value:
    """A function for compiled code, which gives the array's next number as a `cls`."""
    counters = [builder.cell("i64") for _ in array.shape]
    for counter in counters:
        builder.store(whole(0), counter)

    def take(builder: Translation, _: Value) -> Value:
        indices = [builder.load("i64", counter) for counter in counters]
        carry = whole(1)
        for axis in reversed(range(1, len(indices))):
            following = builder.op("add", indices[axis], carry)
            is_past_end = builder.op("icmp eq", following, as_number(builder, array.shape[axis]).reg)
            builder.store(builder.select(is_past_end, whole(0), following), counters[axis])
            carry = builder.cast("zext", is_past_end, "i64")
        builder.store(builder.op("add", indices[0], carry), counters[0])
        return numbers.convert(builder, array.load(builder, indices), cls)

    return Method(take, NONE, writes_code=True)


# Sums


def _sum(builder: Translation, array: ArrayValue) -> Value:
    return _total(builder, array, numbers.result_of(np.sum, array.cls))


def _mean(builder: Translation, array: ArrayValue) -> Value:
    cls = numbers.result_of(np.mean, array.cls)
    total = numbers.convert(builder, _total(builder, array, cls), np.float64)
    mean = arithmetic.binary(builder, operator.truediv, total, _count(builder, array))
    return numbers.convert(builder, mean, cls)


def _count_nonzero(builder: Translation, array: ArrayValue) -> Value:
    count = builder.run(_sum_in_order, _taker(builder, array, bool), _count(builder, array), Const(0))
    return numbers.convert(builder, as_number(builder, count), numbers.result_of(np.count_nonzero, array.cls))


def _total(builder: Translation, array: ArrayValue, cls: type) -> Number:
    take = _taker(builder, array, cls)
    count = _count(builder, array)
    zero = numbers.constant(cls(0))
    if not numbers.is_float(cls):
        return as_number(builder, builder.run(_sum_in_order, take, count, zero))
    lengths = [as_number(builder, length) for length in array.shape]
    strides = [Number(stride, int) for stride in array.strides_of(builder)]
    axes = Tuple(tuple(map(Tuple, zip(lengths[::-1], strides[::-1], strict=True))))
    batches = builder.run(_batches, axes, count, Const(cls is not array.cls))
    stacks = Tuple((vectors.empty(builder, _MOST_HALVINGS, cls), vectors.empty(builder, _MOST_HALVINGS, int)))
    return as_number(builder, builder.run(_sum_in_batches, take, count, zero, batches, stacks))


def _sum_in_order(take: _Take, count: int, total: float) -> float:
    for _ in range(count):
        total += take()
    return total


def _batches(axes: Sequence[tuple[int, int]], count: int, is_converted: bool) -> tuple[int, int]:
    """How numpy divides an array: into stretches of one length, and each of those into batches of another.

    `axes` has each one's length and stride, from the last to the first.
    """
    if count <= _BUFFER_SIZE:
        return count, count
    row = 1  # A batch is a whole number of rows.
    stretch = 1
    even_stride = 0
    for length, stride in axes:
        if length == 1:
            continue
        if stretch > 1 and stride != even_stride:
            if stretch >= _BUFFER_SIZE:
                break
            row = stretch
        stretch *= length
        even_stride = stride * length
    if row == 1 and not is_converted:
        return stretch, stretch
    return stretch, _BUFFER_SIZE - _BUFFER_SIZE % row


def _sum_in_batches(
    take: _Take,
    count: int,
    zero: float,
    batches: tuple[int, int],
    stacks: tuple[MutableSequence[float], MutableSequence[int]],
) -> float:
    stretch, batch = batches
    first_halves, second_counts = stacks
    total = zero
    left_in_stretch = 0
    while count > 0:
        if left_in_stretch == 0:
            left_in_stretch = stretch
        size = min(batch, left_in_stretch)
        total += _sum_by_halves(take, size, zero, first_halves, second_counts)
        left_in_stretch -= size
        count -= size
    return total


def _sum_by_halves(
    take: _Take,
    count: int,
    zero: float,
    first_halves: MutableSequence[float],
    second_counts: MutableSequence[int],
) -> float:
    """Compiled code can't call itself, so two stacks keep what waits at each depth.

    They hold the sum of the first half, and the count in the second, which is 0 once that has been begun.
    """
    depth = 0
    while True:
        while count > _LONGEST_BLOCK:
            half = count // (2 * RUNNING_TOTALS) * RUNNING_TOTALS
            second_counts[depth] = count - half
            depth += 1
            count = half
        total = _sum_of_block(take, count, zero)
        while depth > 0 and second_counts[depth - 1] == 0:
            depth -= 1
            total = first_halves[depth] + total
        if depth == 0:
            return total
        first_halves[depth - 1] = total
        count = second_counts[depth - 1]
        second_counts[depth - 1] = 0


def _sum_of_block(take: _Take, count: int, zero: float) -> float:
    totals = np.full(RUNNING_TOTALS, zero)
    for _ in range(count // RUNNING_TOTALS):
        for run in range(RUNNING_TOTALS):
            totals[run] += take()
    fours = totals[::2] + totals[1::2]
    twos = fours[::2] + fours[1::2]
    return _sum_in_order(take, count % RUNNING_TOTALS, twos[0] + twos[1])


# Searches


def _search(
    name: str, loop: PythonFunction, test: PythonFunction
) -> Callable[[Translation, ArrayValue], Value]:
    def write(builder: Translation, array: ArrayValue) -> Value:
        count = _count(builder, array)
        message = f"an empty array has no {name}; a slice that starts below 0 counts from the end"
        builder.fail_if(builder.op("icmp eq", count.reg, 0), error(ValueError, message))
        result = as_number(builder, builder.run(loop, _taker(builder, array, array.cls), count, Const(test)))
        return numbers.convert(builder, result, np.int64 if loop is _index_of_best else array.cls)

    return write


def _best(take: _Take, count: int, better_of: Callable[[float, float], float]) -> float:
    best = take()
    for _ in range(1, count):
        best = better_of(best, take())
    return best


def _index_of_best(take: _Take, count: int, is_no_better: Callable[[float, float], bool]) -> int:
    """As in numpy, the first NaN beats any number."""
    best = take()
    best_index = 0
    for index in range(1, count):
        if best != best:
            break
        candidate = take()
        if not is_no_better(candidate, best):
            best = candidate
            best_index = index
    return best_index


def _is_at_most(a: float, b: float) -> bool:
    return a <= b


def _is_at_least(a: float, b: float) -> bool:
    return a >= b


def _any(builder: Translation, array: ArrayValue) -> Value:
    has_true = builder.run(_has, _taker(builder, array, bool), _count(builder, array), Const(True))
    return Number(truth(builder, has_true), np.bool_)


def _all(builder: Translation, array: ArrayValue) -> Value:
    has_false = builder.run(_has, _taker(builder, array, bool), _count(builder, array), Const(False))
    return Number(builder.negated(truth(builder, has_false)), np.bool_)


def holds(builder: Translation, array: ArrayValue, number: Value) -> Value:
    """`number in array`."""
    return builder.run(_has, _taker(builder, array, array.cls), _count(builder, array), number)


def _has(take: _Take, count: int, wanted: float) -> bool:
    for _ in range(count):  # noqa: SIM110 (a generator can't be compiled)
        if take() == wanted:
            return True
    return False


REDUCTIONS: dict[str, Callable[[Translation, ArrayValue], Value]] = {
    "sum": _sum,
    "mean": _mean,
    "count_nonzero": _count_nonzero,
    "min": _search("min", _best, np.minimum),
    "max": _search("max", _best, np.maximum),
    "argmin": _search("argmin", _index_of_best, _is_at_least),
    "argmax": _search("argmax", _index_of_best, _is_at_most),
    "any": _any,
    "all": _all,
}
"""By numpy's name for each."""
