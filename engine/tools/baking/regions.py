"""The convex piece of empty space around each probe, which is all that it lights.

Planes are chosen, one at a time, that shut out most of what its rays met while taking least of the space.
A wall gets its own plane, however thin it is. Lengths are in cells, from the probe's place in the grid.
"""

import math
from typing import NamedTuple

from engine.assets.probe_grid import NORMAL_STEPS, OFFSET_STEPS, PLANE_BIAS, PLANES
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, FloatStacks
from engine.maths import vec
from engine.maths.vec import V3, Array
from engine.tools.baking.tracing import ProbeRays
from engine.tools.baking.triangles import TriangleTree, normal_facing, ray_direction

REACH = 1.2
"""A probe lights points up to a cell away along each axis. What lies a little farther is heeded too."""
_TOLERANCE = 0.03
"""A plane shuts out what is this near its inside, and is then moved in to do so exactly."""
_CANDIDATES = 12
_WIDEST = (PLANE_BIAS - 1) / OFFSET_STEPS
_LEAST_ALIGNMENT = 0.3

# The columns of the scratch array, which has a row for each ray.
_DIRECTION = 0
_FREE = 3
"""How far it goes before it meets something, leaves the probe's reach, or passes a plane."""
_HIT = 4
"""The distance to what it met, while that is in reach and no plane shuts it out. Otherwise it is 0."""
SCRATCH_WIDTH = 5


class _Plane(NamedTuple):
    """What is inside has `dot(normal, point - probe) < distance`."""

    normal: V3
    distance: float


@kernel
def fit_regions(
    first: int,
    end: int,
    spacing: float,
    tree: TriangleTree,
    rays: ProbeRays,
    homes: FloatRows,
    planes: FloatStacks,
    scratch: FloatRows,
) -> None:
    """Write each probe's planes, as normals and offsets that a file can hold exactly."""
    for probe in range(first, end):
        for index in range(PLANES):
            for k in range(3):
                planes[probe, index, k] = 0.0
            planes[probe, index, 3] = _WIDEST if rays.is_usable[probe] else -_WIDEST
        if not rays.is_usable[probe]:
            continue
        center = vec.scale(vec.sub(vec.load(rays.positions, probe), vec.load(homes, probe)), 1 / spacing)
        _list_rays(rays, probe, center, spacing, scratch)
        count = 0
        while count < PLANES:
            plane = _best_plane(tree, rays, probe, scratch)
            if plane.distance == math.inf:
                break
            _cut(plane, scratch)
            for k in range(3):
                planes[probe, count, k] = plane.normal[k]
            planes[probe, count, 3] = plane.distance
            count += 1
        _list_rays(rays, probe, center, spacing, scratch)
        _shut_out_the_rest(planes, probe, count, scratch)
        for index in range(count):
            offset = planes[probe, index, 3] + vec.dot(_normal_of(planes, probe, index), center)
            planes[probe, index, 3] = min(math.floor(offset * OFFSET_STEPS) / OFFSET_STEPS, _WIDEST)


def margin_in_region(planes: Array, probe: int, point: V3) -> float:
    """How far a point is inside a probe's region. It is negative outside."""
    margin = math.inf
    for index in range(PLANES):
        margin = min(margin, margin_in_plane(planes, probe, index, point))
    return margin


def margin_in_plane(planes: Array, probe: int, index: int, point: V3) -> float:
    margin: float = planes[probe, index, 3] - vec.dot(_normal_of(planes, probe, index), point)
    return margin


def _normal_of(planes: Array, probe: int, index: int) -> V3:
    return planes[probe, index, 0], planes[probe, index, 1], planes[probe, index, 2]


def _direction_of(scratch: Array, ray: int) -> V3:
    return scratch[ray, _DIRECTION], scratch[ray, _DIRECTION + 1], scratch[ray, _DIRECTION + 2]


