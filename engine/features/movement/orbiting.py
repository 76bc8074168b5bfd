"""Orbiting: carrying an entity's present offset around an axis.

For an Orbit with no `center`, the whole rule is this `each` system:

    def orbit(transform: Transform, orbit: Orbit, dt: float) -> None:
        step = maths.axis_angle(orbit.axis, orbit.speed * dt)
        transform.position = maths.rotate(transform.position, step)
        transform.rotation = maths.combine(transform.rotation, step)

The kernels here are a fast path for it, and a test holds them to it.
"""

import math
from dataclasses import KW_ONLY
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine import ColumnComponent, Entity, Transform, Vec3, World
from engine.kernels import (
    V3,
    Array,
    ArrayType,
    Flags,
    FloatRows,
    Floats,
    Ints,
    Longs,
    Poses,
    Table,
    Teleports,
    affine,
    entities_by_row,
    in_parallel,
    kernel,
    parents_by_row,
    poses_by_row,
    quat,
    rows_of,
    table_of,
    teleport_count,
    teleports_by_row,
    vec,
    with_width,
    world_affine,
)
from engine.plugin import Spatial


class Orbit(Spatial, ColumnComponent):
    """Circles its parent's origin, or another entity, and turns as it goes.

    An entity at the centre spins on the spot.
    """

    speed: float = 1.0
    """Radians a second."""
    axis: Vec3 = (0.0, 1.0, 0.0)
    """The direction that it circles about, in the parent's space."""
    _: KW_ONLY
    center: Entity | None = None
    """An entity to circle. This follows its position, ignores its rotation, and stops once it has gone."""
    _anchor: Vec3 = (0.0, 0.0, 0.0)
    """Where the centre was when it was last seen, in the parent's space."""
    _anchor_for: Vec3 = (0.0, 0.0, 0.0)
    """What `_anchor` was measured for. Kernels see it as an `_ANCHOR_SOURCE` record."""


_ANCHOR_SOURCE = np.dtype([("center", "f8"), ("parent", "f8"), ("teleports", "f8")], align=True)
"""The centre, the entity's parent, and the centre's count of teleports. Saves hold them as floats."""
_AnchorSources: TypeAlias = Annotated[Array, ArrayType(_ANCHOR_SOURCE, 1)]


class _OrbitColumns(NamedTuple):
    """The public fields of Orbit by slot, and each slot's row, which is 0 if the slot is free."""

    row_of: Ints
    speed: Floats
    axis: FloatRows
    center: Longs


class _Satellites(NamedTuple):
    """The Orbits that have a `center`."""

    rows: Ints
    """Their rows, in id order."""
    slot_of: Ints
    """By row."""
    center_row: Ints
    """By row: the centre's row, or 0 if it has gone or has no Transform."""
    is_waiting: Flags
    """By row: whether it has yet to move in this pass."""
    stack: Ints
    """Room for the rows that are waiting for another to move first."""
    anchor: FloatRows
    """By slot."""
    anchor_source: _AnchorSources
    """By slot."""


def _orbit_columns(orbits: Table) -> _OrbitColumns:
    return _OrbitColumns(orbits.row_of, orbits["speed"], orbits["axis"], orbits["center"])


def orbit(world: World, dt: float) -> None:
    """Advance every Orbit by one tick."""
    orbits = table_of(world, Orbit)
    if not orbits.count:
        return
    end = orbits.end
    if orbits.aligned:
        end = min(end, table_of(world, Transform).end)
    columns = orbits.cached(_orbit_columns)
    satellite_counts = in_parallel(_circle_origins, 0, end, orbits.aligned, columns, poses_by_row(world), dt)
    if any(satellite_counts):
        _move_satellites(world, dt)


