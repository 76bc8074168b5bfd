"""The curve through some points, measured in metres along it.

It is a centripetal Catmull-Rom spline, which has no cusp or loop however unevenly the points lie. Its slopes
are limited as in a monotone spline, so that between two points it is never higher or lower than both.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.kernels import V3, Array, FloatRows, Floats, kernel, vec

STEPS = 16
"""Each cubic is measured in so many steps."""
_SAME_POINT = 1e-6
"""A point that is within so many metres of the one before it is left out."""
_GAUSS_NODE = math.sqrt(0.6)
_NEWTON_ROUNDS = 3
_BISECTIONS = 32
_AHEAD = (0.0, 0.0, -1.0)


class Curve(NamedTuple):
    """A chain of cubics."""

    coefficients: FloatRows
    """Four rows for each cubic, which multiply 1, t, t² and t³."""
    distances: Floats
    """The metres to the start of each step, and then to the end."""
    closed: bool
    length: float


def curve_through(points: Array, closed: bool) -> Curve:
    """With fewer than two distinct points, it stays in one place."""
    points = _distinct(points, closed)
    if len(points) < 2:
        coefficients = np.zeros((4, 3))
        coefficients[: len(points)] = points
        return Curve(coefficients, np.zeros(STEPS + 1), closed, 0.0)

    if closed:
        points = np.vstack([points, points[:1]])
    chords = np.diff(points, axis=0)
    spans = np.sqrt(_lengths(chords))[:, None]
    tangents = _tangents(chords / spans, spans, closed)
    leaving = tangents[:-1] * spans
    arriving = tangents[1:] * spans
    squares = 3 * chords - 2 * leaving - arriving
    cubes = leaving + arriving - 2 * chords
    coefficients = np.stack([points[:-1], leaving, squares, cubes], axis=1).reshape(-1, 3)
    distances = np.zeros(len(chords) * STEPS + 1)
    _measure(coefficients, distances)
    return Curve(coefficients, distances, closed, float(distances[-1]))


def _lengths(vectors: Array) -> Array:
    x, y, z = vectors.T
    lengths: Array = np.sqrt(x * x + y * y + z * z)
    return lengths


def _distinct(points: Array, closed: bool) -> Array:
    if len(points) < 2:
        return points
    kept: Array = points[np.append(True, _lengths(np.diff(points, axis=0)) > _SAME_POINT)]
    if closed and len(kept) > 1 and vec.distance(kept[0], kept[-1]) <= _SAME_POINT:
        return kept[:-1]
    return kept


def _tangents(slopes: Array, spans: Array, closed: bool) -> Array:
    """The tangent at each point, from the slopes of the chords on its two sides."""
    count = len(slopes)
    before = np.append(count - 1 if closed else 0, np.arange(count))
    after = np.append(np.arange(count), 0 if closed else count - 1)
    weighted = slopes[before] * spans[after] + slopes[after] * spans[before]
    tangents: Array = weighted / (spans[before] + spans[after])

    rise_before = slopes[before, 1]
    rise_after = slopes[after, 1]
    steepest = np.where(rise_before * rise_after > 0, 3 * np.minimum(abs(rise_before), abs(rise_after)), 0)
    tangents[:, 1] = tangents[:, 1].clip(-steepest, steepest)
    return tangents


def sample(curve: Curve, metres: Array) -> tuple[Array, Array]:
    """The points and the unit directions at a row of distances."""
    points = np.empty((len(metres), 3))
    directions = np.empty((len(metres), 3))
    _sample(curve, np.ascontiguousarray(metres, float), points, directions)
    return points, directions


# One cubic


def _position(coefficients: FloatRows, cubic: int, t: float) -> V3:
    value = vec.load(coefficients, 4 * cubic + 3)
    for power in range(2, -1, -1):
        value = vec.add(vec.scale(value, t), vec.load(coefficients, 4 * cubic + power))
    return value


def _velocity(coefficients: FloatRows, cubic: int, t: float) -> V3:
    from_cube = vec.scale(vec.load(coefficients, 4 * cubic + 3), 3 * t * t)
    from_square = vec.scale(vec.load(coefficients, 4 * cubic + 2), 2 * t)
    return vec.add(vec.add(from_cube, from_square), vec.load(coefficients, 4 * cubic + 1))


def _arc_length(coefficients: FloatRows, cubic: int, start: float, end: float) -> float:
    """By Gauss-Legendre quadrature with three nodes."""
    half = (end - start) / 2
    middle = start + half
    early = vec.length(_velocity(coefficients, cubic, middle - half * _GAUSS_NODE))
    central = vec.length(_velocity(coefficients, cubic, middle))
    late = vec.length(_velocity(coefficients, cubic, middle + half * _GAUSS_NODE))
    return half * (5 * early + 8 * central + 5 * late) / 9


@kernel
def _measure(coefficients: FloatRows, distances: Floats) -> None:
    for step in range(len(distances) - 1):
        start = (step % STEPS) / STEPS
        length = _arc_length(coefficients, step // STEPS, start, start + 1 / STEPS)
        distances[step + 1] = distances[step] + length


# By distance


def wrapped(metres: float, length: float) -> float:
    """The same place on a loop, from 0 to its length."""
    return metres - math.floor(metres / length) * length if length > 0 else 0.0


def _step_at(curve: Curve, metres: float) -> int:
    """The step that holds a distance from 0 to the curve's length."""
    low = 0
    high = len(curve.distances) - 1
    while high - low > 1:
        middle = (low + high) >> 1
        if curve.distances[middle] <= metres:
            low = middle
        else:
            high = middle
    return low


