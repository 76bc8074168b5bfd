"""Finding the entity and the limb that each Reach acts on."""

import math
from typing import NoReturn

import numpy as np

from engine import EngineError, World
from engine.kernels import (
    Array,
    Ints,
    entities_by_row,
    kernel,
    members,
    parents_by_row,
    table_of,
)
from engine.plugin import require

from .animator import Animator
from .errors import errors_naming
from .ik import Reach, ReachColumns
from .layout import MAX_CHAIN
from .limbs import Limbs, joints_above
from .lookups import UNKNOWN_JOINT
from .rig import AnimationRig


def active_reaches(world: World) -> Array:
    """The rows of the Reaches that are new, or that may bend a limb in this tick or in its frames."""
    table, _, rows, slots = members(world, Reach)
    active = np.empty_like(rows)
    return active[: _list_active(rows, slots, table.columns_as(ReachColumns), active)]


@kernel
def _list_active(rows: Ints, slots: Ints, columns: ReachColumns, active: Ints) -> int:
    count = 0
    for i, slot in enumerate(slots):
        has_let_go = columns.pull[slot] == 0.0 and columns.pull_before[slot] == 0.0
        if not (columns.is_aimed[slot] and has_let_go and columns.weight[slot] <= 0.0):
            active[count] = rows[i]
            count += 1
    return count


def character_rows(world: World, rows: Array) -> Array:
    """For the rows of some Reaches, those of the entities that they act on."""
    has_animator = table_of(world, Animator).slot_of.take(rows) != 0
    return np.where(has_animator, rows, parents_by_row(world).take(rows))


def limbs_of(world: World, rig: AnimationRig, slots: Array) -> tuple[Limbs, Array]:
    """The limbs of some Reaches that act on one rig, and the index of each one's among those."""
    table = table_of(world, Reach)
    names = table.pools["joint"].values
    too_many = MAX_CHAIN + 1
    past_counts = too_many + 1
    counts = table["joints"].take(slots)
    counts = np.where(counts < 0, too_many, np.minimum(counts, too_many))
    keys = table["joint"].take(slots) * past_counts + counts
    used_keys = sorted(set(keys.tolist()))
    limbs = rig.reaching_limbs(tuple((names[key // past_counts], key % past_counts) for key in used_keys))
    indices = np.searchsorted(used_keys, keys).astype(np.int32)
    is_wrong = (limbs.records["end"][indices] == UNKNOWN_JOINT) | np.isnan(table["weight"].take(slots))
    if is_wrong.any():
        _raise_unreachable(world, rig, table.row_of[slots[is_wrong][0]])
    return limbs, indices


def _raise_unreachable(world: World, rig: AnimationRig, row: int) -> NoReturn:
    reach = world.get(entities_by_row(world).item(row), Reach)
    with errors_naming(world, row):
        require(not math.isnan(reach.weight), "Reach.weight is from 0 to 1, not nan")
        rig.require_node(reach.joint)
        most = min(len(joints_above(rig, rig.skeleton.node_by_name[reach.joint])), MAX_CHAIN)
        raise EngineError(f"Reach.joints is from 0 to {most} for {reach.joint!r}, not {reach.joints}")
