"""Facing an entity or a point. It suits a thousand turrets as well as one camera."""

from engine.core.component import ColumnComponent
from engine.core.world import column_table, members, rows_of
from engine.maths import affine, quat, vec
from engine.maths.arrays import Bytes, FloatRows, Ints, Longs
from engine.native import kernel
from engine.reflect.kinds import Entity, Vec3
from engine.transform.chain import Poses, jumps_of, poses_of, world_map
from engine.transform.transform import Spatial, Transform
from engine.transform.world import World


class LookAt(Spatial, ColumnComponent):
    """Turns the entity to face `target`'s position plus `point`; with no target, `point` alone.

    It runs after the rigs that move things, so it stacks on any of them.
    """

    target: Entity | None = None
    point: Vec3 = (0.0, 0.0, 0.0)
    up: Vec3 = (0.0, 1.0, 0.0)
    _seen: int = 0  # one more than the teleports of the entity and its target


def aim(world: World, dt: float) -> None:
    """Turn every LookAt. With a `dt` of 0, only snap those that must."""
    if column_table(world, LookAt).count:
        (table, _, rows, slots), t = members(world, LookAt), column_table(world, Transform)
        target_rows = t.slots_of(rows_of(world, table["target"][slots]))
        columns = table["target"], table["point"], table["up"], table["_seen"]
        _aim(rows, slots, target_rows, *columns, poses_of(t), t["_jumps"], t["smooth"], dt == 0)


@kernel
def _aim(
    rows: Ints,
    slots: Ints,
    target_rows: Ints,
    target: Longs,
    point: FloatRows,
    up: FloatRows,
    seen: Longs,
    poses: Poses,
    jumps: Longs,
    smooth: Bytes,
    only_snaps: bool,
) -> None:
    """rotation = looking(target + point - position, up), all taken into the parent's space."""
    position, rotation, _, parent = poses
    for i, row in enumerate(rows):
        slot = slots[i]
        if target[slot] and not target_rows[i]:
            continue
        now = 1 + jumps_of(parent, jumps, row) + jumps_of(parent, jumps, target_rows[i])
        if now != seen[slot]:
            seen[slot], smooth[row] = now, False
        elif only_snaps:
            continue
        above = world_map(poses, parent[row])
        goal = affine.apply_back(above, vec.add(world_map(poses, target_rows[i])[3], vec.load(point, slot)))
        forward, top = vec.sub(goal, vec.load(position, row)), affine.turn_back(above, vec.load(up, slot))
        quat.store(rotation, row, quat.looking(forward, top, quat.load(rotation, row)))
