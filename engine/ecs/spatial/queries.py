"""Asking what is along a ray or within a shape, of every plugin's solids. Sensors count only in overlaps.

The last plugin is asked first. Each of the others is asked only as far as the nearest hit so far.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.compiler.runtime import not_compiled
from engine.ecs.hierarchy.placement import family_of
from engine.ecs.reflect.kinds import SCALE, Quat, Scale
from engine.ecs.spatial.heightfield import Heightfield
from engine.ecs.spatial.layers import layer_set
from engine.ecs.spatial.solids import (
    FAR,
    Clearing,
    Hit,
    QueryFilter,
    QueryShape,
    Ray,
    Shell,
    Triangles,
    solids_of,
)
from engine.ecs.world import World
from engine.errors import require
from engine.maths import quat, vec
from engine.maths.vec import V3, Array, Vector

_EVERYTHING = QueryFilter()

_USE_SCENERY = (
    "take a parameter `scenery: Scenery`, and use scenery.raycast(origin, direction, distance) "
    "or scenery.is_clear(a, b)"
)
_USE_OTHERS = "take a parameter `others: Others[TheComponent]`, and loop over others.within(point, radius)"


@dataclass(frozen=True, eq=False)
class Hits:
    """A Hit for each ray, as arrays. A miss has the entity 0, an infinite distance, and zeros."""

    entity: Array
    """The entity that each ray struck."""
    point: Array
    """Where, in world space, with the shape (N, 3)."""
    normal: Array
    """The surface's unit normal there, with the shape (N, 3)."""
    distance: Array
    """How many metres each ray had gone."""


@not_compiled(_USE_SCENERY)
def raycast(
    world: World,
    origin: Vector,
    direction: Vector,
    distance: float = FAR,
    *,
    layers: Sequence[int] | None = None,
    ignore: int | None = None,
) -> Hit | None:
    """The first solid collider along a ray, on one of `layers`, other than `ignore` and its descendants."""
    ray = _ray(origin, direction, distance)
    only = _filter(world, layers, ignore)
    nearest = None
    for solids in reversed(solids_of(world)):
        hit = solids.cast_ray(world, _as_far_as(nearest, ray), only)
        nearest = _nearer(nearest, hit)
    return nearest


@not_compiled(_USE_SCENERY)
def raycast_many(
    world: World,
    origins: ArrayLike,
    directions: ArrayLike,
    distance: ArrayLike = FAR,
    *,
    layers: Sequence[int] | None = None,
    ignore: int | None = None,
) -> Hits:
    """As `raycast`, for many rays. Each of the first three is one for all, or one for each ray."""
    starts, unit_directions, limits = _many_rays(origins, directions, distance)
    only = _filter(world, layers, ignore)
    entities = np.zeros(len(starts), np.int64)
    distances = np.full(len(starts), np.inf)
    normals = np.zeros((len(starts), 3))
    for solids in reversed(solids_of(world)):
        new_entities, new_distances, new_normals = solids.cast_rays(
            world, starts, unit_directions, limits, only
        )
        is_nearer = new_distances < distances
        np.copyto(entities, new_entities, where=is_nearer)
        np.copyto(distances, new_distances, where=is_nearer)
        np.copyto(normals, new_normals, where=is_nearer[:, None])
    has_hit = entities[:, None] != 0
    reaches = distances[:, None]
    points = (starts + unit_directions * np.where(has_hit, reaches, 0)) * has_hit
    # A ray that starts inside a solid meets no surface, so its normal points back along it.
    return Hits(entities, points, np.where(reaches == 0, -unit_directions, normals), distances)


@not_compiled(_USE_SCENERY)
def sphere_cast(
    world: World,
    origin: Vector,
    direction: Vector,
    distance: float = FAR,
    *,
    radius: float,
    layers: Sequence[int] | None = None,
    ignore: int | None = None,
) -> Hit | None:
    """As `raycast`, for a moving ball. The hit's distance is how far the ball's centre got."""
    return _sweep(world, _ball(radius), _ray(origin, direction, distance), _filter(world, layers, ignore))


