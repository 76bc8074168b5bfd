"""Moving each agent by one tick: summing its responses to its neighbours, and sliding it over the navmesh."""

import math
from typing import NamedTuple

from engine.kernels import kernel, vec

from .agent_state import AgentColumns, Walkers, settle
from .avoidance import avoid_neighbour, core_distance, must_back_out
from .avoidance_weights import WEIGHTS
from .navmesh import NavMesh, height_at
from .neighbours import SpatialHash, bucket_at, is_character, runs_around
from .records import ArrayField, Record, clamp, flat_distance, read_point
from .sizes import walks_on
from .walks import slide

_MOST_IN_A_RUN = 96
"""Of a heap of bodies, as when many are spawned on one point, an agent responds to a sample of this size."""
_LEAST_PUSHED_SPEED = 2.0
"""However slow an agent is, pushes may move it this fast. If it wants to stand, they may do twice that."""
_STEPS_OF_WARNING = 4
"""Two who stand can close by four steps in one tick, so any body within that of an agent's core is close."""
_GRAZE = 1e-4
"""A step may cut this far into a core, so that rounding doesn't stop one that slides along it."""
_LEAST_EASING_GRADIENT = 0.6
_CREEP_SPEED = 0.01
"""An agent that wants to stand stops dead below this speed."""


class Steering(NamedTuple):
    """The sum of an agent's responses to its neighbours."""

    turn: float
    speed_limit: float
    push_x: float
    push_z: float
    push_count: int
    pressure: float
    """The sum of the pushes' strengths, whatever their directions."""
    settles: bool
    backs_out: bool
    close_count: int
    """How many bodies it has listed in its walker's `close_bodies`."""


@kernel
def move_walkers(
    first: int,
    end: int,
    crowd: SpatialHash,
    walkers: Walkers,
    agents: AgentColumns,
    navmesh: NavMesh,
    dt: float,
) -> None:
    """Move the agents of a range of bodies that walk on this navmesh.

    Each responds to the others as they were when the tick began, so the order doesn't matter.
    """
    for index in range(first, end):
        body = crowd.bodies[index]
        if is_character(body):
            continue
        walker = walkers[body.walker]
        if walks_on(walker, navmesh.grid) and walker.patch >= 0 and not agents.on_link[walker.slot]:
            _move_walker(crowd, index, walker, agents, navmesh, dt)


def _move_walker(
    crowd: SpatialHash, index: int, walker: Record, agents: AgentColumns, navmesh: NavMesh, dt: float
) -> None:
    body = crowd.bodies[index]
    slot = walker.slot
    wants_to_stand = not body.speed
    top_speed = max(agents.speed[slot], _LEAST_PUSHED_SPEED)
    steering = _respond_to_neighbours(crowd, index, _STEPS_OF_WARNING * top_speed * dt, walker.close_bodies)
    settles = steering.settles and not agents.waiting_since[slot]
    if settles:
        settle(agents, slot, body.to_corner)

    # Accelerate toward the velocity that avoids the others, and add their pushes.
    wanted_x, wanted_z = _wanted_velocity(body, steering, settles)
    old_x, _, old_z = vec.load(agents.velocity, slot)
    change_x, change_z = _limited(wanted_x - old_x, wanted_z - old_z, agents.acceleration[slot] * dt)
    velocity_x = old_x + change_x
    velocity_z = old_z + change_z
    push_x, push_z = _net_push(steering, wants_to_stand)
    longest_step = top_speed * dt * (2.0 if wants_to_stand else 1.0)
    dx, dz = _limited(velocity_x * dt + push_x, velocity_z * dt + push_z, longest_step)

    start = read_point(walker.position)
    patch_index, x, z = _take_step(crowd, index, walker, steering.close_count, navmesh, dx, dz)
    y = _eased_height(navmesh, patch_index, start, x, z, dt)
    walker.position = (x, y, z)
    agents.last_patch[slot] = patch_index
    agents.velocity[slot, 0] = _velocity_after(velocity_x, dx, x - start[0], wants_to_stand, dt)
    agents.velocity[slot, 1] = (y - start[1]) / dt
    agents.velocity[slot, 2] = _velocity_after(velocity_z, dz, z - start[2], wants_to_stand, dt)


def _respond_to_neighbours(
    crowd: SpatialHash, index: int, close_margin: float, close_bodies: ArrayField
) -> Steering:
    """Sum a body's responses, and list the bodies whose cores are within `close_margin` of its own."""
    body = crowd.bodies[index]
    sight = WEIGHTS.sight if body.speed else 0.0
    bucket = bucket_at(crowd.bucket_starts, body.x, body.z, 1 / crowd.cell_width)
    turn = 0.0
    speed_limit = body.speed
    push_x = 0.0
    push_z = 0.0
    push_count = 0
    pressure = 0.0
    settles = False
    backs_out = False
    close_count = 0
    for row in range(-1, 2):
        for start, stop in runs_around(crowd, bucket, row):
            first, stride, count = _sample_of_run(start, stop, index)
            for step in range(count):
                other_index = first + step * stride
                other = crowd.bodies[other_index]
                dx = other.x - body.x
                dz = other.z - body.z
                spacing = body.radius + other.radius
                if not _is_within(dx, dz, spacing + sight) or other_index == index:
                    continue
                if not -other.height < other.y - body.y < body.height:  # It is on another storey.
                    continue
                if dx == 0 and dz == 0:
                    dx, dz = _offset_to_part_by(index, other_index)

                response = avoid_neighbour(body, other, dx, dz)
                turn += response.turn
                speed_limit = min(speed_limit, response.speed_limit)
                settles |= response.settles
                push_x -= dx * response.push
                push_z -= dz * response.push
                pressure += response.push
                if response.push > 0:
                    push_count += 1
                is_close = _is_within(dx, dz, WEIGHTS.core * spacing + close_margin)
                if is_close and close_count < len(close_bodies):
                    close_bodies[close_count] = other_index
                    close_count += 1
                    backs_out |= must_back_out(body, other, dx, dz)
    return Steering(turn, speed_limit, push_x, push_z, push_count, pressure, settles, backs_out, close_count)


