"""A ribbon along the way that an entity has come."""

from dataclasses import KW_ONLY
from typing import Annotated, Any, Literal, TypeAlias

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Floats, Ints, Longs
from engine.ecs.base_world import column_table
from engine.ecs.component import ColumnComponent
from engine.ecs.hierarchy.ancestors import Poses, poses_of, teleport_count, world_affine
from engine.ecs.hierarchy.transform import Spatial, Transform
from engine.ecs.reflect.kinds import Color, numbers_kind
from engine.ecs.tables import members
from engine.ecs.world import World

POINTS = 32
Points: TypeAlias = Annotated[Any, numbers_kind(4 * POINTS)]


class Trail(Spatial, ColumnComponent):
    """An unlit ribbon that faces the camera, over the last `seconds` of motion. A teleport cuts it."""

    seconds: float = 0.5
    width: float = 0.2
    _: KW_ONLY
    end_width: float = 0.0
    color: Color = "white"
    end_color: Color = "#ffffff00"
    alpha: Literal["blend", "add"] = "blend"
    _points: Points = (0.0,) * (4 * POINTS)  # each a place and its age, the newest first
    _jumps: int = -1


def lay_trails(world: World, dt: float) -> None:
    if column_table(world, Trail).count:
        (table, _, rows, slots), t = members(world, Trail), column_table(world, Transform)
        _lay(rows, slots, table["seconds"], table["_points"], table["_jumps"], poses_of(t), t["_jumps"], dt)


@kernel
def _lay(
    rows: Ints,
    slots: Ints,
    seconds: Floats,
    points: FloatRows,
    seen: Longs,
    poses: Poses,
    jumps: Longs,
    dt: float,
) -> None:
    """The newest point is where the entity is. It is left behind once it is far enough ahead of the next."""
    for i, row in enumerate(rows):
        own, place, jumped = (
            points[slots[i]],
            world_affine(poses, int(row))[3],
            teleport_count(poses.parent, jumps, int(row)),
        )
        if own[7] - own[3] > seconds[slots[i]] / (POINTS - 2) - 1e-9:
            for k in range(4 * POINTS - 1, 3, -1):
                own[k] = own[k - 4]
        for k in range(POINTS):
            own[4 * k + 3] += dt
            if k == 0 or jumped != seen[slots[i]]:
                own[4 * k], own[4 * k + 1], own[4 * k + 2], own[4 * k + 3] = place[0], place[1], place[2], 0.0
        seen[slots[i]] = jumped
