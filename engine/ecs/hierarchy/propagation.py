"""World matrices for every entity, in one sweep that skips whatever has not moved.

Users edit poses through raw views, so a change is found by comparing with the pose that the
tick began with.
"""

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import Bytes, Flags, FloatRows, Ints
from engine.compiler.runtime.threads import in_parallel
from engine.ecs.base_world import BaseWorld, column_table, internals
from engine.ecs.extensions import service
from engine.ecs.hierarchy.ancestors import Poses, has_moved, local_affine, poses_of, sized
from engine.ecs.hierarchy.sweep import CHANGED, SAME, Order, is_leaf, next_row, sweep
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.storage.tree import Tree
from engine.maths import affine, quat, vec
from engine.maths.simd import compose_four
from engine.maths.vec import Array

_BLOCK = 256
"""Rows are looked at so many at a time, and those that need it composed while they are in the cache."""


class _Swept:
    at = -2
    """The journal's time when a tick system last looked at every pose."""


def remember_poses(world: BaseWorld, dt: float) -> None:
    """Keep the poses that the tick begins with, for frames to blend from."""
    t = column_table(world, Transform)
    flags = t["smooth"], t["resting"], t["lively"], t["stirred"]
    in_parallel(_remember, 0, t.end, poses_of(t), t["previous"], *flags, t.row_of)
    service(world, _Swept).at = internals(world).journal.now


def update_hierarchy(world: BaseWorld, dt: float) -> None:
    """Make every stored world matrix current."""
    t = column_table(world, Transform)
    flags = t["resting"], t["lively"], t["drawn_is_world"], t["stirred"]
    sweep(world, _propagate, t["previous"], *flags, t["world"])
    service(world, _Swept).at = internals(world).journal.now if dt else -2


def find_stirred(world: BaseWorld) -> None:
    """Have "stirred" cover every edit so far. Right after one of the two systems above, that is free."""
    inside = internals(world)
    if not inside.in_tick or inside.journal.now != service(world, _Swept).at + 1:
        update_hierarchy(world, 0.0)
    service(world, _Swept).at = -2


def stirred_rows(world: BaseWorld) -> Array:
    """The rows that are flagged "stirred", and their descendants. The one reader clears the flags."""
    t = column_table(world, Transform)
    flags = t["stirred"][: t.end]
    rows = np.flatnonzero(flags).astype(np.int32)
    if len(rows) and _spread(rows, t.owner.rows.tree, flags):
        rows = np.flatnonzero(flags).astype(np.int32)
    return rows


def take_moved_rows(world: BaseWorld) -> Array:
    """The rows that may have moved in the world since the last call."""
    find_stirred(world)
    rows = stirred_rows(world)
    column_table(world, Transform)["stirred"][rows] = False
    return rows


@kernel
def _spread(rows: Ints, tree: Tree, flags: Flags) -> bool:
    """Flag the descendants of the rows. Returns whether any was not flagged yet."""
    grown = False
    for top in rows:
        row = tree.first_child[top]
        while row:
            is_new, flags[row] = not flags[row], True
            grown |= is_new
            if is_new and tree.first_child[row]:
                row = tree.first_child[row]
                continue
            while row != top and not tree.next_sibling[row]:
                row = tree.parent[row]
            row = 0 if row == top else tree.next_sibling[row]
    return grown


@kernel
def _remember(
    first: int,
    end: int,
    poses: Poses,
    previous: FloatRows,
    smooth: Bytes,
    resting: Flags,
    lively: Flags,
    stirred: Flags,
    present: Ints,
) -> None:
    poses, previous = sized(poses), with_width(previous, 10)
    for row in range(first, end):
        if present[row]:
            smooth[row] = True
            lively[row] = moved = has_moved(poses, previous, row)
            if moved or not resting[row]:
                resting[row], stirred[row] = False, True
                pose = (
                    vec.load(poses.position, row)
                    + quat.load(poses.rotation, row)
                    + vec.load(poses.scale, row)
                )
                for k in range(10):
                    previous[row, k] = pose[k]


@kernel
def _propagate(
    first: int,
    end: int,
    order: Order,
    poses: Poses,
    previous: FloatRows,
    resting: Flags,
    lively: Flags,
    drawn_is_world: Flags,
    stirred: Flags,
    world: FloatRows,
) -> int:
    """world[row] = local(row) @ world[parent]. Returns the first row that is not finite, or 0."""
    poses, previous, world = sized(poses), with_width(previous, 10), with_width(world, 12)
    flags, fault = (order.state, resting, lively, drawn_is_world, stirred), 0
    if not order.leaves:
        row, at, depth = next_row(order, poses.parent, end, first, 0)
        while row:
            if _is_stale(row, poses, previous, flags) and not _compose(row, poses, world):
                fault, resting[row] = fault or row, False
            row, at, depth = next_row(order, poses.parent, end, at, depth)
        return fault
    stale, parent = order.stack[first:end], poses.parent
    for start in range(first, end, _BLOCK):
        count = 0
        for row in range(start, min(start + _BLOCK, end)):
            if is_leaf(order, row) and _is_stale(row, poses, previous, flags):
                stale[count] = row
                count += 1
        for i in range(0, count, 4):
            a, b = stale[i], stale[min(i + 1, count - 1)]
            c, d = stale[min(i + 2, count - 1)], stale[min(i + 3, count - 1)]
            above = parent[a], parent[b], parent[c], parent[d]
            if not compose_four((poses.position, poses.rotation, poses.scale, world), (a, b, c, d), above):
                for each in (a, b, c, d):
                    if not affine.is_finite(affine.load(world, each)):
                        fault, resting[each] = fault or each, False
    return fault


def _is_stale(row: int, poses: Poses, previous: Array, flags: tuple[Array, ...]) -> bool:
    """Whether the row's world matrix must be composed again. If so, its flags now say that it was."""
    state, resting, lively, drawn_is_world, stirred = flags
    moved = lively[row] or has_moved(poses, previous, row)  # the first spares reading `previous`
    if not moved and resting[row] and state[poses.parent[row]] == SAME:
        state[row] = SAME
        return False
    state[row], resting[row], drawn_is_world[row], stirred[row] = CHANGED, not moved, False, True
    return True


def _compose(row: int, poses: Poses, world: Array) -> bool:
    matrix, above = local_affine(poses, row), poses.parent[row]
    if above:
        matrix = affine.combine(matrix, affine.load(world, above))
    affine.store(world, row, matrix)
    return affine.is_finite(matrix)
