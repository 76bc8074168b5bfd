"""Keeping fast bodies from passing through moving ones, and swung ones from missing what is in their way.

Rapier sweeps a fast body only against what stands still. So where two would cross within a step, the
lighter is first brought to where they touch, as seen from the other, and Rapier then finds the contact.
It would also stop a body at the place where a kinematic one is going to be, so near one its sweep is off.
"""

import math
from itertools import pairwise

import numpy as np
import rapier3d as rp

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Floats, Ints, Longs
from engine.ecs.base_world import column_table, internals
from engine.ecs.world import World
from engine.features.physics.components import RigidBody
from engine.features.physics.solver.changes import DYNAMIC, KIND, KINEMATIC
from engine.features.physics.solver.rapier_sync import RapierSync
from engine.maths import quat, vec
from engine.maths.vec import V3, Array

_DEEP = 0.8
"""Sunk by this share of their half thicknesses, two bodies might be pushed out on the wrong side."""
_SLENDER = 3.0
"""A body whose reach is more than so many times its half thickness can be swung, as a bat is."""
_STRAIGHT_ANGLE = 0.3
_MOST_PIECES = 12


def velocity_of(world: World, body: int) -> V3:
    """As the step begins. 0 is the scenery."""
    table = column_table(world, RigidBody)
    slot = table.slot_at[internals(world).store.rows.directory.row_of(body)]
    x, y, z = map(float, _velocity(table["known"], table["sweep"], slot)) if body else vec.ZERO
    return x, y, z


def stop_bullets(world: World, mirror: RapierSync, dt: float) -> list[rp.RigidBody]:
    """Returns the bodies whose `ccd_enabled` is to be put back after the step."""
    table, moved, unswept = column_table(world, RigidBody), set(), []
    sizes = table["known"], table["sweep"], table["spin"], table["reach"], table["core"]
    slots, spans = np.empty(table.end, np.int64), np.empty((table.end, 2))
    count = _spans(table.row_of[: table.end], *sizes, dt, slots, spans)
    if count < 2:
        return []
    order = spans[:count, 0].argsort(kind="stable")
    pairs = np.empty((4 * count, 2), np.int32)
    while (found := _crossing(slots[order], spans[order], *sizes, dt, pairs.ravel())) > len(pairs):
        pairs = np.empty((found, 2), np.int32)
    ids, meetings = internals(world).store.rows.ids[table.row_of[pairs[:found]]], []
    for (a, b), core in zip(np.sort(ids).tolist(), table["core"][pairs[:found]].sum(axis=1), strict=True):
        light, heavy = sorted(
            (b, a), key=lambda e: mirror.body(e).mass if mirror.body(e).is_dynamic else np.inf
        )
        if _swing_of(world, light) > _swing_of(world, heavy) and mirror.body(heavy).is_dynamic:
            light, heavy = heavy, light  # what is swung keeps its place, whatever its mass
        if mirror.body(heavy).is_kinematic:
            mirror.body(light).ccd_enabled = False
            unswept.append(mirror.body(light))
        if meeting := _meeting(mirror, light, heavy, _path(world, mirror, light, heavy, dt), _DEEP * core):
            meetings.append((meeting[0], light, heavy, meeting[1]))
    for _, light, heavy, offset in sorted(meetings):
        if light not in moved and heavy not in moved:
            body = mirror.body(light)
            body.translation = body.translation + offset
            body.wake_up()
            moved.add(light)
    return unswept


def _swing_of(world: World, body: int) -> float:
    table = column_table(world, RigidBody)
    slot = table.slot_at[internals(world).store.rows.directory.row_of(body)]
    return float(_swing(table["known"], table["spin"], table["reach"], table["core"], slot))


def _path(world: World, mirror: RapierSync, mover: int, other: int, dt: float) -> list[V3]:
    """The mover's way through this step as the other sees it, in straight pieces, from where it is now."""
    step = vec.scale(vec.sub(velocity_of(world, mover), velocity_of(world, other)), dt)
    if not _swing_of(world, other):
        return [vec.ZERO, step]
    body = mirror.body(other)
    spin = body.angvel.to_tuple() if body.is_dynamic else mirror.platform_motion(other, dt)[1]
    pivot = body.center_of_mass.to_tuple() if body.is_dynamic else body.translation.to_tuple()
    arm = vec.sub(mirror.body(mover).translation.to_tuple(), pivot)
    angle = vec.length(spin) * dt
    pieces = min(math.ceil(angle / _STRAIGHT_ANGLE), _MOST_PIECES)
    path = [vec.ZERO]
    for share in (number / pieces for number in range(1, pieces + 1)):
        back = quat.axis_angle(vec.normalize(spin), -angle * share)
        path.append(vec.sub(quat.rotate(vec.add(arm, vec.scale(step, share)), back), arm))
    return path


