"""Orbiting: an entity's present offset, carried around an axis."""

import math
from typing import Any, ClassVar

import numpy as np

from engine.core.component import ColumnComponent
from engine.core.kinds import Entity, Vec3
from engine.maths import affine, quat, vec
from engine.maths.jit import inline, kernel, unsigned, with_width
from engine.maths.threads import in_parallel
from engine.maths.vec import V3, Array
from engine.transform.chain import Poses, jumps_of, poses_of, world_map
from engine.transform.targets import refresh_target_rows
from engine.transform.transform import Spatial
from engine.transform.world import World


class Orbit(Spatial, ColumnComponent):
    """Circles at `speed` radians a second about `axis`, in the parent's space, and turns too.

    It circles its parent's origin. With `center`, it circles that entity instead: it follows
    its position and ignores its rotation, and holds still once that entity has gone.
    An entity at the centre spins on the spot.
    """

    speed: float = 1.0
    axis: Vec3 = (0.0, 1.0, 0.0)
    center: Entity | None = None
    # Where the centre was when last seen; and which centre, parent and teleport that was for.
    _anchor: Vec3 = (0.0, 0.0, 0.0)
    _anchor_for: Vec3 = (0.0, 0.0, 0.0)

    __scratch__: ClassVar[dict[str, tuple[Any, tuple[int, ...]]]] = {"target_row": (np.int32, ())}


def orbit(world: World, dt: float) -> None:
    """Advance every Orbit by one tick."""
    orbits, t = world._table(Orbit), world._transforms
    if orbits.count:
        columns = orbits["present"], orbits["speed"], orbits["axis"], orbits["center"]
        in_parallel(_circle_origins, 0, world._rows.end, *columns, t["position"], t["rotation"], dt)
        _circle_centers(world, dt)


def anchor_orbits(world: World, dt: float) -> None:
    """Note where new centres are before anything moves, so that the offset is the one given."""
    if world._table(Orbit).count:
        _circle_centers(world, 0.0)


def _circle_centers(world: World, dt: float) -> None:
    orbits, t, ids = world._table(Orbit), world._transforms, world._rows.ids
    centers = orbits["center"][: world._rows.end]
    if not np.count_nonzero(centers):
        return
    rows = np.flatnonzero(centers)
    rows = rows[orbits["present"][rows]]
    rows = rows[ids[rows].argsort()]
    target = refresh_target_rows(world, orbits, "center", rows)
    waiting = np.zeros(world._rows.end, np.bool_)
    waiting[rows] = t["present"][target[rows]]
    columns = orbits["speed"], orbits["axis"], target, orbits["_anchor"], orbits["_anchor_for"]
    _follow(rows, waiting, np.empty_like(rows), *columns, poses_of(t), t["_jumps"], t["smooth"], ids, dt)


@inline
def _swing(position: Array, rotation: Array, row: int, offset: V3, axis: V3, angle: float) -> None:
    """position = offset turned by `angle` about `axis`; the rotation turns with it."""
    size = vec.dot(axis, axis)
    if size != 1.0:
        axis = vec.unit(axis)
    step = quat.about(axis, angle if size else 0.0)
    vec.store(position, row, quat.rotate(step, offset))
    quat.store(rotation, row, quat.then(quat.load(rotation, row), step))


@kernel
def _circle_origins(
    first: int,
    end: int,
    present: Array,
    speed: Array,
    axis: Array,
    center: Array,
    position: Array,
    rotation: Array,
    dt: float,
) -> None:
    """position = turn(position).

    Small steps go through a loop with no branches, which the compiler runs several rows at a time.
    The rare large ones follow.
    """
    axis, position, rotation = with_width(axis, 3), with_width(position, 3), with_width(rotation, 4)
    large = 0
    for row in range(unsigned(first), unsigned(end)):
        line, angle = vec.load(axis, row), speed[row] * dt
        size = vec.dot(line, line)
        circles = present[row] & (center[row] == 0) & (size > 0)
        small = circles & (abs(angle) < quat.SMALL_ANGLE)
        large += circles ^ small
        step = quat.about_small(vec.mul(line, 1 / math.sqrt(size)), angle)
        offset, turn = vec.load(position, row), quat.load(rotation, row)
        moved, turned = quat.rotate(step, offset), quat.then(turn, step)
        vec.store(position, row, moved if small else offset)
        quat.store(rotation, row, turned if small else turn)
    for row in range(unsigned(first), unsigned(end if large else first)):
        if present[row] and not center[row] and not abs(speed[row] * dt) < quat.SMALL_ANGLE:
            _swing(position, rotation, row, vec.load(position, row), vec.load(axis, row), speed[row] * dt)


@inline
def _first_waiting(parent: Array, waiting: Array, row: int) -> int:
    while row and not waiting[row]:
        row = parent[row]
    return row


@kernel
def _follow(
    rows: Array,
    waiting: Array,
    stack: Array,
    speed: Array,
    axis: Array,
    target: Array,
    anchor: Array,
    anchor_for: Array,
    poses: Poses,
    jumps: Array,
    smooth: Array,
    ids: Array,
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
            depth -= 1
            centre = affine.apply_back(world_map(poses, parent[row]), world_map(poses, target[row])[3])
            now = (
                float(ids[target[row]]),
                float(ids[parent[row]]),
                float(jumps_of(parent, jumps, target[row])),
            )
            if now[0] != anchor_for[row, 0] or now[1] != anchor_for[row, 1]:
                vec.store(anchor, row, centre)
            elif now[2] != anchor_for[row, 2]:
                jumps[row] += 1
                smooth[row] = False
            elif dt == 0.0:
                continue
            offset = vec.sub(vec.load(position, row), vec.load(anchor, row))
            _swing(position, rotation, row, offset, vec.load(axis, row), speed[row] * dt)
            vec.store(position, row, vec.add(vec.load(position, row), centre))
            vec.store(anchor, row, centre)
            vec.store(anchor_for, row, now)
