"""Helpers for records, which are the items of numpy's structured arrays, and for the points in them."""

import math
from typing import Any, TypeAlias

import numpy as np

from engine.kernels import V3

Record: TypeAlias = Any
"""An item of a structured array, as a kernel sees it: a view whose fields are its attributes."""
ArrayField: TypeAlias = Any
"""A record's field that holds several numbers. It too is a view."""


def record(**fields: object) -> np.dtype[np.void]:
    """The dtype of a record that kernels can take. Each field is a dtype, or a dtype and a shape."""
    return np.dtype([*fields.items()], align=True)


def read_point(field: ArrayField) -> V3:
    """A copy of a field of three numbers, which later writes to the record don't change."""
    return field[0], field[1], field[2]


def flat_distance(a: V3, b: V3) -> float:
    """The distance between two points as seen from above."""
    return math.sqrt((a[0] - b[0]) ** 2 + (a[2] - b[2]) ** 2)


def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
