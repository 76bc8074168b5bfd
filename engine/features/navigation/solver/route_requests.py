"""Putting each agent on the navmesh, and queueing those that need a new route."""

import math
from typing import Annotated, TypeAlias

from engine.kernels import V3, Array, ArrayType, kernel, vec

from .agent_state import IDLE, SETTLED, WALKING, AgentColumns, Walkers, ask_for_route, position_on_link
from .navmesh import NO_PATCH, NavMesh, TileGrid, contains, height_at, patch_at
from .nearest import ANY_ISLAND, nearest_place, nearest_place_in_sight
from .records import Record, flat_distance, read_point, record
from .sizes import is_larger, walks_on

_NEW_DESTINATION_DISTANCE = 3.0
"""When a destination has moved farther than this, the old route is dropped at once."""
_FARTHEST_STEP_ASIDE = 50.0
"""How far an agent may be moved to get it out of an obstacle."""
_FARTHEST_STEP_INTO_ROOM = 2.0
"""An agent that is too large for where it is may be moved by this much more than its radius."""
_OFF_LINK_DISTANCE = 0.3
"""An agent that is this far from where it should be on its link has been moved by something else."""
_GOAL_TOLERANCE_PER_METRE = 0.1
_LEAST_GOAL_TOLERANCE = 0.01

REQUEST = record(
    goal_x="f8",  # It rules out most requests for other goals, with no need to read their agents.
    waiting_since="i8",  # the agent's, or 0 once it has been served
    walker="i8",
)
Requests: TypeAlias = Annotated[Array, ArrayType(REQUEST, 1)]


@kernel
def queue_requests(
    walkers: Walkers,
    agents: AgentColumns,
    navmesh: NavMesh,
    without_obstacles: NavMesh,
    usual: NavMesh,
    surface_has_changed: bool,
    tick: int,
    queue: Requests,
) -> int:
    """Find the patches of this navmesh's agents, and list those that wait for a route. Returns how many do.

    `usual` is the navmesh of the Navigation's own size, which may be the same one.
    """
    count = 0
    for index in range(len(walkers)):
        walker = walkers[index]
        if not walks_on(walker, navmesh.grid):
            continue
        slot = walker.slot
        if agents.on_link[slot]:
            if _is_still_on_link(agents, walker):
                continue
            agents.on_link[slot] = False
            agents.stage[slot] = IDLE
            vec.store(agents.velocity, slot, vec.ZERO)

        _put_on_navmesh(walker, agents.last_patch[slot], navmesh, without_obstacles, usual)
        if walker.patch < 0:
            vec.store(agents.velocity, slot, vec.ZERO)
        destination = read_point(walker.destination)
        has_destination = abs(destination[0]) + abs(destination[1]) + abs(destination[2]) < 1e12
        if walker.patch < 0 or not has_destination:
            _make_idle(agents, slot)
            agents.blocked[slot] = has_destination and is_larger(navmesh.grid, usual.grid)
            continue

        _check_route(agents, walker, navmesh.grid, surface_has_changed, tick)
        if agents.waiting_since[slot]:
            queue[count].goal_x = agents.goal[slot, 0]
            queue[count].waiting_since = agents.waiting_since[slot]
            queue[count].walker = index
            count += 1
    return count


def is_same_goal(a: V3, b: V3, seen_from: V3, grid: TileGrid) -> bool:
    """Whether a route to one place serves for the other, for now.

    The farther off they are, the more they may differ, but never so much that a wall could fit between them.
    """
    tolerance = _GOAL_TOLERANCE_PER_METRE * flat_distance(a, seen_from) + _LEAST_GOAL_TOLERANCE
    tolerance = min(tolerance, 2 * grid.agent_radius)
    return flat_distance(a, b) <= tolerance and abs(a[1] - b[1]) < grid.agent_height / 2


def _is_still_on_link(agents: AgentColumns, walker: Record) -> bool:
    """It isn't if something else, such as a teleport, has moved it since the last tick."""
    expected = position_on_link(agents, walker.slot, agents.link_share[walker.slot])
    return not vec.distance(read_point(walker.position), expected) > _OFF_LINK_DISTANCE


