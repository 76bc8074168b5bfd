"""A Spline's curve as it stands in the world, and the questions that a game asks of it.

A curve is made in its *frame*, which has its entity's position and rotation but the world's metres. So only
an edit or a new scale makes it again, and a moving parent doesn't.
"""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from engine import EngineError, World
from engine.kernels import V3, Affine, Array, FloatRows, Floats, affine, kernel, vec
from engine.plugin import describe, not_compiled, require, service, world_affine_of

from .components import Spline
from .curve import Curve, curve_through, nearest, place_at, sample

_FloatOrArray: TypeAlias = Any
"""It depends on the shape of an argument, which no static type can say."""
_DIGITS = 9
"""Relative matrices are rounded to so many, so that moving two things together changes nothing."""
_FLAT = 1e-12
"""A matrix whose determinant is nearer to 0 than this has no inverse."""
_FURTHEST = 1e9
"""Further along than this, the steps of a short curve would be lost in rounding."""
_REMEDY = "give the entity a FollowSpline, or keep an array of the Spline's points in a resource"


@dataclass(frozen=True, eq=False)
class PlacedCurve:
    """A Spline as it is now. It is the same object until the Spline is edited or moved."""

    curve: Curve
    """In the frame. It is the same object until the Spline is edited or scaled."""
    frame: Affine
    """From the frame to the world."""
    matrix: Affine
    """The entity's world matrix."""
    stretch: Affine
    """From the entity's space to the frame."""
    points: object
    """The Spline's own."""

    @property
    def shape(self) -> object:
        """Equal shapes have equal curves."""
        return self.points, self.curve.closed, self.stretch


class _PlacedCurves(dict[int, PlacedCurve]):
    """A service that holds each Spline's latest, by entity."""


def forget_curves(world: World, entities: Array) -> None:
    cache = service(world, _PlacedCurves)
    for entity in entities.tolist():
        cache.pop(entity, None)


def placed_curve(world: World, entity: int) -> PlacedCurve:
    spline = world.get(entity, Spline)
    matrix = world_affine_of(world, entity) or affine.IDENTITY
    cache = service(world, _PlacedCurves)
    cached = cache.get(entity)
    is_same_spline = False
    if cached and cached.curve.closed == spline.closed:
        is_same_spline = cached.points is spline.points or cached.points == spline.points
        if cached.points is spline.points and cached.matrix == matrix:
            return cached

    if not affine.is_finite(matrix):
        raise EngineError(f"the Spline of {describe(world, entity)} has a pose that is not finite")
    frame = affine.compose(matrix[3], affine.rotation(matrix), (1.0, 1.0, 1.0))
    stretch = relative_to(frame, matrix)
    if cached and is_same_spline and cached.stretch == stretch:
        curve = cached.curve
    else:
        curve = curve_through(transformed(stretch, np.reshape(spline.points, (-1, 3))), spline.closed)
    cache[entity] = PlacedCurve(curve, frame, matrix, stretch, spline.points)
    return cache[entity]


def is_invertible(matrix: Affine) -> bool:
    return _FLAT < abs(affine.determinant(matrix)) < math.inf


def relative_to(space: Affine, matrix: Affine) -> Affine:
    """A world matrix as seen from another, without the noise in its last bits."""
    x, y, z = (_rounded(affine.inverse_transform_vector(space, axis)) for axis in matrix[:3])
    return x, y, z, _rounded(affine.inverse_transform_point(space, matrix[3]))


def _rounded(vector: V3) -> V3:
    x, y, z = (round(number, _DIGITS) + 0.0 for number in vector)  # The sum turns -0.0 into 0.0.
    return x, y, z


def inverted(matrix: Affine) -> Affine:
    x, y, z = (affine.inverse_transform_vector(matrix, axis) for axis in affine.IDENTITY[:3])
    return x, y, z, affine.inverse_transform_point(matrix, vec.ZERO)


def transformed(matrix: Affine, points: Array) -> Array:
    """A copy of an array of points, taken through a matrix."""
    moved = np.array(points, float, order="C")
    _transform(matrix, moved.reshape(-1, 3))
    return moved


