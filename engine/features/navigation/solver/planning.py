"""Giving routes to the agents that are waiting, as far as one tick's budget of searching allows.

A *job* is one search, for the goal of whoever has waited longest. It serves all who share that goal, and
may take several ticks. The budget is counted in steps of the search, not in time, so ticks are repeatable.
The search runs backward, from the goal toward the agents, which is why they can share it.
"""

import math
from typing import Annotated, NamedTuple, TypeAlias

from engine.kernels import V3, Array, ArrayType, kernel, vec

from ..components import ROUTE_CORNERS
from .agent_state import SETTLED, WALKING, WALKING_PART, AgentColumns, Walkers
from .navmesh import NO_ISLAND, NO_PATCH, Links, NavMesh, TileGrid
from .nearest import nearest_place, snap_place
from .records import Record, flat_distance, read_point, record
from .route_requests import Requests, is_same_goal
from .search import (
    LONGEST_LEG,
    WALKED,
    PathCorners,
    Search,
    begin_search,
    continue_search,
    has_reached,
    is_exhausted,
    trace_path,
)
from .walks import is_shortcut

_STEPS_PER_TICK = 2000
# What other work counts as, in steps.
_STEPS_PER_ROUTE = 3
_STEPS_PER_FALLBACK_GOAL = 200
_REQUESTS_PER_STEP = 100

_GREEDY_WEIGHT = 1.15
"""This weight on the heuristic cuts a search to a quarter, for a path that is about 1% longer."""
_GREEDY_RANGE = 10.0
"""A greedy search serves only agents within this of its focus. Reaching others would take it far longer."""
# A search is greedy if fewer agents than this share its goal, and they are under a fifth of the queue.
_GREEDY_SHARERS = 30
_GREEDY_QUEUE_PER_SHARER = 5

_STILL_SEARCHING = -1
"""In place of a route's count of corners."""

JOB = record(  # All that is saved of a search. The rest is made again by taking `steps` steps.
    is_running="f8",
    goal=("f8", 3),
    focus=("f8", 3),  # where the agent that it was started for then stood
    heuristic_weight="f8",
    steps="f8",
)
Jobs: TypeAlias = Annotated[Array, ArrayType(JOB, 1)]


class RoutePlanner(NamedTuple):
    """The surface to search, and the state of the search."""

    navmesh: NavMesh
    usual: NavMesh
    """The navmesh of the Navigation's own size, which may be the same one."""
    links: Links
    has_one_way_links: bool
    snap_distance: float
    search: Search
    job: Jobs
    """An array of one, so that kernels can change it."""
    path: PathCorners
    """Room for the ROUTE_CORNERS of one route."""


@kernel
def plan_routes(
    planner: RoutePlanner, queue: Requests, walkers: Walkers, agents: AgentColumns, can_resume_search: bool
) -> None:
    """Run jobs until the queue is served or the budget is spent.

    `can_resume_search` says whether the search is as the last tick left it. It isn't after a restore, or a
    change of the surface, and the job's steps so far are then taken again.
    """
    job = planner.job[0]
    budget = _STEPS_PER_TICK
    while budget > 0:
        if not job.is_running:
            if not _start_job(job, queue, walkers, agents):
                return
            can_resume_search = False
            budget -= 1 + len(queue) // _REQUESTS_PER_STEP
        goal_patch, goal = snap_place(
            planner.navmesh, planner.usual, read_point(job.goal), planner.snap_distance
        )
        if goal_patch >= 0 and not can_resume_search:
            begin_search(planner.search, goal_patch, goal, read_point(job.focus), job.heuristic_weight)
            continue_search(planner.navmesh, planner.links, planner.search, NO_PATCH, int(job.steps))
        is_finished, budget = _serve_queue(planner, queue, walkers, agents, goal_patch, goal, budget)
        if not is_finished:
            return
        job.is_running = 0.0


def _start_job(job: Record, queue: Array, walkers: Array, agents: AgentColumns) -> bool:
    """Make a job for whoever has waited longest. Returns False if nobody is waiting."""
    oldest = -1
    oldest_tick = 1 << 62
    for index in range(len(queue)):
        if 0 < queue[index].waiting_since < oldest_tick:
            oldest = index
            oldest_tick = queue[index].waiting_since
    if oldest < 0:
        return False

    sharers = 0
    for index in range(len(queue)):
        if queue[index].goal_x == queue[oldest].goal_x:
            sharers += 1
    is_greedy = sharers < min(_GREEDY_SHARERS, len(queue) / _GREEDY_QUEUE_PER_SHARER)
    walker = walkers[queue[oldest].walker]
    job.is_running = 1.0
    job.goal = vec.load(agents.goal, walker.slot)
    job.focus = read_point(walker.position)
    job.heuristic_weight = _GREEDY_WEIGHT if is_greedy else 1.0
    job.steps = 0.0
    return True


