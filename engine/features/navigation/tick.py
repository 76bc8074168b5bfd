"""One tick of the agents. The docstring of `solver` describes its steps."""

from typing import NamedTuple

import numpy as np

from engine import EngineError, Transform, World
from engine.kernels import Array, Members, Table, in_parallel, members, poses_by_row, rows_of, table_of
from engine.plugin import (
    are_simulated,
    ask_to_walk,
    collider_bounds,
    components_in_role,
    describe,
    find_resource,
    have_colliders,
    have_role,
    hold,
    pedestrians,
    service,
)

from .bake_input import AgentSize
from .baker import group_by_size, surface_for_size, surface_of
from .components import ROUTE_CORNERS, Agent, Navigation
from .solver.agent_state import IDLE, WALKER, AgentColumns, agent_columns
from .solver.moving import move_walkers
from .solver.neighbours import BODY, OtherCharacters, describe_characters, hash_bodies, new_buckets
from .solver.path_following import follow_routes
from .solver.planning import JOB, RoutePlanner, plan_routes
from .solver.route_requests import REQUEST, queue_requests
from .solver.search import PATH_CORNER
from .solver.surface import Surface
from .solver.transform_sync import aim_at_targets, read_walkers, write_walkers
from .state import Navigator, Routing

_MOVE_WEIGHT = 32
"""Moving one agent is about as much work as so many ordinary rows."""


_NO_CHARACTERS = OtherCharacters(np.zeros(0, np.int32), np.zeros(0, BODY))


class _SimulatedAgents(NamedTuple):
    """The agents that have a Character or a dynamic body. They choose their steps, and physics takes them."""

    indices: Array
    """Of their walkers."""
    rows: Array
    origins: Array
    """Their positions as the tick began."""
    feet: Array
    """Unlike a bare agent's origin, theirs is seldom at their feet."""


def tick_agents(world: World, dt: float) -> None:
    table, entities, rows, slots = _agents_on_their_feet(world)
    if not len(rows):
        return
    settings = find_resource(world, Navigation)
    if settings is None and not _has_anywhere_to_go(table, slots):
        return  # Agents may stand about before there is a surface.
    usual = surface_of(world)
    assert settings is not None
    poses = poses_by_row(world)
    agents = table.cached(agent_columns)

    walkers = np.empty(rows.size, WALKER)
    invalid_index, chaser_count, other_size_count = read_walkers(
        rows, slots, entities, agents, poses, usual.navmesh.grid, bool(settings.one_size), walkers
    )
    if invalid_index >= 0:
        name = describe(world, entities.item(invalid_index))
        raise EngineError(f"the Agent of {name} has a number that is negative or not finite")
    simulated = _start_from_feet(world, rows, walkers)
    characters = _other_characters(world)
    if chaser_count:
        target_rows = table_of(world, Transform).slot_of.take(rows_of(world, agents.target.take(slots)))
        aim_at_targets(walkers, target_rows, agents, table.slot_of, characters, poses)

    navigator = service(world, Navigator)
    if other_size_count or navigator.other_routings:
        _sort_into_sizes(navigator, usual.size, entities, walkers, agents)
    surfaces = [usual]
    _update_routes(world, navigator.routing, usual, usual, walkers, agents)
    for size, routing in navigator.other_routings.items():
        surface = surface_for_size(world, usual, size)
        surfaces.append(surface)
        _update_routes(world, routing, surface, usual, walkers, agents)
    _move(world, surfaces, walkers, agents, characters, dt)

    if simulated is not None:
        _hand_steps_to_physics(world, simulated, walkers, agents, dt)
    write_walkers(walkers, agents, poses, dt)


def _agents_on_their_feet(world: World) -> Members:
    """One that has fallen as a ragdoll stands still, and keeps its destination for when it gets up."""
    agents = members(world, Agent)
    if not components_in_role(world, "limp"):
        return agents
    table, entities, rows, slots = agents
    is_up = ~have_role(world, rows, "limp")
    table["velocity"][slots[~is_up]] = 0
    return Members(table, entities[is_up], rows[is_up], slots[is_up])


def _has_anywhere_to_go(table: Table, slots: Array) -> bool:
    return bool(np.isfinite(table["destination"][slots]).any() or table["target"][slots].any())


def _sort_into_sizes(
    navigator: Navigator, usual: AgentSize, entities: Array, walkers: Array, agents: AgentColumns
) -> None:
    """Keep a Routing for each other size that agents have. Those whose size has changed lose their routes."""
    groups = group_by_size(walkers["size"])
    groups.pop(usual, None)
    routings = {}
    for size in sorted(groups.keys() | navigator.other_routings.keys()):
        routing = navigator.other_routings.get(size) or Routing()
        present = entities[groups.get(size, slice(0))]
        if not np.array_equal(present, routing.entities):
            has_changed = np.isin(entities, present) != np.isin(entities, routing.entities)
            agents.stage[walkers["slot"][has_changed]] = IDLE
            routing.entities = present
        if size in groups:
            routings[size] = routing
    navigator.other_routings = routings