@kernel
def _transform(matrix: Affine, points: FloatRows) -> None:
    for index in range(len(points)):
        vec.store(points, index, affine.transform_point(matrix, vec.load(points, index)))


# Questions


@not_compiled(_REMEDY)
def spline_length(world: World, entity: int) -> float:
    """The length of an entity's Spline, in the world's metres."""
    return placed_curve(world, entity).curve.length


@not_compiled(_REMEDY)
def spline_point(world: World, entity: int, metres: ArrayLike) -> Array:
    """The world position so many metres along an entity's Spline. An array of distances gives many.

    A closed Spline goes round again, and an open one stops at its ends.
    """
    placed = placed_curve(world, entity)
    if isinstance(metres, float) and math.isfinite(metres):  # One place is far quicker without arrays.
        return np.array(_point_in_world(placed.curve, placed.frame, metres))
    distances = _finite(metres, "metres must be finite numbers")
    points, _ = sample(placed.curve, distances.ravel())
    return transformed(placed.frame, points).reshape(*distances.shape, 3)


@kernel
def _point_in_world(curve: Curve, frame: Affine, metres: float) -> tuple[float, float, float]:
    return affine.transform_point(frame, place_at(curve, metres)[0])


@not_compiled(_REMEDY)
def spline_direction(world: World, entity: int, metres: ArrayLike) -> Array:
    """As `spline_point`, but the unit vector in which the Spline runs there."""
    placed = placed_curve(world, entity)
    distances = _finite(metres, "metres must be finite numbers")
    _, directions = sample(placed.curve, distances.ravel())
    return transformed((*placed.frame[:3], vec.ZERO), directions).reshape(*distances.shape, 3)


@not_compiled(_REMEDY)
def spline_nearest(
    world: World, entity: int, point: ArrayLike, *, between: tuple[float, float] | None = None
) -> _FloatOrArray:
    """How many metres along an entity's Spline it comes nearest to a world position, or to each of an array.

    `between` limits the answer to a stretch. On a closed Spline that may run past the end or start below 0,
    and so does the answer, which lets a race count laps and ignore short cuts.
    """
    placed = placed_curve(world, entity)
    curve = placed.curve
    first, last = _stretch_to_search(curve, between)
    if isinstance(point, np.ndarray) and point.shape == (3,):  # One point is far quicker without arrays.
        x, y, z = point.tolist()
        if math.isfinite(x + y + z):
            return _nearest_to_one(curve, placed.frame, (float(x), float(y), float(z)), first, last)
    points = _finite(point, "a point needs 3 finite numbers")
    require(points.shape[-1:] == (3,), "a point needs 3 finite numbers")
    metres = np.empty(points.shape[:-1])
    _nearest_to_each(curve, placed.frame, np.array(points).reshape(-1, 3), first, last, metres.reshape(-1))
    return metres if metres.ndim else float(metres)


@kernel
def _nearest_to_one(curve: Curve, frame: Affine, point: V3, first: float, last: float) -> float:
    return nearest(curve, affine.inverse_transform_point(frame, point), first, last)


@kernel
def _nearest_to_each(
    curve: Curve, frame: Affine, points: FloatRows, first: float, last: float, metres: Floats
) -> None:
    for index in range(len(points)):
        point = affine.inverse_transform_point(frame, vec.load(points, index))
        metres[index] = nearest(curve, point, first, last)


def _stretch_to_search(curve: Curve, between: tuple[float, float] | None) -> tuple[float, float]:
    if between is None:
        return 0.0, curve.length
    try:
        first, last = map(float, between)
    except (TypeError, ValueError):
        first = last = math.nan
    if not -_FURTHEST < first <= last < _FURTHEST:
        raise EngineError(f"between needs two finite numbers of metres, the smaller first, not {between!r}")
    if curve.closed:
        return first, min(last, first + curve.length)
    return min(max(first, 0.0), curve.length), min(max(last, 0.0), curve.length)


def _finite(values: ArrayLike, message: str) -> Array:
    try:
        numbers = np.asarray(values, float)
    except (TypeError, ValueError):
        raise EngineError(f"{message}, not {values!r}") from None
    if not np.isfinite(numbers).all():
        raise EngineError(f"{message}, not {values!r}")
    return numbers
