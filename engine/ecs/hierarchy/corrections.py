"""Hiding a rollback's corrections: what it has moved glides to its true place, in the picture alone.

A glide is an offset from an entity's local pose, so children come along. It shrinks as ticks go by.
Only online play loads this module.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Bytes, Flags, FloatRows, Floats, Ints, Longs
from engine.compiler.runtime.signatures import ArrayType
from engine.ecs.base_world import BaseWorld, column_table, internals
from engine.ecs.hierarchy.ancestors import Poses, blended_affine, local_affine, poses_of, with_fixed_widths
from engine.ecs.hierarchy.propagation import with_descendants
from engine.ecs.hierarchy.transform import Transform
from engine.maths import affine, quat, vec
from engine.maths.affine import Affine
from engine.maths.quat import Q4
from engine.maths.vec import V3, Array

GLIDE_SECONDS = 0.12
SNAP_METRES = 4.0
"""An entity at rest snaps to its place if that is further away than this."""
SNAP_SECONDS = 0.25
"""One that moves is also allowed as far as it travels in so long."""

_MARK = np.dtype([("entity", np.int64), ("parent", np.int64), ("jumps", np.int64)], align=True)
"""An entity with its parent and its count of teleports. Once either is different, it doesn't glide."""
_Marks: TypeAlias = Annotated[Array, ArrayType(_MARK, 1)]


class _Shown(NamedTuple):
    """What the picture is made from, by row."""

    poses: Poses
    previous: FloatRows
    interpolates: Bytes
    jumps: Longs
    ids: Longs
    occupied: Ints


class _MarkedPoses(NamedTuple):
    """A position and a rotation for each of some entities."""

    marks: _Marks
    position: FloatRows
    rotation: FloatRows


class _Offsets(NamedTuple):
    """How far from its local pose each gliding entity is shown, in id order."""

    start: _MarkedPoses
    """Each one's offset when it was last corrected."""
    began: Floats
    """When that was. These three are in ticks."""
    now: float
    duration: float


def _room_for(count: int) -> _MarkedPoses:
    return _MarkedPoses(np.empty(count, _MARK), np.empty((count, 3)), np.empty((count, 4)))


def _taken(poses: _MarkedPoses, indices: Array) -> _MarkedPoses:
    return _MarkedPoses(poses.marks[indices], poses.position[indices], poses.rotation[indices])


class Glides:
    """The entities of one world that are on their way to where a rollback has put them."""

    def __init__(self) -> None:
        self._offsets = _room_for(0)
        self._began = np.empty(0)
        """When each was last corrected, in ticks."""
        self._before = _room_for(0)
        """The local poses before the running rollback, by row. It is kept, since new memory is slow."""

    @contextmanager
    def correcting(self, world: BaseWorld) -> Iterator[None]:
        """See `smoothing_correction`."""
        tick = world.tick
        end = column_table(world, Transform).end
        if len(self._before.marks) != end:
            self._before = _room_for(end)
        _copy_poses(_shown(world), self._before)
        yield
        if world.tick == tick:
            self._start(world)
        else:  # the two sets of poses are of different moments
            self._end_all()

    def _end_all(self) -> None:
        self._offsets = _room_for(0)
        self._began = np.empty(0)

    def _are_unfinished(self, world: BaseWorld) -> Array:
        """A flag for each glide. One that begins well after now is from before a jump back in time."""
        flags: Array = np.abs(_shown_time(world) - self._began) < GLIDE_SECONDS * internals(world).rate
        return flags

    def _start(self, world: BaseWorld) -> None:
        """Have every entity go on from where it was last shown."""
        core = internals(world)
        before = self._before
        shown = _shown(world)
        rows = np.empty(len(before.marks), np.int32)
        if _keep_same_rows(shown.ids, before.marks, rows):
            moved_away = np.flatnonzero(rows < 0)
            rows[moved_away] = core.store.rows.directory.rows_of(before.marks["entity"][moved_away])
        is_corrected = np.empty(len(rows), np.bool_)
        _find_offsets(shown, rows, self._present(world), SNAP_SECONDS * core.rate, before, is_corrected)
        if not is_corrected.any():
            return
        corrected = _taken(before, np.flatnonzero(is_corrected))

        now = _shown_time(world)
        goes_on = self._are_unfinished(world)
        goes_on &= ~np.isin(self._offsets.marks["entity"], corrected.marks["entity"])
        earlier = _taken(self._offsets, goes_on)
        offsets = _MarkedPoses(*map(np.concatenate, zip(earlier, corrected, strict=True)))
        began = np.concatenate([self._began[goes_on], np.full(len(corrected.marks), now)])
        order = offsets.marks["entity"].argsort()
        self._offsets = _taken(offsets, order)
        self._began = began[order]

    def _present(self, world: BaseWorld) -> _Offsets:
        return _Offsets(self._offsets, self._began, _shown_time(world), GLIDE_SECONDS * internals(world).rate)

    def are_under_way(self, world: BaseWorld) -> bool:
        """Whether anything glides in the present frame."""
        if len(self._began) and not self._are_unfinished(world).any():
            self._end_all()
        return bool(len(self._began))

    def draw(self, world: BaseWorld) -> None:
        """Put the gliding entities and their descendants into the `drawn` column, once that is filled."""
        core = internals(world)
        transforms = column_table(world, Transform)
        rows = with_descendants(world, core.store.rows.directory.rows_of(self._offsets.marks["entity"]))
        _draw(_shown(world), self._present(world), rows, core.alpha, transforms["drawn"])
        transforms["drawn_is_world"][rows] = False

    def affine_of(self, world: BaseWorld, row: int, alpha: float) -> Affine:
        """As `drawn_affine`, with the glides of the row and of its ancestors."""
        return _gliding_affine(_shown(world), self._present(world), row, alpha)

    def origins_of(self, world: BaseWorld, rows: Array, alpha: float, out: Array) -> None:
        """As `drawn_origins`, with the glides."""
        _gliding_origins(_shown(world), self._present(world), rows, alpha, out)


