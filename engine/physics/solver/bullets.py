"""Keeping fast bodies from passing through moving ones.

Rapier sweeps a fast body only against what stands still. So where two would cross within a step, the
lighter is first brought to where they touch, as seen from the other, and Rapier then finds the contact.
It would also stop a body at the place where a kinematic one is going to be, so near one its sweep is off.
"""

import numpy as np
import rapier3d as rp

from engine.core.world import column_table, internals
from engine.maths import vec
from engine.maths.arrays import FloatRows, Floats, Ints, Longs
from engine.maths.jit import inline
from engine.maths.vec import V3, Array
from engine.physics.components import RigidBody
from engine.physics.solver.changes import DYNAMIC, KIND, KINEMATIC, kernel
from engine.physics.solver.mirror import NOWHERE, Mirror
from engine.transform.world import World

_DEEP = 0.8
"""Sunk by this share of their half thicknesses, two bodies might be pushed out on the wrong side."""


def velocity_of(world: World, body: int) -> V3:
    """As the step begins. 0 is the scenery."""
    table = column_table(world, RigidBody)
    slot = table.slot_at[internals(world).store.rows.directory.row_of(body)]
    x, y, z = map(float, _velocity(table["known"], table["sweep"], slot)) if body else vec.ZERO
    return x, y, z


def stop_bullets(world: World, mirror: Mirror, dt: float) -> list[rp.RigidBody]:
    """Returns the bodies whose `ccd_enabled` is to be put back after the step."""
    table, moved, unswept = column_table(world, RigidBody), set(), []
    sizes = table["known"], table["sweep"], table["reach"], table["core"]
    slots, spans = np.empty(table.end, np.int64), np.empty((table.end, 2))
    count = _spans(table.row_of[: table.end], *sizes, dt, slots, spans)
    if count < 2:
        return []
    order = spans[:count, 0].argsort()
    pairs = np.empty((4 * count, 2), np.int32)
    while (found := _crossing(slots[order], spans[order], *sizes, dt, pairs.ravel())) > len(pairs):
        pairs = np.empty((found, 2), np.int32)
    ids, meetings = internals(world).store.rows.ids[table.row_of[pairs[:found]]], []
    for (a, b), core in zip(np.sort(ids).tolist(), table["core"][pairs[:found]].sum(axis=1), strict=True):
        light, heavy = sorted(
            (b, a), key=lambda e: mirror.body(e).mass if mirror.body(e).is_dynamic else np.inf
        )
        step = vec.mul(vec.sub(velocity_of(world, light), velocity_of(world, heavy)), dt)
        if mirror.body(heavy).is_kinematic:
            mirror.body(light).ccd_enabled = False
            unswept.append(mirror.body(light))
        when = _first_touch(mirror, light, heavy, step) if vec.length(step) > _DEEP * core else None
        if when and (1 - when) * vec.length(step) > _DEEP * core:
            meetings.append((when, light, heavy, vec.mul(step, when)))
    for _, light, heavy, offset in sorted(meetings):
        if light not in moved and heavy not in moved:
            body = mirror.body(light)
            body.translation = body.translation + offset
            body.wake_up()
            moved.add(light)
    return unswept


def _first_touch(mirror: Mirror, mover: int, other: int, step: V3) -> float | None:
    """The share of `step` after which the mover touches the other, unless scenery is in its way."""
    body, target, hits = mirror.body(mover), mirror.bodies[other], []
    options = rp.ShapeCastOptions(1.0, stop_at_penetration=False)

    def counts(_: rp.ColliderHandle, collider: rp.Collider) -> bool:
        return (
            not collider.parent or collider.parent == target or mirror.views[collider.parent.index].is_fixed
        )

    for collider in map(mirror.space.colliders.__getitem__, body.colliders):
        rules = rp.QueryFilter(groups=collider.collision_groups, predicate=counts).exclude_sensors()
        pose = body.position * (collider.position_wrt_parent or NOWHERE)
        if not collider.is_sensor and (
            hit := mirror.queries().cast_shape(pose, step, collider.shape, options, rules)
        ):
            hits.append((hit[1].time_of_impact, mirror.space.colliders[hit[0]].parent == target))
    when, is_other = min(hits, default=(0.0, False))
    return when if is_other else None


@inline
def _velocity(known: Array, sweep: Array, slot: int) -> V3:
    return (
        (known[slot, 7], known[slot, 8], known[slot, 9])
        if known[slot, KIND] == DYNAMIC
        else vec.load(sweep, slot)
    )


@kernel
def _spans(
    row_of: Ints,
    known: FloatRows,
    sweep: FloatRows,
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
            step = vec.mul(_velocity(known, sweep, slot), dt)
            if known[slot, KIND] == DYNAMIC or (known[slot, KIND] == KINEMATIC and step != vec.ZERO):
                slots[count], x = slot, known[slot, 0]
                spans[count, 0], spans[count, 1] = (
                    x + min(step[0], 0) - reach[slot],
                    x + max(step[0], 0) + reach[slot],
                )
                count, fastest, thinnest = (
                    count + 1,
                    max(fastest, vec.dot(step, step)),
                    min(thinnest, core[slot]),
                )
    return count if fastest > (_DEEP * thinnest) ** 2 else 0


@kernel
def _crossing(
    slots: Longs,
    spans: FloatRows,
    known: FloatRows,
    sweep: FloatRows,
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
            step, deep = vec.mul(vec.sub(own, other), dt), _DEEP * (core[a] + core[b])
            is_fast = vec.dot(step, step) > deep * deep
            if kinds == DYNAMIC + KINEMATIC:
                carried = core[a] if known[a, KIND] == DYNAMIC else core[b]
                is_fast |= min(vec.length(own), vec.length(other)) * dt > _DEEP * carried
            if is_fast and kinds < 2 * KINEMATIC:
                gap = vec.sub(vec.load(known, b), vec.load(known, a))
                share = vec.dot(gap, step) / max(vec.dot(step, step), 1e-30)
                gap = vec.sub(gap, vec.mul(step, min(max(share, 0.0), 1.0)))
                if vec.length(gap) < reach[a] + reach[b]:
                    if 2 * count < len(out):
                        out[2 * count], out[2 * count + 1] = a, b
                    count += 1
    return count
