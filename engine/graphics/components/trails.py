"""The Trail component: a ribbon along the path that an entity has taken."""

from dataclasses import KW_ONLY
from typing import Annotated, Literal, TypeAlias

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Floats, Ints, Longs
from engine.ecs.component import ColumnComponent
from engine.ecs.hierarchy.ancestors import Poses, teleport_count, world_affine
from engine.ecs.hierarchy.poses import poses_by_row, teleports_by_row
from engine.ecs.hierarchy.transform import Spatial
from engine.ecs.reflect.kinds import Color, numbers_kind
from engine.ecs.tables import members
from engine.ecs.world import World
from engine.maths.vec import V3, Array

POINTS = 32
"""The points in each trail."""
_POINT_WIDTH = 4
"""A point is four numbers: x, y and z in world space, and then its age in seconds."""
_AGE = 3
Points: TypeAlias = Annotated[tuple[float, ...], numbers_kind(_POINT_WIDTH * POINTS)]


class Trail(Spatial, ColumnComponent):
    """An unlit ribbon that faces the camera, along the entity's recent path. A teleport cuts it."""

    seconds: float = 0.5
    """How much of the entity's motion it covers."""
    width: float = 0.2
    """Its width at the entity, in metres."""
    _: KW_ONLY
    end_width: float = 0.0
    """Its width at the tail."""
    color: Color = "white"
    """Its colour at the entity."""
    end_color: Color = "#ffffff00"
    """Its colour at the tail."""
    alpha: Literal["blend", "add"] = "blend"
    """Whether it covers what is behind it ("blend") or adds its light to that ("add")."""
    _points: Points = (0.0,) * (_POINT_WIDTH * POINTS)
    """The newest comes first."""
    _jumps: int = -1
    """The entity's count of teleports in the last tick, or -1 before its first."""


def lay_trails(world: World, dt: float) -> None:
    """Extend each trail to where its entity now is."""
    trails, _, rows, slots = members(world, Trail)
    teleports = teleports_by_row(world).counts
    _lay(
        rows,
        slots,
        trails["seconds"],
        trails["_points"],
        trails["_jumps"],
        poses_by_row(world),
        teleports,
        dt,
    )


@kernel
def _lay(
    rows: Ints,
    slots: Ints,
    seconds: Floats,
    points: FloatRows,
    teleports_seen: Longs,
    poses: Poses,
    teleports: Longs,
    dt: float,
) -> None:
    """The first point follows the entity. Once the second is old enough, the first leaves a copy."""
    for i, row in enumerate(rows):
        slot = slots[i]
        trail = points[slot]
        _, _, _, position = world_affine(poses, int(row))
        teleports_now = teleport_count(poses.parent, teleports, int(row))

        interval = seconds[slot] / (POINTS - 2)
        if trail[_POINT_WIDTH + _AGE] - trail[_AGE] > interval - 1e-9:
            _shift_points_back(trail)
        is_cut = teleports_now != teleports_seen[slot]
        for point in range(POINTS):
            if point == 0 or is_cut:
                _restart_point(trail, point, position)
            else:
                trail[_POINT_WIDTH * point + _AGE] += dt
        teleports_seen[slot] = teleports_now


def _shift_points_back(trail: Array) -> None:
    """Move each point one place toward the tail. The first is then there twice, and the last is lost."""
    for i in range(_POINT_WIDTH * POINTS - 1, _POINT_WIDTH - 1, -1):
        trail[i] = trail[i - _POINT_WIDTH]


def _restart_point(trail: Array, point: int, position: V3) -> None:
    start = _POINT_WIDTH * point
    trail[start], trail[start + 1], trail[start + 2] = position
    trail[start + _AGE] = 0.0