def _shown(world: BaseWorld) -> _Shown:
    transforms = column_table(world, Transform)
    return _Shown(
        poses=poses_of(transforms),
        previous=transforms["previous"],
        interpolates=transforms["interpolates"],
        jumps=transforms["_jumps"],
        ids=internals(world).store.rows.ids,
        occupied=transforms.row_of,
    )


def _shown_time(world: BaseWorld) -> float:
    """The moment that the present frame shows, in ticks."""
    return world.tick - 1 + internals(world).alpha


@kernel
def _copy_poses(shown: _Shown, out: _MarkedPoses) -> None:
    poses = with_fixed_widths(shown.poses)
    for row in range(len(out.marks)):
        mark = out.marks[row]
        mark.entity = shown.ids[row] if shown.occupied[row] else 0
        mark.parent = shown.ids[poses.parent[row]]
        mark.jumps = shown.jumps[row]
        vec.store(out.position, row, vec.load(poses.position, row))
        quat.store(out.rotation, row, quat.load(poses.rotation, row))


@kernel
def _keep_same_rows(ids: Longs, marks: _Marks, rows: Ints) -> bool:
    """Write each entity's row if it still has the same one, and else -1. Returns whether any has not."""
    has_any_left = False
    for row in range(len(marks)):
        entity = marks[row].entity
        if not entity:
            rows[row] = 0
        elif row < len(ids) and ids[row] == entity:
            rows[row] = row
        else:
            rows[row] = -1
            has_any_left = True
    return has_any_left


@kernel
def _find_offsets(
    shown: _Shown, rows: Ints, earlier: _Offsets, snap_ticks: float, before: _MarkedPoses, is_corrected: Flags
) -> None:
    """Flag the poses in `before` that have changed, and turn each of those into an offset from today's."""
    poses = with_fixed_widths(shown.poses)
    for i, row in enumerate(rows):
        is_corrected[i] = False
        if not (row and shown.occupied[row] and _is_as_marked(shown, int(row), before.marks, i)):
            continue
        position = vec.load(poses.position, row)
        rotation = quat.load(poses.rotation, row)
        old_position = vec.load(before.position, i)
        old_rotation = quat.load(before.rotation, i)
        if position == old_position and rotation == old_rotation:
            continue
        step, turn = _offset_of(shown, earlier, int(row))
        step = vec.add(step, vec.sub(old_position, position))
        turn = quat.combine(quat.combine(quat.inverse(rotation), old_rotation), turn)
        last_move = vec.length(vec.sub(position, vec.load(shown.previous, row)))
        limit = SNAP_METRES + (snap_ticks * last_move if shown.interpolates[row] else 0.0)
        if not vec.length(step) <= limit:
            step = vec.ZERO
            turn = quat.IDENTITY
        is_corrected[i] = True
        vec.store(before.position, i, step)
        quat.store(before.rotation, i, turn)


@kernel
def _draw(shown: _Shown, offsets: _Offsets, rows: Ints, alpha: float, drawn: FloatRows) -> None:
    for row in rows:
        if shown.occupied[row]:
            affine.store(drawn, row, _gliding_affine(shown, offsets, int(row), alpha))


@kernel
def _gliding_origins(shown: _Shown, offsets: _Offsets, rows: Ints, alpha: float, out: FloatRows) -> None:
    for i, row in enumerate(rows):
        vec.store(out, i, _gliding_affine(shown, offsets, int(row), alpha)[3])


@kernel
def _gliding_affine(shown: _Shown, offsets: _Offsets, row: int, alpha: float) -> Affine:
    total = affine.IDENTITY
    while row:
        if shown.interpolates[row] and alpha < 1.0:
            x, y, z, origin = blended_affine(shown.poses, shown.previous, shown.interpolates, row, alpha)
        else:
            x, y, z, origin = local_affine(shown.poses, row)
        step, turn = _offset_of(shown, offsets, row)
        local = quat.rotate(x, turn), quat.rotate(y, turn), quat.rotate(z, turn), vec.add(origin, step)
        total = affine.combine(total, local)
        row = shown.poses.parent[row]
    return total


def _offset_of(shown: _Shown, offsets: _Offsets, row: int) -> tuple[V3, Q4]:
    """What is left of a row's glide: a step and a turn, both in its parent's space."""
    marks = offsets.start.marks
    i = _index_of(marks, shown.ids[row])
    if i < 0 or not _is_as_marked(shown, row, marks, i):
        return vec.ZERO, quat.IDENTITY
    time_left = max(1 - abs(offsets.now - offsets.began[i]) / offsets.duration, 0.0)
    share = time_left * time_left  # it slows down as it arrives
    step = vec.scale(vec.load(offsets.start.position, i), share)
    return step, quat.slerp(quat.IDENTITY, quat.load(offsets.start.rotation, i), share)


def _is_as_marked(shown: _Shown, row: int, marks: Array, i: int) -> bool:
    is_same: bool = (
        shown.jumps[row] == marks[i].jumps and shown.ids[shown.poses.parent[row]] == marks[i].parent
    )
    return is_same


def _index_of(marks: Array, entity: int) -> int:
    """Where an entity is among marks that are in id order, or -1."""
    low = 0
    high = len(marks)
    while low < high:
        middle = (low + high) >> 1
        if marks[middle].entity < entity:
            low = middle + 1
        else:
            high = middle
    return low if low < len(marks) and marks[low].entity == entity else -1