def anchor_orbits(world: World, dt: float) -> None:
    """Note where new centres are before anything moves, so that each offset is the one that was given."""
    orbits = table_of(world, Orbit)
    centers = orbits["center"][: orbits.end]
    if not np.count_nonzero(centers):
        return
    slots = centers.nonzero()[0].astype(np.int32)
    center_rows = table_of(world, Transform).slot_of.take(rows_of(world, centers.take(slots)))
    sources = orbits.cached(_anchor_sources)
    teleports = teleports_by_row(world)
    entities = entities_by_row(world)
    if _needs_anchor(slots, orbits.row_of, center_rows, sources, parents_by_row(world), teleports, entities):
        _move_satellites(world, 0.0)


def _anchor_sources(orbits: Table) -> Array:
    return orbits["_anchor_for"].view(_ANCHOR_SOURCE)[:, 0]


def _move_satellites(world: World, dt: float) -> None:
    """Advance the Orbits that have a `center`. With a `dt` of 0, only anchor those that need it."""
    orbits = table_of(world, Orbit)
    centers = orbits["center"][: orbits.end]
    if not np.count_nonzero(centers):
        return
    entities = entities_by_row(world)
    rows = orbits.row_of.take(centers.nonzero()[0])
    rows = rows[rows != 0]
    rows = rows[entities[rows].argsort()]

    transforms = table_of(world, Transform)
    center_row = np.zeros(transforms.end, np.int32)
    center_row[rows] = transforms.slot_of.take(rows_of(world, centers[orbits.slots(rows)]))
    satellites = _Satellites(
        rows=rows,
        slot_of=orbits.slot_of,
        center_row=center_row,
        is_waiting=center_row != 0,
        stack=np.empty_like(rows),
        anchor=orbits["_anchor"],
        anchor_source=orbits.cached(_anchor_sources),
    )
    columns = orbits.cached(_orbit_columns)
    _circle_centers(satellites, columns, poses_by_row(world), teleports_by_row(world), entities, dt)


def _swing(poses: Poses, row: int, offset: V3, axis: V3, angle: float) -> None:
    """Set the row's position to `offset` turned by `angle` about `axis`, and turn its rotation with it."""
    squared_length = vec.dot(axis, axis)
    if squared_length != 1.0:
        axis = vec.normalize(axis)
    step = quat.axis_angle(axis, angle if squared_length else 0.0)
    vec.store(poses.position, row, quat.rotate(offset, step))
    quat.store(poses.rotation, row, quat.combine(quat.load(poses.rotation, row), step))


@kernel
def _circle_origins(
    first: int, end: int, is_aligned: bool, orbits: _OrbitColumns, poses: Poses, dt: float
) -> int:
    """Advance the Orbits in these slots that have no `center`. Returns how many have one."""
    if is_aligned and _take_small_steps(first, end, orbits, poses, dt) == 0:
        return 0
    satellite_count = 0
    for slot in range(first, end):
        row = orbits.row_of[slot]
        if not row:
            continue
        axis = vec.load(orbits.axis, slot)
        angle = orbits.speed[slot] * dt
        has_stepped = is_aligned and abs(angle) < quat.SMALL_ANGLE
        if orbits.center[slot]:
            satellite_count += 1
        elif vec.dot(axis, axis) > 0 and not has_stepped:
            _swing(poses, row, vec.load(poses.position, row), axis, angle)
    return satellite_count


def _take_small_steps(first: int, end: int, orbits: _OrbitColumns, poses: Poses, dt: float) -> int:
    """The fast path, for an aligned table. It advances each Orbit that has a small angle and no `center`.

    Returns how many others there are. The loop must have no branches, so that the compiler runs several
    rows at a time. So it uses `&` for `and`, and stores to every row, whether that changes it or not.
    """
    axes = with_width(orbits.axis, 3)
    positions = with_width(poses.position, 3)
    rotations = with_width(poses.rotation, 4)
    skipped_count = 0
    for row in range(first, end):
        axis = vec.load(axes, row)
        squared_length = vec.dot(axis, axis)
        angle = orbits.speed[row] * dt
        is_in_use = orbits.row_of[row] != 0
        is_simple = is_in_use & (orbits.center[row] == 0) & (abs(angle) < quat.SMALL_ANGLE)
        skipped_count += is_in_use != is_simple

        step = quat.small_axis_angle(vec.scale(axis, 1 / math.sqrt(squared_length)), angle)
        position = vec.load(positions, row)
        rotation = quat.load(rotations, row)
        new_position = quat.rotate(position, step)
        new_rotation = quat.combine(rotation, step)
        moves = is_simple & (squared_length > 0)
        vec.store(positions, row, new_position if moves else position)
        quat.store(rotations, row, new_rotation if moves else rotation)
    return skipped_count


