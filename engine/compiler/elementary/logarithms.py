"""The logarithm, and the functions that are made from it."""

import math

from engine.compiler.elementary import pairs
from engine.compiler.elementary.exponentials import LN2, LN2_IN_PIECES
from engine.compiler.elementary.pairs import ONE, TINY, Pair

_ONE_OVER_LN2 = (1.4426950408889634, 2.0355273740931033e-17)
_ONE_OVER_LN10 = (0.4342944819032518, 1.098319650216765e-17)
_TWO_THIRDS = (0.6666666666666666, 3.700743415417188e-17)
_TERMS = tuple(2 / (2 * n + 1) for n in range(2, 14))
_HUGE = 1e9
"""Past this, 1 is lost beside a number's square."""


def log(x: float) -> float:
    if 0.0 < x < math.inf:
        return log_of_pair((x, 0.0))[0]
    return _limit(x)


def log2(x: float) -> float:
    if 0.0 < x < math.inf:
        return pairs.multiply(log_of_pair((x, 0.0)), _ONE_OVER_LN2)[0]
    return _limit(x)


def log10(x: float) -> float:
    if 0.0 < x < math.inf:
        return pairs.multiply(log_of_pair((x, 0.0)), _ONE_OVER_LN10)[0]
    return _limit(x)


def log1p(x: float) -> float:
    if abs(x) < TINY * TINY:
        return x
    if -1.0 < x < math.inf:
        return log_of_pair(pairs.exact_sum(1.0, x))[0]
    return _limit(1.0 + x)


def asinh(x: float) -> float:
    magnitude = abs(x)
    if not TINY <= magnitude < math.inf:
        return x
    return math.copysign(_log_with_root(magnitude, 1.0), x)


def acosh(x: float) -> float:
    if not 1.0 <= x < math.inf:
        return x if x > 1.0 else math.nan
    return _log_with_root(x, -1.0)


def atanh(x: float) -> float:
    magnitude = abs(x)
    if magnitude < TINY:
        return x
    if not magnitude < 1.0:
        return x * math.inf if magnitude == 1.0 else math.nan
    ratio = pairs.divide(pairs.exact_sum(1.0, magnitude), pairs.exact_sum(1.0, -magnitude))
    return math.copysign(0.5 * log_of_pair(ratio)[0], x)


def log_of_pair(x: Pair) -> Pair:
    """The logarithm of a finite, positive number, to the 64 bits that `pow` needs.

    With x = m * 2**k and m near 1, log(m) is 2 * atanh(s), where s = (m - 1) / (m + 1).
    """
    exponent = pairs.exponent_of(x[0])
    exponent += pairs.scaled(x[0], -exponent) > math.sqrt(2.0)  # m is then from 0.71 to 1.41.
    near_one = (pairs.scaled(x[0], -exponent), pairs.scaled(x[1], -exponent))
    s = pairs.divide(pairs.exact_sum(near_one[0] - 1.0, near_one[1]), pairs.add(near_one, ONE))
    square = pairs.multiply(s, s)
    series = pairs.add(_TWO_THIRDS, (square[0] * pairs.polynomial(square[0], _TERMS), 0.0))
    log_near_one = pairs.add(pairs.times(s, 2.0), pairs.multiply(pairs.multiply(s, square), series))
    return pairs.add((exponent * LN2_IN_PIECES[0], exponent * LN2_IN_PIECES[1]), log_near_one)


def _log_with_root(x: float, offset: float) -> float:
    """log(x + sqrt(x**2 + offset))."""
    if x > _HUGE:
        return pairs.add(log_of_pair((x, 0.0)), LN2)[0]
    root = pairs.square_root(pairs.add(pairs.exact_product(x, x), (offset, 0.0)))
    return log_of_pair(pairs.add((x, 0.0), root))[0]


def _limit(x: float) -> float:
    """The logarithm of what is not a finite, positive number."""
    if x == 0.0:
        return -math.inf
    return x if x > 0.0 else math.nan
