"""Upright capsules that queries meet, though Rapier knows nothing of them. Agents are such."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Floats, Ints, Longs
from engine.ecs.base_world import column_table
from engine.ecs.hierarchy.ancestors import Poses, poses_of, world_affine
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.world import World
from engine.maths import linear, vec
from engine.maths.vec import V3, Array
from engine.plugin import service


class Capsules(NamedTuple):
    """Each stands on its entity's origin."""

    entities: Longs
    rows: Ints
    radius: Floats
    height: Floats
    layer: Longs


class CapsuleSources(list[Callable[[World], Capsules | None]]):
    """A service."""


def capsules_in(
    world: World, layers: Sequence[int] | None, skipped: Callable[[], Collection[int]]
) -> tuple[Array, Array]:
    """Their entities; and for each, its lower end's centre, its radius, and how far the upper is above."""
    entities, shapes = np.zeros(0, np.int64), np.zeros((0, 5))
    for own in filter(None, (source(world) for source in service(world, CapsuleSources))):
        counts, made = ~np.isin(own.entities, [*skipped()]), np.empty((len(own.rows), 5))
        counts &= layers is None or np.isin(own.layer, layers)
        _stand(own, poses_of(column_table(world, Transform)), made)
        entities, shapes = np.append(entities, own.entities[counts]), np.concatenate([shapes, made[counts]])
    return entities, shapes


def touching(shapes: Array, centre: V3, radius: float) -> Array:
    offsets = np.subtract(centre, shapes[:, :3])
    offsets[:, 1] -= offsets[:, 1].clip(0, shapes[:, 4])
    return np.linalg.norm(offsets, axis=1) <= shapes[:, 3] + radius  # type: ignore[no-any-return]


def along(shapes: Array, start: V3, way: V3, distance: float, radius: float) -> Array:
    """Which of them a ball may touch on its way. It errs toward yes."""
    half_heights = shapes[:, 4] / 2
    offsets = shapes[:, :3] + np.outer(half_heights, vec.Y) - start
    offsets -= np.outer((linear.matmul(offsets, way)).clip(0, distance), way)
    return np.linalg.norm(offsets, axis=1) <= shapes[:, 3] + half_heights + radius  # type: ignore[no-any-return]


def as_colliders(entities: Array, shapes: Array) -> Any:
    """A Rapier world of these capsules alone, for a question about any shape."""
    import rapier3d as rp

    space = rp.PhysicsWorld((0.0, 0.0, 0.0))
    for entity, (x, y, z, radius, rise) in zip(entities.tolist(), shapes.tolist(), strict=True):
        capsule = rp.SharedShape.capsule((x, y, z), (x, y + rise, z), radius)
        space.add_collider(rp.Collider.new(capsule).user_data(entity))
    space.update_query_pipeline()
    return space


@kernel
def _stand(own: Capsules, poses: Poses, out: FloatRows) -> None:
    for i, row in enumerate(own.rows):
        feet = world_affine(poses, row)[3] if poses.parent[row] else vec.load(poses.position, row)
        vec.store(out, i, vec.add(feet, (0.0, own.radius[i], 0.0)))
        out[i, 3], out[i, 4] = own.radius[i], max(own.height[i] - 2 * own.radius[i], 0.0)


def _enters(start: V3, way: V3, radius: float) -> float:
    """How many `way`s take a point to a ball around the origin. Infinity if none do."""
    a, b, c = vec.dot(way, way), vec.dot(start, way), vec.dot(start, start) - radius * radius
    return 0.0 if c <= 0 else (-b - math.sqrt(b * b - a * c)) / a if b < 0 and b * b >= a * c else math.inf


@kernel
def strike(
    entities: Longs,
    shapes: FloatRows,
    starts: FloatRows,
    ways: FloatRows,
    ball: float,
    limits: Floats,
    found: FloatRows,
) -> None:
    """Each row of `found` is an entity, a distance and a normal. Put in any capsule that is nearer."""
    for r in range(len(starts)):
        way = vec.load(ways, r)
        for i in range(len(entities)):
            start, radius, tall = (
                vec.sub(vec.load(starts, r), vec.load(shapes, i)),
                shapes[i, 3] + ball,
                shapes[i, 4],
            )
            reach = _enters((start[0], 0.0, start[2]), (way[0], 0.0, way[2]), radius)
            if reach < found[r, 1] and not 0 <= start[1] + way[1] * reach <= tall:
                reach = min(
                    _enters(start, way, radius), _enters(vec.sub(start, (0.0, tall, 0.0)), way, radius)
                )
            if reach < found[r, 1] and reach <= limits[r]:
                x, y, z = vec.add(start, vec.scale(way, reach))
                found[r, 0], found[r, 1] = entities[i], reach
                found[r, 2], found[r, 3], found[r, 4] = (
                    vec.normalize((x, y - min(max(y, 0.0), tall), z)) if reach else vec.scale(way, -1.0)
                )