def _serve_queue(
    planner: RoutePlanner,
    queue: Array,
    walkers: Array,
    agents: AgentColumns,
    goal_patch: int,
    goal: V3,
    budget: int,
) -> tuple[bool, int]:
    """Give routes to all who share the job's goal. Returns whether all have them, and the budget left.

    `goal_patch` and `goal` are the job's goal as snapped to the navmesh.
    """
    navmesh = planner.navmesh
    job = planner.job[0]
    job_goal = read_point(job.goal)
    fallback_island = NO_ISLAND
    fallback_goal = goal
    for index in range(len(queue)):
        request = queue[index]
        if not request.waiting_since or abs(request.goal_x - job_goal[0]) > 2 * navmesh.grid.agent_radius:
            continue
        walker = walkers[request.walker]
        slot = walker.slot
        if not _job_serves(job, walker, agents, navmesh.grid):
            continue
        if budget <= 0:
            return False, budget

        corner_count, steps = _find_route(planner, walker, goal_patch, goal, budget)
        job.steps += steps
        budget -= _STEPS_PER_ROUTE + steps
        if corner_count == _STILL_SEARCHING:
            return False, budget
        if corner_count or agents.blocked[slot]:
            if not agents.blocked[slot]:
                vec.store(agents.routed_destination, slot, job_goal)
            _give_route(agents, slot, planner.path, corner_count)
            request.waiting_since = 0
            continue

        # There is no way. The agent stays in the queue, now for the nearest place on its own island.
        island = navmesh.patches[walker.patch].island
        if island != fallback_island:
            fallback_island = island
            _, fallback_goal = nearest_place(navmesh, job_goal, math.inf, island)
            budget -= _STEPS_PER_FALLBACK_GOAL
        vec.store(agents.goal, slot, fallback_goal)
        agents.blocked[slot] = True
        request.goal_x = fallback_goal[0]
    return True, budget


def _job_serves(job: Record, walker: Record, agents: AgentColumns, grid: TileGrid) -> bool:
    position = read_point(walker.position)
    if not is_same_goal(vec.load(agents.goal, walker.slot), read_point(job.goal), position, grid):
        return False
    is_greedy = job.heuristic_weight > 1
    return not (is_greedy and flat_distance(position, read_point(job.focus)) > _GREEDY_RANGE)


def _find_route(
    planner: RoutePlanner, walker: Record, goal_patch: int, goal: V3, budget: int
) -> tuple[int, int]:
    """Write an agent's route to `planner.path`. Returns its count of corners, and the steps that it took.

    The count is 0 if there is no way, and _STILL_SEARCHING if the budget ran out first.
    """
    if goal_patch < 0:
        return 0, 0
    navmesh = planner.navmesh
    patch = navmesh.patches[walker.patch]
    position = read_point(walker.position)

    # Nothing costs less than 1 a metre, so a straight walk at that cost needs no search.
    may_be_straight = flat_distance(position, goal) < LONGEST_LEG and patch.cost == 1
    if may_be_straight and is_shortcut(navmesh, walker.patch, position, goal):
        planner.path[0].point = goal
        planner.path[0].jump = WALKED
        return 1, 0
    if not planner.has_one_way_links and patch.island != navmesh.patches[goal_patch].island:
        return 0, 0

    steps = continue_search(navmesh, planner.links, planner.search, walker.patch, budget)
    if has_reached(planner.search, walker.patch):
        return trace_path(navmesh, planner.search, walker.patch, position, planner.path), steps
    if is_exhausted(planner.search):
        return 0, steps
    return _STILL_SEARCHING, steps


def _give_route(agents: AgentColumns, slot: int, path: Array, corner_count: int) -> None:
    """Copy as much of a route as an agent holds. With no corners, the agent stays where it is."""
    held_count = min(corner_count, ROUTE_CORNERS)
    for index in range(held_count):
        agents.route[slot, index].point = read_point(path[index].point)
        agents.route[slot, index].jump = path[index].jump
    agents.corner_count[slot] = held_count
    agents.next_corner[slot] = 0
    agents.waiting_since[slot] = 0
    agents.closest_approach[slot] = math.inf
    if corner_count > ROUTE_CORNERS:
        agents.stage[slot] = WALKING_PART
    elif corner_count:
        agents.stage[slot] = WALKING
    else:
        agents.stage[slot] = SETTLED
