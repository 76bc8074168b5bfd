"""Sine, cosine and tangent: whole quarter turns are taken off, and a Taylor series does the rest."""

import math

from engine.compiler.elementary import pairs
from engine.compiler.elementary.pairs import TINY, Pair

HALF_PI = (1.5707963267948966, 6.123233995736766e-17)
_HALF_PI_IN_PIECES = (1.5707963267341256, 6.077100506303966e-11, 2.0222662487111665e-21, 8.4784276603689e-32)
"""The first three have 33 bits each, so their products with a count below 2**20 are exact."""
_HUGE_ANGLE = 1.0e6
"""Past this, those pieces are not precise enough."""
_DIGIT_BITS = 24
_TWO_OVER_PI_IN_HEX = (
    "a2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561b7246e3a424dd2"
    "e006492eea09d1921cfe1deb1cb129a73ee88235f52ebb4484e99c7026b45f7e413991d6398353"
    "39f49c845f8bbdf9283b1ff897ffde05980fef2f118b5a0a6d1f6d367ecf27cb09b74f463f669e"
    "5fea2d7527bac7ebe5f17b3d0739f78a5292ea6bfb5fb11f8d5d0856033046fc7b6babf0cfbc20"
)
_TWO_OVER_PI = tuple(
    int(_TWO_OVER_PI_IN_HEX[at : at + 6], 16) for at in range(0, len(_TWO_OVER_PI_IN_HEX), 6)
)
"""Its digits after the point, in base 2**24."""
_FRACTION_DIGITS = 9
"""How many digits after the point are kept of an angle in quarter turns."""

_SINE_TERMS = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(1, 9))
_COSINE_TERMS = tuple((-1) ** n / math.factorial(2 * n) for n in range(2, 10))
_TANGENT_TERMS = (1 / 3, 2 / 15, 17 / 315, 62 / 2835, 1382 / 155925, 21844 / 6081075)
_TANGENT_OF_EIGHTHS = (
    (0.0, 0.0),
    (0.12565513657513097, -3.439960680352485e-18),
    (0.25534192122103627, -5.589358343564783e-18),
    (0.39362657592563277, -1.2972931096830582e-17),
    (0.5463024898437905, 2.9096576216837176e-17),
    (0.7214844409909045, -5.4243984813454325e-17),
    (0.9315964599440725, -1.3547381396593036e-17),
)
"""tan(n / 8) for each n, as a pair."""


def sin(x: float) -> float:
    if abs(x) < TINY:
        return x
    quarters, rest = _reduced(x)
    return _sine_after(quarters, rest)


def cos(x: float) -> float:
    quarters, rest = _reduced(x)
    return _sine_after(quarters + 1, rest)


def tan(x: float) -> float:
    """It uses the rule for the tangent of a sum, from the nearest eighth of a radian."""
    if abs(x) < TINY:
        return x
    if not math.isfinite(x):
        return math.nan
    quarters, rest = _reduced(x)
    sign = math.copysign(1.0, rest[0])
    high, low = pairs.times(rest, sign)
    eighths = round(8.0 * high)
    gap = high - eighths / 8.0
    square = gap * gap
    tail = low * (1.0 + square) + gap * square * pairs.polynomial(square, _TANGENT_TERMS)
    gap_tangent = pairs.exact_sum(gap, tail)
    nearest_tangent = _TANGENT_OF_EIGHTHS[eighths]
    numerator = pairs.add(nearest_tangent, gap_tangent)
    denominator = pairs.subtract(pairs.ONE, pairs.multiply(nearest_tangent, gap_tangent))
    if quarters & 1:
        return -sign * pairs.divide(denominator, numerator)[0]
    return sign * pairs.divide(numerator, denominator)[0]


def _sine_after(quarters: int, rest: Pair) -> float:
    """The sine of some quarter turns plus a small angle."""
    high, low = rest
    square = high * high
    if quarters & 1:
        half = 0.5 * square
        start = 1.0 - half
        terms = square * square * pairs.polynomial(square, _COSINE_TERMS)
        value = start + (((1.0 - start) - half) + (terms - high * low))
    else:
        value = high + (high * square * pairs.polynomial(square, _SINE_TERMS) + low * (1.0 - 0.5 * square))
    return -value if quarters & 2 else value


def _reduced(x: float) -> tuple[int, Pair]:
    """A count of quarter turns, and the rest of the angle, which is within an eighth of a turn."""
    if abs(x) <= math.pi / 4:
        return 0, (x, 0.0)
    if not math.isfinite(x):
        return 0, (math.nan, 0.0)
    if abs(x) > _HUGE_ANGLE:
        quarters, rest = _reduced_exactly(abs(x))
        return (quarters, rest) if x > 0.0 else (-quarters, pairs.times(rest, -1.0))
    quarters = round(x * (2 / math.pi))
    first, second, third, fourth = _HALF_PI_IN_PIECES
    high, low = pairs.exact_sum(x - quarters * first, -quarters * second)
    high, lower = pairs.exact_sum(high, -quarters * third)
    return quarters, (high, (low + lower) - quarters * fourth)


def _reduced_exactly(x: float) -> tuple[int, Pair]:
    """Payne and Hanek's method: long multiplication by 2/pi, of just the digits near the point."""
    top = pairs.exponent_of(x) // _DIGIT_BITS
    fraction = (0.0, 0.0)
    carry = 0
    for place in range(-_FRACTION_DIGITS, 0):
        total = carry + _digit_of_product(x, top, place)
        # The carry is rounded to the nearest, so that nothing cancels later.
        carry = (total + (1 << (_DIGIT_BITS - 1))) >> _DIGIT_BITS
        digit = float(total - (carry << _DIGIT_BITS))
        fraction = pairs.add(fraction, (pairs.scaled(digit, _DIGIT_BITS * place), 0.0))
    quarters = (carry + _digit_of_product(x, top, 0)) & 3
    return quarters, pairs.multiply(fraction, HALF_PI)


def _digit_of_product(x: float, top: int, place: int) -> int:
    """One digit of x * 2/pi, before carrying.

    `top` is the place of the first digit of x, whose 53 bits lie within four digits.
    """
    total = 0
    remaining = pairs.scaled(x, -_DIGIT_BITS * top)
    for x_place in range(top, top - 4, -1):
        digit = int(remaining)
        remaining = (remaining - digit) * (1 << _DIGIT_BITS)
        if x_place > place:
            total += digit * _TWO_OVER_PI[x_place - place - 1]
    return total
