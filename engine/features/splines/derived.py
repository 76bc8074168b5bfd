"""What follows from Roads and Fences. It is worked out when it is asked for, and nothing stores it.

Each result is kept with the values that it came from, so an edit, a reload and a restore are all noticed
alike. Those values are relative to the Spline's frame, so that moving a whole level changes none of them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from engine import EngineError, Geometry, World
from engine.kernels import Affine, Array, vec
from engine.plugin import (
    Clearing,
    Heightfield,
    all_heightfields,
    describe,
    resolve_model,
    service,
    world_affine_of,
)

from .components import Fence, Road, Spline
from .fence_copies import FenceShape, fence_copies, solid_copies, wooden_fence
from .ground import Ground
from .levelling import Bed, levelled
from .placed import PlacedCurve, is_invertible, placed_curve, relative_to, transformed
from .road_mesh import RoadMesh, RoadShape, road_mesh
from .stretches import sections_of, stretches_of

T = TypeVar("T")
_CLEARING_STEP = 2.0
"""The metres between the points of a Clearing."""


class Memo(Generic[T]):
    """The latest value for each entity, and the key that it was made for."""

    def __init__(self) -> None:
        self._kept: dict[int, tuple[object, T]] = {}

    def get(self, entity: int, key: object, make: Callable[[], T]) -> T:
        kept = self._kept.get(entity)
        if kept is None or kept[0] != key:
            kept = key, make()
            self._kept[entity] = kept
        return kept[1]

    def keep_living(self, world: World) -> None:
        """Drop the values of entities that have gone."""
        self._kept = {entity: kept for entity, kept in self._kept.items() if world.exists(entity)}


@dataclass(eq=False)
class LaidFence:
    """The copies of one Fence."""

    shape: FenceShape
    matrices: Array
    """In its Spline's frame."""

    @cached_property
    def solid(self) -> Geometry | None:
        return solid_copies(self.shape, self.matrices)

    @cached_property
    def boxes(self) -> Geometry | None:
        """One around each copy, for a click to hit."""
        return solid_copies(self.shape._replace(stretch=True), self.matrices)


class _Memos:
    """A service. Of each pair, the first goes by world matrices, which are quick to compare."""

    def __init__(self) -> None:
        self.placed_beds: Memo[Heightfield] = Memo()
        self.beds: Memo[Heightfield] = Memo()
        self.placed_roads: Memo[RoadMesh] = Memo()
        self.roads: Memo[RoadMesh] = Memo()
        self.placed_fences: Memo[LaidFence] = Memo()
        self.fences: Memo[LaidFence] = Memo()
        self.clearings: Memo[list[Clearing]] = Memo()


def forget_roads_and_fences(world: World, entities: Array) -> None:
    """Those that are going now are dropped next time, since a replaced component may not differ."""
    for memo in vars(service(world, _Memos)).values():
        memo.keep_living(world)


def placed_grounds(world: World) -> list[tuple[Heightfield, Affine]]:
    """Each heightfield, with the roads' beds in it, and its world matrix."""
    grounds = []
    for entity, heightfield in all_heightfields(world).items():
        matrix = world_affine_of(world, entity)
        if matrix and is_invertible(matrix):
            grounds.append((heightfield, matrix))
    return grounds


def _in_frame(placed: PlacedCurve, grounds: Sequence[tuple[Heightfield, Affine]]) -> list[Ground]:
    return [Ground(heightfield, relative_to(placed.frame, matrix)) for heightfield, matrix in grounds]


def with_road_beds(world: World, terrain: int, heightfield: Heightfield) -> Heightfield:
    """The ground of an entity, as the Roads level it."""
    roads = [
        (placed_curve(world, entity), (road.width, road.shoulder, road.max_fill, road.gaps))
        for entity, (road, _) in world.query(Road, Spline)
        if road.ground == "level"
    ]
    matrix = world_affine_of(world, terrain) if roads else None
    if matrix is None:
        return heightfield
    memos = service(world, _Memos)

    def place() -> Heightfield:
        if not is_invertible(matrix):
            return heightfield
        relative = [(placed, relative_to(placed.frame, matrix), Bed(*bed)) for placed, bed in roads]
        key = heightfield, [(placed.shape, to_frame, bed) for placed, to_frame, bed in relative]
        beds = [(placed.curve, to_frame, bed) for placed, to_frame, bed in relative]
        return memos.beds.get(terrain, key, lambda: levelled(heightfield, beds))

    return memos.placed_beds.get(terrain, (heightfield, matrix, roads), place)


def laid_road(
    world: World, entity: int, road: Road, grounds: Sequence[tuple[Heightfield, Affine]]
) -> tuple[RoadMesh, PlacedCurve]:
    placed = placed_curve(world, entity)
    shape = RoadShape(road.width, road.tile, road.ground, road.gaps)
    under = () if road.ground == "ignore" else grounds
    memos = service(world, _Memos)

    def place() -> RoadMesh:
        relative = _in_frame(placed, under)
        key = placed.shape, shape, relative
        return memos.roads.get(entity, key, lambda: road_mesh(placed.curve, shape, relative))

    return memos.placed_roads.get(entity, (placed, shape, under), place), placed


def clearings_of(world: World, entity: int, road: Road) -> list[Clearing]:
    placed = placed_curve(world, entity)

    def make() -> list[Clearing]:
        stretches = stretches_of(placed.curve, road.gaps)
        lines = [sections_of(placed.curve, stretch, _CLEARING_STEP).points for stretch in stretches]
        return [Clearing(transformed(placed.frame, line), road.width) for line in lines]

    return service(world, _Memos).clearings.get(entity, (placed, road.width, road.gaps), make)


def spline_of_fence(world: World, entity: int, fence: Fence) -> int | None:
    """The entity whose Spline a Fence runs along, or None if that has gone."""
    spline = fence.spline or entity
    if not world.exists(spline):
        return None
    if world.has(spline, Spline):
        return spline
    name = describe(world, entity)
    if fence.spline:
        raise EngineError(f"the Fence of {name} names {describe(world, spline)}, which has no Spline")
    raise EngineError(f"the Fence of {name} needs a Spline on that entity, or another's name in `spline`")


def laid_fence(
    world: World, entity: int, fence: Fence, spline: int, grounds: Sequence[tuple[Heightfield, Affine]]
) -> tuple[LaidFence, PlacedCurve]:
    placed = placed_curve(world, spline)
    under = grounds if fence.on_ground else ()
    memos = service(world, _Memos)

    def place() -> LaidFence:
        relative = _in_frame(placed, under)
        key = placed.shape, shape, relative
        return memos.fences.get(
            entity, key, lambda: LaidFence(shape, fence_copies(placed.curve, shape, relative))
        )

    try:
        shape = FenceShape(
            model=resolve_model(fence.model or wooden_fence()),
            spacing=fence.spacing,
            side=fence.side,
            lift=fence.lift,
            stretch=fence.stretch or fence.model is None,
            scale=vec.of(fence.scale),
            yaw=fence.yaw,
            gaps=fence.gaps,
            crosses_bridges=world.has(spline, Road) and world.get(spline, Road).ground != "follow",
        )
        return memos.placed_fences.get(entity, (placed, shape, under), place), placed
    except EngineError as error:
        raise EngineError(f"the Fence of {describe(world, entity)}: {error}") from None
