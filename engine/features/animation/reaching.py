"""Noting where each Reach's target is, in its model's space."""

from typing import NamedTuple

from engine import EngineError, Transform, World
from engine.kernels import (
    V3,
    Ints,
    Poses,
    affine,
    kernel,
    members,
    poses_by_row,
    rows_of,
    table_of,
    vec,
    world_affine,
)

from .animator import Animator
from .batches import rig_batches
from .errors import errors_naming
from .ik import Reach, ReachColumns
from .ik_kernel import share_of
from .reach_limbs import active_reaches, character_rows, limbs_of
from .sockets import Socket

_HOLD_SECONDS = 0.15
"""How long a limb takes to let go of a target that has gone, or to take up a new one."""


class _Reaches(NamedTuple):
    """All the Reaches, in id order."""

    slots: Ints
    character_rows: Ints
    target_rows: Ints
    """0 for one with no target."""
    socket_slot_of: Ints


def aim_reaches(world: World, dt: float, *, is_tick: bool) -> bool:
    """Bring each goal up to date. Returns whether that may have changed a pose."""
    table, _, rows, slots = members(world, Reach)
    columns = table.columns_as(ReachColumns)
    characters = character_rows(world, rows)
    is_orphan = table_of(world, Animator).slot_of.take(characters) == 0
    if is_orphan.any():
        with errors_naming(world, rows[is_orphan][0]):
            raise EngineError("a Reach needs an Animator, on its own entity or on its parent")
    is_active = active_reaches(world).size > 0
    if is_tick and is_active:
        for batch in rig_batches(world, characters):
            limbs_of(world, batch.rig, slots[batch.indices])  # It raises for a field that makes no sense.

    # Transform's slots are its rows, so this makes a target with no Transform count as none.
    targets = table_of(world, Transform).slot_of.take(rows_of(world, columns.target.take(slots)))
    reaches = _Reaches(slots, characters, targets, table_of(world, Socket).slot_of)
    has_changed = _aim(reaches, columns, poses_by_row(world), dt / _HOLD_SECONDS, is_tick)
    return is_active and (is_tick or has_changed)


@kernel
def _aim(reaches: _Reaches, columns: ReachColumns, poses: Poses, hold_step: float, is_tick: bool) -> bool:
    has_changed = False
    for i, slot in enumerate(reaches.slots):
        target = reaches.target_rows[i]
        is_new = not columns.is_aimed[slot]
        # A target in a Socket may move with this very limb. Following it between ticks would make the
        # result depend on how many frames there are.
        if not (is_tick or is_new) and _is_in_socket(reaches, poses, target):
            continue
        last_goal = vec.load(columns.goal, slot)
        goal = last_goal
        if target:
            in_world = world_affine(poses, target)[3]
            goal = affine.inverse_transform_point(world_affine(poses, reaches.character_rows[i]), in_world)
            goal = _with_lag(columns, slot, goal, hold_step if is_tick else 0.0)
            vec.store(columns.goal, slot, goal)
        has_changed |= is_new or goal != last_goal

        if is_new:
            columns.is_aimed[slot] = True
            columns.hold[slot] = 1.0 if target else 0.0
            columns.pull[slot] = share_of(columns.weight[slot]) * columns.hold[slot]
        if is_tick or is_new:
            vec.store(columns.goal_before, slot, goal if is_new or not columns.hold[slot] else last_goal)
            columns.pull_before[slot] = columns.pull[slot]
        if is_tick:
            columns.hold[slot] = share_of(columns.hold[slot] + (hold_step if target else -hold_step))
            columns.pull[slot] = share_of(columns.weight[slot]) * columns.hold[slot]
    return has_changed


def _with_lag(columns: ReachColumns, slot: int, place: V3, step: float) -> V3:
    """The goal for a target at `place`. After a change of target, it comes over from where it was."""
    if columns.target[slot] != columns.last_target[slot]:
        columns.last_target[slot] = columns.target[slot]
        vec.store(columns.lag, slot, vec.sub(vec.load(columns.goal, slot), place))
        columns.lag_share[slot] = 1.0 if columns.hold[slot] else 0.0
    columns.lag_share[slot] = share_of(columns.lag_share[slot] - step)
    return vec.add(place, vec.scale(vec.load(columns.lag, slot), columns.lag_share[slot]))


def _is_in_socket(reaches: _Reaches, poses: Poses, row: int) -> bool:
    while row:
        if reaches.socket_slot_of[row]:
            return True
        row = poses.parent[row]
    return False
