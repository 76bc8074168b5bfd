"""Powers and roots."""

import math

from engine.compiler.elementary import pairs
from engine.compiler.elementary.exponentials import OUT_OF_RANGE, exp_of_pair
from engine.compiler.elementary.logarithms import log_of_pair

_ALL_EVEN = float(1 << 53)
"""Every float from this one up is an even whole number."""


def pow(x: float, y: float) -> float:
    """A negative base needs a whole power, and keeps its sign if that is odd."""
    if y == 0.0 or x == 1.0:
        return 1.0
    if math.isnan(x) or math.isnan(y):
        return math.nan
    magnitude = _power_of_magnitude(abs(x), y)
    if x > 0.0 or abs(y) >= _ALL_EVEN:
        return magnitude
    if int(y) != y:
        return math.nan if -math.inf < x < 0.0 else magnitude
    return math.copysign(magnitude, x) if int(y) & 1 else magnitude


def cbrt(x: float) -> float:
    if not 0.0 < abs(x) < math.inf:
        return x
    third_of_log = pairs.divide(log_of_pair((abs(x), 0.0)), (3.0, 0.0))
    return math.copysign(exp_of_pair(third_of_log, 0), x)


def hypot(x: float, y: float) -> float:
    return hypot3(x, y, 0.0)


def hypot3(x: float, y: float, z: float) -> float:
    """The length of (x, y, z). It scales them to near 1 first, so that no square overflows or underflows."""
    if math.isinf(x) or math.isinf(y) or math.isinf(z):
        return math.inf
    total = abs(x) + abs(y) + abs(z)
    if not total > 0.0:
        return total
    exponent = pairs.exponent_of(max(abs(x), abs(y), abs(z)))
    squares = pairs.add(_scaled_square(x, exponent), _scaled_square(y, exponent))
    squares = pairs.add(squares, _scaled_square(z, exponent))
    return pairs.scaled(pairs.square_root(squares)[0], exponent)


def _scaled_square(value: float, exponent: int) -> pairs.Pair:
    near_one = pairs.scaled(value, -exponent)
    return pairs.exact_product(near_one, near_one)


def _power_of_magnitude(magnitude: float, y: float) -> float:
    """`pow`, for a base that is not negative."""
    if magnitude == 1.0:
        return 1.0
    limit = math.inf if (magnitude > 1.0) == (y > 0.0) else 0.0
    if magnitude == 0.0 or magnitude == math.inf:
        return limit
    logarithm = log_of_pair((magnitude, 0.0))
    if abs(y * logarithm[0]) > OUT_OF_RANGE:
        return limit
    return exp_of_pair(pairs.multiply(logarithm, (y, 0.0)), 0)
