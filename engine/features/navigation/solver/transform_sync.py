"""Reading agents' Transforms as a tick begins, and writing them as it ends."""

import math

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Ints, Longs
from engine.ecs.hierarchy.ancestors import Poses, world_affine
from engine.features.navigation.solver.ground import put, triple
from engine.features.navigation.solver.path_following import LOOKS
from engine.features.navigation.solver.planning import THERE, Agents, Walkers
from engine.maths import affine, quat, vec


@kernel
def gather(rows: Ints, slots: Ints, entities: Longs, own: Agents, poses: Poses, walkers: Walkers) -> int:
    """Returns -1, or the index of an agent with a number that makes no sense."""
    for i, row in enumerate(rows):
        walker, s = walkers[i], slots[i]
        place = world_affine(poses, row)[3] if poses.parent[row] else vec.load(poses.position, row)
        put(walker.place, place)
        put(walker.wish, vec.load(own.destination, s))
        walker.slot, walker.row, walker.turn, walker.bulk = s, row, entities[i] % LOOKS, 0.0
        total = (
            vec.length(place)
            + own.speed[s]
            + own.radius[s]
            + own.acceleration[s]
            + vec.length(vec.load(own.velocity, s))
        )
        if not (total < 1e9 and min(own.speed[s], own.radius[s], own.acceleration[s]) >= 0):
            return i
    return -1


@kernel
def place_walkers(walkers: Walkers, own: Agents, poses: Poses, dt: float) -> None:
    """Write each one's position, and turn it toward its velocity."""
    for i in range(len(walkers)):
        s, row, place = walkers[i].slot, walkers[i].row, triple(walkers[i].place)
        way = own.velocity[s, 0], 0.0, own.velocity[s, 2]
        pace = vec.length(way)
        if poses.parent[row]:
            above = world_affine(poses, poses.parent[row])
            place, way = (
                affine.inverse_transform_point(above, place),
                affine.inverse_transform_vector(above, way),
            )
        vec.store(poses.position, row, place)
        if own.turn_speed[s] > 0 and pace > 0.1 * own.speed[s] and own.stage[s] != THERE:
            turn, length = quat.load(poses.rotation, row), math.sqrt(way[0] * way[0] + way[2] * way[2])
            # The half angle to the way from -Z, with no trigonometry.
            goal = (
                quat.normalize((0.0, -way[0], 0.0, length - way[2]))
                if length - way[2] > 1e-9 * length
                else (0.0, 1.0, 0.0, 0.0)
            )
            sign = 1.0 if quat.dot(turn, goal) >= 0 else -1.0
            gap = math.sqrt(max(2 - 2 * sign * quat.dot(turn, goal), 1e-30))
            share = min(own.turn_speed[s] * min(pace / own.speed[s], 1.0) * dt / (2 * gap), 1.0)
            blend = (
                turn[0] * (1 - share),
                turn[1] * (1 - share) + sign * goal[1] * share,
                turn[2] * (1 - share),
                turn[3] * (1 - share) + sign * goal[3] * share,
            )
            quat.store(poses.rotation, row, quat.normalize(blend))
