"""The Trail component: a ribbon along the path that an entity has taken."""

from dataclasses import KW_ONLY
from typing import Annotated, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Flags, FloatRows, Floats, Ints, Longs
from engine.ecs.base_world import internals
from engine.ecs.component import ColumnComponent
from engine.ecs.effect_gate import SpeculationHooks
from engine.ecs.hierarchy.ancestors import Poses, teleport_count, world_affine
from engine.ecs.hierarchy.poses import poses_by_row, teleports_by_row
from engine.ecs.hierarchy.transform import Spatial
from engine.ecs.reflect.kinds import Color, Vec3, numbers_kind
from engine.ecs.storage.arrays import Layout
from engine.ecs.tables import Table, members, table_of
from engine.ecs.world import World
from engine.maths import affine, vec
from engine.maths.vec import V3, Array

POINTS = 32
"""The points in each trail."""
_POINT_WIDTH = 4
"""A point is four numbers: x, y and z in world space, and then its age in seconds."""
_AGE = 3
_SPAN_WIDTH = 3
_NOT_BEGUN = -1
_ALL_POINTS = (1 << POINTS) - 1
Points: TypeAlias = Annotated[tuple[float, ...], numbers_kind(_POINT_WIDTH * POINTS)]
Spans: TypeAlias = Annotated[tuple[float, ...], numbers_kind(_SPAN_WIDTH * POINTS)]


class Trail(Spatial, ColumnComponent):
    """An unlit ribbon along the entity's recent path. A teleport cuts it.

    It faces the camera, unless `base` and `tip` differ. Then it is what the line between those has swept.
    """

    seconds: float = 0.5
    """How much of the entity's motion it covers."""
    width: float = 0.2
    """Its width at the entity, in metres, if it faces the camera."""
    _: KW_ONLY
    end_width: float = 0.0
    """Its width at the tail."""
    base: Vec3 = (0.0, 0.0, 0.0)
    """The point in the entity's space that it starts from, such as where a blade meets its hilt."""
    tip: Vec3 = (0.0, 0.0, 0.0)
    """The point that its other edge starts from, such as the blade's tip."""
    color: Color = "white"
    """Its colour at the entity."""
    end_color: Color = "#ffffff00"
    """Its colour at the tail."""
    alpha: Literal["blend", "add"] = "blend"
    """Whether it covers what is behind it ("blend") or adds its light to that ("add")."""
    emitting: bool = True
    """While this is false it lays no more, and what it has laid fades away."""
    _points: Points = (0.0,) * (_POINT_WIDTH * POINTS)
    """Where `base` has been. The newest comes first."""
    _spans: Spans = (0.0,) * (_SPAN_WIDTH * POINTS)
    """For each point, the way from there to where `tip` was."""
    _gaps: int = 0
    """A bit for each point, lowest first. It is set if nothing was laid on the way there from the next."""
    _jumps: int = _NOT_BEGUN
    """The entity's count of teleports in the last tick, or -1 before its first."""

    # During online play these stand in for the four fields above, so that no snapshot holds what is laid.
    __scratch__: ClassVar[Layout] = {
        "online_points": (np.float64, (_POINT_WIDTH * POINTS,)),
        "online_spans": (np.float64, (_SPAN_WIDTH * POINTS,)),
        "online_gaps": (np.int64, ()),
        "online_jumps": (np.int64, ()),
        # The `world.tick` at the end of the last tick that laid it, or 0 if none has.
        "laid_until": (np.int64, ()),
    }


class LaidTrails(NamedTuple):
    """What each trail has laid, by slot. The fields of Trail explain these."""

    points: FloatRows
    spans: FloatRows
    gaps: Longs
    jumps: Longs


class _TrailColumns(NamedTuple):
    seconds: Floats
    base: FloatRows
    tip: FloatRows
    emitting: Flags


class TrailRollback(SpeculationHooks):
    """Starts every trail afresh when online play begins or ends."""

    def __init__(self, world: World) -> None:
        self._world = world

    def on_begin(self) -> None:
        table_of(self._world, Trail)["laid_until"][:] = 0

    def on_end(self) -> None:
        table_of(self._world, Trail)["_jumps"][:] = _NOT_BEGUN


def laid_trails(world: World, trails: Table, slots: Array) -> LaidTrails:
    """The arrays that hold what the trails in these slots have laid."""
    if not internals(world).effects.speculation:
        return LaidTrails(trails["_points"], trails["_spans"], trails["_gaps"], trails["_jumps"])
    laid = LaidTrails(*(trails[f"online_{name}"] for name in LaidTrails._fields))
    new_slots = slots[trails["laid_until"][slots] == 0]
    if len(new_slots):
        laid.points[new_slots] = 0.0
        laid.jumps[new_slots] = _NOT_BEGUN
    return laid


def lay_trails(world: World, dt: float) -> None:
    """Extend each trail to where its entity now is."""
    trails, _, rows, slots = members(world, Trail)
    gate = internals(world).effects
    if gate.is_rolling_back:  # only those of entities that the rollback has spawned again need laying
        is_behind = trails["laid_until"][slots] <= world.tick
        if not is_behind.any():
            return
        rows = rows[is_behind]
        slots = slots[is_behind]
    laid = laid_trails(world, trails, slots)
    teleports = teleports_by_row(world).counts
    _lay(rows, slots, trails.columns_as(_TrailColumns), laid, poses_by_row(world), teleports, dt)
    if gate.speculation:
        trails["laid_until"][slots] = world.tick + 1


@kernel
def _lay(
    rows: Ints,
    slots: Ints,
    trails: _TrailColumns,
    laid: LaidTrails,
    poses: Poses,
    teleports: Longs,
    dt: float,
) -> None:
    """The first point follows the entity. Once the second is old enough, the first leaves a copy.

    It also leaves one when the trail is switched on or off, so that the ribbon starts or ends just there.
    """
    for i, row in enumerate(rows):
        slot = slots[i]
        points = laid.points[slot]
        spans = laid.spans[slot]
        matrix = world_affine(poses, int(row))
        base = vec.load(trails.base, slot)
        position = affine.transform_point(matrix, base)
        span = affine.transform_vector(matrix, vec.sub(vec.load(trails.tip, slot), base))
        teleports_now = teleport_count(poses.parent, teleports, int(row))

        gap = 0 if trails.emitting[slot] else 1
        interval = trails.seconds[slot] / (POINTS - 2)
        is_due = points[_POINT_WIDTH + _AGE] - points[_AGE] > interval - 1e-9
        if is_due or gap != laid.gaps[slot] & 1:
            _shift_back(points, _POINT_WIDTH)
            _shift_back(spans, _SPAN_WIDTH)
            laid.gaps[slot] = (laid.gaps[slot] << 1 | gap) & _ALL_POINTS
        is_cut = teleports_now != laid.jumps[slot]
        for point in range(POINTS):
            if point == 0 or is_cut:
                _restart_point(points, spans, point, position, span)
            else:
                points[_POINT_WIDTH * point + _AGE] += dt
        laid.jumps[slot] = teleports_now


def _shift_back(numbers: Array, width: int) -> None:
    """Move each point one place toward the tail. The first is then there twice, and the last is lost."""
    for i in range(width * POINTS - 1, width - 1, -1):
        numbers[i] = numbers[i - width]


def _restart_point(points: Array, spans: Array, point: int, position: V3, span: V3) -> None:
    for k in range(3):
        points[_POINT_WIDTH * point + k] = position[k]
        spans[_SPAN_WIDTH * point + k] = span[k]
    points[_POINT_WIDTH * point + _AGE] = 0.0
