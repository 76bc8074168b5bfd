"""Replacements for Python's `min`, `max`, `sum`, `any`, `all` and `next`. Each loops if it must."""

import operator
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from engine.compiler import rounding
from engine.compiler.code import FALSE, TRUE
from engine.compiler.comparisons import equality
from engine.compiler.comprehensions import Comprehension
from engine.compiler.operators import as_float, binary, elements, flag, total_of, truth
from engine.compiler.phi import cases, for_each_option, present, select, split_eithers
from engine.compiler.translation import Replacements, Translation
from engine.compiler.unification import loosened
from engine.compiler.values import (
    NONE,
    Choice,
    CompileError,
    Const,
    Maybe,
    Method,
    Number,
    PythonFunction,
    Tuple,
    Value,
)

_SUM_CORRECTS_FLOATS = sys.version_info >= (3, 12)
"""Whether `sum` keeps what rounding loses when it adds two of Python's own floats."""
_SUM_CORRECTS_INTS = sys.version_info >= (3, 14)
"""Whether it does so when it adds an int to a float too."""


def known_items(builder: Translation, items: Value) -> Sequence[Value] | None:
    """`elements`, or None for an array or a list whose length is known only at run time."""
    items = present(builder, items)
    try:
        return elements(builder, items)
    except CompileError:
        if isinstance(items, Const | Number | Choice):
            raise
        return None


def _as_function(write: Callable[..., Value]) -> Value:
    """Something that compiled code can call, to have `write` write the code."""
    return Method(lambda builder, _, *arguments: write(builder, *arguments), NONE, writes_code=True)


def _extreme(
    beats: PythonFunction,
    builder: Translation,
    *arguments: Value,
    key: Value = NONE,
    default: Value | None = None,
) -> Value:
    """`min` or `max`, of several arguments or of the items of one. The earlier of two equal ones wins."""
    items = arguments[0] if len(arguments) == 1 else Tuple(arguments)
    candidates = known_items(builder, items) if key is NONE and default is None else None
    if candidates is None:
        is_better = _as_function(partial(_is_better, beats))
        best = builder.run(_extreme_by_looping, items, key, is_better)
        if default is None:
            return present(builder, builder.run(_or_raise, best))
        return builder.run(_or_default, best, default)
    candidates = [present(builder, candidate) for candidate in candidates]
    if not candidates:
        raise CompileError("min and max need some numbers")
    best = candidates[0]
    for candidate in candidates[1:]:
        wins = truth(builder, _is_better(beats, builder, candidate, best))
        best = select(builder, wins, candidate, best)
    return best


def _is_better(beats: PythonFunction, builder: Translation, a: Value, b: Value) -> Value:
    """Of two tuples, such as `(distance, entity)`, the first items that differ decide."""
    a = present(builder, a)
    b = present(builder, b)
    match a, b:
        case Tuple(first, first_class), Tuple(second, second_class):
            if issubclass(first_class, tuple) and issubclass(second_class, tuple):
                return _are_better(beats, builder, first, second)
    return binary(builder, beats, a, b)


def _are_better(beats: PythonFunction, builder: Translation, a: Sequence[Value], b: Sequence[Value]) -> Value:
    if not a or not b:
        return Const(beats(len(a), len(b)))
    is_tie = truth(builder, equality(builder, operator.eq, a[0], b[0]))
    by_first = partial(split_eithers, builder, [a[0], b[0]], partial(_is_better, beats, builder))
    by_rest = partial(_are_better, beats, builder, a[1:], b[1:])
    return cases(builder, builder.cast("zext", is_tie, "i64"), [by_first, by_rest])


def _extreme_by_looping(
    items: Iterable[object], key: PythonFunction | None, is_better: Callable[[object, object], bool]
) -> object:
    """This is compiled. It gives None if there are no items."""
    best = None
    best_score = None
    for item in items:
        score = item if key is None else key(item)
        if best_score is None or is_better(score, best_score):
            best = item
            best_score = score
    return best


def _or_raise(best: object) -> object:
    """This is compiled."""
    if best is None:
        raise ValueError("min and max need some items, and this is empty")
    return best


def _or_default(best: object, default: object) -> object:
    """This is compiled."""
    return default if best is None else best