def _put_on_navmesh(
    walker: Record, last_patch: int, navmesh: NavMesh, without_obstacles: NavMesh, usual: NavMesh
) -> None:
    """Set a walker's patch, and move it if it is off the navmesh."""
    position = read_point(walker.position)
    patch_index = _patch_under(navmesh, last_patch, position)
    if patch_index < 0:
        patch_index, position = _way_back(navmesh, without_obstacles, usual, position)
        walker.position = position
    walker.patch = patch_index


def _height_tolerance(grid: TileGrid) -> float:
    """How far above or below its patch an agent may be, as it is while it eases over a step."""
    return grid.agent_height / 5


def _patch_under(navmesh: NavMesh, hint: int, position: V3) -> int:
    """The patch that an agent stands on, or NO_PATCH. `hint` is tried first."""
    x, y, z = position
    tolerance = _height_tolerance(navmesh.grid)
    if hint >= len(navmesh.patches):
        hint = 0
    is_over_hint = navmesh.patches[hint].island >= 0 and contains(navmesh.patches[hint], x, z)
    if is_over_hint and abs(height_at(navmesh, hint, x, z) - y) <= tolerance:
        return hint
    return patch_at(navmesh, position, tolerance)


def _way_back(navmesh: NavMesh, without_obstacles: NavMesh, usual: NavMesh, position: V3) -> tuple[int, V3]:
    """The patch and the place for an agent that is off the navmesh.

    One that an obstacle has covered steps out of it, but through no wall and over no ledge. If there is no
    such way, it gets NO_PATCH, and waits.
    """
    floor_patch, on_floor = nearest_place(without_obstacles, position, math.inf, ANY_ISLAND)
    if floor_patch < 0:
        return NO_PATCH, position
    may_be_past_a_wall = vec.distance(position, on_floor) >= navmesh.grid.agent_radius
    if may_be_past_a_wall and is_larger(navmesh.grid, usual.grid):
        return _way_into_room(navmesh, usual, position)
    patch_index = patch_at(navmesh, on_floor, _height_tolerance(navmesh.grid))
    if patch_index >= 0:
        return patch_index, on_floor
    return nearest_place_in_sight(navmesh, without_obstacles, floor_patch, on_floor, _FARTHEST_STEP_ASIDE)


def _way_into_room(navmesh: NavMesh, usual: NavMesh, position: V3) -> tuple[int, V3]:
    """A place near a large agent that has room for it, and that one of the usual size could walk straight to.

    In a closet there is none. The agent then gets NO_PATCH, and waits on the closet's floor.
    """
    usual_patch, on_floor = nearest_place(usual, position, math.inf, ANY_ISLAND)
    if usual_patch < 0:
        return NO_PATCH, position
    within = navmesh.grid.agent_radius + _FARTHEST_STEP_INTO_ROOM
    return nearest_place_in_sight(navmesh, usual, usual_patch, on_floor, within)


def _make_idle(agents: AgentColumns, slot: int) -> None:
    agents.stage[slot] = IDLE
    agents.waiting_since[slot] = 0
    agents.corner_count[slot] = 0
    agents.arrived[slot] = False
    agents.blocked[slot] = False


def _check_route(
    agents: AgentColumns, walker: Record, grid: TileGrid, surface_has_changed: bool, tick: int
) -> None:
    """Ask for a new route if the destination or the surface has changed."""
    slot = walker.slot
    destination = read_point(walker.destination)
    routed = vec.load(agents.routed_destination, slot)
    is_new = agents.stage[slot] == IDLE or vec.distance(destination, routed) > _NEW_DESTINATION_DISTANCE
    is_stale = surface_has_changed and (agents.stage[slot] != SETTLED or agents.blocked[slot])
    if not (is_new or is_stale):
        # A destination that has only drifted needs a new route once the old one no longer serves.
        if agents.waiting_since[slot]:
            return
        if is_same_goal(destination, routed, read_point(walker.position), grid):
            return

    if is_new:  # Otherwise it follows its old route while it waits.
        agents.corner_count[slot] = 0
    vec.store(agents.routed_destination, slot, destination)
    vec.store(agents.goal, slot, destination)
    agents.stage[slot] = WALKING
    agents.arrived[slot] = False
    agents.blocked[slot] = False
    ask_for_route(agents, slot, tick)