def _list_rays(rays: ProbeRays, probe: int, center: V3, spacing: float, scratch: Array) -> None:
    for ray in range(len(scratch)):
        direction = ray_direction(probe, ray, len(scratch))
        reach = math.inf
        for axis in range(3):
            scratch[ray, _DIRECTION + axis] = direction[axis]
            ahead = center[axis] if direction[axis] > 0.0 else -center[axis]
            reach = min(reach, (REACH - ahead) / abs(direction[axis]))
        distance = rays.distances[probe, ray] / spacing
        scratch[ray, _FREE] = min(distance, reach)
        scratch[ray, _HIT] = distance if distance < reach else 0.0


def _best_plane(tree: TriangleTree, rays: ProbeRays, probe: int, scratch: Array) -> _Plane:
    """Of some hits' own planes, and those that face the probe. With no hit left, it is infinitely far."""
    hit_count = 0
    for ray in range(len(scratch)):
        hit_count += scratch[ray, _HIT] > 0.0
    best = _Plane(vec.ZERO, math.inf)
    best_score = 0.0
    step = hit_count // _CANDIDATES + 1
    seen = 0
    for ray in range(len(scratch)):
        if scratch[ray, _HIT] == 0.0:
            continue
        seen += 1
        if (seen - 1) % step != 0:
            continue
        direction = _direction_of(scratch, ray)
        into_surface = vec.scale(normal_facing(tree, rays.triangles[probe, ray], direction), -1.0)
        for choice in range(2):
            normal = _as_stored(direction if choice else into_surface)
            plane = _Plane(normal, vec.dot(normal, direction) * scratch[ray, _HIT])
            score = _score(plane, scratch)
            if plane.distance > 0.0 and score > best_score:
                best = plane
                best_score = score
    return best


def _as_stored(normal: V3) -> V3:
    x = math.floor(normal[0] * NORMAL_STEPS + 0.5)
    y = math.floor(normal[1] * NORMAL_STEPS + 0.5)
    z = math.floor(normal[2] * NORMAL_STEPS + 0.5)
    return x / NORMAL_STEPS, y / NORMAL_STEPS, z / NORMAL_STEPS


def _score(plane: _Plane, scratch: Array) -> float:
    """The hits that it shuts out, over the empty space that it takes."""
    shut_out = 0
    lost = 0.0
    for ray in range(len(scratch)):
        approach = vec.dot(plane.normal, _direction_of(scratch, ray))
        hit = scratch[ray, _HIT]
        shut_out += (hit > 0.0) & (hit * approach > plane.distance - _TOLERANCE)
        lost += max(scratch[ray, _FREE] * approach - plane.distance, 0.0)
    return shut_out / (lost + len(scratch) / 64)


def _cut(plane: _Plane, scratch: Array) -> None:
    for ray in range(len(scratch)):
        approach = vec.dot(plane.normal, _direction_of(scratch, ray))
        if scratch[ray, _HIT] * approach > plane.distance - _TOLERANCE:
            scratch[ray, _HIT] = 0.0
        if approach > 0.0:
            scratch[ray, _FREE] = min(scratch[ray, _FREE], plane.distance / approach)


def _shut_out_the_rest(planes: Array, probe: int, count: int, scratch: Array) -> None:
    """For each hit that is still inside, move in the plane that has least far to go."""
    for ray in range(len(scratch)):
        hit = scratch[ray, _HIT]
        if hit == 0.0:
            continue
        direction = _direction_of(scratch, ray)
        nearest = -1
        least_move = math.inf
        for index in range(count):
            approach = vec.dot(_normal_of(planes, probe, index), direction)
            move = planes[probe, index, 3] - hit * approach
            if move < least_move and (approach > _LEAST_ALIGNMENT or move < _TOLERANCE):
                nearest = index
                least_move = move
        if nearest >= 0 and least_move > 0.0:
            planes[probe, nearest, 3] -= least_move
