"""The cases where Python rounds more carefully than one instruction does. These functions are compiled."""

import math

import numpy as np

from engine.compiler.elementary.pairs import exact_product
from engine.compiler.numbers import EXACT_INT_LIMIT

_MOST_DIGITS = 22
"""A float holds every power of ten up to this one exactly."""


def round_float(value: float, digits: int) -> float:
    """Python judges a tie by the exact value. So 0.35, which is really a little less, rounds to 0.3."""
    scale = _power_of_ten(abs(digits))
    scaled = value * scale if digits >= 0 else value / scale
    if not abs(scaled) < 2.0**53:
        return value
    # `excess` has the sign of what was lost to rounding in `scaled`.
    if digits >= 0:
        excess = _error_of_product(value, scale)
    else:
        excess = (value - scaled * scale) - _error_of_product(scaled, scale)
    nearest = float(round(scaled))
    if abs(scaled - nearest) == 0.5 and excess:
        nearest = scaled + math.copysign(0.5, excess)
    return math.copysign(nearest / scale if digits >= 0 else nearest * scale, value)


def round_numpy_float(value: np.floating, digits: int) -> object:
    """numpy judges a tie after scaling."""
    scale = _power_of_ten(abs(digits))
    if digits >= 0:
        return np.rint(value * scale) / scale
    return np.rint(value / scale) * scale


def round_integer(value: int, digits: int) -> int:
    """A tie goes to the even multiple."""
    if digits >= 0:
        return value
    unit = int(10**-digits)
    count, remainder = divmod(value, unit)
    rounds_up = remainder > unit - remainder or (remainder == unit - remainder and count % 2 == 1)
    return (count + rounds_up) * unit


def add_with_correction(total: float, correction: float, item: float) -> tuple[float, float]:
    """One step of Neumaier's summation, which keeps what rounding loses in `correction`."""
    new_total = total + item
    lost = (total - new_total) + item if abs(total) >= abs(item) else (item - new_total) + total
    return new_total, correction + lost


def corrected(total: float, correction: float) -> float:
    """The last step of Neumaier's summation."""
    if correction and math.isfinite(correction):
        return total + correction
    return total


def divide_integers(dividend: int, divisor: int) -> float:
    """`dividend / divisor`. Past 2**53, making each a float first would round twice.

    Long division then gives all the bits that decide the result. The last also records any remainder.
    """
    limit = EXACT_INT_LIMIT
    if (-limit <= dividend <= limit and -limit <= divisor <= limit) or not dividend or not divisor:
        return float(dividend) / divisor
    scale = -1.0 if (dividend < 0) != (divisor < 0) else 1.0
    divisor = abs(divisor)
    quotient, remainder = divmod(abs(dividend), divisor)
    while quotient < 2 * EXACT_INT_LIMIT:
        # Twice the remainder may be past 64 bits, so it is compared and reduced without being formed.
        has_bit = remainder >= divisor - remainder
        remainder = remainder - (divisor - remainder) if has_bit else 2 * remainder
        quotient = 2 * quotient + has_bit
        scale *= 0.5
    return float(quotient | (remainder != 0)) * scale


def _power_of_ten(digits: int) -> float:
    if digits > _MOST_DIGITS:
        raise OverflowError("round takes at most 22 digits in a compiled system")
    power = 1.0
    for _ in range(digits):
        power *= 10.0
    return power


def _error_of_product(a: float, b: float) -> float:
    """The exact a * b, less the rounded one."""
    _, error = exact_product(a, b)
    return error
