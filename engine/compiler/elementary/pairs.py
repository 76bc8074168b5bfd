"""Double-double arithmetic: a number kept as a float and a far smaller correction, for about 100 bits."""

import math
from typing import TypeAlias

from engine.compiler.runtime import float_bits, float_from_bits

Pair: TypeAlias = tuple[float, float]

ONE = (1.0, 0.0)
TINY = 1 / (1 << 27)
"""Below this, a number's square is lost beside 1."""
_SPLITTER = float((1 << 27) + 1)
_FRACTION_BITS = 52
_EXPONENT_BIAS = 1023
_SMALLEST_NORMAL = 2.2250738585072014e-308


def exact_sum(a: float, b: float) -> Pair:
    """By Knuth's method."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def ordered_sum(larger: float, smaller: float) -> Pair:
    """As `exact_sum`, and quicker."""
    total = larger + smaller
    return total, smaller - (total - larger)


def exact_product(a: float, b: float) -> Pair:
    """By Dekker's method, which needs no fused instruction. Neither may be near overflow."""
    a_high, a_low = _halves(a)
    b_high, b_low = _halves(b)
    product = a * b
    return product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low


def _halves(value: float) -> Pair:
    spread = value * _SPLITTER
    high = spread - (spread - value)
    return high, value - high


def add(a: Pair, b: Pair) -> Pair:
    high, low = exact_sum(a[0], b[0])
    return ordered_sum(high, low + (a[1] + b[1]))


def subtract(a: Pair, b: Pair) -> Pair:
    return add(a, times(b, -1.0))


def times(a: Pair, power_of_two: float) -> Pair:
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
    """An even count of coefficients, lowest first. The processor sums the odd and even terms side by side."""
    square = x * x
    even = coefficients[-2]
    odd = coefficients[-1]
    for index in range(len(coefficients) - 4, -1, -2):
        even = even * square + coefficients[index]
        odd = odd * square + coefficients[index + 1]
    return even + x * odd


def scaled(value: float, exponent: int) -> float:
    """value * 2**exponent, in two steps, since that power may be no float."""
    half = exponent >> 1
    return value * _power_of_two(half) * _power_of_two(exponent - half)


def exponent_of(value: float) -> int:
    """The floor of the base-2 logarithm of a finite, positive number."""
    if value < _SMALLEST_NORMAL:
        return (float_bits(value * _power_of_two(64)) >> _FRACTION_BITS) - _EXPONENT_BIAS - 64
    return (float_bits(value) >> _FRACTION_BITS) - _EXPONENT_BIAS


def _power_of_two(exponent: int) -> float:
    return float_from_bits((exponent + _EXPONENT_BIAS) << _FRACTION_BITS)
