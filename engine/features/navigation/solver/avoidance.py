"""How an agent responds to one neighbour: by turning, by slowing down, and by being pushed.

`agent` and `other` are BODY records, and (dx, dz) is the offset from the first to the second. Two agents'
*spacing* is the distance at which they touch.
"""

import math
from typing import NamedTuple

from .agent_state import SETTLED
from .avoidance_weights import WEIGHTS
from .neighbours import is_character
from .records import Record

_PRIORITY_X = 0.8
_PRIORITY_Z = 0.6
"""In a stand-off, whoever heads more in this direction has priority. Few corridors are square to it."""


class NeighbourResponse(NamedTuple):
    """What one neighbour does to an agent."""

    turn: float
    """How hard it turns to the right, as a share of its speed."""
    speed_limit: float
    push: float
    """How far it is pushed away, as a share of the offset."""
    settles: bool
    """Whether it has come as near to their shared goal as it will."""


def avoid_neighbour(agent: Record, other: Record, dx: float, dz: float) -> NeighbourResponse:
    distance = math.sqrt(dx * dx + dz * dz)
    spacing = agent.radius + other.radius
    goal_gap = abs(agent.goal_x - other.goal_x) + abs(agent.goal_z - other.goal_z)
    shares_goal = not is_character(other) and goal_gap < spacing
    if not agent.speed:
        push = _standing_push(agent, other, distance, shares_goal)
        return NeighbourResponse(turn=0.0, speed_limit=0.0, push=push, settles=False)
    return _walking_response(agent, other, dx, dz, distance, shares_goal)


def _standing_push(agent: Record, other: Record, distance: float, shares_goal: bool) -> float:
    spacing: float = agent.radius + other.radius
    if is_character(other):
        return _push(WEIGHTS.yield_to_character, spacing, distance)
    if not other.speed:
        share = WEIGHTS.stander_yield_to_stander
    elif shares_goal and agent.stage == SETTLED and _is_in_huddle(other):
        share = 0.0  # It stands firm, so that the newcomer settles against it.
    else:
        share = WEIGHTS.stander_yield_to_walker
    return _push(share * _lightness(agent, other), spacing * WEIGHTS.standing_spacing, distance)


def _walking_response(
    agent: Record, other: Record, dx: float, dz: float, distance: float, shares_goal: bool
) -> NeighbourResponse:
    is_oncoming = _way_cosine(agent, other) < 0
    other_is_home = shares_goal and other.stage == SETTLED
    is_immovable = is_character(other) or (other_is_home and _is_in_huddle(agent))
    pushes_past = (is_oncoming or not other.speed) and not is_immovable
    spacing = agent.radius + other.radius
    if pushes_past and not shares_goal:
        spacing *= 1 - _squeeze(agent, other)

    lightness = _lightness(agent, other)
    heed = min(lightness, 1.0)  # A giant hardly swerves or slows for a rat.
    turn = 0.0
    speed_limit = agent.speed
    ahead = dx * agent.way_x + dz * agent.way_z
    if 0 < ahead < agent.to_corner + spacing:
        to_right = dz * agent.way_x - dx * agent.way_z
        turn = heed * _sidestep(agent, other, to_right, distance, spacing, is_oncoming)
        if pushes_past and not (other.speed or other_is_home):
            turn *= max(1 - agent.stalled_seconds, 0.0)  # There is no way around a crowd from inside it.

        leads = _leads(agent, other, dx, dz, ahead, is_oncoming)
        is_in_lane = abs(to_right) < WEIGHTS.lane_width * spacing
        if is_in_lane and (is_oncoming or not leads or not other.speed):
            following_speed = (
                max(_speed_along(other, agent), 0.0) + (distance - spacing) * WEIGHTS.following_gain
            )
            least_pace = _least_pace(agent, other, pushes_past, leads, shares_goal)
            speed_limit = max(following_speed, agent.speed * max(least_pace, 1 - heed))

    push = _push(_walking_yield(other, shares_goal) * lightness, spacing, distance)
    return NeighbourResponse(
        turn, speed_limit, push, shares_goal and _settles_against(agent, other, distance)
    )


def _way_cosine(agent: Record, other: Record) -> float:
    cosine: float = agent.way_x * other.way_x + agent.way_z * other.way_z
    return cosine


def _speed_along(body: Record, guide: Record) -> float:
    """How fast one body is moving along the way that another, or it itself, would like to go."""
    speed: float = body.velocity_x * guide.way_x + body.velocity_z * guide.way_z
    return speed


def _is_in_huddle(body: Record) -> bool:
    """Whether it is as near to its goal as a round huddle of those who have arrived would reach."""
    patience: float = body.patience
    return patience < WEIGHTS.long_patience


def _lightness(agent: Record, other: Record) -> float:
    """How much more an agent gives way than to one of its own size, from 0 to 2. Weight goes by area."""
    if agent.bulk == other.bulk or is_character(other):
        return 1.0
    lightness: float = 2 * other.bulk**2 / (agent.bulk**2 + other.bulk**2)
    return lightness


