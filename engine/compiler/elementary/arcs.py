"""The inverses of sine, cosine and tangent."""

import math

from engine.compiler.elementary import pairs
from engine.compiler.elementary.circular import HALF_PI
from engine.compiler.elementary.pairs import TINY, Pair

_PI = pairs.times(HALF_PI, 2.0)
_ARCSINE_TERMS = tuple(math.comb(2 * n, n) / (4**n * (2 * n + 1)) for n in range(1, 25))
_ARCTANGENT_TERMS = tuple((-1) ** n / (2 * n + 1) for n in range(1, 7))
_ARCTANGENT_OF_EIGHTHS = (
    (0.0, 0.0),
    (0.12435499454676144, -3.1253241424539383e-18),
    (0.24497866312686414, 1.0698755618734451e-17),
    (0.35877067027057225, -2.4623815582638635e-17),
    (0.4636476090008061, 2.2698777452961687e-17),
    (0.5585993153435624, -5.4556305485916264e-18),
    (0.6435011087932844, 1.5834785051444286e-17),
    (0.7188299996216245, -2.1478388444456983e-17),
    (0.7853981633974483, 3.061616997868383e-17),
)
"""atan(n / 8) for each n, as a pair."""
_NEGLIGIBLE_SLOPE = 1e-18
"""Below this, a slope is its own angle."""


def asin(x: float) -> float:
    magnitude = abs(x)
    if magnitude <= 0.5:
        return x if magnitude < TINY else x + _arcsine_tail(x, x * x)
    if not magnitude <= 1.0:
        return math.nan
    return math.copysign(pairs.subtract(HALF_PI, _arccosine_near_one(magnitude))[0], x)


def acos(x: float) -> float:
    magnitude = abs(x)
    if magnitude <= 0.5:
        return pairs.subtract(HALF_PI, (x, _arcsine_tail(x, x * x)))[0]
    if not magnitude <= 1.0:
        return math.nan
    angle = _arccosine_near_one(magnitude)
    return angle[0] + angle[1] if x > 0.0 else pairs.subtract(_PI, angle)[0]


def atan(x: float) -> float:
    return atan2(x, 1.0)


def atan2(y: float, x: float) -> float:
    if math.isnan(x) or math.isnan(y):
        return math.nan
    angle = _arctangent(min(abs(x), abs(y)), max(abs(x), abs(y)))
    if abs(y) > abs(x):
        angle = pairs.subtract(HALF_PI, angle)
    if math.copysign(1.0, x) < 0.0:
        angle = pairs.subtract(_PI, angle)
    return math.copysign(angle[0], y)


def _arcsine_tail(x: float, square: float) -> float:
    """asin(x) - x, where x is at most a half. `square` is x * x."""
    return x * square * pairs.polynomial(square, _ARCSINE_TERMS)


def _arccosine_near_one(x: float) -> Pair:
    """acos(x) for x above a half. It is twice the arcsine of the sine of half the angle."""
    square = 0.5 * (1.0 - x)
    high, low = pairs.square_root((square, 0.0))
    return pairs.times((high, low + _arcsine_tail(high, square)), 2.0)


def _arctangent(rise: float, run: float) -> Pair:
    """The angle of a slope from 0 to 1.

    It uses the rule for the tangent of a difference, from the nearest eighth.
    """
    if rise == 0.0:
        return 0.0, 0.0
    if rise == run:
        return _ARCTANGENT_OF_EIGHTHS[8]
    slope = rise / run
    if slope < _NEGLIGIBLE_SLOPE:
        return slope, 0.0
    exponent = pairs.exponent_of(run)
    rise = pairs.scaled(rise, -exponent)
    run = pairs.scaled(run, -exponent)
    eighths = round(8.0 * slope)
    numerator = pairs.subtract((rise, 0.0), pairs.exact_product(eighths / 8.0, run))
    denominator = pairs.add((run, 0.0), pairs.exact_product(eighths / 8.0, rise))
    high, low = pairs.divide(numerator, denominator)
    square = high * high
    tail = high * square * pairs.polynomial(square, _ARCTANGENT_TERMS)
    return pairs.add(_ARCTANGENT_OF_EIGHTHS[eighths], (high, low + tail))