@not_compiled(_USE_SCENERY)
def box_cast(
    world: World,
    origin: Vector,
    direction: Vector,
    distance: float = FAR,
    *,
    size: Scale,
    rotation: Quat = quat.IDENTITY,
    layers: Sequence[int] | None = None,
    ignore: int | None = None,
) -> Hit | None:
    """As `sphere_cast`, for a box."""
    box = _box(size, rotation)
    return _sweep(world, box, _ray(origin, direction, distance), _filter(world, layers, ignore))


@not_compiled(_USE_SCENERY)
def capsule_cast(
    world: World,
    origin: Vector,
    direction: Vector,
    distance: float = FAR,
    *,
    radius: float,
    height: float,
    rotation: Quat = quat.IDENTITY,
    layers: Sequence[int] | None = None,
    ignore: int | None = None,
) -> Hit | None:
    """As `sphere_cast`, for a capsule that stands `height` tall."""
    require(0 < 2 * radius <= height, f"a capsule of radius {radius} can't be {height} tall")
    capsule = QueryShape("capsule", (height / 2 - radius, radius), quat.of(rotation))
    return _sweep(world, capsule, _ray(origin, direction, distance), _filter(world, layers, ignore))


@not_compiled(_USE_OTHERS)
def overlap_sphere(
    world: World,
    center: Vector,
    radius: float,
    *,
    layers: Sequence[int] | None = None,
    ignore: int | None = None,
) -> list[int]:
    """The entities whose colliders or sensors touch a ball, in id order."""
    return _overlap(world, _ball(radius), vec.of(center, "center"), _filter(world, layers, ignore))


@not_compiled(_USE_OTHERS)
def overlap_box(
    world: World,
    center: Vector,
    size: Scale,
    rotation: Quat = quat.IDENTITY,
    *,
    layers: Sequence[int] | None = None,
    ignore: int | None = None,
) -> list[int]:
    """As `overlap_sphere`, for a box."""
    return _overlap(world, _box(size, rotation), vec.of(center, "center"), _filter(world, layers, ignore))


def first_seen(world: World, origin: V3, direction: V3) -> Hit | None:
    """As `raycast`, but past the solids that the origin is inside, which an eye there doesn't see."""
    ray = Ray(origin, direction, FAR)
    nearest = None
    for solids in reversed(solids_of(world)):
        enclosing: set[int] = set()
        hit = solids.cast_ray(world, ray, _EVERYTHING)
        while hit and hit.distance == 0 and hit.entity not in enclosing:
            enclosing.add(hit.entity)
            hit = solids.cast_ray(world, ray, QueryFilter(ignored=enclosing))
        nearest = _nearer(nearest, hit)
    return nearest


def clear_distance(world: World, origin: V3, arm: V3, radius: float, target: int) -> float:
    """How far a camera of this radius can go from `origin` along `arm`, past the body of its target."""
    ball = QueryShape("ball", (radius,))
    direction = vec.normalize(arm)
    distance = vec.length(arm)
    for solids in reversed(solids_of(world)):
        hit = solids.cast_camera(world, ball, Ray(origin, direction, distance), target)
        if hit:
            distance = hit.distance
    return distance


def scenery_triangles(world: World, only: QueryFilter) -> Triangles:
    """All the solids that stand still, as one surface with float32 points."""
    points = [np.zeros((0, 3), np.float32)]
    indices = [np.zeros((0, 3), np.int32)]
    behind = [np.zeros(0, np.uint8)]
    for solids in solids_of(world):
        triangles = solids.scenery(world, only)
        if triangles:
            first_point = sum(map(len, points))
            points.append(np.asarray(triangles.points, np.float32))
            indices.append(np.asarray(triangles.indices, np.int32) + np.int32(first_point))
            behind.append(np.asarray(triangles.behind, np.uint8))
    return Triangles(np.concatenate(points), np.concatenate(indices), np.concatenate(behind))


