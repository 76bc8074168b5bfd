"""Carrying entities along Splines."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine import EngineError, Transform, World
from engine.kernels import (
    Affine,
    Array,
    FloatRows,
    Floats,
    Ints,
    Longs,
    Poses,
    Table,
    Teleports,
    affine,
    distinct,
    entities_by_row,
    kernel,
    poses_by_row,
    quat,
    table_of,
    teleports_by_row,
    vec,
    world_affine,
)
from engine.plugin import describe, hold

from .components import FollowSpline, Spline
from .curve import Curve, place_at, right_of, wrapped
from .placed import placed_curve


class _Followers(NamedTuple):
    """The fields of FollowSpline by slot, and each slot's row, which is 0 if the slot is free."""

    row_of: Ints
    spline: Longs
    placed_on: Longs
    speed: Floats
    distance: Floats
    at_end: Ints
    facing: Ints
    offset: FloatRows


class _Choices(NamedTuple):
    """The indices of these values in the pools of `at_end` and `facing`."""

    stop: int
    reverse: int
    level: int
    off: int


def _followers(table: Table) -> _Followers:
    names = "spline", "_placed_on", "speed", "distance", "at_end", "facing", "offset"
    return _Followers(table.row_of, *(table[name] for name in names))


def _choices(table: Table) -> _Choices:
    ends = table.pools["at_end"]
    facings = table.pools["facing"]
    return _Choices(ends.index("stop"), ends.index("reverse"), facings.index("level"), facings.index("off"))


def follow_splines(world: World, dt: float) -> None:
    """Advance every FollowSpline by one tick."""
    table = table_of(world, FollowSpline)
    _move(world, table.row_of[: table.end].nonzero()[0], dt)


def place_new_followers(world: World, dt: float) -> None:
    """Put those that have a new Spline on it, so that they are there before the first tick."""
    table = table_of(world, FollowSpline)
    is_new = table["spline"][: table.end] != table["_placed_on"][: table.end]
    if is_new.any():
        _move(world, (is_new & (table.row_of[: table.end] != 0)).nonzero()[0], 0.0)


def _move(world: World, slots: Array, dt: float) -> None:
    table = table_of(world, FollowSpline)
    followers = table.cached(_followers)
    choices = _choices(table)
    splines = followers.spline[slots]
    for spline in sorted(distinct(splines).tolist(), key=lambda spline: _depth(world, spline)):
        chosen = slots[splines == spline].astype(np.int32)
        if not (spline and world.exists(spline)):
            followers.placed_on[chosen] = spline
            continue
        rows = followers.row_of[chosen]
        _check(world, spline, entities_by_row(world)[rows[followers.placed_on[chosen] != spline]], rows)
        placed = placed_curve(world, spline)
        poses = poses_by_row(world)
        bad_slot = _advance(
            placed.curve, placed.frame, chosen, followers, choices, poses, teleports_by_row(world), dt
        )
        if bad_slot >= 0:
            name = describe(world, entities_by_row(world).item(followers.row_of[bad_slot]))
            raise EngineError(f"the FollowSpline of {name} needs a finite speed and distance")
        hold(world, rows)


def _depth(world: World, spline: int) -> int:
    """How many followers carry a Spline. They move first, so that what follows it doesn't lag."""
    count = 0
    ancestor = spline if spline and world.exists(spline) else None
    while ancestor:
        count += world.has(ancestor, FollowSpline)
        ancestor = world.parent_of(ancestor)
    return count


def _check(world: World, spline: int, newcomers: Array, rows: Array) -> None:
    if not world.has(spline, Spline):
        name = describe(world, entities_by_row(world).item(rows[0]))
        raise EngineError(f"the FollowSpline of {name} names {describe(world, spline)}, which has no Spline")
    ancestor = spline if len(newcomers) else None
    while ancestor:
        if ancestor in newcomers:
            raise EngineError(
                f"{describe(world, ancestor)} carries the Spline that it follows; "
                "put the Spline on an entity that is not this one or its descendant"
            )
        ancestor = world.parent_of(ancestor)


def set_by_following(world: World) -> Iterator[tuple[object, ...]]:
    """For `mark_derived`: the poses that come from a Spline."""
    for entity, (follower,) in world.query(FollowSpline):
        if follower.spline:
            yield entity, Transform, "position"
            if follower.facing != "off":
                yield entity, Transform, "rotation"


@kernel
def _advance(
    curve: Curve,
    frame: Affine,
    slots: Ints,
    followers: _Followers,
    choices: _Choices,
    poses: Poses,
    teleports: Teleports,
    dt: float,
) -> int:
    """Move some followers of one curve. Returns the slot of one whose numbers aren't finite, or else -1."""
    for slot in slots:
        distance = followers.distance[slot] + followers.speed[slot] * dt
        if not math.isfinite(distance):
            return int(slot)
        has_jumped = followers.placed_on[slot] != followers.spline[slot]
        if followers.at_end[slot] == choices.stop:
            distance = min(max(distance, 0.0), curve.length)
        elif distance < 0 or distance > curve.length:
            if followers.at_end[slot] == choices.reverse:
                distance = wrapped(distance, 2 * curve.length)
                if distance > curve.length:
                    distance = 2 * curve.length - distance
                    followers.speed[slot] = -followers.speed[slot]
            else:
                distance = wrapped(distance, curve.length)
                has_jumped = has_jumped or not curve.closed
        followers.distance[slot] = distance
        followers.placed_on[slot] = followers.spline[slot]

        _place(curve, frame, slot, followers, choices, poses)
        if has_jumped:
            row = followers.row_of[slot]
            teleports.counts[row] += 1
            teleports.interpolates[row] = False
    return -1


def _place(
    curve: Curve, frame: Affine, slot: int, followers: _Followers, choices: _Choices, poses: Poses
) -> None:
    row = followers.row_of[slot]
    point, direction = place_at(curve, followers.distance[slot])
    right = right_of(direction)
    if followers.facing[slot] == choices.level or followers.facing[slot] == choices.off:
        direction = vec.cross(vec.Y, right)
    up = vec.cross(right, direction)
    on_curve = right, up, vec.scale(direction, -1.0), point

    parent = world_affine(poses, poses.parent[row])
    position = affine.transform_point(on_curve, vec.load(followers.offset, slot))
    position = affine.inverse_transform_point(parent, affine.transform_point(frame, position))
    vec.store(poses.position, row, position)
    if followers.facing[slot] != choices.off:
        if followers.speed[slot] < 0:
            direction = vec.scale(direction, -1.0)
        forward = affine.inverse_transform_vector(parent, affine.transform_vector(frame, direction))
        upward = affine.inverse_transform_vector(parent, affine.transform_vector(frame, up))
        quat.store(poses.rotation, row, quat.facing(forward, upward, quat.load(poses.rotation, row)))
