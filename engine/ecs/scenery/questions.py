"""Answering Scenery's questions. Each becomes one ray, so that one search serves them all."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.compiler.runtime import address_of, kernel
from engine.compiler.runtime.arrays import FloatPointer, FloatRows, Floats, IntPointer, Ints
from engine.ecs.scenery.box_tree import STACK_SIZE, box_ray, push_children
from engine.ecs.scenery.convex import cast_at_convex
from engine.ecs.scenery.grids import cast_at_grid, level_height, level_normal
from engine.ecs.scenery.meshes import cast_at_mesh
from engine.ecs.scenery.rays import SKIN, RayContact, SceneryRay, in_space_of, no_hit, upward_normal
from engine.ecs.scenery.records import (
    ABSENT,
    HOLLOW_MESH,
    GridPointer,
    NodePointer,
    Record,
    SceneryArrays,
    SinglePointer,
    SolidPointer,
    TrianglePointer,
)
from engine.errors import EngineError
from engine.maths import vec
from engine.maths.vec import V3, Array, FloatOrArray

HEIGHT = 0
NORMAL = 1
RAYCAST = 2
IS_CLEAR = 3
SURFACE = 4

_DOWN = (0.0, -1.0, 0.0)
_GRAZE = 1e-8
"""A ray is moved up by at most this many metres, so that one which runs along the ground doesn't hit it."""

# For `is_clear`, in metres.
_FOOT_ROOM = 1e-4
"""The line is raised by this, which is more than the error in a point that physics put on a floor."""
_END_ROOM = 1e-3
"""This much of each end is left out, so that a point on a wall can be seen."""
_ON_TERRAIN = 0.1
"""A point that is no farther than this above or below a Terrain stands on it."""
_HIGHEST_EYE = 0.4
_EYE_SLOPE = 0.05
"""Such a point looks from above the ground by this share of the line's length, up to `_HIGHEST_EYE`."""

# A row of arguments is two vectors and a distance.
_FIRST = slice(0, 3)
_SECOND = slice(3, 6)
_DISTANCE = 6
ARGUMENT_COUNT = 7

_UNEQUAL_LENGTHS = "give Scenery one value for all, or arrays of the same length"


class PackedScenery:
    """The scenery at one moment. Its methods are those of Scenery."""

    def __init__(self, arrays: SceneryArrays, *, has_solids: bool) -> None:
        self.arrays = arrays
        is_one_grid = arrays.grid_count == 1 and not has_solids
        self.is_one_level_grid = int(is_one_grid and arrays.grids[0]["is_level"])
        """1 if a height is just a `level_height`, which a compiled system then works out with no call."""

    @cached_property
    def answer_address(self) -> int:
        """Where compiled code finds `answer_one`."""
        return address_of(answer_one)

    def height(self, point: ArrayLike) -> FloatOrArray:
        heights = self._ask(HEIGHT, _ground_points(point), vec.ZERO, 0.0)[..., 0]
        return heights.copy() if heights.ndim else float(heights)

    def normal(self, point: ArrayLike) -> Array:
        return self._ask(NORMAL, _ground_points(point), vec.ZERO, 0.0)

    def raycast(self, origin: ArrayLike, direction: ArrayLike, distance: ArrayLike) -> FloatOrArray:
        origins = _vectors(origin, "origin")
        directions = _vectors(direction, "direction")
        distances = self._ask(RAYCAST, origins, directions, _numbers(distance, "distance"))[..., 0]
        return distances.copy() if distances.ndim else float(distances)

    def surface(
        self, origin: ArrayLike, direction: ArrayLike, distance: ArrayLike
    ) -> tuple[FloatOrArray, Array]:
        origins = _vectors(origin, "origin")
        directions = _vectors(direction, "direction")
        limits = _numbers(distance, "distance")
        if not origins.shape == directions.shape == (*limits.shape, 3):
            try:
                origins, directions, limits = np.broadcast_arrays(origins, directions, limits[..., None])
            except ValueError:
                raise EngineError(_UNEQUAL_LENGTHS) from None
            limits = limits[..., 0]
        distances = np.empty(limits.shape)
        normals = np.empty(origins.shape)
        rays = _ManyRays(_as_rows(origins), _as_rows(directions), np.array(limits, float, order="C").ravel())
        stack = np.empty(STACK_SIZE, np.int32)
        _find_surfaces(self.arrays, rays, stack, distances.reshape(-1), normals.reshape(-1, 3))
        return distances if distances.ndim else float(distances), normals

    def is_clear(self, a: ArrayLike, b: ArrayLike) -> FloatOrArray:
        are_clear = self._ask(IS_CLEAR, _vectors(a, "a"), _vectors(b, "b"), 0.0)[..., 0] != 0
        return are_clear if are_clear.ndim else bool(are_clear)

    def _ask(self, question: int, first: Array, second: Array | V3, distance: Array | float) -> Array:
        """Three numbers for each question. Only a normal uses more than the first."""
        try:
            shape = np.broadcast(first[..., 0], np.asarray(second)[..., 0], distance).shape
        except ValueError:
            raise EngineError(_UNEQUAL_LENGTHS) from None
        arguments = np.empty((*shape, ARGUMENT_COUNT))
        arguments[..., _FIRST] = first
        arguments[..., _SECOND] = second
        arguments[..., _DISTANCE] = distance
        answers = np.empty((*shape, 3))
        stack = np.empty(STACK_SIZE, np.int32)
        _answer_many(
            self.arrays, question, arguments.reshape(-1, ARGUMENT_COUNT), stack, answers.reshape(-1, 3)
        )
        return answers


