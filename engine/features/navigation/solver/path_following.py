"""Following routes: choosing each agent's next corner, and the velocity that it would like.

A *huddle* is the agents that have settled around one goal. Those who come later stop at its edge.
"""

import math
from typing import NamedTuple

from engine.kernels import V3, Array, Ints, kernel, vec

from .agent_state import (
    LOOK_PERIOD,
    SETTLED,
    WALKING,
    WALKING_PART,
    AgentColumns,
    Walkers,
    ask_for_route,
    link_arc,
    position_on_link,
    route_point,
    settle,
)
from .avoidance_weights import WEIGHTS
from .navmesh import NO_PATCH, NavMesh
from .neighbours import CrowdBodies, bucket_at
from .records import Record, flat_distance, read_point
from .search import WALKED
from .sizes import walks_on
from .walks import can_walk_straight, is_shortcut

# These distances are in the agent's radii.
_LINK_REACH = 0.5
"""It steps on to a link from this near its start."""
_CROWDED_LINK_REACH = 4.0
"""The same, if others are keeping it from the start."""
_LEAST_PROGRESS = 0.25
"""Coming this much nearer to its corner counts as progress."""
_CORNER_CUT = 0.4
"""The more it may swing wide of a corner, the faster it takes it."""
_TARGET_GAP = 1.25
"""It has reached a target whose edge is this near."""
_HUDDLE_BASE = 2.5
_HUDDLE_GROWTH = 1.2
"""A round huddle reaches _HUDDLE_BASE from its goal, and this times the root of its count farther."""
_LARGE_HUDDLE = 3.0
"""A huddle counts as large if it reaches farther than this."""

_JOINING_RANGE = 3.0
"""Within so many of a large huddle's radii, an agent on its last leg presses on toward it."""
_CORNER_WARNING_TICKS = 4
"""From so many ticks before a corner, it looks past the corner in every tick."""
_STALL_KEPT = 0.9
"""Each bit of progress leaves this share of the time for which an agent has been stalled."""
_RETURN_DISTANCE = 1.5
"""One that has settled walks back if it is pushed this many metres farther from its goal."""
_LEAST_REACH = 1e-3


class _Intention(NamedTuple):
    """How an agent would like to move, if nobody were in the way."""

    direction: V3
    speed: float
    to_corner: float
    """The distance to its next corner, as seen from above."""


_STAND = _Intention(vec.ZERO, 0.0, 0.0)


@kernel
def follow_routes(
    walkers: Walkers,
    agents: AgentColumns,
    navmesh: NavMesh,
    tick: int,
    dt: float,
    buckets: Ints,
    bodies: CrowdBodies,
) -> None:
    """Move this navmesh's agents on along their routes, and fill in their BODYs. It overwrites `buckets`."""
    _count_settled(walkers, agents, buckets)
    for index in range(len(walkers)):
        walker = walkers[index]
        if not walks_on(walker, navmesh.grid):
            continue
        slot = walker.slot
        goal = vec.load(agents.goal, slot)
        to_goal = flat_distance(read_point(walker.position), goal)
        settled_count = buckets[_goal_bucket(agents, slot, buckets)]
        huddle_radius = agents.radius[slot] * (_HUDDLE_BASE + _HUDDLE_GROWTH * math.sqrt(settled_count))

        intention = _STAND
        if agents.on_link[slot]:
            _cross_link(agents, walker, dt)
        elif agents.corner_count[slot] and agents.stage[slot] != SETTLED:
            intention = _follow_route(agents, walker, navmesh, tick, dt)
        elif agents.corner_count[slot] and to_goal > huddle_radius:
            _return_if_pushed_away(agents, walker, tick)

        body = bodies[index]
        _describe_body(body, agents, walker, intention)
        body.walker = index
        body.patience = WEIGHTS.patience if to_goal < huddle_radius else WEIGHTS.long_patience
        body.is_joining_huddle = (
            huddle_radius < to_goal < _JOINING_RANGE * huddle_radius
            and huddle_radius > _LARGE_HUDDLE * agents.radius[slot]
            and intention.to_corner > to_goal - 1  # Its next corner is the goal, or is as far away.
        )


