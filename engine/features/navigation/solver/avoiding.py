"""Keeping apart, and moving over the surface."""

import math
from typing import Any

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Ints
from engine.features.navigation.solver.bodies import LONG_PATIENCE, SIGHT, Bodies, bucket, stride_of
from engine.features.navigation.solver.ground import Ground, flat_distance, height_at, put, slide, triple
from engine.features.navigation.solver.planning import THERE, Agents, Walkers
from engine.maths import vec

FORESIGHT = 1.0
"""It steers around those whom it would touch within so many seconds."""
_RIGHT_BIAS = 0.65
"""It passes on the right unless the other is this share of their two radii to the right of its way."""
_SQUEEZE_AFTER, _SQUEEZE_RATE = 0.4, 0.2
"""After so many seconds stalled, it needs less room by this share a second."""
_CRUSH = 0.3
"""With about this sum of shoves, it stops pushing. Otherwise thousands would squash those in front."""
_PRESS = 0.6
"""The share of its speed with which one presses on toward a huddle, which keeps that round."""
_STICKS = 4e-4
"""A smaller shove doesn't move one who stands, so that a huddle comes to rest."""
_CORE = 0.56
"""Two never come nearer than this share of their two radii."""
_GRAZE = 1e-4
_STAND_OFF = 1.5
_RETREAT = 0.7
"""After so many seconds of a stand-off, one backs out at this share of its speed."""
_LAST_RESORT = 20.0
"""Two who have been stuck face to face for so many seconds, as in a dead end, pass through each other."""
_MOST_IN_A_ROW = 96


def _sidestep(me: Any, other: Any, beside: float, gap: float, room: float, is_oncoming: bool) -> float:
    """How hard to turn right, so as to miss another that is ahead and `beside` so far to the right."""
    onward, across = other.vx * me.way_x + other.vz * me.way_z, other.vz * me.way_x - other.vx * me.way_z
    closing, free = me.speed - onward, max(gap - room, 0.0)
    miss = beside + across * min(free / max(closing, 0.1), FORESIGHT)
    if closing <= 0 or abs(miss) >= 1.1 * room or free >= closing * FORESIGHT:
        return 0.0
    side = 1.0 if is_oncoming or miss < _RIGHT_BIAS * room * (other.stage != THERE) else -1.0
    weight = 1.0 if is_oncoming else 0.2 if other.speed else 1.35
    return side * (1.1 + side * miss / room) * (1 - free / SIGHT) * min(closing / me.speed, 1.5) * weight  # type: ignore[no-any-return]


def _heed(me: Any, other: Any, dx: float, dz: float) -> tuple[float, float, float, bool]:
    """What another at (dx, dz) does to an agent.

    That is a turn to the right, a limit to its speed, a shove as a share of the offset, and whether it
    settles. Of two that meet, the one with farther to go is leaving the crush, and leads. Otherwise the one
    in front does. The weights came from a search for the quickest passage through a door with the least
    overlap.
    """
    gap, room, is_fixed = math.sqrt(dx * dx + dz * dz), me.radius + other.radius, other.walker < 0
    shares_goal = not is_fixed and abs(me.goal_x - other.goal_x) + abs(me.goal_z - other.goal_z) < room
    if not me.speed:
        stands_firm = shares_goal and me.stage == THERE and other.patience < LONG_PATIENCE
        share = 1.0 if is_fixed else 0.4 if not other.speed else 0.0 if stands_firm else 0.5
        return 0.0, 0.0, share * max(room * (1.0 if is_fixed else 0.9) - gap, 0.0) / gap, False
    is_home, is_at_goal = (
        shares_goal and other.stage == THERE,
        (me.goal_x - me.x) ** 2 + (me.goal_z - me.z) ** 2 < room**2,
    )
    settles = shares_goal and (is_home or is_at_goal) and gap < 1.15 * room and me.stalled > me.patience
    ahead, beside = dx * me.way_x + dz * me.way_z, dz * me.way_x - dx * me.way_z
    is_oncoming, turn, limit = me.way_x * other.way_x + me.way_z * other.way_z < 0, 0.0, me.speed
    leads = me.left > other.left if is_oncoming else dx * other.way_x + dz * other.way_z < -ahead
    pushes = (is_oncoming or not other.speed) and not (is_fixed or (is_home and me.patience < LONG_PATIENCE))
    if pushes and not shares_goal:
        room *= 1 - min(max(max(me.stalled, other.stalled) - _SQUEEZE_AFTER, 0.0) * _SQUEEZE_RATE, 0.9)
    if 0 < ahead < me.left + room:
        turn = _sidestep(me, other, beside, gap, room, is_oncoming)
        if pushes and not (other.speed or is_home):  # there is no way around a crowd from inside it
            turn *= max(1 - me.stalled, 0.0)
        if abs(beside) < 0.8 * room and (is_oncoming or not leads or not other.speed):
            limit = max(other.vx * me.way_x + other.vz * me.way_z, 0.0) + (gap - room) * 16
            least = max(
                (0.5 if leads or not other.speed else 0.32) * pushes, _PRESS * shares_goal * me.presses
            )
            limit = max(limit, me.speed * least)
    share = 1.0 if is_fixed else 0.35 if other.speed or shares_goal else 0.15
    return turn, limit, share * max(room - gap, 0.0) / gap, settles