def _numbers(value: ArrayLike, name: str) -> Array:
    try:
        numbers = np.asarray(value)
        if numbers.dtype.kind in "biuf":
            return numbers
    except ValueError:
        pass  # Its rows differ in length.
    raise EngineError(f"Scenery needs numbers for `{name}`, not {value!r}")


def _vectors(value: ArrayLike, name: str) -> Array:
    vectors = _numbers(value, name)
    if vectors.shape[-1:] != (3,):
        raise EngineError(f"Scenery needs three numbers for `{name}`, or rows of three, not {value!r}")
    return vectors


def _ground_points(value: ArrayLike) -> Array:
    """Nothing reads a point's y, so (x, z) is taken as (x, x, z)."""
    points = _numbers(value, "point")
    return points[..., [0, 0, 1]] if points.shape[-1:] == (2,) else _vectors(points, "point")


def _as_rows(vectors: Array) -> Array:
    return np.ascontiguousarray(vectors, float).reshape(-1, 3)


class _ManyRays(NamedTuple):
    origins: FloatRows
    directions: FloatRows
    distances: Floats


@kernel
def _find_surfaces(
    arrays: SceneryArrays, rays: _ManyRays, stack: Ints, distances: Floats, normals: FloatRows
) -> None:
    for i in range(len(distances)):
        origin = vec.load(rays.origins, i)
        direction = vec.load(rays.directions, i)
        if direction == _DOWN and math.isfinite(origin[0] + origin[1] + origin[2]):  # It needs no preparing.
            probe = _SceneryProbe(SceneryRay(origin, _DOWN, 0.0), rays.distances[i])
        else:
            probe = _along_ray(origin, direction, rays.distances[i])
        hit = _first_hit(arrays, SURFACE, probe, stack) if probe.end >= 0.0 else no_hit()
        distances[i] = 0.0 if hit.distance < SKIN else hit.distance
        vec.store(normals, i, hit.normal if hit.distance < math.inf else (math.nan, math.nan, math.nan))


@kernel
def _answer_many(
    arrays: SceneryArrays, question: int, arguments: FloatRows, stack: Ints, answers: FloatRows
) -> None:
    for index in range(len(arguments)):
        row = arguments[index]
        answer = _answer(arrays, question, (row[0], row[1], row[2]), (row[3], row[4], row[5]), row[6], stack)
        vec.store(answers, index, answer)


@kernel
def answer_one(
    grids: GridPointer,
    heights: SinglePointer,
    ranges: SinglePointer,
    solids: SolidPointer,
    nodes: NodePointer,
    mesh_nodes: NodePointer,
    triangles: TrianglePointer,
    grid_count: int,
    recent_root: int,
    question: int,
    stack: IntPointer,
    numbers: FloatPointer,
) -> float:
    """Compiled systems call this, so it takes the SceneryArrays one by one.

    `numbers` holds a row of arguments, and gets the answer in its first three. The first is returned too.
    """
    arrays = SceneryArrays(
        grids, heights, ranges, solids, nodes, mesh_nodes, triangles, grid_count, recent_root
    )
    first = (numbers[0], numbers[1], numbers[2])
    second = (numbers[3], numbers[4], numbers[5])
    answer = _answer(arrays, question, first, second, numbers[_DISTANCE], stack)
    numbers[0], numbers[1], numbers[2] = answer
    return answer[0]


class _SceneryProbe(NamedTuple):
    """The ray that answers a question."""

    ray: SceneryRay
    end: float
    """The greatest distance. It is NaN if the question makes no sense."""


def _answer(arrays: SceneryArrays, question: int, first: V3, second: V3, distance: float, stack: Array) -> V3:
    if question == RAYCAST:
        probe = _along_ray(first, second, distance)
    elif question == IS_CLEAR:
        probe = _between(arrays, first, second)
    else:
        probe = _plumb_line(first[0], first[2])
    hit = _first_hit(arrays, question, probe, stack) if probe.end >= 0.0 else no_hit()
    has_hit = hit.distance < math.inf

    if question == RAYCAST:
        return 0.0 if hit.distance < SKIN else hit.distance, 0.0, 0.0
    if question == IS_CLEAR:
        return 0.0 if has_hit or math.isnan(probe.end) else 1.0, 0.0, 0.0
    if not has_hit:
        return math.nan, math.nan, math.nan
    return hit.normal if question == NORMAL else (0.0 - hit.distance, 0.0, 0.0)


