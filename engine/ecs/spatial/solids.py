"""The registry of what is solid. A plugin adds its `Solids`, and every query then meets them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.hierarchy.placement import family_of
from engine.ecs.plugin_loader import RankedList
from engine.ecs.spatial.heightfield import Heightfield
from engine.ecs.world import World
from engine.errors import require
from engine.maths import quat, vec
from engine.maths.quat import Q4
from engine.maths.vec import V3, Array

FAR = 1e9
"""How far a query reaches if it is given no distance."""


@dataclass(frozen=True, eq=False)
class Hit:
    """What a ray, or a swept shape, met first."""

    entity: int
    """The entity that was struck."""
    point: Array
    """Where, in world space."""
    normal: Array
    """The surface's unit normal there."""
    distance: float
    """How many metres the ray or the shape had gone."""


class Ray(NamedTuple):
    """A path through the world."""

    origin: V3
    """Where it starts."""
    direction: V3
    """Its length is 1."""
    distance: float
    """How many metres it reaches. It may be infinite."""


class QueryShape(NamedTuple):
    """A shape that is swept along a ray, or tested for overlaps."""

    kind: Literal["ball", "box", "capsule"]
    """A capsule stands along its own Y."""
    dimensions: tuple[float, ...]
    """A ball's radius; a box's three half sizes; or half of a capsule's straight part, then its radius."""
    rotation: Q4 = quat.IDENTITY
    """How it is turned in the world."""


class QueryFilter(NamedTuple):
    """Which solids count in a query."""

    layers: tuple[int, ...] | None = None
    """The collision layers that count, or None for all."""
    ignored: Collection[int] = ()
    """The entities that don't count."""

    def allows(self, entity: int, layer: int = 0) -> bool:
        """Whether a solid on this entity and layer counts."""
        return entity not in self.ignored and (self.layers is None or layer in self.layers)


@dataclass(frozen=True, eq=False)
class Triangles:
    """The surface of some scenery, in world space."""

    points: Array
    """The corners, of shape (N, 3)."""
    indices: Array
    """Each triangle's three corners, anticlockwise as seen from outside."""
    behind: Array
    """What lies behind each triangle: OPEN, INSIDE or EARTH."""

    OPEN: ClassVar[int] = 0
    """Nothing, as behind a sheet."""
    INSIDE: ClassVar[int] = 1
    """The inside of a closed shape."""
    EARTH: ClassVar[int] = 2
    """The earth under a heightfield."""


class Shell:
    """The surface that a plugin gives to an entity's Collider. Derive from it. It must never change."""

    renews_navigation: ClassVar[bool] = False
    """Whether navigation is baked again when such a surface comes, goes or is replaced."""

    def make_triangles(self) -> Triangles:
        """In the entity's own space. It is called at most once, and only if there is a Collider."""
        raise NotImplementedError

    @cached_property
    def triangles(self) -> Triangles:
        """What `make_triangles` gave. There may be none."""
        return self.make_triangles()


@dataclass(frozen=True, eq=False)
class StillShapes:
    """Solids that stand still, for Scenery. Each is one of a few shapes, with a matrix that places it."""

    shapes: Sequence[str | Triangles | Heightfield]
    """A "box", "sphere", "capsule", "cylinder" or "cone" fills a cube of side 1 around the origin.

    A capsule's ends stay as round as its matrix allows, and those of a "stretched capsule" each take a
    quarter of its height. Triangles are hollow, unless INSIDE lies behind them all. Scenery prepares each
    Triangles and Heightfield once, so give the same object again while it hasn't changed.
    """
    indices: Array
    """Each solid's index in `shapes`, or -1 for none. A change costs least if the rest keep their places."""
    matrices: Array
    """From each solid's space to the world's, of the shape (N, 4, 3): its X, Y and Z axes, and its origin."""


@dataclass(frozen=True, eq=False)
class Clearing:
    """A strip of ground that is kept clear, as a road is. No Scatter puts anything on it."""

    points: Array
    """The line along its middle, in world space, of the shape (N, 3). Only X and Z count."""
    width: float
    """In metres. Its ends are round."""


