"""A tick of the agents."""

import numpy as np

from engine.compiler.runtime.threads import in_parallel
from engine.ecs.base_world import column_table, internals
from engine.ecs.hierarchy.ancestors import poses_of
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.spatial.bodies import (
    are_simulated,
    ask_to_walk,
    collider_bounds,
    have_colliders,
    hold,
    pedestrians,
)
from engine.ecs.tables import members, rows_of
from engine.ecs.world import World
from engine.errors import EngineError
from engine.features.navigation.baker import Navigator, surface_of
from engine.features.navigation.components import CORNERS, Agent, Navigation
from engine.features.navigation.solver.avoiding import move
from engine.features.navigation.solver.bodies import BODY, sort_bodies
from engine.features.navigation.solver.path_following import guide
from engine.features.navigation.solver.planning import JOB, REQUEST, WALKER, Agents, give_routes, note_wishes
from engine.features.navigation.solver.transform_sync import gather, place_walkers
from engine.maths.vec import Array
from engine.plugin import describe, service


def walk_agents(world: World, dt: float) -> None:
    table, entities, rows, slots = members(world, Agent)
    if Navigation not in internals(world).resources and not (
        np.isfinite(table["destination"][slots]).any() or table["target"][slots].any()
    ):
        return
    surface, navigator, poses = (
        surface_of(world),
        service(world, Navigator),
        poses_of(column_table(world, Transform)),
    )
    own = Agents(
        *(table[name if name in column_table(world, Agent).arrays else f"_{name}"] for name in Agents._fields)
    )
    walkers, queue, ground = np.empty(len(rows), WALKER), np.empty(len(rows), REQUEST), surface.ground
    if (bad := gather(rows, slots, entities.copy(), own, poses, walkers)) >= 0:  # `entities` is read-only
        name = describe(world, entities.item(bad))
        raise EngineError(f"the Agent of {name} has a number that is negative or not finite")
    embodied = _Embodied(world, rows, walkers)
    others, their_bodies = _characters(world)
    _aim_at_targets(world, walkers, table["target"][slots], others, their_bodies)

    has_changed = navigator.seen != surface.stamp
    queue = queue[: note_wishes(walkers, own, ground, surface.bare, has_changed, world.tick, queue)]
    navigator.seen = surface.stamp
    if len(queue):
        search, found = surface.search("agents"), np.empty((CORNERS, 5))
        is_begun, navigator.searched = navigator.searched == surface.revision, surface.revision
        rules = surface.links, surface.has_one_way, surface.snap
        give_routes(walkers, queue, own, ground, *rules, search, navigator.job.view(JOB), is_begun, found)
    else:
        navigator.job[:] = 0

    bodies, ordered = np.empty((2, len(rows) + len(others)), BODY)
    bodies[len(rows) :] = their_bodies
    starts = np.empty(2 + max(256, 2 << len(bodies).bit_length()), np.int32)
    guide(walkers, own, ground, world.tick, dt, starts, bodies)
    width = sort_bodies(bodies, starts, np.empty(len(bodies), np.int32), ordered)
    in_parallel(move, 0, len(bodies), ordered, starts, width, walkers, own, ground, dt, weight=16)
    embodied.hand_over(walkers, own, dt)
    place_walkers(walkers, own, poses, dt)


class _Embodied:
    """The agents that have a Character or a dynamic body. They choose their steps, and physics takes them."""

    def __init__(self, world: World, rows: Array, walkers: Array) -> None:
        self._world = world
        self._among = are_simulated(world, rows).nonzero()[0]
        if not len(self._among):
            return
        self._rows = rows[self._among]
        self._origins = walkers["place"][self._among]
        # Unlike a bare agent's, such an entity's origin is seldom at its feet.
        self._feet = self._origins.copy()
        is_solid = have_colliders(world, self._rows)
        self._feet[is_solid, 1] = collider_bounds(world, self._rows).feet[is_solid, 1]
        walkers["place"][self._among] = self._feet

    def hand_over(self, walkers: Array, own: Agents, dt: float) -> None:
        """Ask their bodies for the steps that they have chosen. One on a link is carried over it."""
        if not len(self._among):
            return
        slots = walkers["slot"][self._among]
        steps = walkers["place"][self._among] - self._feet
        is_carried = own.on_link[slots] | (walkers["patch"][self._among] < 0)
        walkers["place"][self._among] = self._origins + steps * is_carried[:, None]
        hold(self._world, self._rows[own.on_link[slots]])
        # One that has been knocked off the surface walks back to it, no faster than it can run.
        longest = 2 * np.maximum(own.speed[slots], 1.0) * dt
        shares = np.minimum(longest / np.linalg.norm(steps[:, ::2], axis=1).clip(1e-30), 1.0)
        ask_to_walk(self._world, self._rows, steps * (shares * ~is_carried)[:, None])


def _characters(world: World) -> tuple[Array, Array]:
    """Those that are no agents: their entities, and the upright cylinders that agents see in them."""
    walking = pedestrians(world)
    if walking is None:
        return np.zeros(0, np.int64), np.zeros(0, BODY)
    rows = rows_of(world, walking.entities)
    is_other = column_table(world, Agent).slots_of(rows) == 0
    bounds = collider_bounds(world, rows[is_other])
    bodies = np.zeros(is_other.sum(), BODY)
    bodies["x"], bodies["y"], bodies["z"] = bounds.feet.T
    bodies["radius"] = bounds.radii
    bodies["height"] = bounds.heights
    bodies["walker"] = -1
    bodies["vx"], _, bodies["vz"] = walking.velocities[is_other].T
    return walking.entities[is_other], bodies


def _aim_at_targets(world: World, walkers: Array, targets: Array, characters: Array, bodies: Array) -> None:
    """A target that has gone leaves the destination to count."""
    if not targets.any():
        return
    each, which = np.unique(targets, return_inverse=True)
    rows, agents = rows_of(world, each), column_table(world, Agent)
    is_there, places = column_table(world, Transform).slots_of(rows) != 0, np.zeros((len(each), 3))
    places[is_there] = world.world_matrices(each[is_there])[:, 3, :3]
    bulk = agents["radius"][agents.slots_of(rows)] * (agents.slots_of(rows) != 0)
    _, mine, theirs = np.intersect1d(each, characters, True, True)
    bulk[mine] = bodies["radius"][theirs]
    chasing = np.flatnonzero(is_there[which])
    walkers["wish"][chasing], walkers["bulk"][chasing] = places[which[chasing]], bulk[which[chasing]]