def place_at(curve: Curve, metres: float) -> tuple[V3, V3]:
    """The point and the unit direction so far along. A closed curve repeats, and an open one has ends."""
    coefficients = curve.coefficients
    if curve.length == 0:
        return vec.load(coefficients, 0), _AHEAD
    metres = wrapped(metres, curve.length) if curve.closed else min(max(metres, 0.0), curve.length)
    step = _step_at(curve, metres)
    cubic = step // STEPS
    start = (step % STEPS) / STEPS
    end = start + 1 / STEPS
    remaining = metres - curve.distances[step]
    t = start + remaining / max(curve.distances[step + 1] - curve.distances[step], 1e-300) / STEPS
    for _ in range(_NEWTON_ROUNDS):
        speed = vec.length(_velocity(coefficients, cubic, t))
        if speed > 0:
            t = min(max(t - (_arc_length(coefficients, cubic, start, t) - remaining) / speed, start), end)

    point = _position(coefficients, cubic, t)
    velocity = _velocity(coefficients, cubic, t)
    if vec.length(velocity) < _SAME_POINT * _SAME_POINT:  # It doubles back on itself here.
        velocity = vec.sub(_position(coefficients, cubic, 1.0), _position(coefficients, cubic, 0.0))
    return point, vec.normalize(velocity)


def right_of(direction: V3) -> V3:
    """The level unit vector to the right of a direction."""
    level = math.sqrt(direction[0] * direction[0] + direction[2] * direction[2])
    return (-direction[2] / level, 0.0, direction[0] / level) if level > _SAME_POINT else vec.X


@kernel
def _sample(curve: Curve, metres: Floats, points: FloatRows, directions: FloatRows) -> None:
    for index in range(len(metres)):
        point, direction = place_at(curve, metres[index])
        vec.store(points, index, point)
        vec.store(directions, index, direction)


# The nearest point


def nearest(curve: Curve, point: V3, first: float, last: float) -> float:
    """The metres of the nearest place from `first` to `last`.

    It is the end of a step, or within one where the curve turns from coming nearer to going away.
    """
    if curve.length == 0:
        return first
    lap_start = first - wrapped(first, curve.length) if curve.closed else 0.0
    step = _step_at(curve, first - lap_start)
    place, direction = place_at(curve, first)
    least = vec.length(vec.sub(point, place))
    best = first
    start = first
    while start < last:
        was_nearing = vec.dot(vec.sub(point, place), direction) > 0
        end = lap_start + curve.distances[step + 1]
        if end > last:
            end = last
            place, direction = place_at(curve, last)
        else:
            t = (step % STEPS + 1) / STEPS
            place = _position(curve.coefficients, step // STEPS, t)
            direction = _velocity(curve.coefficients, step // STEPS, t)

        metres = end
        distance = vec.length(vec.sub(point, place))
        is_nearing = vec.dot(vec.sub(point, place), direction) > 0
        if was_nearing and not is_nearing and distance - (end - start) < least:
            metres = _refined(curve, point, start, end)
            distance = vec.length(vec.sub(point, place_at(curve, metres)[0]))
        if distance < least:
            least = distance
            best = metres

        start = end
        step += 1
        if step == len(curve.distances) - 1:
            step = 0
            lap_start += curve.length
    return best


def _refined(curve: Curve, point: V3, low: float, high: float) -> float:
    """Where the curve stops getting nearer to the point."""
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        place, direction = place_at(curve, middle)
        if vec.dot(vec.sub(point, place), direction) > 0:
            low = middle
        else:
            high = middle
    return low