def all_heightfields(world: World) -> dict[int, Heightfield]:
    """Every plugin's heightfields, by entity. Each is the same object until that ground changes."""
    heightfields: dict[int, Heightfield] = {}
    for solids in solids_of(world):
        heightfields.update(solids.heightfields(world))
    return heightfields


def reshaped_ground(world: World, entity: int, heightfield: Heightfield) -> Heightfield:
    """For the owner of a heightfield: what every plugin's `reshape_ground` makes of it."""
    for solids in solids_of(world):
        heightfield = solids.reshape_ground(world, entity, heightfield)
    return heightfield


def all_clearings(world: World) -> list[Clearing]:
    """Every plugin's clearings. Each is the same object until it changes."""
    return [clearing for solids in solids_of(world) for clearing in solids.clearings(world)]


def all_shells(world: World) -> dict[int, Shell]:
    """Every plugin's shells, by entity. Each is the same object until that shape changes."""
    shells: dict[int, Shell] = {}
    for solids in solids_of(world):
        shells.update(solids.shells(world))
    return shells


def _ray(origin: Vector, direction: Vector, distance: float) -> Ray:
    return Ray(vec.of(origin, "origin"), vec.direction(direction, "direction"), distance)


def _many_rays(origins: ArrayLike, directions: ArrayLike, distance: ArrayLike) -> tuple[Array, Array, Array]:
    """Check the arguments of `raycast_many`. Returns an origin, a unit direction and a limit for each ray."""
    try:
        starts, vectors, limits = np.broadcast_arrays(
            np.atleast_2d(np.asarray(origins, float)),
            np.asarray(directions, float),
            np.asarray(distance, float)[..., None],
        )
        shapes_fit = starts.shape[1:] == (3,) and np.shape(origins)[-1:] == np.shape(directions)[-1:]
    except (ValueError, TypeError):
        shapes_fit = False
    require(shapes_fit, "origins and directions need the shape (N, 3) or (3,), and distance (N,) or none")
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    are_sound = np.isfinite(starts + lengths).all() and lengths.all()
    require(are_sound, "rays must be finite, and have a direction")
    return starts.copy(), np.ascontiguousarray(vectors / lengths), limits[:, 0].copy()


def _filter(world: World, layers: Sequence[int] | None, ignore: int | None) -> QueryFilter:
    if layers is None and not ignore:
        return _EVERYTHING
    checked_layers = None if layers is None else layer_set(layers)
    ignored = frozenset(family_of(world, ignore) if ignore else ())
    return QueryFilter(checked_layers, ignored)


def _ball(radius: float) -> QueryShape:
    require(radius > 0, f"radius must be above 0, not {radius}")
    return QueryShape("ball", (radius,))


def _box(size: Scale, rotation: Quat) -> QueryShape:
    sides = SCALE.check(size)
    require(min(sides) > 0, f"size must be above 0, not {size}")
    return QueryShape("box", vec.scale(sides, 0.5), quat.of(rotation))


def _as_far_as(hit: Hit | None, ray: Ray) -> Ray:
    if hit and hit.distance < ray.distance:
        return Ray(ray.origin, ray.direction, hit.distance)
    return ray


def _nearer(first: Hit | None, second: Hit | None) -> Hit | None:
    """The first wins a tie."""
    if first is None or (second is not None and second.distance < first.distance):
        return second
    return first


def _sweep(world: World, shape: QueryShape, ray: Ray, only: QueryFilter) -> Hit | None:
    nearest = None
    for solids in reversed(solids_of(world)):
        hit = solids.cast_shape(world, shape, _as_far_as(nearest, ray), only)
        if shape.kind == "ball":
            nearest = _nearer(nearest, hit)
        elif hit:
            # A box or a capsule breaks ties the other way. Recordings depend on which entity is hit.
            nearest = hit
    return nearest


def _overlap(world: World, shape: QueryShape, center: V3, only: QueryFilter) -> list[int]:
    entities: set[int] = set()
    for solids in solids_of(world):
        entities.update(solids.overlap(world, shape, center, only))
    return sorted(entities)
