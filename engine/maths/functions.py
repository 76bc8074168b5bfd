"""Sine, logarithm and the rest, with the same bits on every machine. Those of `math` and numpy differ.

Each takes numbers and gives a float, or takes arrays and gives one of float64. Outside its domain it
gives NaN or an infinity, and doesn't raise. `compiler.elementary` works them out.
"""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Floats
from engine.errors import EngineError
from engine.maths.vec import Array, FloatOrArray

Numbers = TypeVar("Numbers", float, Array)


def sin(x: Numbers) -> Numbers:
    """The sine of an angle in radians."""
    return _unary(math.sin, x)


def cos(x: Numbers) -> Numbers:
    """The cosine of an angle in radians."""
    return _unary(math.cos, x)


def tan(x: Numbers) -> Numbers:
    """The tangent of an angle in radians."""
    return _unary(math.tan, x)


def asin(x: Numbers) -> Numbers:
    """The angle whose sine is `x`."""
    return _unary(math.asin, x)


def acos(x: Numbers) -> Numbers:
    """The angle whose cosine is `x`."""
    return _unary(math.acos, x)


def atan(x: Numbers) -> Numbers:
    """The angle whose tangent is `x`."""
    return _unary(math.atan, x)


def sinh(x: Numbers) -> Numbers:
    """The hyperbolic sine."""
    return _unary(math.sinh, x)


def cosh(x: Numbers) -> Numbers:
    """The hyperbolic cosine."""
    return _unary(math.cosh, x)


def tanh(x: Numbers) -> Numbers:
    """The hyperbolic tangent."""
    return _unary(math.tanh, x)


def asinh(x: Numbers) -> Numbers:
    """The inverse of `sinh`."""
    return _unary(math.asinh, x)


def acosh(x: Numbers) -> Numbers:
    """The inverse of `cosh`."""
    return _unary(math.acosh, x)


def atanh(x: Numbers) -> Numbers:
    """The inverse of `tanh`."""
    return _unary(math.atanh, x)


def exp(x: Numbers) -> Numbers:
    """e to the power `x`."""
    return _unary(math.exp, x)


def exp2(x: Numbers) -> Numbers:
    """2 to the power `x`."""
    return _unary(math.exp2, x)


def expm1(x: Numbers) -> Numbers:
    """exp(x) - 1, which is precise near 0."""
    return _unary(math.expm1, x)


def log(x: Numbers) -> Numbers:
    """The natural logarithm."""
    return _unary(math.log, x)


def log2(x: Numbers) -> Numbers:
    """The logarithm to base 2."""
    return _unary(math.log2, x)


def log10(x: Numbers) -> Numbers:
    """The logarithm to base 10."""
    return _unary(math.log10, x)


def log1p(x: Numbers) -> Numbers:
    """log(1 + x), which is precise near 0."""
    return _unary(math.log1p, x)


def cbrt(x: Numbers) -> Numbers:
    """The cube root."""
    return _unary(math.cbrt, x)


def erf(x: Numbers) -> Numbers:
    """The error function."""
    return _unary(math.erf, x)


def atan2(y: ArrayLike, x: ArrayLike) -> FloatOrArray:
    """The angle of the point (x, y), from -pi to pi."""
    return evaluate(math.atan2, y, x)


def pow(x: ArrayLike, y: ArrayLike) -> FloatOrArray:
    """`x` to the power `y`."""
    return evaluate(math.pow, x, y)


def hypot(x: ArrayLike, y: ArrayLike) -> FloatOrArray:
    """The length of the vector (x, y)."""
    return evaluate(math.hypot, x, y)


# Compiled code works these out with the engine's own methods. So each stands here only as a name for one.
_UNARY = (
    math.sin,
    math.cos,
    math.tan,
    math.asin,
    math.acos,
    math.atan,
    math.sinh,
    math.cosh,
    math.tanh,
    math.asinh,
    math.acosh,
    math.atanh,
    math.exp,
    math.exp2,
    math.expm1,
    math.log,
    math.log2,
    math.log10,
    math.log1p,
    math.cbrt,
    math.erf,
)
_BINARY = (math.atan2, math.pow, math.hypot)
_INDEX_OF: dict[object, int] = {function: index for index, function in enumerate(_UNARY + _BINARY)}
_SCALAR_TYPES = (float, int, np.floating, np.integer)


def _unary(function: Callable[[float], float], x: Numbers) -> Numbers:
    """`evaluate`, typed so that a float gives a float and an array gives an array."""
    result: Numbers = evaluate(function, x)
    return result


def evaluate(function: Callable[..., float], first: ArrayLike, second: ArrayLike = 0.0) -> FloatOrArray:
    """One of `math`'s functions, as compiled code works it out. A function of one number ignores `second`."""
    if isinstance(first, _SCALAR_TYPES) and isinstance(second, _SCALAR_TYPES):
        return _evaluate_numbers(_INDEX_OF[function], float(first), float(second))
    try:
        firsts, seconds = np.broadcast_arrays(first, second)
        results = _flat_copy(firsts)
        flat_seconds = _flat_copy(seconds)
    except (TypeError, ValueError):
        shown = f"{first!r:.80} and {second!r:.80}" if function in _BINARY else f"{first!r:.80}"
        raise EngineError(f"{function.__name__} takes numbers, or arrays of one shape, not {shown}") from None
    _evaluate_in_place(_INDEX_OF[function], results, flat_seconds)
    return results.reshape(firsts.shape)[()]  # the [()] makes a number of an array with no dimensions


def _flat_copy(array: Array) -> Array:
    return array.astype(np.float64, order="C", casting="same_kind").ravel()


@kernel
def _evaluate_numbers(index: int, first: float, second: float) -> float:
    if index < len(_UNARY):
        return _UNARY[index](first)
    return _BINARY[index - len(_UNARY)](first, second)


@kernel
def _evaluate_in_place(index: int, first: Floats, second: Floats) -> None:
    """The results take the place of `first`."""
    for i in range(len(first)):
        first[i] = _evaluate_numbers(index, first[i], second[i])