@kernel
def _needs_anchor(
    slots: Ints,
    row_of: Ints,
    center_rows: Ints,
    sources: _AnchorSources,
    parents: Ints,
    teleports: Teleports,
    entities: Longs,
) -> bool:
    """Whether any satellite's centre or parent is new since it was anchored, or its centre has teleported."""
    for i, slot in enumerate(slots):
        row = row_of[slot]
        center_row = center_rows[i]
        if not (row and center_row):
            continue
        source = sources[slot]
        if source.center != entities[center_row] or source.parent != entities[parents[row]]:
            return True
        if source.teleports != teleport_count(parents, teleports.counts, center_row):
            return True
    return False


@kernel
def _circle_centers(
    satellites: _Satellites,
    orbits: _OrbitColumns,
    poses: Poses,
    teleports: Teleports,
    entities: Longs,
    dt: float,
) -> None:
    """Advance each satellite after any that carry its centre or its parent, so no moon lags its planet."""
    is_waiting = satellites.is_waiting
    stack = satellites.stack
    for start in satellites.rows:
        if not is_waiting[start]:
            continue
        is_waiting[start] = False
        stack[0] = start
        depth = 1
        while depth:
            row = stack[depth - 1]
            carrier = _waiting_ancestor(poses, is_waiting, satellites.center_row[row])
            if not carrier:
                carrier = _waiting_ancestor(poses, is_waiting, poses.parent[row])
            if carrier:
                is_waiting[carrier] = False
                stack[depth] = carrier
                depth += 1
            else:
                _circle_center(row, satellites, orbits, poses, teleports, entities, dt)
                depth -= 1


def _waiting_ancestor(poses: Poses, is_waiting: Flags, row: int) -> int:
    """The row itself or its nearest ancestor that has yet to move, or else 0."""
    while row and not is_waiting[row]:
        row = poses.parent[row]
    return row


def _circle_center(
    row: int,
    satellites: _Satellites,
    orbits: _OrbitColumns,
    poses: Poses,
    teleports: Teleports,
    entities: Longs,
    dt: float,
) -> None:
    """position = centre + turn(position - where the centre was), in the parent's space."""
    slot = satellites.slot_of[row]
    center_row = satellites.center_row[row]
    parent_row = poses.parent[row]
    center_in_world = world_affine(poses, center_row)[3]
    center = affine.inverse_transform_point(world_affine(poses, parent_row), center_in_world)

    center_entity = float(entities[center_row])
    parent_entity = float(entities[parent_row])
    center_teleports = float(teleport_count(poses.parent, teleports.counts, center_row))
    source = satellites.anchor_source[slot]
    if source.center != center_entity or source.parent != parent_entity:
        vec.store(satellites.anchor, slot, center)
    elif source.teleports != center_teleports:  # The centre has teleported, so its satellite does too.
        teleports.counts[row] += 1
        teleports.interpolates[row] = False
    elif dt == 0.0:
        return

    offset = vec.sub(vec.load(poses.position, row), vec.load(satellites.anchor, slot))
    _swing(poses, row, offset, vec.load(orbits.axis, slot), orbits.speed[slot] * dt)
    vec.store(poses.position, row, vec.add(vec.load(poses.position, row), center))
    vec.store(satellites.anchor, slot, center)
    source.center = center_entity
    source.parent = parent_entity
    source.teleports = center_teleports