def _goal_bucket(agents: AgentColumns, slot: int, buckets: Array) -> int:
    """Goals in the same square metre count as one."""
    return bucket_at(buckets, agents.goal[slot, 0], agents.goal[slot, 2], 1.0)


def _count_settled(walkers: Array, agents: AgentColumns, buckets: Array) -> None:
    """Count the agents that have settled around each goal."""
    buckets[:] = 0
    for index in range(len(walkers)):
        slot = walkers[index].slot
        if agents.stage[slot] == SETTLED:
            buckets[_goal_bucket(agents, slot, buckets)] += 1


def _describe_body(body: Record, agents: AgentColumns, walker: Record, intention: _Intention) -> None:
    slot = walker.slot
    body.x, body.y, body.z = read_point(walker.position)
    body.radius = agents.radius[slot]
    body.height = agents.height[slot]
    body.bulk = walker.size[0]
    body.velocity_x = agents.velocity[slot, 0]
    body.velocity_z = agents.velocity[slot, 2]
    body.speed = intention.speed
    body.way_x = intention.direction[0]
    body.way_z = intention.direction[2]
    body.to_corner = intention.to_corner
    body.stalled_seconds = agents.stalled_seconds[slot]
    body.goal_x = agents.goal[slot, 0]
    body.goal_z = agents.goal[slot, 2]
    body.stage = agents.stage[slot]


def _cross_link(agents: AgentColumns, walker: Record, dt: float) -> None:
    """Carry an agent along its link by one tick. Nobody is in its way there."""
    slot = walker.slot
    corner = agents.next_corner[slot]
    chord = vec.distance(route_point(agents, slot, corner), route_point(agents, slot, corner - 1))
    length = chord + abs(link_arc(agents, slot)) + 1e-9
    share = min(agents.link_share[slot] + agents.speed[slot] * dt / length, 1.0)
    position = position_on_link(agents, slot, share)
    vec.store(agents.velocity, slot, vec.scale(vec.sub(position, read_point(walker.position)), 1 / dt))
    walker.position = position
    walker.patch = NO_PATCH
    agents.link_share[slot] = share
    if share >= 1:
        agents.on_link[slot] = False
        agents.route[slot, corner].jump = WALKED  # or it could go back a corner, and take the link again


def _follow_route(agents: AgentColumns, walker: Record, navmesh: NavMesh, tick: int, dt: float) -> _Intention:
    slot = walker.slot
    position = read_point(walker.position)
    corner = _choose_corner(agents, walker, navmesh, tick, dt)
    corner_point = route_point(agents, slot, corner)
    to_corner = flat_distance(position, corner_point)

    is_nearer = to_corner < agents.closest_approach[slot] - agents.radius[slot] * _LEAST_PROGRESS
    if corner != agents.next_corner[slot] or is_nearer:
        agents.next_corner[slot] = corner
        agents.closest_approach[slot] = to_corner
        agents.stalled_seconds[slot] *= _STALL_KEPT
    else:
        agents.stalled_seconds[slot] += dt

    if agents.on_link[slot]:
        speed = 0.0
    elif corner < agents.corner_count[slot] - 1:
        speed = _cornering_speed(agents, walker, to_corner, dt)
    else:
        speed = _arrive(agents, walker, to_corner, dt)
    inverse_distance = 1 / (to_corner + 1e-12) if speed > 0 else 0.0
    return _Intention(vec.scale(vec.sub(corner_point, position), inverse_distance), speed, to_corner)


