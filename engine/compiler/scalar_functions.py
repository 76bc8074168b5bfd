"""The functions of Python, `math` and numpy that work on each number by itself."""

import math
import operator
import sys
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from engine.compiler import numbers, rounding
from engine.compiler.code import Reg, real, whole
from engine.compiler.operators import binary, elements, elementwise, flag, truth
from engine.compiler.phi import as_number, for_each_option, loosened, present, select, spread
from engine.compiler.translation import Translation
from engine.compiler.values import (
    NONE,
    Choice,
    CompileError,
    Const,
    DeferredCall,
    Maybe,
    Number,
    Tuple,
    Value,
)

EXACT = {
    "sqrt": "sqrt",
    "fabs": "fabs",
    "copysign": "copysign",
    "floor": "floor",
    "ceil": "ceil",
    "trunc": "trunc",
    "rint": "rint",
}
"""These are single instructions. The rest come from `elementary`, but for fmod, which is exact too."""
IN_MATH_AND_NUMPY = (
    "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh "
    "exp exp2 expm1 log2 log10 log1p cbrt fmod"
)


def as_float(c: Translation, value: Value) -> Number:
    return numbers.convert(c, as_number(c, value), float)


def float_function(c: Translation, name: str, *given: Number) -> Reg:
    regs = [as_float(c, each).reg for each in given]
    if name == "fmod":
        return c.op("frem", *regs)
    return numbers.intrinsic(c, name, *regs) if name in EXACT else c.elementary(name, *regs)


def hypot(c: Translation, first: Value, *others: Value) -> Value:
    total = Number(float_function(c, "fabs", as_float(c, first)), float)
    for start in range(0, len(others), 2):
        more = [as_float(c, each) for each in others[start : start + 2]]
        total = Number(float_function(c, "hypot3" if len(more) == 2 else "hypot", total, *more), float)
    return total


def from_math(name: str) -> Callable[..., Value]:
    def write(c: Translation, x: Value, y: Value | None = None, /) -> Value:
        given = [as_number(c, each) for each in (x, y) if each]
        if len(given) != 1 + (name in ("atan2", "copysign", "fmod", "pow")):
            raise CompileError(f"math.{name} can't take {len(given)} arguments")
        result = float_function(c, name, *given)
        if name == "sqrt":
            c.fail_if(c.op("fcmp olt", as_float(c, x).reg, real(0.0)), DeferredCall(math.sqrt, tuple(given)))
        elif name not in ("atan", "atan2", "tanh", "fabs", "copysign"):
            numbers.checked(c, result, getattr(math, name), *given)
        return Number(result, float)

    return write


def logarithm(c: Translation, x: Value, base: Value | None = None, /) -> Value:
    natural = from_math("log")
    return binary(c, operator.truediv, natural(c, x), natural(c, base)) if base else natural(c, x)


def to_whole(name: str) -> Callable[..., Value]:
    def write(c: Translation, value: Value, /) -> Value:
        number = as_number(c, value)
        if numbers.kind_of(number.cls) == "f":
            number = Number(float_function(c, name, number), float)
        return numbers.convert(c, number, int)

    return write


def round_of(c: Translation, value: Value, digits: Value = NONE, /) -> Value:
    if digits is NONE:
        return to_whole("rint")(c, value)
    number = as_number(c, value)
    places = as_number(c, digits)
    if numbers.kind_of(places.cls) == "f" or number.cls is np.bool_:
        raise CompileError(f"round can't take {value} and {digits}")
    if numbers.kind_of(number.cls) == "f":
        method = rounding.of_float if number.cls is float else rounding.by_scaling
        return c.run(method, number, numbers.convert(c, places, int))
    result = c.run(rounding.of_whole, numbers.convert(c, number, int), numbers.convert(c, places, int))
    return numbers.convert(c, as_number(c, result), int if number.cls is bool else number.cls)


def from_numpy(function: Any, name: str) -> Callable[..., Value]:
    def one(c: Translation, *given: Number) -> Number:
        cls = numbers.result_of(function, *(each.cls for each in given))
        return numbers.convert(c, Number(float_function(c, name, *given), float), cls)

    def write(c: Translation, *given: Value) -> Value:
        if len(given) != getattr(function, "nin", 1):
            raise CompileError(
                f"np.{function.__name__} can't take {len(given)} arguments in a compiled system"
            )
        return elementwise(c, partial(one, c), *given)

    return write


def extreme(beats: Callable[..., Any]) -> Callable[..., Value]:
    def write(c: Translation, *given: Value) -> Value:
        items = [present(c, each) for each in (elements(c, given[0]) if len(given) == 1 else given)]
        if not items:
            raise CompileError("min and max need some numbers")
        best = items[0]
        for new in items[1:]:
            best = select(c, truth(c, binary(c, beats, new, best)), new, best)
        return best

    return write