def _core(me: Any, other: Any) -> float:
    """How near two may come, however hard they are pressed."""
    stuck = min(me.stalled, other.stalled) if me.way_x * other.way_x + me.way_z * other.way_z < 0 else 0.0
    return _CORE * (me.radius + other.radius) * (stuck < _LAST_RESORT)  # type: ignore[no-any-return]


def _must_give_way(me: Any, other: Any, dx: float, dz: float) -> bool:
    """Of two who are stuck face to face, the one who heads more to the west backs out, as do those behind."""
    if me.stalled < _STAND_OFF or other.walker < 0 or dx * me.way_x + dz * me.way_z <= 0:
        return False
    own_rank = 0.8 * me.way_x + 0.6 * me.way_z
    their_rank = 0.8 * other.way_x + 0.6 * other.way_z
    if me.way_x * other.way_x + me.way_z * other.way_z < -0.5:
        return own_rank < their_rank  # type: ignore[no-any-return]
    is_backing = other.vx * other.way_x + other.vz * other.way_z < 0
    return is_backing and other.stalled > _STAND_OFF and own_rank < 0  # type: ignore[no-any-return]


def _room_toward(me: Any, other: Any) -> tuple[float, float, float]:
    """The way to another, and how far one may go that way: half of what lies between their cores."""
    dx = other.x - me.x
    dz = other.z - me.z
    gap = math.sqrt(dx * dx + dz * dz) + 1e-9
    return dx / gap, dz / gap, max(gap - _core(me, other), 0.0) / 2


def _slid_along_cores(
    bodies: Any, b: int, nearby: Any, count: int, dx: float, dz: float
) -> tuple[float, float]:
    for k in range(count):
        way_x, way_z, room = _room_toward(bodies[b], bodies[nearby[k]])
        excess = max(dx * way_x + dz * way_z - room, 0.0)
        dx -= way_x * excess
        dz -= way_z * excess
    return dx, dz


def _share_outside_cores(bodies: Any, b: int, nearby: Any, count: int, dx: float, dz: float) -> float:
    share = 1.0
    for k in range(count):
        way_x, way_z, room = _room_toward(bodies[b], bodies[nearby[k]])
        closing = dx * way_x + dz * way_z
        if closing > room + _GRAZE:
            share = min(share, room / closing)
    return share


