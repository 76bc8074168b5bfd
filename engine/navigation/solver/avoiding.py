"""Keeping apart, and moving over the surface."""

import math
from typing import Any

from engine.maths import vec
from engine.maths.arrays import Ints
from engine.maths.jit import inline, unsigned
from engine.navigation.solver.bodies import LONG_PATIENCE, SIGHT, Bodies, bucket, stride_of
from engine.navigation.solver.ground import (
    Ground,
    flat_distance,
    height_at,
    kernel,
    put,
    slide,
    triple,
)
from engine.navigation.solver.planning import THERE, Agents, Walkers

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


@inline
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


@inline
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
        turn, speed, px, pz, touches, crush, settles = 0.0, me.speed + 0.0, 0.0, 0.0, 0, 0.0, False
        for row in range(-1, 2):
            low = (home + row * stride_of(mask) - 1) & mask
            for start, stop in (
                (starts[low], starts[min(low + 3, mask + 1)]),
                (starts[0], starts[max(low + 2 - mask, 0)]),
            ):
                for k in range(unsigned(start), unsigned(stop)):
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
        vx, vz = _capped(me.way_x * speed - me.way_z * turn, me.way_z * speed + me.way_x * turn, me.speed)
        was = vec.load(own.velocity, s)
        ax, az = _capped(vx - was[0], vz - was[2], own.acceleration[s] * dt)
        vx, vz = was[0] + ax, was[2] + az
        dx, dz = _capped(vx * dt + px, vz * dt + pz, max(own.speed[s], 2.0) * dt * (1.0 if sight else 2.0))
        patch, x, z = slide(ground, walker.patch + 0, place, dx, dz)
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


@inline
def _capped(x: float, z: float, most: float) -> tuple[float, float]:
    share = min(most / math.sqrt(x * x + z * z + 1e-30), 1.0)
    return x * share, z * share
