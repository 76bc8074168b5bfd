"""Where Python rounds more carefully than one instruction does, written to be compiled."""

import math
from typing import Any

import numpy as np

_SPLITTER = 2.0**27 + 1
_EXACT = 1 << 53
"""Up to this, a float holds any whole number."""
_MOST_DIGITS = 22
"""Up to this power of ten, a float holds it exactly."""


def of_float(value: float, digits: int) -> float:
    """Python judges a tie by the exact value, so 0.35, which is a little less than that, rounds to 0.3."""
    scale = _power_of_ten(abs(digits))
    scaled = value * scale if digits >= 0 else value / scale
    if not abs(scaled) < 2.0**53:
        return value
    if digits >= 0:
        excess = _error_of_product(value, scale)
    else:
        excess = (value - scaled * scale) - _error_of_product(scaled, scale)
    nearest = float(round(scaled))
    if abs(scaled - nearest) == 0.5 and excess:
        nearest = scaled + math.copysign(0.5, excess)
    return math.copysign(nearest / scale if digits >= 0 else nearest * scale, value)


def by_scaling(value: Any, digits: int) -> Any:
    """numpy judges a tie after scaling."""
    scale = _power_of_ten(abs(digits))
    return np.rint(value * scale) / scale if digits >= 0 else np.rint(value / scale) * scale


def of_whole(value: int, digits: int) -> int:
    if digits >= 0:
        return value
    unit = int(10**-digits)
    count, rest = divmod(value, unit)
    is_up = rest > unit - rest or (rest == unit - rest and count % 2 == 1)
    return (count + is_up) * unit


def add_with_correction(total: float, correction: float, item: float) -> tuple[float, float]:
    """One step of Neumaier's summation."""
    new = total + item
    lost = (total - new) + item if abs(total) >= abs(item) else (item - new) + total
    return new, correction + lost


def corrected(total: float, correction: float) -> float:
    return total + correction if correction and math.isfinite(correction) else total


def quotient_of_wholes(dividend: int, divisor: int) -> float:
    """Past 2**53, making each a float first would round twice. Long division gives the bits that decide."""
    if (-_EXACT <= dividend <= _EXACT and -_EXACT <= divisor <= _EXACT) or not dividend or not divisor:
        return float(dividend) / divisor
    scale = -1.0 if (dividend < 0) != (divisor < 0) else 1.0
    divisor = abs(divisor)
    quotient, rest = divmod(abs(dividend), divisor)
    while quotient < 2 * _EXACT:
        has_bit = rest >= divisor - rest
        rest = rest - (divisor - rest) if has_bit else 2 * rest
        quotient = 2 * quotient + has_bit
        scale *= 0.5
    return float(quotient | (rest != 0)) * scale


def _power_of_ten(digits: int) -> float:
    if digits > _MOST_DIGITS:
        raise OverflowError("round takes at most 22 digits in a compiled system")
    power = 1.0
    for _ in range(digits):
        power *= 10.0
    return power


def _error_of_product(a: float, b: float) -> float:
    """The exact a * b less the rounded one, by Dekker's method."""
    a_high = a * _SPLITTER - (a * _SPLITTER - a)
    b_high = b * _SPLITTER - (b * _SPLITTER - b)
    a_low = a - a_high
    b_low = b - b_high
    return ((a_high * b_high - a * b) + a_high * b_low + a_low * b_high) + a_low * b_low
