"""Answering the rays, swept shapes and overlaps of the game and of other features."""

import numpy as np

from engine import Hit
from engine.kernels import V3, Array, vec
from engine.plugin import FAR, QueryFilter, QueryShape, Ray

from . import float32
from .adapter import Filter, Pose, Shape, shapes
from .scene import RapierScene
from .terrain_edges import distance_to_edge, distances_to_edge, terrain_placements

_SAME_HIT = 0.01
"""A second ray looks only this many metres short of the first one's hit, so as not to find that again."""


class GameQueries:
    """Sensors count only in overlaps."""

    def __init__(self, scene: RapierScene) -> None:
        self._scene = scene
        self._queries = scene.queries
        self._colliders = scene.colliders
        self._all_solids = scene.queries.filter()

    def cast_ray(self, ray: Ray, only: QueryFilter) -> Hit | None:
        origin, direction, distance = ray
        distance = min(distance, FAR)
        rapier_filter = self._filter(only)
        hit = self._queries.cast_ray(origin, direction, distance, rapier_filter)
        for terrain in terrain_placements(self._scene):
            edge = distance_to_edge(terrain, origin, direction)
            rest = (hit.distance - _SAME_HIT if hit else distance) - edge
            if rest > 0:
                start = vec.add(origin, vec.scale(direction, edge))
                if nearer := self._queries.cast_ray(start, direction, rest, rapier_filter):
                    hit = nearer._replace(distance=edge + nearer.distance)
        if hit is None:
            return None
        # From inside a collider, there is no surface to take a normal from.
        normal = hit.normal if hit.distance else vec.scale(direction, -1.0)
        point = vec.add(origin, vec.scale(direction, hit.distance))
        return Hit(hit.collider, np.array(point), np.array(normal), hit.distance)

    def cast_rays(
        self, origins: Array, directions: Array, distances: Array, only: QueryFilter
    ) -> tuple[Array, Array, Array]:
        distances = distances.clip(max=FAR)
        rapier_filter = self._filter(only)
        hits = self._queries.cast_rays(origins, directions, distances, rapier_filter)
        for terrain in terrain_placements(self._scene):
            edges = distances_to_edge(terrain, origins, directions)
            rests = np.where(hits[:, 0], hits[:, 1] - _SAME_HIT, distances) - edges
            (again,) = (rests > 0).nonzero()
            starts = origins[again] + directions[again] * edges[again, None]
            nearer = self._queries.cast_rays(starts, directions[again], rests[again], rapier_filter)
            nearer[:, 1] += edges[again]
            has_hit = nearer[:, 0] != 0
            hits[again[has_hit]] = nearer[has_hit]
        return hits[:, 0].astype(np.int64), hits[:, 1], hits[:, 2:]

    def sweep(self, shape: QueryShape, ray: Ray, only: QueryFilter, *, stop_if_stuck: bool) -> Hit | None:
        """Without `stop_if_stuck`, a shape that starts in a collider and moves out of it doesn't hit it."""
        origin, direction, distance = ray
        start = Pose(origin, shape.rotation)
        hit = self._queries.cast_shape(
            _build(shape),
            start,
            direction,
            min(distance, FAR),
            self._filter(only),
            stop_if_stuck=stop_if_stuck,
        )
        if hit is None:
            return None
        point = hit.point
        normal = hit.normal
        if not 0.99 < vec.length(normal) < 1.01:  # from deep inside, there is no surface
            point = float32.rounded(origin)
            normal = vec.scale(direction, -1.0)
        return Hit(hit.collider, np.array(point), np.array(normal), hit.distance)

    def overlap(self, shape: QueryShape, center: V3, only: QueryFilter) -> list[int]:
        return self._queries.overlap(
            _build(shape), Pose(center, shape.rotation), self._filter(only, sensors=True)
        )

    def _filter(self, only: QueryFilter, *, sensors: bool = False) -> Filter:
        """Rapier's form of a filter. It calls Python only to choose layers, or to leave out several."""
        layers, ignored = only
        if layers is None and not (ignored or sensors):
            return self._all_solids
        if layers is None:
            left_out = [entity for entity in ignored if entity in self._colliders.entities]
            if len(left_out) <= 1:
                return self._queries.filter(sensors=sensors, without_collider=left_out[0] if left_out else 0)

        def is_wanted(collider: int) -> bool:
            return collider not in ignored and (layers is None or self._colliders.layer(collider) in layers)

        return self._queries.filter(sensors=sensors, accepts=is_wanted)


def _build(shape: QueryShape) -> Shape:
    match shape.kind:
        case "ball":
            return shapes.ball(*shape.dimensions)
        case "box":
            return shapes.box(*shape.dimensions)
        case "capsule":
            return shapes.capsule(*shape.dimensions)