def _plumb_line(x: float, z: float) -> _SceneryProbe:
    """The whole of a vertical line. A distance along it is minus a height."""
    ray = SceneryRay((x, 0.0, z), _DOWN, -math.inf)
    return _SceneryProbe(ray, math.inf if math.isfinite(x + z) else math.nan)


def _along_ray(origin: V3, direction: V3, distance: float) -> _SceneryProbe:
    length = vec.length(direction)
    unit = (direction[0] / length, direction[1] / length, direction[2] / length)
    # Moving it only across itself leaves the distance exact to a surface that it meets squarely.
    upward = vec.sub(vec.Y, vec.scale(unit, unit[1]))
    ray = SceneryRay(vec.add(origin, vec.scale(upward, _GRAZE)), unit, 0.0)
    is_sound = length > 0.0 and math.isfinite(length + origin[0] + origin[1] + origin[2])
    return _SceneryProbe(ray, distance if is_sound else math.nan)


def _between(arrays: SceneryArrays, a: V3, b: V3) -> _SceneryProbe:
    if _is_before(b, a):  # Rounding must not let one see the other without being seen.
        a, b = b, a
    eye_height = min(_EYE_SLOPE * vec.distance(a, b), _HIGHEST_EYE)
    a = _eye_at(arrays, a, eye_height)
    offset = vec.sub(_eye_at(arrays, b, eye_height), a)
    length = vec.length(offset)
    direction = vec.scale(offset, 1.0 / length)
    ray = SceneryRay(vec.add(a, vec.scale(direction, _END_ROOM)), direction, 0.0)
    return _SceneryProbe(ray, length - 2 * _END_ROOM if math.isfinite(length) else math.nan)


def _eye_at(arrays: SceneryArrays, point: V3, eye_height: float) -> V3:
    x, y, z = point
    eye = y
    for index in range(arrays.grid_count):
        grid = arrays.grids[index]
        if grid.is_level:
            ground = level_height(grid, arrays.heights, x, z)
            if abs(y - ground) <= _ON_TERRAIN:
                eye = max(eye, ground + eye_height)
    return x, eye + _FOOT_ROOM, z


def _is_before(a: V3, b: V3) -> bool:
    """An order of vectors: by y, then by x, and then by z."""
    if a[1] != b[1]:
        return a[1] < b[1]
    return a[0] < b[0] if a[0] != b[0] else a[2] < b[2]


def _first_hit(arrays: SceneryArrays, question: int, probe: _SceneryProbe, stack: Array) -> RayContact:
    """For IS_CLEAR, any hit will do. Only for NORMAL and SURFACE does it have a normal."""
    ray, end = probe
    nearest = no_hit()
    through_boxes = box_ray(ray)
    stack[0] = 0
    stack[1] = arrays.recent_root
    depth = 2 if arrays.recent_root else 1
    while depth:
        depth -= 1
        child = stack[depth]
        if child >= 0:
            depth = push_children(
                arrays.nodes[child], through_boxes, min(end, nearest.distance), stack, depth
            )
            continue
        solid = arrays.solids[~child]
        if solid.kind == ABSENT:
            continue
        local_ray = in_space_of(solid, ray)
        if solid.kind >= HOLLOW_MESH:
            hit = cast_at_mesh(arrays, solid, local_ray, min(end, nearest.distance), stack[depth:])
        else:
            hit = cast_at_convex(solid, local_ray)
        if hit.distance <= end:
            nearest = _nearer(nearest, hit, solid, question)
            if question == IS_CLEAR:
                return nearest

    # The grids come last, so that a walk goes no farther than the nearest solid.
    end = min(end, nearest.distance)
    for index in range(arrays.grid_count):
        grid = arrays.grids[index]
        if question <= NORMAL and grid.is_level:
            hit = _look_down(grid, arrays.heights, ray.origin, question)
        elif question == SURFACE and grid.is_level and ray.direction == _DOWN:
            hit = _look_down(grid, arrays.heights, ray.origin, NORMAL)
            below = ray.origin[1] + hit.distance
            hit = RayContact(below, hit.normal) if below >= 0.0 else no_hit()
        else:
            hit = cast_at_grid(arrays, grid, in_space_of(grid, ray), end)
        if hit.distance <= end:
            nearest = _nearer(nearest, hit, grid, question)
    return nearest


def _look_down(grid: Record, heights: Array, point: V3, question: int) -> RayContact:
    height = level_height(grid, heights, point[0], point[2])
    if math.isnan(height):
        return no_hit()
    normal = level_normal(grid, heights, point[0], point[2]) if question == NORMAL else vec.ZERO
    return RayContact(-height, normal)


def _nearer(nearest: RayContact, hit: RayContact, placed: Record, question: int) -> RayContact:
    """`hit` has its normal in the space of `placed`. The flatter of two equally near surfaces wins."""
    if hit.distance > nearest.distance or hit.distance == math.inf:
        return nearest
    normal = upward_normal(placed, hit.normal) if question in (NORMAL, SURFACE) else vec.ZERO
    if hit.distance < nearest.distance or _is_before(nearest.normal, normal):
        return RayContact(hit.distance, normal)
    return nearest