def _sum(builder: Translation, items: Value, /, start: Value | None = None) -> Value:
    """A system rounds as the running Python does. A kernel never corrects, so it is alike on all of them."""
    total = Const(0) if start is None else start
    terms = known_items(builder, items)
    if not _SUM_CORRECTS_FLOATS or builder.is_kernel:
        if terms is None:
            return builder.run(_sum_by_looping, items, total)
        return total_of(builder, [total, *terms])
    correction: Value = Const(0.0)
    if terms is None:
        pair = builder.run(_corrected_sum_by_looping, items, total, _as_function(_add_with_correction))
        total, correction = elements(builder, pair)
    for item in terms or ():
        pair = split_eithers(builder, [total, correction, item], partial(_add_with_correction, builder))
        total, correction = elements(builder, pair)
    return split_eithers(builder, [total, correction], partial(_corrected, builder))


def _sum_by_looping(items: Iterable[float], total: float) -> float:
    """This is compiled."""
    for item in items:
        total = total + item
    return total


def _corrected_sum_by_looping(
    items: Iterable[float], total: float, add: Callable[[float, float, float], tuple[float, float]]
) -> tuple[float, float]:
    """This is compiled."""
    correction = 0.0
    for item in items:
        total, correction = add(total, correction, item)
    return total, correction


def _add_with_correction(builder: Translation, total: Value, correction: Value, item: Value) -> Value:
    """One step of `sum`. It returns the new total and the new correction."""
    if isinstance(item, Maybe | Choice):
        return for_each_option(builder, item, partial(_add_with_correction, builder, total, correction))
    item_class = _class_of(item)
    if _class_of(total) is not float or item_class not in (float, int, bool):
        new_total = binary(builder, operator.add, _corrected(builder, total, correction), item)
        return Tuple((new_total, Const(0.0)))
    if item_class is float or _SUM_CORRECTS_INTS:
        return builder.run(rounding.add_with_correction, total, correction, as_float(builder, item))
    return Tuple((binary(builder, operator.add, total, item), correction))


def _class_of(value: Value) -> type | None:
    """None unless it is a number."""
    number = loosened(value)
    return number.cls if isinstance(number, Number) else None


def _corrected(builder: Translation, total: Value, correction: Value) -> Value:
    if isinstance(total, Number) and total.cls is float:
        return builder.run(rounding.corrected, total, correction)
    return total


def any_true(builder: Translation, items: Value, /) -> Value:
    if known_items(builder, items) is None:
        return _search(builder, items, wanted=True)
    result = FALSE
    for condition in [truth(builder, item) for item in elements(builder, items)]:
        result = builder.op("or", result, condition)
    return flag(result)


def all_true(builder: Translation, items: Value, /) -> Value:
    if known_items(builder, items) is None:
        return flag(builder.negated(truth(builder, _search(builder, items, wanted=False))))
    result = TRUE
    for condition in [truth(builder, item) for item in elements(builder, items)]:
        result = builder.op("and", result, condition)
    return flag(result)


def _search(builder: Translation, items: Value, *, wanted: bool) -> Value:
    """Python makes every item of a list comprehension, which may draw random numbers or raise."""
    is_list = isinstance(items, Comprehension) and items.is_list
    return builder.run(_had_one_that_is if is_list else _has_one_that_is, items, Const(wanted))


def _had_one_that_is(items: Iterable[object], wanted: bool) -> bool:
    """This is compiled."""
    is_found = False
    for item in items:
        if bool(item) == wanted:
            is_found = True
    return is_found


def _has_one_that_is(items: Iterable[object], wanted: bool) -> bool:
    """This is compiled."""
    for item in items:  # noqa: SIM110 (it is what `any` compiles to)
        if bool(item) == wanted:
            return True
    return False


def _next(builder: Translation, items: Value, default: Value | None = None, /) -> Value:
    if not isinstance(items, Comprehension) or default is None:
        raise CompileError(
            "in a compiled system, next takes a generator and a default, as in next((x for x in ...), None)"
        )
    return builder.run(_first, items, default)


def _first(items: Iterable[object], default: object) -> object:
    """This is compiled."""
    for item in items:
        return item
    return default


REPLACEMENTS: Replacements = {
    next: _next,
    min: partial(_extreme, operator.lt),
    max: partial(_extreme, operator.gt),
    sum: _sum,
    any: any_true,
    all: all_true,
}
