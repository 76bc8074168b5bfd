"""Facing an entity or a point. It suits a thousand turrets as well as one camera."""

from dataclasses import KW_ONLY

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Bytes, FloatRows, Ints, Longs
from engine.ecs.base_world import column_table
from engine.ecs.component import ColumnComponent
from engine.ecs.hierarchy.ancestors import Poses, poses_of, teleport_count, world_affine
from engine.ecs.hierarchy.transform import Spatial, Transform
from engine.ecs.reflect.kinds import Entity, Vec3
from engine.ecs.tables import members, rows_of
from engine.ecs.world import World
from engine.maths import affine, quat, vec


class LookAt(Spatial, ColumnComponent):
    """Turns the entity to face `target`'s position plus `point`; with no target, `point` alone.

    It runs after the rigs that move things, so it stacks on any of them.
    """

    target: Entity | None = None
    _: KW_ONLY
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
        now = 1 + teleport_count(parent, jumps, row) + teleport_count(parent, jumps, target_rows[i])
        if now != seen[slot]:
            seen[slot], smooth[row] = now, False
        elif only_snaps:
            continue
        above = world_affine(poses, parent[row])
        goal = affine.inverse_transform_point(
            above, vec.add(world_affine(poses, target_rows[i])[3], vec.load(point, slot))
        )
        forward, top = (
            vec.sub(goal, vec.load(position, row)),
            affine.inverse_transform_vector(above, vec.load(up, slot)),
        )
        quat.store(rotation, row, quat.facing(forward, top, quat.load(rotation, row)))