def _push(share: float, spacing: float, distance: float) -> float:
    overlap = max(spacing - distance, 0.0)
    return share * overlap / distance


def _walking_yield(other: Record, shares_goal: bool) -> float:
    if is_character(other):
        return WEIGHTS.yield_to_character
    if other.speed or shares_goal:
        return WEIGHTS.walker_yield_to_walker
    return WEIGHTS.walker_yield_to_stander


def _squeeze(agent: Record, other: Record) -> float:
    """The share of their spacing that two give up because they are stalled."""
    overtime = max(max(agent.stalled_seconds, other.stalled_seconds) - WEIGHTS.squeeze_after, 0.0)
    squeeze: float = min(overtime * WEIGHTS.squeeze_rate, WEIGHTS.most_squeeze)
    return squeeze


def _leads(agent: Record, other: Record, dx: float, dz: float, ahead: float, is_oncoming: bool) -> bool:
    """Of two that meet, the one with farther to go is leaving the crush, and leads. Else the one in front."""
    ahead_of_other = -(dx * other.way_x + dz * other.way_z)
    leads: bool = agent.to_corner > other.to_corner if is_oncoming else ahead_of_other > ahead
    return leads


def _least_pace(agent: Record, other: Record, pushes_past: bool, leads: bool, shares_goal: bool) -> float:
    """The share of its speed that an agent keeps, however near it is to the one ahead."""
    pace = 0.0
    if pushes_past:
        pace = WEIGHTS.leader_pace if leads or not other.speed else WEIGHTS.follower_pace
    if shares_goal and agent.is_joining_huddle:
        pace = max(pace, WEIGHTS.huddle_pace)
    return pace


def _settles_against(agent: Record, other: Record, distance: float) -> bool:
    """Whether an agent stops against one with the same goal, who has arrived or is crowding it there."""
    spacing = agent.radius + other.radius
    is_at_goal = (agent.goal_x - agent.x) ** 2 + (agent.goal_z - agent.z) ** 2 < spacing**2
    is_against = distance < WEIGHTS.settling_spacing * spacing
    is_out_of_patience: bool = agent.stalled_seconds > agent.patience
    return (other.stage == SETTLED or is_at_goal) and is_against and is_out_of_patience


def _sidestep(
    agent: Record, other: Record, to_right: float, distance: float, spacing: float, is_oncoming: bool
) -> float:
    """How hard to turn right, so as to miss another that is ahead, and so far to the right."""
    closing_speed: float = agent.speed - _speed_along(other, agent)
    drift_right = other.velocity_z * agent.way_x - other.velocity_x * agent.way_z
    gap = max(distance - spacing, 0.0)
    time_to_touch = min(gap / max(closing_speed, WEIGHTS.least_closing_speed), WEIGHTS.time_horizon)
    miss: float = to_right + drift_right * time_to_touch  # how far to the right the other will then be
    if closing_speed <= 0 or abs(miss) >= WEIGHTS.clearance * spacing:
        return 0.0
    if gap >= closing_speed * WEIGHTS.time_horizon:
        return 0.0

    bias = 0.0 if other.stage == SETTLED else WEIGHTS.right_bias * spacing
    side = 1.0 if is_oncoming or miss < bias else -1.0
    if is_oncoming:
        weight = WEIGHTS.turn_for_oncoming
    elif other.speed:
        weight = WEIGHTS.turn_for_overtaking
    else:
        weight = WEIGHTS.turn_for_standing
    shortfall = WEIGHTS.clearance + side * miss / spacing
    nearness = 1 - gap / WEIGHTS.sight
    urgency: float = min(closing_speed / agent.speed, WEIGHTS.most_urgency)
    return side * shortfall * nearness * urgency * weight


def core_distance(agent: Record, other: Record) -> float:
    """How near two may come, however hard they are pressed."""
    stuck_seconds = min(agent.stalled_seconds, other.stalled_seconds)
    if _way_cosine(agent, other) < 0 and stuck_seconds >= WEIGHTS.pass_through_after:
        return 0.0
    spacing: float = agent.radius + other.radius
    return WEIGHTS.core * spacing


def must_back_out(agent: Record, other: Record, dx: float, dz: float) -> bool:
    """Of two who are stuck face to face, the one with less priority backs out, and so do those behind it."""
    is_ahead = dx * agent.way_x + dz * agent.way_z > 0
    if agent.stalled_seconds < WEIGHTS.stand_off or is_character(other) or not is_ahead:
        return False
    if _way_cosine(agent, other) < WEIGHTS.head_on_cosine:
        return _priority(agent) < _priority(other)
    other_is_backing_out = _speed_along(other, other) < 0 and other.stalled_seconds > WEIGHTS.stand_off
    return other_is_backing_out and _priority(agent) < 0


def _priority(body: Record) -> float:
    priority: float = _PRIORITY_X * body.way_x + _PRIORITY_Z * body.way_z
    return priority
