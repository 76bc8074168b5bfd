"""Double-double arithmetic: a number kept as a float and a far smaller correction, for about 100 bits."""

import math
from typing import TypeAlias

from engine.compiler.runtime import float_bits, float_from_bits

Pair: TypeAlias = tuple[float, float]
"""A high part and a low part, whose sum is the number. The high part alone is that sum, rounded."""

ONE = (1.0, 0.0)
TINY = 1 / (1 << 27)
"""Below this, a number's square is lost beside 1."""
_SPLITTER = float((1 << 27) + 1)
_FRACTION_BITS = 52
_EXPONENT_BIAS = 1023
_SMALLEST_NORMAL = 2.2250738585072014e-308
_SUBNORMAL_SHIFT = 64
"""This many doublings make any subnormal number normal."""


def exact_sum(a: float, b: float) -> Pair:
    """The rounded sum and its error, by Knuth's method."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def ordered_sum(larger: float, smaller: float) -> Pair:
    """A quicker `exact_sum`, for when it is known which number has the larger magnitude."""
    total = larger + smaller
    return total, smaller - (total - larger)


def exact_product(a: float, b: float) -> Pair:
    """The rounded product and its error, by Dekker's method, which needs no fused instruction.

    Neither number may be near overflow.
    """
    a_high, a_low = _halves(a)
    b_high, b_low = _halves(b)
    product = a * b
    return product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low


def _halves(value: float) -> Pair:
    """Two floats of 26 bits each that add up to the value, so their products are exact."""
    spread = value * _SPLITTER
    high = spread - (spread - value)
    return high, value - high


def add(a: Pair, b: Pair) -> Pair:
    high, low = exact_sum(a[0], b[0])
    return ordered_sum(high, low + (a[1] + b[1]))


def subtract(a: Pair, b: Pair) -> Pair:
    return add(a, times(b, -1.0))


def times(a: Pair, power_of_two: float) -> Pair:
    """The product is exact. The factor may be negative."""
    return a[0] * power_of_two, a[1] * power_of_two


def multiply(a: Pair, b: Pair) -> Pair:
    high, low = exact_product(a[0], b[0])
    return ordered_sum(high, low + (a[0] * b[1] + a[1] * b[0]))


def divide(a: Pair, b: Pair) -> Pair:
    quotient = a[0] / b[0]
    high, low = exact_product(quotient, b[0])
    remainder = ((a[0] - high) - low) + (a[1] - quotient * b[1])
    return ordered_sum(quotient, remainder / b[0])


def square_root(a: Pair) -> Pair:
    root = math.sqrt(a[0])
    if root == 0.0:
        return 0.0, 0.0
    high, low = exact_product(root, root)
    return ordered_sum(root, (((a[0] - high) - low) + a[1]) / (2.0 * root))


def polynomial(x: float, coefficients: tuple[float, ...]) -> float:
    """Horner's rule, for an even count of coefficients with the lowest first.

    The odd and even terms are summed apart, so that the processor can work on both at once.
    """
    square = x * x
    even = coefficients[-2]
    odd = coefficients[-1]
    for index in range(len(coefficients) - 4, -1, -2):
        even = even * square + coefficients[index]
        odd = odd * square + coefficients[index + 1]
    return even + x * odd


def scaled(value: float, exponent: int) -> float:
    """value * 2**exponent. It takes two steps, since that power alone may be out of range."""
    half = exponent >> 1
    return value * _power_of_two(half) * _power_of_two(exponent - half)


def exponent_of(value: float) -> int:
    """The floor of the base-2 logarithm of a finite, positive number."""
    if value < _SMALLEST_NORMAL:
        normal = value * _power_of_two(_SUBNORMAL_SHIFT)
        return (float_bits(normal) >> _FRACTION_BITS) - _EXPONENT_BIAS - _SUBNORMAL_SHIFT
    return (float_bits(value) >> _FRACTION_BITS) - _EXPONENT_BIAS


def _power_of_two(exponent: int) -> float:
    return float_from_bits((exponent + _EXPONENT_BIAS) << _FRACTION_BITS)
