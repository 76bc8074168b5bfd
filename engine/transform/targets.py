"""Finding the rows of the entities that a column refers to, without per-entity Python."""

import numpy as np

from engine.core.table import Table
from engine.maths.vec import Array
from engine.transform.world import World


def refresh_target_rows(world: World, table: Table, field: str, rows: Array) -> Array:
    """Bring the table's scratch column `target_row` up to date for `rows`, and return it.

    A target that has gone gets row 0. Python runs once for each distinct new or lost target.
    """
    targets, cached = table[field], table["target_row"]
    stale = rows[world._rows.ids[cached[rows]] != targets[rows]]
    if len(stale):
        distinct, which = np.unique(targets[stale], return_inverse=True)
        cached[stale] = world._rows.find(distinct)[which]
    return cached