def _sample_of_run(start: int, stop: int, index: int) -> tuple[int, int, int]:
    """The first of the bodies in a run that one responds to, the stride between them, and their count."""
    if stop - start < _MOST_IN_A_RUN:  # Nearly all are short, and dividing is slow.
        return start, 1, stop - start
    stride = 1 + (stop - start) // _MOST_IN_A_RUN
    first = start + index % stride
    return first, stride, (stop - first + stride - 1) // stride


def _is_within(dx: float, dz: float, distance: float) -> bool:
    return dx * dx + dz * dz < distance * distance


def _offset_to_part_by(index: int, other_index: int) -> tuple[float, float]:
    """A made-up offset for two bodies on one point. Any will do, if it differs from pair to pair."""
    pair_hash = min(index, other_index) * 7 + max(index, other_index) * 13
    scale = 1e-3 if other_index > index else -1e-3
    return scale * (pair_hash % 17 - 8.5), scale * (pair_hash % 19 - 9.5)


def _wanted_velocity(body: Record, steering: Steering, settles: bool) -> tuple[float, float]:
    effort = WEIGHTS.effort_at_no_pressure - steering.pressure / WEIGHTS.crush_pressure
    best_speed = body.speed * clamp(effort, WEIGHTS.least_effort, 1.0)
    if settles:
        forward = 0.0
        right = 0.0
    else:
        forward = min(max(steering.speed_limit, 0.0), best_speed)
        right = clamp(steering.turn, -1.0, 1.0) * best_speed
    if steering.backs_out:
        forward = -WEIGHTS.retreat_pace * body.speed
    x = body.way_x * forward - body.way_z * right
    z = body.way_z * forward + body.way_x * right
    return _limited(x, z, body.speed)


def _net_push(steering: Steering, wants_to_stand: bool) -> tuple[float, float]:
    share = min(WEIGHTS.most_full_pushes / max(steering.push_count, 1), 1.0)
    squared_push = steering.push_x * steering.push_x + steering.push_z * steering.push_z
    if wants_to_stand and not squared_push > WEIGHTS.static_friction**2:
        share = 0.0
    return steering.push_x * share, steering.push_z * share


def _take_step(
    crowd: SpatialHash, index: int, walker: Record, close_count: int, navmesh: NavMesh, dx: float, dz: float
) -> tuple[int, float, float]:
    """Go as much of a step as the navmesh and the close bodies' cores allow. Returns the patch, x and z."""
    body = crowd.bodies[index]
    start = read_point(walker.position)
    for close in range(close_count):
        toward_x, toward_z, room = _room_toward(body, crowd.bodies[walker.close_bodies[close]])
        excess = max(dx * toward_x + dz * toward_z - room, 0.0)
        dx -= toward_x * excess
        dz -= toward_z * excess
    patch_index, x, z = slide(navmesh, walker.patch, start, dx, dz)

    # Sliding along one core, or along a wall, may have led into another core. If so, stop short of it.
    dx = x - start[0]
    dz = z - start[2]
    share = 1.0
    for close in range(close_count):
        toward_x, toward_z, room = _room_toward(body, crowd.bodies[walker.close_bodies[close]])
        approach = dx * toward_x + dz * toward_z
        if approach > room + _GRAZE:
            share = min(share, room / approach)
    if share < 1:
        return slide(navmesh, walker.patch, start, dx * share, dz * share)
    return patch_index, x, z


def _room_toward(body: Record, other: Record) -> tuple[float, float, float]:
    """The direction to another, and how far one may go that way: half of the gap between their cores."""
    dx = other.x - body.x
    dz = other.z - body.z
    distance = math.sqrt(dx * dx + dz * dz) + 1e-9
    return dx / distance, dz / distance, max(distance - core_distance(body, other), 0.0) / 2


def _eased_height(navmesh: NavMesh, patch_index: int, start: vec.V3, x: float, z: float, dt: float) -> float:
    """The height of the ground, except that an agent takes several ticks to go up or down a stair."""
    ground = height_at(navmesh, patch_index, x, z)
    gradient = max(navmesh.grid.max_gradient, _LEAST_EASING_GRADIENT)
    most_rise = (2 * flat_distance(start, (x, 0.0, z)) + dt) * gradient
    lag = clamp(abs(ground - start[1]) - most_rise, 0.0, navmesh.grid.agent_height / 6)
    return ground - math.copysign(lag, ground - start[1])


def _velocity_after(
    velocity: float, wanted_step: float, step: float, wants_to_stand: bool, dt: float
) -> float:
    """On one axis. An agent that was held back keeps only the speed that it achieved."""
    if abs(step - wanted_step) > 1e-9:
        velocity = step / dt
    if wants_to_stand and not abs(velocity) > _CREEP_SPEED:
        return math.copysign(0.0, velocity)
    return velocity


def _limited(x: float, z: float, longest: float) -> tuple[float, float]:
    share = min(longest / math.sqrt(x * x + z * z + 1e-30), 1.0)
    return x * share, z * share
