"""Rays, swept shapes and overlaps. Each sees every edit that Rapier has been told of."""

from collections.abc import Callable
from itertools import repeat
from typing import TypeAlias

import numpy as np
import rapier3d as rp

from engine.kernels import V3, Array

from .objects import RapierObjects
from .shapes import Shape
from .values import Pose, RayHit, ShapeHit

Filter: TypeAlias = rp.QueryFilter
"""Which colliders a query meets. It is good until the colliders that it was made from change."""

_SOLID = rp.QueryFilterFlags.EXCLUDE_SENSORS
_SOLID_AND_NOT_DYNAMIC = _SOLID | rp.QueryFilterFlags.EXCLUDE_DYNAMIC


class RapierQueries:
    """A direction need not be of length 1. Distances count in its lengths."""

    def __init__(self, objects: RapierObjects) -> None:
        self._objects = objects
        self._colliders = objects.collider_set
        self._pipeline = objects.pipeline

    def refresh(self) -> None:
        """Do now what the next query would have to."""
        self._pipeline()

    # Filters

    def filter(
        self,
        *,
        met_by: int = 0,
        without_body: int = 0,
        without_collider: int = 0,
        sensors: bool = False,
        dynamic: bool = True,
        accepts: Callable[[int], bool] | None = None,
    ) -> Filter:
        """The solid colliders, with or without the sensors and the dynamic ones.

        `met_by` is a collider, and leaves out those that its layers pass through. `accepts` is asked about
        each of the others that the query comes near, which is slow.
        """
        objects = self._objects
        flags = None
        if not sensors:
            flags = _SOLID if dynamic else _SOLID_AND_NOT_DYNAMIC
        return rp.QueryFilter(
            flags,
            objects.collider(met_by).collision_groups if met_by else None,
            exclude_collider=objects.collider_handles[without_collider] if without_collider else None,
            exclude_rigid_body=objects.body_handles[without_body] if without_body else None,
            predicate=(lambda _, collider: accepts(collider.user_data)) if accepts else None,
        )

    # Rays

    def cast_ray(self, origin: V3, direction: V3, distance: float, only: Filter) -> RayHit | None:
        """One that starts inside a collider hits it at 0, with no normal."""
        result = self._pipeline().cast_ray_and_get_normal(rp.Ray(origin, direction), distance, True, only)
        if result is None:
            return None
        handle, hit = result
        return RayHit(self._colliders[handle].user_data, hit.toi, hit.normal.to_tuple())

    def ray_distance(self, origin: V3, direction: V3, limit: float, only: Filter) -> tuple[int, float] | None:
        """As `cast_ray`, giving only the collider and the distance."""
        result = self._pipeline().cast_ray(rp.Ray(origin, direction), limit, True, only)
        if result is None:
            return None
        handle, distance = result
        return self._colliders[handle].user_data, distance

    def cast_rays(self, origins: Array, directions: Array, distances: Array, only: Filter) -> Array:
        """A row for each ray: its collider, its distance and its normal. A miss has 0, infinity and zeros."""
        results = np.tile((0.0, np.inf, 0.0, 0.0, 0.0), (len(origins), 1))
        colliders = self._colliders
        cast = self._pipeline().cast_ray_and_get_normal
        rays = map(rp.Ray, map(tuple, origins.tolist()), map(tuple, directions.tolist()))
        for i, result in enumerate(map(cast, rays, distances.tolist(), repeat(True), repeat(only))):
            if result:
                handle, hit = result
                results[i] = colliders[handle].user_data, hit.toi, *hit.normal.to_tuple()
        return results

    # Swept shapes

    def cast_shape(
        self, shape: Shape, start: Pose, direction: V3, distance: float, only: Filter, *, stop_if_stuck: bool
    ) -> ShapeHit | None:
        """Without `stop_if_stuck`, a shape that starts in a collider and moves out of it doesn't hit it."""
        options = rp.ShapeCastOptions(distance, 0.0, stop_if_stuck)
        result = self._pipeline().cast_shape(rp.Isometry3(*start), direction, shape, options, only)
        return as_shape_hit(self._colliders, *result) if result else None

    def cast_collider(self, entity: int, offset: V3, step: V3, only: Filter) -> ShapeHit | None:
        """Sweep a collider's own shape by `step`, from `offset` beyond where it is."""
        collider = self._objects.collider(entity)
        start = rp.Isometry3(offset) * self._objects.pose_of(collider)
        options = rp.ShapeCastOptions(1.0, stop_at_penetration=False)
        result = self._pipeline().cast_shape(start, step, collider.shape, options, only)
        return as_shape_hit(self._colliders, *result) if result else None

    # What is near

    def overlap(self, shape: Shape, pose: Pose, only: Filter) -> list[int]:
        handles: list[rp.ColliderHandle] = []
        self._pipeline().intersect_shape(rp.Isometry3(*pose), shape, handles.append, only)
        return [self._colliders[handle].user_data for handle in handles]

    def scenery_near(self, entity: int) -> list[int]:
        """The scenery whose bounding boxes may touch that of this collider. It is among them itself."""
        handles: list[rp.ColliderHandle] = []
        bounds = self._objects.collider(entity).compute_aabb()
        self._pipeline().intersect_aabb_conservative(bounds, handles.append, rp.QueryFilter.only_fixed())
        return [self._colliders[handle].user_data for handle in handles]

    def nearest_point(self, point: V3, distance: float, only: Filter) -> tuple[int, V3] | None:
        """The nearest collider within `distance`, and its point that is nearest."""
        result = self._pipeline().project_point(point, True, only, distance)
        if result is None:
            return None
        handle, nearest = result
        return self._colliders[handle].user_data, nearest.point.to_tuple()


def as_shape_hit(colliders: rp.ColliderSet, handle: rp.ColliderHandle, hit: rp.ShapeCastHit) -> ShapeHit:
    collider = colliders[handle].user_data
    return ShapeHit(collider, hit.time_of_impact, hit.witness1.to_tuple(), hit.normal1.to_tuple())
