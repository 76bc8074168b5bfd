"""Facing an entity or a point. It suits a thousand turrets as well as one camera."""

from typing import Any, ClassVar

import numpy as np

from engine.core.component import ColumnComponent
from engine.core.kinds import Entity, Vec3
from engine.maths import affine, quat, vec
from engine.maths.jit import kernel
from engine.maths.vec import Array
from engine.transform.chain import Poses, jumps_of, poses_of, world_map
from engine.transform.targets import refresh_target_rows
from engine.transform.transform import Spatial
from engine.transform.world import World


class LookAt(Spatial, ColumnComponent):
    """Turns the entity to face `target`'s position plus `point`; with no target, `point` alone.

    It runs after the rigs that move things, so it stacks on any of them.
    """

    target: Entity | None = None
    point: Vec3 = (0.0, 0.0, 0.0)
    up: Vec3 = (0.0, 1.0, 0.0)
    _seen: int = 0  # one more than the teleports of the entity and its target

    __scratch__: ClassVar[dict[str, tuple[Any, tuple[int, ...]]]] = {"target_row": (np.int32, ())}


def aim(world: World, dt: float) -> None:
    """Turn every LookAt. With a `dt` of 0, only snap those that must."""
    table, t = world._table(LookAt), world._transforms
    if table.count:
        rows = world._rows_with(LookAt)
        target = refresh_target_rows(world, table, "target", rows)
        columns = table["target"], target, table["point"], table["up"], table["_seen"]
        _aim(rows, *columns, poses_of(t), t["present"], t["_jumps"], t["smooth"], dt == 0)


@kernel
def _aim(
    rows: Array,
    target: Array,
    target_row: Array,
    point: Array,
    up: Array,
    seen: Array,
    poses: Poses,
    placed: Array,
    jumps: Array,
    smooth: Array,
    only_snaps: bool,
) -> None:
    """rotation = looking(target + point - position, up), all taken into the parent's space."""
    position, rotation, _, parent = poses
    for row in rows:
        if target[row] and not placed[target_row[row]]:
            continue
        now = 1 + jumps_of(parent, jumps, row) + jumps_of(parent, jumps, target_row[row])
        if now != seen[row]:
            seen[row], smooth[row] = now, False
        elif only_snaps:
            continue
        above = world_map(poses, parent[row])
        goal = affine.apply_back(above, vec.add(world_map(poses, target_row[row])[3], vec.load(point, row)))
        forward, top = vec.sub(goal, vec.load(position, row)), affine.turn_back(above, vec.load(up, row))
        quat.store(rotation, row, quat.looking(forward, top, quat.load(rotation, row)))
