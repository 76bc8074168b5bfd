"""Moving entities by as much as their clips have travelled."""

import numpy as np

from engine import World
from engine.kernels import (
    Array,
    FloatRows,
    Ints,
    Poses,
    affine,
    kernel,
    local_affine,
    parents_by_row,
    poses_by_row,
    vec,
    world_affine,
)
from engine.plugin import are_simulated, follow_root_motion, have_role


def apply_root_motion(world: World, rows: Array, steps: Array, dt: float) -> None:
    """Take a step for each row, given in its model's space.

    A body that physics moves, on the entity or on its parent, walks there. Any other entity is just moved.
    An Agent on either chooses the way itself, so the clip then plays in place.
    """
    parents = parents_by_row(world)[rows]
    is_steered = have_role(world, rows, "agent") | have_role(world, parents, "agent")
    parent_bodies = np.where(are_simulated(world, parents), parents, 0)
    bodies = np.where(are_simulated(world, rows), rows, parent_bodies)

    rows = rows[~is_steered]
    bodies = bodies[~is_steered].astype(np.int32)
    steps = steps[~is_steered]
    _move(rows, bodies, steps, poses_by_row(world))
    if bodies.any():
        follow_root_motion(world, bodies, steps, dt)


@kernel
def _move(rows: Ints, bodies: Ints, steps: FloatRows, poses: Poses) -> None:
    """Move the rows that have no body. The steps of the others are turned into world space, in place."""
    for i, row in enumerate(rows):
        step = vec.load(steps, i)
        if bodies[i]:
            vec.store(steps, i, affine.transform_vector(world_affine(poses, row), step))
        else:
            vec.store(poses.position, row, affine.transform_point(local_affine(poses, row), step))
