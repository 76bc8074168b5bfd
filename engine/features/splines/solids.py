"""Offering roads' beds to terrain, their strips to Scatters, and roads and fences to physics."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from engine import EngineError, Geometry, Hit, World, maths
from engine.kernels import Affine, Array, affine, cached_columns, rows_of, vec
from engine.plugin import (
    Clearing,
    Heightfield,
    Ray,
    Shell,
    Solids,
    Triangles,
    have_colliders,
    merge_geometries,
    world_affine_of,
)

from .components import Fence, Road, Spline
from .derived import clearings_of, laid_fence, laid_road, placed_grounds, spline_of_fence, with_road_beds
from .placed import PlacedCurve, is_invertible, relative_to, transformed

_ROAD_FIRST = 1e-3
"""A ray meets a road so many metres early, since the ground under it is in the very same place."""


class _SolidPart(NamedTuple):
    geometry: Geometry
    matrix: Affine
    """From its Spline's frame to its entity's space."""


class _LaidShell(Shell):
    """The Road and the Fence of one entity."""

    def __init__(self, parts: list[_SolidPart]) -> None:
        self.parts = parts

    def make_triangles(self) -> Triangles:
        placed = [part.geometry.transformed(affine.to_matrix(part.matrix)) for part in self.parts]
        whole = merge_geometries(placed) if placed else Geometry(np.zeros((0, 3)))
        return Triangles(whole.positions, whole.indices, np.full(len(whole.indices), Triangles.OPEN))


class RoadsAndFences(Solids):
    """Queries meet one only if it has a collider, and so through physics."""

    shaped_by = (Spline, Road, Fence)

    def __init__(self) -> None:
        self._shells: dict[int, _LaidShell] = {}

    def reshape_ground(self, world: World, entity: int, heightfield: Heightfield) -> Heightfield:
        return with_road_beds(world, entity, heightfield)

    def clearings(self, world: World) -> Sequence[Clearing]:
        clearings: list[Clearing] = []
        for entity, (road, _) in world.query(Road, Spline):
            clearings += clearings_of(world, entity, road)
        return clearings

    def cast_drawn(self, world: World, ray: Ray) -> Hit | None:
        hits = []
        for entity, (road, _) in world.query(Road, Spline):
            if not road.visible:
                continue
            mesh, placed = laid_road(world, entity, road, placed_grounds(world))
            if mesh.surface:
                corners = transformed(placed.frame, mesh.surface.positions)[mesh.surface.indices]
                if hit := _first_triangle(entity, corners, ray):
                    hits.append(hit)
        for entity, (fence,) in world.query(Fence):
            if fence.visible and (hit := _cast_at_fence(world, entity, fence, ray)):
                hits.append(hit)
        return min(hits, key=lambda hit: hit.distance, default=None)

    def shells(self, world: World) -> Mapping[int, Shell]:
        shells = {}
        for entity, parts in _solid_parts(world).items():
            kept = self._shells.get(entity)
            shells[entity] = kept if kept and kept.parts == parts else _LaidShell(parts)
        self._shells = shells
        return shells


def _cast_at_fence(world: World, entity: int, fence: Fence, ray: Ray) -> Hit | None:
    try:
        spline = spline_of_fence(world, entity, fence)
        if spline is None:
            return None
        laid, placed = laid_fence(world, entity, fence, spline, placed_grounds(world))
    except EngineError:  # It isn't drawn, and drawing has said why.
        return None
    if laid.boxes is None:
        return None
    return _first_triangle(entity, transformed(placed.frame, laid.boxes.positions)[laid.boxes.indices], ray)


def _first_triangle(entity: int, corners: Array, ray: Ray) -> Hit | None:
    """Where a ray first meets the front of a triangle."""
    a, b, c = (corners - ray.origin).transpose(1, 0, 2)
    direction = np.array(ray.direction)
    normals = maths.cross(b - a, c - a)
    is_hit = maths.dot(normals, direction) < 0
    for start, end in ((a, b), (b, c), (c, a)):
        is_hit &= maths.dot(maths.cross(start, end), direction) <= 0
    normals = normals[is_hit]
    distances = maths.dot(a[is_hit], normals) / maths.dot(normals, direction)
    distances[distances < 0] = np.inf
    if not (len(distances) and distances.min() < ray.distance):
        return None
    first = distances.argmin()
    distance = max(float(distances[first]) - _ROAD_FIRST, 0.0)
    return Hit(entity, ray.origin + direction * distance, np.array(vec.direction(normals[first])), distance)


def _solid_parts(world: World) -> dict[int, list[_SolidPart]]:
    roads, fences = cached_columns(world, _solid_roads_and_fences)
    if not (roads or fences):
        return {}
    grounds = placed_grounds(world)
    parts: dict[int, list[_SolidPart]] = {entity: [] for entity in roads + fences}
    for entity in roads:
        if world.has(entity, Spline):
            mesh, placed = laid_road(world, entity, world.get(entity, Road), grounds)
            parts[entity] += _in_own_space(world, entity, placed, mesh)
    for entity in fences:
        fence = world.get(entity, Fence)
        if spline := spline_of_fence(world, entity, fence):
            laid, placed = laid_fence(world, entity, fence, spline, grounds)
            parts[entity] += _in_own_space(world, entity, placed, [laid.solid])
    return parts


def _solid_roads_and_fences(world: World) -> tuple[list[int], list[int]]:
    return _with_colliders(world, Road), _with_colliders(world, Fence)


def _with_colliders(world: World, component: type) -> list[int]:
    entities = [entity for entity, _ in world.query(component)]
    if not entities:
        return []
    return list(compress(entities, have_colliders(world, rows_of(world, np.array(entities))).tolist()))


def _in_own_space(
    world: World, entity: int, placed: PlacedCurve, geometries: Sequence[Geometry | None]
) -> list[_SolidPart]:
    matrix = world_affine_of(world, entity)
    if not (matrix and is_invertible(matrix)):
        return []
    to_entity = relative_to(matrix, placed.frame)
    return [_SolidPart(geometry, to_entity) for geometry in geometries if geometry]
