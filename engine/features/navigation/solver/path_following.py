"""Following routes."""

import math
from typing import Any

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Ints
from engine.features.navigation.solver.bodies import LONG_PATIENCE, PATIENCE, Bodies, bucket
from engine.features.navigation.solver.ground import Ground, flat_distance, put, sees, triple
from engine.features.navigation.solver.planning import (
    GOING,
    GOING_ON,
    THERE,
    Agents,
    Walkers,
    ask,
    corner_of,
    place_on_link,
)
from engine.maths import vec

LOOKS = 16
"""An agent looks along its route once in so many ticks, unless it is at a corner."""
_THRONG = 4.0
"""One that others keep from the start of a link takes it from so many radii away."""
_RELIEF = 0.9
"""Each bit of progress leaves this share of the time that an agent has been stalled."""
_NUDGE = 1.5
"""One that has arrived goes back if it is pushed this much farther from its goal."""


def _leap(own: Agents, walker: Any, dt: float) -> None:
    s, k = walker.slot, own.next[walker.slot]
    start, end, arc = corner_of(own, s, k - 1), corner_of(own, s, k), own.route[s, 4 * k + 3] - 1
    share = min(own.leapt[s] + own.speed[s] * dt / (vec.length(vec.sub(end, start)) + abs(arc) + 1e-9), 1.0)
    place = place_on_link(own, s, share)
    vec.store(own.velocity, s, vec.scale(vec.sub(place, triple(walker.place)), 1 / dt))
    put(walker.place, place)
    own.leapt[s], own.on_link[s], walker.patch = share, share < 1, -1
    own.route[s, 4 * k + 3] *= share < 1


def _look(own: Agents, walker: Any, ground: Ground, tick: int, dt: float) -> int:
    """The corner to make for. It may step on to a link, or ask for another route."""
    s, patch, place = walker.slot, walker.patch, triple(walker.place)
    k, last, looks = own.next[s], own.corners[s] - 1, (tick + walker.turn) % LOOKS == 0
    left, stride = flat_distance(place, corner_of(own, s, k)), own.speed[s] * dt
    if k < last and own.route[s, 4 * k + 7]:
        if left < own.radius[s] * (_THRONG if own.stalled[s] > PATIENCE / 2 else 0.5):
            own.on_link[s], own.leapt[s], own.waiting[s] = True, 0.0, 0
            own.route[s, 4 * k], own.route[s, 4 * k + 1], own.route[s, 4 * k + 2] = place
            return k + 1  # type: ignore[no-any-return]
    elif k < last:
        is_due = looks or left < 4 * stride + own.radius[s] * (own.stalled[s] > PATIENCE / 2)
        if left < stride or (is_due and sees(ground, patch, place, corner_of(own, s, k + 1), True)):
            k, looks = k + 1, False
    if looks and not sees(ground, patch, place, corner_of(own, s, k), False):
        if k and sees(ground, patch, place, corner_of(own, s, k - 1), False):
            k -= 1
        else:
            ask(own, s, tick)
    if own.stage[s] == GOING_ON and k >= last - 1:
        ask(own, s, tick)
    return k  # type: ignore[no-any-return]


def _pace(own: Agents, walker: Any, left: float, dt: float) -> float:
    """Slow enough to take the next corner, or to stop. It may find that it is there."""
    s, k, speed = walker.slot, own.next[walker.slot], min(own.speed[walker.slot], left / dt)
    if k < own.corners[s] - 1:
        if own.acceleration[s] * left >= speed * speed:
            return speed
        corner = corner_of(own, s, k)
        before, after = vec.sub(corner, triple(walker.place)), vec.sub(corner_of(own, s, k + 1), corner)
        bend = 1.001 - vec.dot(before, after) / (vec.length(before) * vec.length(after) + 1e-12)
        return min(speed, math.sqrt(own.acceleration[s] * (left + 0.4 * own.radius[s] / bend)))
    reach = max(own.reach[s], walker.bulk + 1.25 * own.radius[s] * (walker.bulk > 0), 1e-3)
    if left <= reach and own.stage[s] == GOING and not own.waiting[s]:
        own.stage[s], own.arrived[s], own.best[s], speed = THERE, not own.blocked[s], left, 0.0
    return min(speed, math.sqrt(own.acceleration[s] * max(left - 0.5 * reach, 0.0)))


@kernel
def guide(
    walkers: Walkers, own: Agents, ground: Ground, tick: int, dt: float, counts: Ints, bodies: Bodies
) -> None:
    """Move each agent on along its route, and note the velocity that it wants."""
    counts[:] = 0
    for i in range(len(walkers)):
        s = walkers[i].slot
        counts[bucket(own.goal[s, 0], own.goal[s, 2], 1.0, len(counts) - 3)] += own.stage[s] == THERE
    for i in range(len(walkers)):
        walker, body, s, place = walkers[i], bodies[i], walkers[i].slot, triple(walkers[i].place)
        way, speed, left, goal = vec.ZERO, 0.0, 0.0, vec.load(own.goal, s)
        huddle = own.radius[s] * (
            2.5 + 1.2 * math.sqrt(counts[bucket(goal[0], goal[2], 1.0, len(counts) - 3)])
        )
        from_goal = flat_distance(place, goal)
        if own.on_link[s]:
            _leap(own, walker, dt)
        elif own.corners[s] and own.stage[s] != THERE:
            k = _look(own, walker, ground, tick, dt)
            left = flat_distance(place, corner_of(own, s, k))
            if k != own.next[s] or left < own.best[s] - own.radius[s] / 4:
                own.next[s], own.best[s], own.stalled[s] = k, left, own.stalled[s] * _RELIEF
            else:
                own.stalled[s] += dt
            speed = 0.0 if own.on_link[s] else _pace(own, walker, left, dt)
            way = vec.scale(vec.sub(corner_of(own, s, k), place), (speed > 0) / (left + 1e-12))
        elif own.corners[s] and from_goal > huddle:
            pushed = flat_distance(place, corner_of(own, s, own.next[s])) - own.best[s]
            if pushed > _NUDGE:
                own.stage[s], own.arrived[s], own.corners[s] = GOING, False, 0
                ask(own, s, tick)
        body.presses = huddle < from_goal < 3 * huddle and huddle > 3 * own.radius[s] and left > from_goal - 1
        body.x, body.y, body.z = triple(walker.place)
        body.radius, body.height, body.stalled = own.radius[s], own.height[s], own.stalled[s]
        body.vx, body.vz, body.speed = own.velocity[s, 0], own.velocity[s, 2], speed
        body.way_x, body.way_z, body.left, body.goal_x, body.goal_z = way[0], way[2], left, goal[0], goal[2]
        body.stage, body.walker, body.patience = (
            own.stage[s],
            i,
            PATIENCE if from_goal < huddle else LONG_PATIENCE,
        )
