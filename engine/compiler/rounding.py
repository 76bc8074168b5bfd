"""`round` with digits, written to be compiled."""

import math
from typing import Any

import numpy as np

_SPLITTER = 2.0**27 + 1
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
