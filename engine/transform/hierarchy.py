"""World matrices for every entity, in one sweep that skips whatever has not moved.

Users edit poses through raw views, so a change is found by comparing with the pose that the
tick began with. Rows are in no particular order: a row whose parent is still to come waits on a
stack. So a spawn or a change of parent never causes a re-sort.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from engine.errors import EngineError
from engine.maths import affine
from engine.maths.affine import Affine
from engine.maths.jit import inline, kernel
from engine.maths.vec import Array
from engine.transform.chain import Poses, local_map, poses_of

if TYPE_CHECKING:
    from engine.transform.world import World

WAITING, SAME, CHANGED = 0, 1, 2


def remember_poses(world: "World", dt: float) -> None:
    """Keep the poses that the tick begins with, for frames to blend from."""
    t = world._transforms
    _remember(poses_of(t), t["previous"], t["smooth"], t["resting"], t["present"], world._rows.end)


def update_hierarchy(world: "World", dt: float) -> None:
    """Make every stored world matrix current."""
    t = world._transforms
    state, stack = sweep_space(world)
    columns = t["previous"], t["resting"], t["drawn_is_world"], t["world"]
    report_non_finite(world, _propagate(poses_of(t), t["present"], *columns, state, stack))


def sweep_space(world: "World") -> tuple[Array, Array]:
    """A state for each row, all waiting but row 0, and a stack deep enough for any chain."""
    state = np.zeros(world._rows.end, np.uint8)
    state[0] = SAME
    return state, np.empty(world._rows.end, np.int32)


def report_non_finite(world: "World", row: int) -> None:
    if row:
        entity = world._store.describe(world._rows.ids.item(row))
        raise EngineError(
            f"the pose of {entity} is not finite: {world._transforms.handles[row]!r}; "
            "look for a division by zero where it is set"
        )


@inline
def has_moved(poses: Poses, previous: Array, row: int) -> bool:
    position, rotation, scale, _ = poses
    for k in range(3):
        if position[row, k] != previous[row, k] or scale[row, k] != previous[row, 7 + k]:
            return True
    for k in range(4):  # noqa: SIM110
        if rotation[row, k] != previous[row, 3 + k]:
            return True
    return False


@inline
def stack_ancestors(parent: Array, state: Array, stack: Array, row: int) -> int:
    """Push the row and its waiting ancestors, and return how many there are."""
    depth = 0
    while state[row] == WAITING:
        stack[depth] = row
        depth += 1
        row = parent[row]
    return depth


@inline
def is_finite(m: Affine) -> bool:
    """A fault in any part of a pose reaches one of these terms."""
    return math.isfinite(m[0][0] + m[1][1] + m[2][2] + m[3][0] + m[3][1] + m[3][2])


@kernel
def _remember(poses: Poses, previous: Array, smooth: Array, resting: Array, present: Array, end: int) -> None:
    position, rotation, scale, _ = poses
    for row in range(end):
        if present[row]:
            smooth[row] = True
            if not resting[row] or has_moved(poses, previous, row):
                resting[row] = False
                for k in range(3):
                    previous[row, k] = position[row, k]
                    previous[row, 7 + k] = scale[row, k]
                for k in range(4):
                    previous[row, 3 + k] = rotation[row, k]


@kernel
def _propagate(
    poses: Poses,
    present: Array,
    previous: Array,
    resting: Array,
    drawn_is_world: Array,
    world: Array,
    state: Array,
    stack: Array,
) -> int:
    """world[row] = local(row) @ world[parent]. Returns the first row that is not finite, or 0."""
    parent = poses[3]
    fault = 0
    for start in range(len(state)):
        if not present[start]:
            continue
        for depth in range(stack_ancestors(parent, state, stack, start) - 1, -1, -1):
            row = stack[depth]
            above = parent[row]
            moved = has_moved(poses, previous, row)
            if resting[row] and not moved and state[above] == SAME:
                state[row] = SAME
                continue
            matrix = local_map(poses, row)
            if above:
                matrix = affine.then(matrix, affine.load(world, above))
            affine.store(world, row, matrix)
            state[row], resting[row], drawn_is_world[row] = CHANGED, not moved, False
            if not is_finite(matrix):
                resting[row] = False
                fault = fault or row
    return fault