def _meeting(
    mirror: RapierSync, mover: int, other: int, path: list[V3], deep: float
) -> tuple[float, V3] | None:
    """The share of the step, and the offset, at which the mover must be stopped, lest it go in too deep."""
    lengths = [vec.distance(start, end) for start, end in pairwise(path)]
    for number, (start, end) in enumerate(pairwise(path) if math.fsum(lengths) > deep else ()):
        step = vec.sub(end, start)
        when = _first_touch(mirror, mover, other, start, step)
        if when is not None:
            mirror.body(mover).wake_up()  # or Rapier would find their contact a step too late
            is_deep = math.fsum(lengths[number:]) - when * lengths[number] > deep
            share = (number + when) / len(lengths)
            return (share, vec.add(start, vec.scale(step, when))) if share and is_deep else None
    return None


def _first_touch(mirror: RapierSync, mover: int, other: int, start: V3, step: V3) -> float | None:
    """The share of `step` after which the mover touches the other, unless scenery is in its way."""
    body, target, hits = mirror.body(mover), mirror.bodies[other], []
    options = rp.ShapeCastOptions(1.0, stop_at_penetration=False)

    def counts(_: rp.ColliderHandle, collider: rp.Collider) -> bool:
        return (
            not collider.parent or collider.parent == target or mirror.views[collider.parent.index].is_fixed
        )

    for collider in map(mirror.space.colliders.__getitem__, body.colliders):
        rules = rp.QueryFilter(groups=collider.collision_groups, predicate=counts).exclude_sensors()
        pose = rp.Isometry3(start) * mirror.pose_of(collider)
        if not collider.is_sensor and (
            hit := mirror.queries().cast_shape(pose, step, collider.shape, options, rules)
        ):
            hits.append((hit[1].time_of_impact, mirror.space.colliders[hit[0]].parent == target))
    when, is_other = min(hits, default=(0.0, False))
    return when if is_other else None


def _velocity(known: Array, sweep: Array, slot: int) -> V3:
    return (
        (known[slot, 7], known[slot, 8], known[slot, 9])
        if known[slot, KIND] == DYNAMIC
        else vec.load(sweep, slot)
    )


def _swing(known: Array, spin: Array, reach: Array, core: Array, slot: int) -> float:
    """How fast its turning sweeps its tips along. That of a ball or a cube sweeps nothing new."""
    turning = (
        (known[slot, 10], known[slot, 11], known[slot, 12])
        if known[slot, KIND] == DYNAMIC
        else vec.load(spin, slot)
    )
    return vec.length(turning) * reach[slot] if reach[slot] > _SLENDER * core[slot] else 0.0


@kernel
def _spans(
    row_of: Ints,
    known: FloatRows,
    sweep: FloatRows,
    spin: FloatRows,
    reach: Floats,
    core: Floats,
    dt: float,
    slots: Longs,
    spans: FloatRows,
) -> int:
    """The stretch of X that each movable body covers in this step. There are none unless one is fast."""
    count, fastest, thinnest = 0, 0.0, np.inf
    for slot in range(len(row_of)):
        if row_of[slot] and reach[slot]:
            step = vec.scale(_velocity(known, sweep, slot), dt)
            swing = _swing(known, spin, reach, core, slot) * dt
            is_moving = step != vec.ZERO or swing > 0
            if known[slot, KIND] == DYNAMIC or (known[slot, KIND] == KINEMATIC and is_moving):
                slots[count], x = slot, known[slot, 0]
                spans[count, 0], spans[count, 1] = (
                    x + min(step[0], 0) - reach[slot],
                    x + max(step[0], 0) + reach[slot],
                )
                count, fastest, thinnest = (
                    count + 1,
                    max(fastest, vec.dot(step, step), swing * swing),
                    min(thinnest, core[slot]),
                )
    return count if fastest > (_DEEP * thinnest) ** 2 else 0


@kernel
def _crossing(
    slots: Longs,
    spans: FloatRows,
    known: FloatRows,
    sweep: FloatRows,
    spin: FloatRows,
    reach: Floats,
    core: Floats,
    dt: float,
    out: Ints,
) -> int:
    """The pairs whose bounding balls meet in this step, at speed. It counts those that don't fit too."""
    count = 0
    for i, a in enumerate(slots):
        own = _velocity(known, sweep, a)
        for j in range(i + 1, len(slots)):
            b = slots[j]
            if spans[j, 0] > spans[i, 1]:
                break
            other, kinds = _velocity(known, sweep, b), known[a, KIND] + known[b, KIND]
            step, deep = vec.scale(vec.sub(own, other), dt), _DEEP * (core[a] + core[b])
            swing = max(_swing(known, spin, reach, core, a), _swing(known, spin, reach, core, b)) * dt
            is_fast = vec.dot(step, step) > deep * deep or swing > deep
            if kinds == DYNAMIC + KINEMATIC:
                carried = core[a] if known[a, KIND] == DYNAMIC else core[b]
                is_fast |= min(vec.length(own), vec.length(other)) * dt > _DEEP * carried
            if is_fast and kinds < 2 * KINEMATIC:
                gap = vec.sub(vec.load(known, b), vec.load(known, a))
                share = vec.dot(gap, step) / max(vec.dot(step, step), 1e-30)
                gap = vec.sub(gap, vec.scale(step, min(max(share, 0.0), 1.0)))
                if vec.length(gap) < reach[a] + reach[b]:
                    if 2 * count < len(out):
                        out[2 * count], out[2 * count + 1] = a, b
                    count += 1
    return count
