"""A tick of the agents."""

import numpy as np

from engine.core.world import column_table, internals, members, rows_of
from engine.errors import EngineError
from engine.maths.threads import in_parallel
from engine.maths.vec import Array
from engine.navigation.baking import Navigator, surface_of
from engine.navigation.components import CORNERS, Agent, Navigation
from engine.navigation.solver.avoiding import move
from engine.navigation.solver.bodies import BODY, sort_bodies
from engine.navigation.solver.guiding import guide
from engine.navigation.solver.planning import JOB, REQUEST, WALKER, Agents, give_routes, note_wishes
from engine.navigation.solver.posing import gather, place_walkers
from engine.physics.components import Character, Collider
from engine.plugin import describe, service
from engine.transform.chain import poses_of
from engine.transform.transform import Transform
from engine.transform.world import World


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
    own = Agents(*(table[name if name in table.arrays else f"_{name}"] for name in Agents._fields))
    walkers, queue, ground = np.empty(len(rows), WALKER), np.empty(len(rows), REQUEST), surface.ground
    if (bad := gather(rows, slots, entities.copy(), own, poses, walkers)) >= 0:  # `entities` is read-only
        name = describe(world, entities.item(bad))
        raise EngineError(f"the Agent of {name} has a number that is negative or not finite")
    others, their_bodies = _characters(world)
    _aim_at_targets(world, walkers, table["target"][slots], others, their_bodies)

    queue = queue[: note_wishes(walkers, own, ground, navigator.seen != surface.stamp, world.tick, queue)]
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
    place_walkers(walkers, own, poses, dt)


def _characters(world: World) -> tuple[Array, Array]:
    """Their entities, and the bodies that agents see, which fill their colliders' boxes."""
    if not column_table(world, Character).count:
        return np.zeros(0, np.int64), np.zeros(0, BODY)
    (table, entities, rows, slots), colliders = members(world, Character), column_table(world, Collider)
    m, bodies = world.world_matrices(entities), np.zeros(len(rows), BODY)
    size, centre = (colliders[name][colliders.slots_of(rows)] for name in ("size", "center"))
    size, centre = (
        abs(size) * np.linalg.norm(m[:, :3, :3], axis=2),
        (centre[:, :, None] * m[:, :3, :3]).sum(axis=1),
    )
    bodies["x"], bodies["y"], bodies["z"] = (m[:, 3, :3] + centre - size * (0, 0.5, 0)).T
    bodies["radius"], bodies["height"], bodies["walker"] = size[:, ::2].max(axis=1) / 2, size[:, 1], -1
    bodies["vx"], _, bodies["vz"] = table["velocity"][slots].T
    return entities, bodies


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
