"""For kernels: where a ray meets a box, a sphere, a capsule, a cylinder or a cone.

In its own space, each fills a cube of side 1 around the origin. Only a capsule is taller.
"""

import math
from typing import NamedTuple

from engine.ecs.scenery.rays import SKIN, RayContact, SceneryRay, no_hit, point_at
from engine.ecs.scenery.records import BOX, CONE, CYLINDER, SPHERE, Record
from engine.maths import vec
from engine.maths.vec import V3

_HALF = 0.5
_CONE_SLOPE_SQUARED = 0.25
"""The square of a cone's radius over its height."""
_PARALLEL = 1e-13
"""A ray runs along a face if it nears it by less than this for each metre that it goes."""
_SEAM = 1e-10
"""One that does so within this many metres is inside, so that none slips between two boxes that touch."""


class _Chord(NamedTuple):
    """The distances between which a whole line is inside a shape. It misses if `enter` is the greater."""

    enter: float
    leave: float
    normal: V3
    """Where it enters."""


def cast_at_convex(solid: Record, ray: SceneryRay) -> RayContact:
    """The ray is in the solid's space."""
    if solid.kind == BOX:
        chord = _shared(_slab(solid, ray, vec.X, _HALF), _slab(solid, ray, vec.Z, _HALF))
        chord = _shared(_slab(solid, ray, vec.Y, _HALF), chord)
    elif solid.kind == SPHERE:
        chord = _ball(ray.origin, ray.direction)
    elif solid.kind == CYLINDER:
        chord = _shared(_slab(solid, ray, vec.Y, _HALF), _tube(ray))
    elif solid.kind == CONE:
        chord = _shared(_slab(solid, ray, vec.Y, _HALF), _endless_cone(ray))
    else:
        chord = _capsule(solid, ray)
    if chord.enter <= chord.leave and chord.leave > ray.start + SKIN:
        return RayContact(max(chord.enter, ray.start), chord.normal)
    return no_hit()


def _nowhere() -> _Chord:
    return _Chord(math.inf, -math.inf, vec.ZERO)


def _everywhere() -> _Chord:
    return _Chord(-math.inf, math.inf, vec.ZERO)


def _shared(first: _Chord, second: _Chord) -> _Chord:
    """The chord of what is inside both shapes."""
    leave = min(first.leave, second.leave)
    if second.enter > first.enter:
        return _Chord(second.enter, leave, second.normal)
    return _Chord(first.enter, leave, first.normal)


def _joined(first: _Chord, second: _Chord) -> _Chord:
    """The chord of two parts of one convex shape."""
    if first.enter > first.leave:
        return second
    leave = max(first.leave, second.leave)
    if second.enter < first.enter:
        return _Chord(second.enter, leave, second.normal)
    return _Chord(first.enter, leave, first.normal)


def _slab(solid: Record, ray: SceneryRay, axis: V3, half_width: float) -> _Chord:
    """What lies between two planes that cross one of the axes."""
    position = vec.dot(ray.origin, axis)
    speed = vec.dot(ray.direction, axis)
    units_in_a_metre = 0.0
    for row in range(3):
        units_in_a_metre += abs(vec.dot(vec.load(solid.to_local, row), axis))
    if abs(speed) <= _PARALLEL * units_in_a_metre:
        return _everywhere() if abs(position) <= half_width + _SEAM * units_in_a_metre else _nowhere()
    far_side = math.copysign(half_width, speed)
    return _Chord((-far_side - position) / speed, (far_side - position) / speed, axis)


def _ball(origin: V3, direction: V3) -> _Chord:
    """It works from the line's nearest point to the centre, which keeps its precision from far away."""
    speed_squared = vec.dot(direction, direction)
    if speed_squared == 0.0:
        return _everywhere() if vec.dot(origin, origin) <= _HALF * _HALF else _nowhere()
    middle = -vec.dot(origin, direction) / speed_squared
    nearest = vec.add(origin, vec.scale(direction, middle))
    room = _HALF * _HALF - vec.dot(nearest, nearest)
    if room < 0.0:
        return _nowhere()
    half_chord = math.sqrt(room / speed_squared)
    return _Chord(
        middle - half_chord, middle + half_chord, vec.sub(nearest, vec.scale(direction, half_chord))
    )


def _tube(ray: SceneryRay) -> _Chord:
    """An endless cylinder along Y."""
    return _ball((ray.origin[0], 0.0, ray.origin[2]), (ray.direction[0], 0.0, ray.direction[2]))


def _capsule(solid: Record, ray: SceneryRay) -> _Chord:
    to_end = (0.0, solid.half_straight, 0.0)
    chord = _shared(_slab(solid, ray, vec.Y, solid.half_straight), _tube(ray))
    chord = _joined(chord, _ball(vec.sub(ray.origin, to_end), ray.direction))
    return _joined(chord, _ball(vec.add(ray.origin, to_end), ray.direction))


def _endless_cone(ray: SceneryRay) -> _Chord:
    """The cone that goes down from the tip. A line that misses it may get a chord above the tip instead."""
    middle = -vec.dot(ray.origin, ray.direction) / vec.dot(ray.direction, ray.direction)
    from_tip = vec.sub(point_at(ray, middle), (0.0, _HALF, 0.0))

    # At the distance `middle + t`, the line is inside if a t² + 2 b t + c is at most 0.
    a = vec.dot(ray.direction, _cone_normal(ray.direction))
    b = vec.dot(ray.direction, _cone_normal(from_tip))
    c = vec.dot(from_tip, _cone_normal(from_tip))
    discriminant = b * b - a * c
    if a >= 0.0 and discriminant <= 0.0:
        return _nowhere()
    q = -(b + math.copysign(math.sqrt(max(discriminant, 0.0)), b))
    one_root = q / a
    other_root = c / q if discriminant > 0.0 else one_root
    enter = min(one_root, other_root)
    leave = max(one_root, other_root)
    if a < 0.0:  # The line is steeper than the side, so it stays inside all the way down.
        if ray.direction[1] > 0.0:
            return _Chord(-math.inf, middle + enter, vec.ZERO)
        enter = leave
        leave = math.inf
    normal = _cone_normal(vec.add(from_tip, vec.scale(ray.direction, enter)))
    return _Chord(middle + enter, middle + leave, normal)


def _cone_normal(from_tip: V3) -> V3:
    return from_tip[0], -_CONE_SLOPE_SQUARED * from_tip[1], from_tip[2]