def _update_routes(
    world: World, routing: Routing, surface: Surface, usual: Surface, walkers: Array, agents: AgentColumns
) -> None:
    """For the agents that walk on `surface`."""
    has_changed = routing.seen_stamp != surface.stamp
    queue = np.empty(len(walkers), REQUEST)
    waiting_count = queue_requests(
        walkers,
        agents,
        surface.navmesh,
        surface.without_obstacles,
        usual.navmesh,
        has_changed,
        world.tick,
        queue,
    )
    routing.seen_stamp = surface.stamp
    if not waiting_count:
        routing.job[:] = 0
        return

    planner = RoutePlanner(
        navmesh=surface.navmesh,
        usual=usual.navmesh,
        links=surface.links,
        has_one_way_links=surface.has_one_way_links,
        snap_distance=surface.snap_distance,
        search=surface.search_for("agents"),
        job=routing.job.view(JOB),
        path=np.empty(ROUTE_CORNERS, PATH_CORNER),
    )
    can_resume_search = routing.searched_revision == surface.revision
    routing.searched_revision = surface.revision
    plan_routes(planner, queue[:waiting_count], walkers, agents, can_resume_search)


def _move(
    world: World,
    surfaces: list[Surface],
    walkers: Array,
    agents: AgentColumns,
    characters: OtherCharacters,
    dt: float,
) -> None:
    """Each agent keeps to its own surface, but all are in one crowd, and avoid each other."""
    bodies = np.empty(len(walkers) + len(characters.bodies), BODY)
    buckets = new_buckets(len(bodies))
    for surface in surfaces:
        follow_routes(walkers, agents, surface.navmesh, world.tick, dt, buckets, bodies)
    crowd = hash_bodies(bodies, characters.bodies, buckets)
    for surface in surfaces:
        in_parallel(
            move_walkers, 0, len(bodies), crowd, walkers, agents, surface.navmesh, dt, weight=_MOVE_WEIGHT
        )


def _start_from_feet(world: World, rows: Array, walkers: Array) -> _SimulatedAgents | None:
    """Find the agents that physics moves, if any, and lower their walkers to the bases of their colliders."""
    (indices,) = are_simulated(world, rows).nonzero()
    if not len(indices):
        return None
    simulated_rows = rows[indices]
    origins = walkers["position"][indices]
    feet = origins.copy()
    has_collider = have_colliders(world, simulated_rows)
    feet[has_collider, 1] = collider_bounds(world, simulated_rows).feet[has_collider, 1]
    walkers["position"][indices] = feet
    return _SimulatedAgents(indices, simulated_rows, origins, feet)


def _hand_steps_to_physics(
    world: World, simulated: _SimulatedAgents, walkers: Array, agents: AgentColumns, dt: float
) -> None:
    """Put their walkers back, and ask their bodies for the steps. One on a link is carried instead."""
    indices = simulated.indices
    slots = walkers["slot"][indices]
    steps = walkers["position"][indices] - simulated.feet
    is_on_link = agents.on_link[slots]
    is_carried = is_on_link | (walkers["patch"][indices] < 0)
    walkers["position"][indices] = simulated.origins + steps * is_carried[:, None]
    hold(world, simulated.rows[is_on_link])

    # One that has been knocked off the surface walks back to it, no faster than it can run.
    longest_steps = 2 * np.maximum(agents.speed[slots], 1.0) * dt
    step_lengths = np.linalg.norm(steps[:, ::2], axis=1)
    shares = np.minimum(longest_steps / step_lengths.clip(1e-30), 1.0)
    shares[is_carried] = 0.0
    ask_to_walk(world, simulated.rows, steps * shares[:, None])


def _other_characters(world: World) -> OtherCharacters:
    characters = pedestrians(world)
    if characters is None:
        return _NO_CHARACTERS
    rows = rows_of(world, characters.entities)
    velocities = characters.velocities
    agent_slots = table_of(world, Agent).slot_of.take(rows)
    if agent_slots.any():
        rows = rows[agent_slots == 0]
        velocities = velocities[agent_slots == 0]
    feet, radii, heights = collider_bounds(world, rows)
    bodies = np.zeros(rows.size, BODY)
    describe_characters(feet, radii, heights, np.ascontiguousarray(velocities, float), bodies)
    return OtherCharacters(rows, bodies)