@kernel
def move(
    first: int,
    end: int,
    bodies: Bodies,
    starts: Ints,
    width: float,
    walkers: Walkers,
    own: Agents,
    ground: Ground,
    dt: float,
) -> None:
    """Each agent answers the others as they were when the tick began, so the order doesn't matter."""
    mask = len(starts) - 3
    for b in range(first, end):
        me = bodies[b]
        if me.walker < 0 or walkers[me.walker].patch < 0 or own.on_link[walkers[me.walker].slot]:
            continue
        walker, home = walkers[me.walker], bucket(me.x, me.z, 1 / width, mask)
        s, place, sight = walker.slot, triple(walker.place), SIGHT if me.speed else 0.0
        turn, speed, px, pz, touches, crush, settles = 0.0, me.speed, 0.0, 0.0, 0, 0.0, False
        reach = 4 * max(own.speed[s], 2.0) * dt
        nearby = walker.nearby
        close = 0
        gives_way = False
        for row in range(-1, 2):
            low = (home + row * stride_of(mask) - 1) & mask
            for start, stop in (
                (starts[low], starts[min(low + 3, mask + 1)]),
                (starts[0], starts[max(low + 2 - mask, 0)]),
            ):
                # Of a heap, as when many are spawned on one point, it heeds only a sample.
                stride = 1 + (stop - start) // _MOST_IN_A_ROW
                for k in range(start + b % stride, stop, stride):
                    other = bodies[k]
                    dx, dz, near = other.x - me.x, other.z - me.z, me.radius + other.radius + sight
                    if (
                        dx * dx + dz * dz < near * near
                        and k != b
                        and -other.height < other.y - me.y < me.height
                    ):
                        if dx == 0 and dz == 0:  # any way apart will do, if each pair has its own
                            sign, pair = 1e-3 if k > b else -1e-3, min(k, b) * 7 + max(k, b) * 13
                            dx, dz = sign * (pair % 17 - 8.5), sign * (pair % 19 - 9.5)
                        dodge, limit, shove, is_home = _heed(me, other, dx, dz)
                        turn, speed, settles = turn + dodge, min(speed, limit), settles | is_home
                        px, pz, touches = px - dx * shove, pz - dz * shove, touches + (shove > 0)
                        crush += shove
                        core = _CORE * (me.radius + other.radius) + reach
                        if dx * dx + dz * dz < core * core and close < len(nearby):
                            nearby[close] = k
                            close += 1
                            gives_way |= _must_give_way(me, other, dx, dz)
        if settles and not own.waiting[s]:
            own.stage[s], own.arrived[s], own.best[s], speed, turn = (
                THERE,
                not own.blocked[s],
                me.left,
                0.0,
                0.0,
            )
        speed, ease = max(speed, 0.0), min(2.8 / max(touches, 1), 1.0)  # or many shoves would overshoot
        ease *= sight > 0 or px * px + pz * pz > _STICKS**2
        px, pz = px * ease, pz * ease
        effort = me.speed * min(max(1.3 - crush / _CRUSH, 0.01), 1.0)
        turn, speed = min(max(turn, -1.0), 1.0) * effort, min(speed, effort)
        if gives_way:
            speed = -_RETREAT * me.speed
        vx, vz = _capped(me.way_x * speed - me.way_z * turn, me.way_z * speed + me.way_x * turn, me.speed)
        was = vec.load(own.velocity, s)
        ax, az = _capped(vx - was[0], vz - was[2], own.acceleration[s] * dt)
        vx, vz = was[0] + ax, was[2] + az
        dx, dz = _capped(vx * dt + px, vz * dt + pz, max(own.speed[s], 2.0) * dt * (1.0 if sight else 2.0))
        allowed_x, allowed_z = _slid_along_cores(bodies, b, nearby, close, dx, dz)
        patch, x, z = slide(ground, walker.patch, place, allowed_x, allowed_z)
        share = _share_outside_cores(bodies, b, nearby, close, x - place[0], z - place[2])
        if share < 1:
            patch, x, z = slide(ground, walker.patch, place, (x - place[0]) * share, (z - place[2]) * share)
        most = (2 * flat_distance(place, (x, 0.0, z)) + dt) * max(ground.grid.slope, 0.6)  # which eases steps
        y = height_at(ground, patch, x, z)
        y -= math.copysign(min(max(abs(y - place[1]) - most, 0.0), ground.grid.height / 6), y - place[1])
        if abs(x - place[0] - dx) > 1e-9:
            vx = (x - place[0]) / dt
        if abs(z - place[2] - dz) > 1e-9:
            vz = (z - place[2]) / dt
        vec.store(
            own.velocity,
            s,
            (vx * (sight > 0 or abs(vx) > 0.01), (y - place[1]) / dt, vz * (sight > 0 or abs(vz) > 0.01)),
        )
        put(walker.place, (x, y, z))
        own.patch[s] = patch


def _capped(x: float, z: float, most: float) -> tuple[float, float]:
    share = min(most / math.sqrt(x * x + z * z + 1e-30), 1.0)
    return x * share, z * share
