"""The exponential, and the functions that are made from it."""

import math

from engine.compiler.elementary import pairs
from engine.compiler.elementary.pairs import ONE, TINY, Pair

LN2 = (0.6931471805599453, 2.3190468138462996e-17)
LN2_IN_PIECES = (0.6931471805592082, 7.371002565167799e-13)
"""The first has 40 bits, so its product with any float's exponent is exact."""
OUT_OF_RANGE = 800.0
"""Above this, the exponential overflows. Below its negative, the exponential is zero."""
_DOMINANT = 40.0
"""Past this, 1 and exp(-x) are lost beside exp(x)."""
_TERMS = tuple(1 / math.factorial(n) for n in range(3, 15))
_TWO_OVER_ROOT_PI = (1.1283791670955126, 1.533545961316588e-17)
_ERF_IS_ONE = 6.0
"""Past this, erf rounds to 1."""
_NEGLIGIBLE_TERM = 1e-20
"""A series ends once a term is this small a share of the total."""
_UNDERFLOW_SHIFT = 200
"""A tiny number is doubled this many times, so that the low part of a product doesn't underflow."""


def exp(x: float) -> float:
    return exp_of_pair((x, 0.0), 0)


def exp2(x: float) -> float:
    if not abs(x) < 2.0 * OUT_OF_RANGE:
        return _limit(x)
    return exp_of_pair(pairs.multiply((x, 0.0), LN2), 0)


def expm1(x: float) -> float:
    if abs(x) < TINY * TINY:
        return x
    if not abs(x) < _DOMINANT:
        return exp(x) - 1.0
    return _exp_less_one(x)[0]


def sinh(x: float) -> float:
    magnitude = abs(x)
    if magnitude < TINY:
        return x
    if not magnitude < _DOMINANT:
        return math.copysign(exp_of_pair((magnitude, 0.0), -1), x)
    growth = _exp_less_one(magnitude)
    decay = pairs.divide(growth, pairs.add(growth, ONE))  # 1 - exp(-magnitude)
    return math.copysign(0.5 * pairs.add(growth, decay)[0], x)


def cosh(x: float) -> float:
    magnitude = abs(x)
    if not magnitude < _DOMINANT:
        return exp_of_pair((magnitude, 0.0), -1)
    power = pairs.add(_exp_less_one(magnitude), ONE)
    return 0.5 * pairs.add(power, pairs.divide(ONE, power))[0]


def tanh(x: float) -> float:
    magnitude = abs(x)
    if not magnitude >= TINY:
        return x
    if magnitude > 0.5 * _DOMINANT:
        return math.copysign(1.0, x)
    growth = _exp_less_one(2.0 * magnitude)
    return math.copysign(pairs.divide(growth, pairs.add(growth, (2.0, 0.0)))[0], x)


def erf(x: float) -> float:
    """It sums the series for erf(x) * exp(x**2), whose terms all have one sign."""
    if not abs(x) >= TINY * TINY:
        enlarged = pairs.multiply((pairs.scaled(x, _UNDERFLOW_SHIFT), 0.0), _TWO_OVER_ROOT_PI)
        return math.copysign(pairs.scaled(enlarged[0], -_UNDERFLOW_SHIFT), x)
    if abs(x) > _ERF_IS_ONE:
        return math.copysign(1.0, x)
    square = pairs.exact_product(x, x)
    term = (x, 0.0)
    total = term
    divisor = 1.0
    while abs(term[0]) > _NEGLIGIBLE_TERM * abs(total[0]):
        divisor += 2.0
        term = pairs.divide(pairs.multiply(term, pairs.times(square, 2.0)), (divisor, 0.0))
        total = pairs.add(total, term)
    doublings, growth = _reduced(pairs.times(square, -1.0))
    total = pairs.multiply(pairs.multiply(total, _TWO_OVER_ROOT_PI), pairs.add(growth, ONE))
    return pairs.scaled(total[0], doublings)


def exp_of_pair(x: Pair, more_doublings: int) -> float:
    """exp(x) * 2**more_doublings, which may be in range even where exp(x) is not."""
    if not abs(x[0]) < OUT_OF_RANGE:
        return _limit(x[0])
    doublings, growth = _reduced(x)
    high, low = pairs.ordered_sum(1.0, growth[0])
    return pairs.scaled(high + (low + growth[1]), doublings + more_doublings)


def _limit(x: float) -> float:
    """The exponential of a number that is out of range, or of NaN."""
    return 0.0 if x < 0.0 else x * math.inf


def _exp_less_one(x: float) -> Pair:
    """exp(x) - 1, where x is at most _DOMINANT."""
    doublings, growth = _reduced((x, 0.0))
    factor = pairs.scaled(1.0, doublings)
    return pairs.add(pairs.exact_sum(factor, -1.0), pairs.times(growth, factor))


def _reduced(x: Pair) -> tuple[int, Pair]:
    """Returns the doublings and the small growth for which exp(x) = 2**doublings * (1 + growth)."""
    doublings = round(x[0] * (1 / LN2[0]))
    high, low = pairs.exact_sum(x[0] - doublings * LN2_IN_PIECES[0], x[1] - doublings * LN2_IN_PIECES[1])
    square, square_error = pairs.exact_product(high, high)
    tail = high * square * pairs.polynomial(high, _TERMS) + (0.5 * square_error + low * (1.0 + high))
    start, start_error = pairs.ordered_sum(high, 0.5 * square)
    return doublings, pairs.ordered_sum(start, start_error + tail)
