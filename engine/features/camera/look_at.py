"""Facing an entity or a point. It suits a thousand turrets as well as one camera."""

from dataclasses import KW_ONLY
from typing import NamedTuple

from engine import ColumnComponent, Entity, Transform, Vec3, World
from engine.kernels import (
    FloatRows,
    Ints,
    Longs,
    Poses,
    Teleports,
    affine,
    kernel,
    members,
    poses_by_row,
    quat,
    rows_of,
    table_of,
    teleport_count,
    teleports_by_row,
    vec,
    world_affine,
)
from engine.plugin import Spatial


class LookAt(Spatial, ColumnComponent):
    """Turns the entity to face another, or a point.

    It runs after the rigs that move things, so it stacks on any of them.
    """

    target: Entity | None = None
    """The entity to face. Once it has gone, this one holds still."""
    _: KW_ONLY
    point: Vec3 = (0.0, 0.0, 0.0)
    """Is added to the target's position in the world. With no target, it is the point to face."""
    up: Vec3 = (0.0, 1.0, 0.0)
    """The direction in the world that the entity's top keeps toward."""
    _seen: int = 0
    """One more than the teleports of the entity and its target when it last turned; 0 until then."""


class _LookAtColumns(NamedTuple):
    """The fields of LookAt, by slot."""

    target: Longs
    point: FloatRows
    up: FloatRows
    seen: Longs


def aim(world: World, dt: float) -> None:
    """Turn every LookAt. With a `dt` of 0, only snap those that must."""
    if not table_of(world, LookAt).count:
        return
    table, _, rows, slots = members(world, LookAt)
    columns = table.columns_as(_LookAtColumns)
    # A Transform's slot is its row, so this gives 0 for a target that has gone or has no Transform.
    target_rows = table_of(world, Transform).slot_of.take(rows_of(world, columns.target.take(slots)))
    _aim(rows, slots, target_rows, columns, poses_by_row(world), teleports_by_row(world), dt == 0)


@kernel
def _aim(
    rows: Ints,
    slots: Ints,
    target_rows: Ints,
    look_at: _LookAtColumns,
    poses: Poses,
    teleports: Teleports,
    only_snaps: bool,
) -> None:
    """rotation = facing(target + point - position, up), with all of them taken into the parent's space."""
    for i, row in enumerate(rows):
        slot = slots[i]
        target_row = target_rows[i]
        if look_at.target[slot] and not target_row:
            continue
        own_teleports = teleport_count(poses.parent, teleports.counts, row)
        target_teleports = teleport_count(poses.parent, teleports.counts, target_row)
        seen = 1 + own_teleports + target_teleports
        if seen != look_at.seen[slot]:  # It snaps.
            look_at.seen[slot] = seen
            teleports.interpolates[row] = False
        elif only_snaps:
            continue
        parent_to_world = world_affine(poses, poses.parent[row])
        target_position = world_affine(poses, target_row)[3]
        world_goal = vec.add(target_position, vec.load(look_at.point, slot))
        goal = affine.inverse_transform_point(parent_to_world, world_goal)
        forward = vec.sub(goal, vec.load(poses.position, row))
        up = affine.inverse_transform_vector(parent_to_world, vec.load(look_at.up, slot))
        quat.store(poses.rotation, row, quat.facing(forward, up, quat.load(poses.rotation, row)))