def _choose_corner(agents: AgentColumns, walker: Record, navmesh: NavMesh, tick: int, dt: float) -> int:
    """The corner to make for. The agent may also step on to a link, or ask for another route."""
    slot = walker.slot
    position = read_point(walker.position)
    corner: int = agents.next_corner[slot]
    last_corner = agents.corner_count[slot] - 1
    to_corner = flat_distance(position, route_point(agents, slot, corner))
    is_time_to_look = (tick + walker.look_phase) % LOOK_PERIOD == 0
    is_held_up = agents.stalled_seconds[slot] > WEIGHTS.patience / 2

    if corner < last_corner and agents.route[slot, corner + 1].jump != WALKED:
        if to_corner < agents.radius[slot] * (_CROWDED_LINK_REACH if is_held_up else _LINK_REACH):
            _step_on_to_link(agents, slot, corner, position)
            return corner + 1
    elif corner < last_corner:
        step = agents.speed[slot] * dt
        warning_distance = _CORNER_WARNING_TICKS * step + (agents.radius[slot] if is_held_up else 0.0)
        looks_past = is_time_to_look or to_corner < warning_distance
        following = route_point(agents, slot, corner + 1)
        if to_corner < step or (looks_past and is_shortcut(navmesh, walker.patch, position, following)):
            corner += 1
            is_time_to_look = False

    if is_time_to_look and not _can_see_corner(agents, walker, navmesh, corner):
        # Others have pushed it out of sight of its corner.
        if corner and _can_see_corner(agents, walker, navmesh, corner - 1):
            corner -= 1
        else:
            ask_for_route(agents, slot, tick)
    if agents.stage[slot] == WALKING_PART and corner >= last_corner - 1:
        ask_for_route(agents, slot, tick)
    return corner


def _can_see_corner(agents: AgentColumns, walker: Record, navmesh: NavMesh, corner: int) -> bool:
    point = route_point(agents, walker.slot, corner)
    return can_walk_straight(navmesh, walker.patch, read_point(walker.position), point)


def _step_on_to_link(agents: AgentColumns, slot: int, corner: int, position: V3) -> None:
    """The crossing starts from where the agent stands, not from the link's own start."""
    agents.on_link[slot] = True
    agents.link_share[slot] = 0.0
    agents.waiting_since[slot] = 0
    agents.route[slot, corner].point = position


def _cornering_speed(agents: AgentColumns, walker: Record, to_corner: float, dt: float) -> float:
    """A speed from which the agent can slow down enough to take its next corner."""
    slot = walker.slot
    speed: float = min(agents.speed[slot], to_corner / dt)
    if agents.acceleration[slot] * to_corner >= speed * speed:
        return speed
    corner_point = route_point(agents, slot, agents.next_corner[slot])
    leg = vec.sub(corner_point, read_point(walker.position))
    next_leg = vec.sub(route_point(agents, slot, agents.next_corner[slot] + 1), corner_point)
    cosine = vec.dot(leg, next_leg) / (vec.length(leg) * vec.length(next_leg) + 1e-12)
    sharpness = 1.001 - cosine  # It is never quite 0.
    braking_distance = to_corner + _CORNER_CUT * agents.radius[slot] / sharpness
    return min(speed, math.sqrt(agents.acceleration[slot] * braking_distance))


def _arrive(agents: AgentColumns, walker: Record, to_end: float, dt: float) -> float:
    """A speed from which the agent can stop at the end of its route. If it is there, it settles."""
    slot = walker.slot
    reach = max(agents.reach[slot], _LEAST_REACH)
    if walker.target_radius > 0:
        reach = max(reach, walker.target_radius + _TARGET_GAP * agents.radius[slot])
    if to_end <= reach and agents.stage[slot] == WALKING and not agents.waiting_since[slot]:
        settle(agents, slot, to_end)
        return 0.0
    braking_distance = max(to_end - 0.5 * reach, 0.0)
    speed: float = min(agents.speed[slot], to_end / dt)
    return min(speed, math.sqrt(agents.acceleration[slot] * braking_distance))


def _return_if_pushed_away(agents: AgentColumns, walker: Record, tick: int) -> None:
    slot = walker.slot
    to_corner = flat_distance(
        read_point(walker.position), route_point(agents, slot, agents.next_corner[slot])
    )
    if to_corner - agents.closest_approach[slot] > _RETURN_DISTANCE:
        agents.stage[slot] = WALKING
        agents.arrived[slot] = False
        agents.corner_count[slot] = 0
        ask_for_route(agents, slot, tick)
