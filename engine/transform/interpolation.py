"""The matrices that a frame shows: local poses blended between two ticks, then composed."""

from engine.maths import affine
from engine.maths.jit import kernel
from engine.maths.vec import Array
from engine.transform.chain import Poses, blended_map, local_map, poses_of
from engine.transform.hierarchy import (
    CHANGED,
    SAME,
    has_moved,
    is_finite,
    report_non_finite,
    stack_ancestors,
    sweep_space,
)
from engine.transform.world import World


def interpolate_poses(world: World) -> None:
    """Fill the `drawn` column. Nothing in a tick reads it."""
    t = world._transforms
    columns = t["previous"], t["smooth"], t["resting"], t["world"], t["drawn_is_world"], t["drawn"]
    fault = _interpolate(poses_of(t), t["present"], *columns, *sweep_space(world), world._alpha)
    report_non_finite(world, fault)


@kernel
def _interpolate(
    poses: Poses,
    present: Array,
    previous: Array,
    smooth: Array,
    resting: Array,
    world: Array,
    drawn_is_world: Array,
    drawn: Array,
    state: Array,
    stack: Array,
    alpha: float,
) -> int:
    """drawn[row] = blend(previous[row], local(row), alpha) @ drawn[parent]."""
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
                if not drawn_is_world[row]:
                    affine.store(drawn, row, affine.load(world, row))
                    drawn_is_world[row] = True
                continue
            blend = moved and smooth[row] and alpha < 1.0
            matrix = blended_map(poses, previous, row, alpha) if blend else local_map(poses, row)
            if above:
                matrix = affine.then(matrix, affine.load(drawn, above))
            affine.store(drawn, row, matrix)
            state[row], drawn_is_world[row] = CHANGED, False
            if not is_finite(matrix):
                fault = fault or row
    return fault
