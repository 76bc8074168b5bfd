"""Moving clips on by a tick: their times, fades, events and root motion."""

import math
from collections.abc import Iterator

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import Flags, FloatRows, Floats, Ints
from engine.ecs.base_world import column_table, internals
from engine.ecs.hierarchy.ancestors import Poses, local_affine, poses_of, world_affine
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.spatial.bodies import are_simulated, follow_root_motion
from engine.ecs.spatial.roles import have_role
from engine.ecs.tables import Table, members
from engine.ecs.world import World
from engine.errors import EngineError
from engine.features.animation.animator import AnimationLayer, Animator, ClipEnded, ClipMarker, Playback
from engine.features.animation.batches import RigBatch, blaming, per_value, playing_of, refuse, rig_batches
from engine.features.animation.keys import Keys, sample
from engine.features.animation.tracks import (
    DECAY,
    KEY,
    LANES,
    LOOP,
    MIXED,
    SHARE,
    SPEED,
    STEP,
    TIME,
    TRACKS,
    WAS,
    WEIGHT,
    Playing,
    clip_of,
    fitted,
    settle,
)
from engine.maths import affine, vec
from engine.maths.vec import V3, Array

_CLIP, _FROM, _TO, _LOOPS, _ENDED, _TRAVEL = range(6)
"""What a tick did to each entity: its heaviest clip, the times that went by, and how far it travelled."""
_CLOSE = 1e-6
"""Files hold times as float32, so a clip that is so near its end has ended."""
_ONE_FRAME = 1 / 24
"""A marker that is no more than this past the end counts as at the end."""
MOST_LAPS = 1000
"""A mark is sent at most so many times in one tick."""


def advance_clips(world: World, cls: type[Playback], dt: float) -> None:
    table, entities, rows, slots = members(world, cls)
    animators, playing = column_table(world, Animator), playing_of(table)
    events: list[ClipEnded | ClipMarker] = []
    for batch in rig_batches(world, rows):
        rig, own, report = batch.rig, slots[batch.among], np.empty((len(batch.rows), _TRAVEL + 3))
        above = animators.slots(batch.rows)
        travels = animators["root_motion"][above] & (cls is Animator)
        scratch = np.empty((TRACKS, LANES)), np.empty(3), len(rig.frame.rest) - 3
        if (fault := _advance(own, travels, playing, rig.keys, *scratch, dt, report)) >= 0:
            refuse(world, rig, batch.rows[fault])
        ids = entities[batch.among]
        events += _markers(world, batch, ids, animators, above, report)
        ended = zip(
            *(each[report[:, _ENDED] != 0].tolist() for each in (ids, playing.clip[own])), strict=True
        )
        events += [ClipEnded(entity, table.pools["clip"].values[code]) for entity, code in ended if code]
        if travels.any():
            _travel(world, batch.rows[travels], report[travels, _TRAVEL:].copy(), dt)
    for event in sorted(events, key=lambda event: event.entity):
        world.emit(event)
        if cls is AnimationLayer and isinstance(event, ClipEnded):
            layer = world.get(event.entity, AnimationLayer)
            layer.play("", layer._fade)
            layer.finished = True


def _markers(
    world: World, batch: RigBatch, ids: Array, animators: Table, slots: Array, report: Array
) -> list[ClipMarker]:
    """In the order in which each entity passed them."""
    passed = []
    for marks, among in per_value(animators, "markers", slots):
        for clip, time, name in marks:
            with blaming(world, batch.rows[among[0]]):
                seconds = batch.rig.seconds(clip)
                if time > seconds + _ONE_FRAME:
                    raise EngineError(
                        f"the marker {name!r} is at {time:g} s, but {clip!r} lasts {seconds:g} s"
                    )
            chosen = among[report[among, _CLIP] == batch.rig.names.index(clip)]
            for when, i in _crossings(min(time, seconds), seconds, report[chosen]):
                passed.append((when, ClipMarker(ids.item(chosen[i]), clip, name)))
    return [marker for _, marker in sorted(passed, key=lambda pair: pair[0])]


def _crossings(mark: float, seconds: float, report: Array) -> Iterator[tuple[float, int]]:
    """A mark is passed on arriving at it. One where the lap begins is passed on leaving it."""
    if not seconds:
        yield from ((0.0, i) for i in np.flatnonzero(report[:, _ENDED]).tolist())
        return
    back = report[:, _TO] < report[:, _FROM]
    start, end, at = (
        np.where(back, 1 - t / seconds, t / seconds) for t in (report[:, _FROM], report[:, _TO], mark)
    )
    near = np.where(at > 0, _CLOSE, -_CLOSE)
    first, last = np.floor(start - at + near).clip(-1) + 1, np.floor(end - at + near)
    last = np.minimum(last, np.where(report[:, _LOOPS] != 0, first + MOST_LAPS - 1, 0))
    for i in np.flatnonzero(last >= first).tolist():
        yield from ((lap + at.item(i), i) for lap in range(int(first[i]), int(last[i]) + 1))