class Solids:
    """A plugin's solid things. Derive from it, override what you can answer, and give it to `add_solids`.

    With `cast_ray` alone, they are hit by `raycast`, `raycast_many` and `pick`. With `cast_shape` too, they
    stop swept shapes and cameras. By default, each method finds nothing.
    """

    shaped_by: ClassVar[tuple[type, ...]] = ()
    """The plain components that its heightfields, clearings and shells follow from. Naming them is optional.

    `solid_shapes` then asks only after a field of one is assigned, its entity moves, an asset changes, or any
    component comes or goes. So no value in their fields may be edited in place.
    """

    def cast_ray(self, world: World, ray: Ray, only: QueryFilter) -> Hit | None:
        """The first solid along a ray. One that the ray starts in is hit at a distance of 0."""
        return None

    def cast_rays(
        self, world: World, origins: Array, directions: Array, distances: Array, only: QueryFilter
    ) -> tuple[Array, Array, Array]:
        """Each ray's entity, distance and normal. A miss has an infinite distance. Override it for speed."""
        entities = np.zeros(len(origins), np.int64)
        reaches = np.full(len(origins), np.inf)
        normals = np.zeros((len(origins), 3))
        for i, distance in enumerate(distances.tolist()):
            hit = self.cast_ray(world, Ray(vec.of(origins[i]), vec.of(directions[i]), distance), only)
            if hit:
                entities[i] = hit.entity
                reaches[i] = hit.distance
                normals[i] = hit.normal
        return entities, reaches, normals

    def cast_shape(self, world: World, shape: QueryShape, ray: Ray, only: QueryFilter) -> Hit | None:
        """The first solid that a shape meets as its centre moves along a ray."""
        return None

    def cast_camera(self, world: World, ball: QueryShape, ray: Ray, target: int) -> Hit | None:
        """What stops a camera that backs away from `target`. By default, what `cast_shape` meets but that."""
        return self.cast_shape(world, ball, ray, QueryFilter(ignored=family_of(world, target)))

    def cast_drawn(self, world: World, ray: Ray) -> Hit | None:
        """The first surface that the plugin draws without a Mesh. The editor stands things on it."""
        return None

    def overlap(self, world: World, shape: QueryShape, center: V3, only: QueryFilter) -> list[int]:
        """The entities that touch a shape."""
        return []

    def scenery(self, world: World, only: QueryFilter) -> Triangles | None:
        """The solids that stand still, for baking navigation."""
        return None

    def still_shapes(self, world: World) -> StillShapes | None:
        """The solids of Scenery. It is asked often, so give the same object until one changes."""
        return None

    def heightfields(self, world: World) -> Mapping[int, Heightfield]:
        """The entities that are shaped as heightfields, so that a physics plugin can make them solid."""
        return {}

    def reshape_ground(self, world: World, entity: int, heightfield: Heightfield) -> Heightfield:
        """An entity's ground as the plugin alters it, as a road does. Give the same until that changes."""
        return heightfield

    def clearings(self, world: World) -> Sequence[Clearing]:
        """The ground that the plugin keeps clear. Give the same objects until they change."""
        return ()

    def shells(self, world: World) -> Mapping[int, Shell]:
        """The surfaces that the plugin gives to colliders, by entity. Each is the same until it changes."""
        return {}


class _AllSolids(RankedList[Solids]):
    """A world's Solids. The class is their key among its services."""


def add_solids(world: World, solids: Solids) -> None:
    """Have rays, swept shapes, cameras and navigation meet these solids too."""
    require(isinstance(solids, Solids), f"expected an instance of a subclass of Solids, not {solids!r}")
    parts = internals(world)
    parts.services.setdefault(_AllSolids, _AllSolids(parts.plugins)).append(solids)


def solids_of(world: World) -> Sequence[Solids]:
    """The world's Solids, in the order of their plugins, whenever those woke."""
    registered: _AllSolids | None = world._internals.services.get(_AllSolids)
    return registered.items if registered else ()
