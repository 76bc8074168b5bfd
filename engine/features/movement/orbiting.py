"""Orbiting: an entity's present offset, carried around an axis."""

import math
from dataclasses import KW_ONLY

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import Bytes, Flags, FloatRows, Floats, Ints, Longs
from engine.compiler.runtime.threads import in_parallel
from engine.ecs.base_world import column_table, internals
from engine.ecs.component import ColumnComponent
from engine.ecs.hierarchy.ancestors import Poses, poses_of, teleport_count, world_affine
from engine.ecs.hierarchy.transform import Spatial, Transform
from engine.ecs.reflect.kinds import Entity, Vec3
from engine.ecs.tables import rows_of
from engine.ecs.world import World
from engine.maths import affine, quat, vec
from engine.maths.vec import V3, Array


class Orbit(Spatial, ColumnComponent):
    """Circles at `speed` radians a second about `axis`, in the parent's space, and turns too.

    It circles its parent's origin. With `center`, it circles that entity instead: it follows
    its position and ignores its rotation, and holds still once that entity has gone.
    An entity at the centre spins on the spot.
    """

    speed: float = 1.0
    axis: Vec3 = (0.0, 1.0, 0.0)
    _: KW_ONLY
    center: Entity | None = None
    # Where the centre was when last seen; and which centre, parent and teleport that was for.
    _anchor: Vec3 = (0.0, 0.0, 0.0)
    _anchor_for: Vec3 = (0.0, 0.0, 0.0)


def orbit(world: World, dt: float) -> None:
    """Advance every Orbit by one tick."""
    orbits, t = column_table(world, Orbit), column_table(world, Transform)
    if orbits.count:
        columns = orbits.row_of, orbits["speed"], orbits["axis"], orbits["center"]
        poses = t["position"], t["rotation"]
        end = min(orbits.end, t.end) if orbits.aligned else orbits.end
        if any(in_parallel(_circle_origins, 0, end, orbits.aligned, *columns, *poses, dt)):
            _circle_centers(world, dt)


def anchor_orbits(world: World, dt: float) -> None:
    """Note where new centres are before anything moves, so that the offset is the one given."""
    if column_table(world, Orbit).count:
        _circle_centers(world, 0.0)


def _circle_centers(world: World, dt: float) -> None:
    orbits, t, ids = (
        column_table(world, Orbit),
        column_table(world, Transform),
        internals(world).store.rows.ids,
    )
    centers = orbits["center"][: orbits.end]
    if not np.count_nonzero(centers):
        return
    rows = orbits.row_of[np.flatnonzero(centers)]
    rows = rows[rows != 0]
    rows = rows[ids[rows].argsort()]
    target, waiting = np.zeros(t.end, np.int32), np.zeros(t.end, np.bool_)
    target[rows] = t.slots_of(rows_of(world, centers[orbits.slots(rows)]))
    waiting[rows] = target[rows] != 0
    columns = (
        orbits.slot_of,
        orbits["speed"],
        orbits["axis"],
        target,
        orbits["_anchor"],
        orbits["_anchor_for"],
    )
    _follow(rows, waiting, np.empty_like(rows), *columns, poses_of(t), t["_jumps"], t["smooth"], ids, dt)


def _swing(position: Array, rotation: Array, row: int, offset: V3, axis: V3, angle: float) -> None:
    """position = offset turned by `angle` about `axis`; the rotation turns with it."""
    size = vec.dot(axis, axis)
    if size != 1.0:
        axis = vec.normalize(axis)
    step = quat.axis_angle(axis, angle if size else 0.0)
    vec.store(position, row, quat.rotate(offset, step))
    quat.store(rotation, row, quat.combine(quat.load(rotation, row), step))


@kernel
def _circle_origins(
    first: int,
    end: int,
    aligned: bool,
    row_of: Ints,
    speed: Floats,
    axis: FloatRows,
    center: Longs,
    position: FloatRows,
    rotation: FloatRows,
    dt: float,
) -> int:
    """position = turn(position). Returns how many circle an entity instead, and were left alone.

    In an aligned table, small steps go through a loop with no branches, which the compiler runs
    several rows at a time. The rest follow.
    """
    axis, position, rotation = with_width(axis, 3), with_width(position, 3), with_width(rotation, 4)
    left = 0 if aligned else 1
    for row in range(first, end if aligned else first):
        line, angle = vec.load(axis, row), speed[row] * dt
        size = vec.dot(line, line)
        small = (row_of[row] != 0) & (center[row] == 0) & (abs(angle) < quat.SMALL_ANGLE)
        left += (row_of[row] != 0) ^ small
        step = quat.small_axis_angle(vec.scale(line, 1 / math.sqrt(size)), angle)
        offset, turn = vec.load(position, row), quat.load(rotation, row)
        moved, turned = quat.rotate(offset, step), quat.combine(turn, step)
        vec.store(position, row, moved if small & (size > 0) else offset)
        quat.store(rotation, row, turned if small & (size > 0) else turn)
    followers = 0
    for slot in range(first, end if left else first):
        row, line, angle = row_of[slot], vec.load(axis, slot), speed[slot] * dt
        if row and center[slot]:
            followers += 1
        elif row and vec.dot(line, line) > 0 and not (aligned and abs(angle) < quat.SMALL_ANGLE):
            _swing(position, rotation, row, vec.load(position, row), line, angle)
    return followers


def _first_waiting(parent: Array, waiting: Array, row: int) -> int:
    while row and not waiting[row]:
        row = parent[row]
    return row


@kernel
def _follow(
    rows: Ints,
    waiting: Flags,
    stack: Ints,
    slot_of: Ints,
    speed: Floats,
    axis: FloatRows,
    target: Ints,
    anchor: FloatRows,
    anchor_for: FloatRows,
    poses: Poses,
    jumps: Longs,
    smooth: Bytes,
    ids: Longs,
    dt: float,
) -> None:
    """position = centre + turn(position - where the centre was), in the parent's space.

    Whatever carries a row's centre or its parent moves first, so a moon never lags its planet.
    """
    position, rotation, _, parent = poses
    for start in rows:
        depth = 1 if waiting[start] else 0
        stack[0], waiting[start] = start, False
        while depth:
            row = stack[depth - 1]
            first = _first_waiting(parent, waiting, target[row]) or _first_waiting(
                parent, waiting, parent[row]
            )
            if first:
                stack[depth], waiting[first] = first, False
                depth += 1
                continue
            depth, slot = depth - 1, slot_of[row]
            centre = affine.inverse_transform_point(
                world_affine(poses, parent[row]), world_affine(poses, target[row])[3]
            )
            now = (
                float(ids[target[row]]),
                float(ids[parent[row]]),
                float(teleport_count(parent, jumps, target[row])),
            )
            if now[0] != anchor_for[slot, 0] or now[1] != anchor_for[slot, 1]:
                vec.store(anchor, slot, centre)
            elif now[2] != anchor_for[slot, 2]:
                jumps[row] += 1
                smooth[row] = False
            elif dt == 0.0:
                continue
            offset = vec.sub(vec.load(position, row), vec.load(anchor, slot))
            _swing(position, rotation, row, offset, vec.load(axis, slot), speed[slot] * dt)
            vec.store(position, row, vec.add(vec.load(position, row), centre))
            vec.store(anchor, slot, centre)
            vec.store(anchor_for, slot, now)