def _travel(world: World, rows: Array, steps: Array, dt: float) -> None:
    """A body that physics moves, on the entity or on its parent, walks there. Any other entity is moved.

    An Agent there chooses the way itself, so the clip just plays in place.
    """
    parents = internals(world).store.rows.tree.parent[rows]
    is_free = ~(have_role(world, rows, "agent") | have_role(world, parents, "agent"))
    bodies = np.where(are_simulated(world, rows), rows, parents * are_simulated(world, parents))
    rows = rows[is_free]
    bodies = bodies[is_free].astype(np.int32)
    steps = steps[is_free]
    _move(rows, bodies, steps, poses_of(column_table(world, Transform)))
    if bodies.any():
        follow_root_motion(world, bodies, steps, dt)


@kernel
def _move(rows: Ints, bodies: Ints, steps: FloatRows, poses: Poses) -> None:
    """The step of one with a body is only turned into world space."""
    for i, row in enumerate(rows):
        if bodies[i]:
            vec.store(steps, i, affine.transform_vector(world_affine(poses, row), vec.load(steps, i)))
        else:
            vec.store(
                poses.position, row, affine.transform_point(local_affine(poses, row), vec.load(steps, i))
            )


@kernel
def _advance(
    slots: Ints,
    travels: Flags,
    p: Playing,
    keys: Keys,
    tracks: FloatRows,
    point: Floats,
    travel_lane: int,
    dt: float,
    report: FloatRows,
) -> int:
    """time += speed * dt, and what fades out loses weight. Returns the first that can't play, or -1."""
    tracks = with_width(tracks, LANES)
    for i, slot in enumerate(slots):
        lead = settle(p, slot, keys, tracks, True)
        if lead.span < 0.0 or not math.isfinite(lead.time + p.speed[slot]):
            return i
        _fade(tracks, dt)
        heaviest, travel, loop = 0, vec.ZERO, tracks[0, LOOP] != 0
        time = (lead.time if loop else fitted(lead.time, lead.span, False)) + tracks[0, SPEED] * dt
        for k in range(TRACKS):
            if not tracks[k, KEY]:
                continue
            clip, loops = clip_of(keys, tracks[k, KEY]), tracks[k, LOOP] != 0
            start = fitted(tracks[k, TIME], keys.seconds[clip], loops)
            end = start + tracks[k, SPEED] * dt
            end = end if loops else _held(end, keys.seconds[clip], tracks[k, SPEED])
            if k == 0 or (k < MIXED and tracks[k, SHARE] > tracks[heaviest, SHARE]):
                heaviest = k
                report[i, _CLIP], report[i, _FROM], report[i, _TO], report[i, _LOOPS] = (
                    clip,
                    start,
                    end,
                    loops,
                )
            if travels[i] and keys.travel[clip] >= 0 and keys.seconds[clip] > 0.0:
                step = _travelled(keys, clip, start, end, point, travel_lane)
                travel = vec.add(travel, vec.scale(step, 0.5 * (tracks[k, WEIGHT] + tracks[k, WAS])))
            tracks[k, TIME], tracks[k, STEP] = fitted(end, keys.seconds[clip], loops), end - start
        if not loop:
            time = _held(time, lead.span, p.speed[slot])
        elif lead.wraps:
            time = fitted(time, lead.span, True)
        finished = not loop and (time <= 0.0 if p.speed[slot] < 0.0 else time >= lead.span)
        report[i, _ENDED] = finished and not p.finished[slot]
        report[i, _TRAVEL], report[i, _TRAVEL + 1], report[i, _TRAVEL + 2] = travel
        p.time[slot], p.time_seen[slot], p.finished[slot], p.request[slot] = time, time, finished, 0
        p.mixed[slot] &= p.mix_keys[p.mix[slot], 0] == tracks[0, KEY]
        for k in range(TRACKS):
            for lane in range(LANES if tracks[k, KEY] or p.tracks[slot, k * LANES] else 0):
                p.tracks[slot, k * LANES + lane] = tracks[k, lane] if tracks[k, KEY] else 0.0
    return -1


def _held(time: float, seconds: float, speed: float) -> float:
    if speed < 0.0:
        return 0.0 if time < _CLOSE else min(time, seconds)
    return seconds if time > seconds - _CLOSE else max(time, 0.0)


def _fade(tracks: Array, dt: float) -> None:
    """A track that reaches no weight stays for one more tick, since frames still show it."""
    free = 1.0
    for k in range(MIXED, TRACKS):
        if tracks[k, KEY] and tracks[k, WEIGHT] > 0.0:
            weight = tracks[k, WEIGHT] - tracks[k, DECAY] * dt
            tracks[k, WEIGHT] = weight if weight > 1e-9 else 0.0
            free -= tracks[k, WEIGHT]
        else:
            tracks[k, KEY] = 0.0
    for k in range(MIXED):
        tracks[k, WEIGHT] = tracks[k, SHARE] * max(free, 0.0)


def _travelled(keys: Keys, clip: int, start: float, end: float, point: Array, lane: int) -> V3:
    """Over the ground, in the model's space. Each whole lap adds the same again."""
    seconds, channel, total = keys.seconds[clip], keys.travel[clip], vec.ZERO
    within = fitted(end, seconds, True)
    for time, times in ((within, 1.0), (start, -1.0), (seconds, (end - within) / seconds)):
        sample(keys, channel, channel + 1, time, point, lane)
        total = vec.add(total, vec.scale((point[0], point[1], point[2]), times))
    return total
