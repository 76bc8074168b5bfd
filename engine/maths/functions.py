"""Sine, logarithm and the rest, with the same bits on every machine. Those of `math` and numpy differ.

Each takes numbers and gives a float, or takes arrays and gives one of float64. Outside its domain it
gives NaN or an infinity, and doesn't raise. `maths.elementary` works them out.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Floats
from engine.errors import EngineError

Numbers = TypeVar("Numbers", float, NDArray[Any])


def sin(x: Numbers) -> Numbers:
    """The sine of an angle in radians."""
    return _of_one(math.sin, x)


def cos(x: Numbers) -> Numbers:
    """The cosine of an angle in radians."""
    return _of_one(math.cos, x)


def tan(x: Numbers) -> Numbers:
    """The tangent of an angle in radians."""
    return _of_one(math.tan, x)


def asin(x: Numbers) -> Numbers:
    """The angle whose sine is `x`."""
    return _of_one(math.asin, x)


def acos(x: Numbers) -> Numbers:
    """The angle whose cosine is `x`."""
    return _of_one(math.acos, x)


def atan(x: Numbers) -> Numbers:
    """The angle whose tangent is `x`."""
    return _of_one(math.atan, x)


def sinh(x: Numbers) -> Numbers:
    """The hyperbolic sine."""
    return _of_one(math.sinh, x)


def cosh(x: Numbers) -> Numbers:
    """The hyperbolic cosine."""
    return _of_one(math.cosh, x)


def tanh(x: Numbers) -> Numbers:
    """The hyperbolic tangent."""
    return _of_one(math.tanh, x)


def asinh(x: Numbers) -> Numbers:
    """The inverse of `sinh`."""
    return _of_one(math.asinh, x)


def acosh(x: Numbers) -> Numbers:
    """The inverse of `cosh`."""
    return _of_one(math.acosh, x)


def atanh(x: Numbers) -> Numbers:
    """The inverse of `tanh`."""
    return _of_one(math.atanh, x)


def exp(x: Numbers) -> Numbers:
    """e to the power `x`."""
    return _of_one(math.exp, x)


def exp2(x: Numbers) -> Numbers:
    """2 to the power `x`."""
    return _of_one(math.exp2, x)


def expm1(x: Numbers) -> Numbers:
    """exp(x) - 1, which is precise near 0."""
    return _of_one(math.expm1, x)


def log(x: Numbers) -> Numbers:
    """The natural logarithm."""
    return _of_one(math.log, x)


def log2(x: Numbers) -> Numbers:
    """The logarithm to base 2."""
    return _of_one(math.log2, x)


def log10(x: Numbers) -> Numbers:
    """The logarithm to base 10."""
    return _of_one(math.log10, x)


def log1p(x: Numbers) -> Numbers:
    """log(1 + x), which is precise near 0."""
    return _of_one(math.log1p, x)


def cbrt(x: Numbers) -> Numbers:
    """The cube root."""
    return _of_one(math.cbrt, x)


def erf(x: Numbers) -> Numbers:
    """The error function."""
    return _of_one(math.erf, x)


def atan2(y: ArrayLike, x: ArrayLike) -> Any:
    """The angle of the point (x, y), from -pi to pi."""
    return evaluate(math.atan2, y, x)


def pow(x: ArrayLike, y: ArrayLike) -> Any:
    """`x` to the power `y`."""
    return evaluate(math.pow, x, y)


def hypot(x: ArrayLike, y: ArrayLike) -> Any:
    """The length of the vector (x, y)."""
    return evaluate(math.hypot, x, y)


_OF_ONE = (
    *(math.sin, math.cos, math.tan, math.asin, math.acos, math.atan),
    *(math.sinh, math.cosh, math.tanh, math.asinh, math.acosh, math.atanh),
    *(math.exp, math.exp2, math.expm1, math.log, math.log2, math.log10, math.log1p, math.cbrt, math.erf),
)
_OF_TWO = (math.atan2, math.pow, math.hypot)
_INDEX_OF: dict[object, int] = {function: index for index, function in enumerate(_OF_ONE + _OF_TWO)}
_SCALARS = (float, int, np.floating, np.integer)


def _of_one(function: Callable[[float], float], x: Numbers) -> Numbers:
    result: Numbers = evaluate(function, x)
    return result


def evaluate(function: Callable[..., float], first: Any, second: Any = 0.0) -> Any:
    """One of `math`'s functions, as compiled code works it out."""
    if isinstance(first, _SCALARS) and isinstance(second, _SCALARS):
        return _of_numbers(_INDEX_OF[function], float(first), float(second))
    try:
        arrays = np.broadcast_arrays(first, second)
        flat = [each.astype(np.float64, order="C", casting="same_kind").ravel() for each in arrays]
    except (TypeError, ValueError):
        given = f"{first!r:.80} and {second!r:.80}" if function in _OF_TWO else f"{first!r:.80}"
        raise EngineError(f"{function.__name__} takes numbers, or arrays of one shape, not {given}") from None
    _of_arrays(_INDEX_OF[function], *flat)
    return flat[0].reshape(arrays[0].shape)[()]


@kernel
def _of_numbers(index: int, first: float, second: float) -> float:
    if index < len(_OF_ONE):
        return _OF_ONE[index](first)
    return _OF_TWO[index - len(_OF_ONE)](first, second)


@kernel
def _of_arrays(index: int, first: Floats, second: Floats) -> None:
    """The results take the place of `first`."""
    for i in range(len(first)):
        first[i] = _of_numbers(index, first[i], second[i])
