"""The record that describes one tween of one field of one entity.

Saves hold each record as a row of floats, so its fields must keep their order.
"""

from functools import cache

import numpy as np

from engine.kernels import Array

# The stages. A tween is DELAYED or IMMEDIATE until it has read the value to start from, and then RUNNING.
DELAYED = 0
RUNNING = 1
IMMEDIATE = 2

_SCALAR_FIELDS = (
    "entity",  # or RESOURCE
    "first_tick",
    "leg_ticks",  # how long one leg takes; a leg is one trip from the start to the goal, or back
    "easing",  # an index into EASINGS
    "legs",  # how many legs there are, which may be infinite
    "goes_back",  # 1 if every second leg runs from the goal to the start
    "call",  # which call of `tween` made it, counted from 1
    "stage",  # DELAYED, RUNNING or IMMEDIATE
)
# Kernels take the rows, since the width of a record varies. These are the columns of those fields.
ENTITY, FIRST_TICK, LEG_TICKS, EASING, LEGS, GOES_BACK, CALL, STAGE, GOAL = range(len(_SCALAR_FIELDS) + 1)


@cache
def tween_dtype(width: int) -> np.dtype[np.void]:
    """The record of a tween whose field is `width` numbers."""
    scalars = [(name, np.float64) for name in _SCALAR_FIELDS]
    return np.dtype([*scalars, ("goal", np.float64, (width,)), ("start", np.float64, (width,))])


def as_records(rows: Array) -> Array:
    """A view of stored rows as records."""
    width = (rows.shape[1] - len(_SCALAR_FIELDS)) // 2
    return rows.view(tween_dtype(width))[:, 0]


def as_rows(records: Array) -> Array:
    """A view of records as the rows that are stored."""
    return records[:, None].view(np.float64)