def _bound(beats: Callable[..., Any], *, clips: bool = False) -> Callable[..., Value]:
    """np.minimum or np.maximum, which pass a NaN on."""

    def one(c: Translation, a: Number, b: Number) -> Number:
        cls = numbers.result_of(np.minimum, a.cls, b.cls)
        if clips and b.cls is int and numbers.kind_of(cls) == "i":  # a limit beyond the class is no limit
            limits: Any = np.iinfo(cls)
            bound = ("smax", limits.min) if beats is operator.ge else ("smin", min(limits.max, (1 << 63) - 1))
            b = Number(numbers.intrinsic(c, bound[0], b.reg, whole(bound[1])), int)
        a = numbers.convert(c, numbers.fitted(c, a, cls), cls)
        b = numbers.convert(c, numbers.fitted(c, b, cls), cls)
        keep = c.op("or", numbers.binary(c, beats, a, b).reg, numbers.binary(c, operator.ne, a, a).reg)
        return Number(c.select(keep, a.reg, b.reg), cls)

    return lambda c, a, b, /: elementwise(c, partial(one, c), a, b)


least, most = _bound(operator.lt), _bound(operator.gt)


def clip(c: Translation, value: Value, low: Value, high: Value, /) -> Value:
    """A zero that equals a limit keeps its own sign."""
    value = value if low is NONE else _bound(operator.ge, clips=True)(c, value, low)
    return value if high is NONE else _bound(operator.le, clips=True)(c, value, high)


def absolute(c: Translation, number: Number) -> Number:
    return numbers.unary(c, abs, numbers.convert(c, number, np.dtype(number.cls).type))


def sign(c: Translation, number: Number) -> Number:
    cls = numbers.result_of(np.sign, number.cls)
    above, below = (
        numbers.binary(c, test, number, numbers.constant(0)).reg for test in (operator.gt, operator.lt)
    )
    sign = numbers.convert(
        c, Number(c.op("sub", c.cast("zext", above, "i64"), c.cast("zext", below, "i64")), int), cls
    )
    return Number(
        c.select(
            numbers.binary(c, operator.ne, number, number).reg, numbers.convert(c, number, cls).reg, sign.reg
        ),
        cls,
    )


def sum_of(c: Translation, items: Value, start: Value | None = None, /) -> Value:
    if sys.version_info < (3, 12) or c.is_kernel:
        return reduce(partial(binary, c, operator.add), elements(c, items), start or Const(0))
    state: Sequence[Value] = (start or Const(0), Const(0.0))
    for item in elements(c, items):
        state = elements(c, spread(c, [*state, item], partial(_add_with_correction, c)))
    return spread(c, state, partial(_corrected, c))


def _add_with_correction(c: Translation, total: Value, correction: Value, item: Value) -> Value:
    """From Python 3.12, `sum` keeps what rounding loses from Python's own floats."""
    if isinstance(item, Maybe | Choice):
        return for_each_option(c, item, partial(_add_with_correction, c, total, correction))
    classes = [getattr(loosened(each), "cls", None) for each in (total, item)]
    if classes == [float, float] or (
        classes in ([float, int], [float, bool]) and sys.version_info >= (3, 14)
    ):
        return c.run(rounding.add_with_correction, total, correction, as_float(c, item))
    if classes in ([float, int], [float, bool]):
        return Tuple((binary(c, operator.add, total, item), correction))
    return Tuple((binary(c, operator.add, _corrected(c, total, correction), item), Const(0.0)))


def _corrected(c: Translation, total: Value, correction: Value) -> Value:
    is_float = isinstance(total, Number) and total.cls is float
    return c.run(rounding.corrected, total, correction) if is_float else total


def whether(name: str) -> Callable[..., Value]:
    def write(c: Translation, items: Value, /) -> Value:
        tests = [truth(c, each) for each in elements(c, items)]
        return flag(reduce(partial(c.op, name), tests, truth(c, Const(name == "and"))))

    return write


def where(c: Translation, test: Number, a: Number, b: Number) -> Number:
    cls = np.result_type(a.cls(1), b.cls(1)).type
    return Number(
        c.select(truth(c, test), numbers.convert(c, a, cls).reg, numbers.convert(c, b, cls).reg), cls
    )


def scaled(c: Translation, factor: float, number: Number) -> Number:
    return numbers.binary(c, operator.mul, number, numbers.constant(np.float64(factor)))


def as_numpy(write: Callable[..., Value]) -> Callable[..., Value]:
    return lambda c, *given: numbers.convert(c, as_number(c, write(c, *given)), np.float64)
