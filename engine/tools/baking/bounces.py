"""Passing light on from surface to surface.

Where a ray meets a surface, the probes there say how much light falls on it. Each ray is linked to one face
of one of them, by lot, with the weights that shaders/probes.glsl would give. A bounce then casts no rays.
"""

import math

from engine.assets.probe_grid import FACES
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, FloatStacks, IntRows
from engine.maths import vec
from engine.maths.vec import V3, Array
from engine.tools.baking.level import GridShape
from engine.tools.baking.regions import REACH, margin_in_region
from engine.tools.baking.tracing import CHANNELS, DAYLIGHT, ProbeRays, add_to_faces, ray_weight
from engine.tools.baking.triangles import MISSED, TriangleTree, is_back, normal_facing, ray_direction

UNLINKED = -1
_LIFT = 0.05
_TOWARD_VIEWER = 0.12
"""These two are in cells, as in the shader."""
_MOST_OUTSIDE = 0.04
"""A point that is farther outside every probe's region, in cells, passes no bounced light on."""


@kernel
def link_rays(
    first: int,
    end: int,
    shape: GridShape,
    tree: TriangleTree,
    rays: ProbeRays,
    planes: FloatStacks,
    links: IntRows,
) -> None:
    """A link is `probe * FACES + face`."""
    count = links.shape[1]
    for probe in range(first, end):
        origin = vec.load(rays.positions, probe)
        for ray in range(count):
            links[probe, ray] = UNLINKED
            index = rays.triangles[probe, ray]
            if index == MISSED or not rays.is_usable[probe]:
                continue
            direction = ray_direction(probe, ray, count)
            if is_back(tree, index, direction):
                continue
            normal = normal_facing(tree, index, direction)
            point = vec.add(origin, vec.scale(direction, rays.distances[probe, ray]))
            place = vec.scale(vec.sub(point, shape.origin), 1 / shape.spacing)
            place = vec.add(place, vec.sub(vec.scale(normal, _LIFT), vec.scale(direction, _TOWARD_VIEWER)))
            source = _probe_by_lot(shape, planes, place, _fraction(ray * 0.7548776662 + probe * 0.618))
            if source != UNLINKED:
                links[probe, ray] = source * FACES + _face_by_lot(normal, _fraction(ray * 0.5698402910))


def _fraction(number: float) -> float:
    return number - math.floor(number)


def _probe_by_lot(shape: GridShape, planes: Array, place: V3, lot: float) -> int:
    """One of the eight around a place, which is in cells. Outside the grid, it is one at the nearest edge."""
    counts = shape.counts
    x = min(max(place[0], 0.001), counts[0] - 1.001)
    y = min(max(place[1], 0.001), counts[1] - 1.001)
    z = min(max(place[2], 0.001), counts[2] - 1.001)
    chosen = UNLINKED
    total = 0.0
    for corner in range(8):
        i = int(x) + (corner & 1)
        j = int(y) + (corner >> 1 & 1)
        k = int(z) + (corner >> 2)
        probe = (k * counts[1] + j) * counts[0] + i
        offset = x - i, y - j, z - k
        margin = margin_in_region(planes, probe, offset)
        if margin < -_MOST_OUTSIDE:
            continue
        weight = min(2.5 * margin, 1.0) ** 2 + 1e-6 if margin > 0.0 else 1e-6 * math.exp(28.0 * margin)
        for axis in range(3):
            weight *= max(1.0 - abs(offset[axis]), 0.001)
        # This is reservoir sampling, in which what is left of the lot is used again.
        total += weight
        share = weight / total
        if lot < share:
            chosen = probe
            lot /= share
        else:
            lot = (lot - share) / (1.0 - share)
    return chosen


def _face_by_lot(normal: V3, lot: float) -> int:
    axis = 2
    if lot < normal[0] * normal[0]:
        axis = 0
    elif lot < normal[0] * normal[0] + normal[1] * normal[1]:
        axis = 1
    return axis if normal[axis] > 0.0 else axis + 3


@kernel
def bounce(
    first: int,
    end: int,
    tree: TriangleTree,
    rays: ProbeRays,
    links: IntRows,
    faces: FloatRows,
    out: FloatStacks,
) -> None:
    """Add to `out` what surfaces reflect of the light in `faces`, which has a row for each link."""
    count = links.shape[1]
    weight = ray_weight(count)
    for probe in range(first, end):
        for ray in range(count):
            link = links[probe, ray]
            if link == UNLINKED:
                continue
            direction = ray_direction(probe, ray, count)
            triangle = tree.triangles[rays.triangles[probe, ray]]
            for channel in range(CHANNELS):
                albedo = triangle.albedo[channel if channel < DAYLIGHT else channel - DAYLIGHT]
                add_to_faces(out, probe, direction, channel, faces[link, channel] * albedo * weight)


@kernel
def smooth(
    shape: GridShape, rays: ProbeRays, planes: FloatStacks, light: FloatStacks, out: FloatStacks
) -> None:
    """Average each probe with its neighbours, which evens out the luck of their rays.

    Only opposite pairs that it can see count. So no light crosses a wall, and an even slope stays as it is.
    """
    strides = 1, shape.counts[0], shape.counts[0] * shape.counts[1]
    for probe in range(len(light)):
        count = 2
        for face in range(FACES):
            for channel in range(CHANNELS):
                out[probe, face, channel] = 2.0 * light[probe, face, channel]
        for axis in range(3):
            stride = strides[axis]
            if not 0 < probe // stride % shape.counts[axis] < shape.counts[axis] - 1:
                continue
            before = probe - stride
            after = probe + stride
            if _sees(shape, rays, planes, probe, before) and _sees(shape, rays, planes, probe, after):
                count += 2
                for face in range(FACES):
                    for channel in range(CHANNELS):
                        out[probe, face, channel] += (
                            light[before, face, channel] + light[after, face, channel]
                        )
        for face in range(FACES):
            for channel in range(CHANNELS):
                out[probe, face, channel] /= count


def _sees(shape: GridShape, rays: ProbeRays, planes: Array, probe: int, other: int) -> bool:
    """Whether another probe stands in this one's region."""
    counts = shape.counts
    home = (
        float(probe % counts[0]),
        float(probe // counts[0] % counts[1]),
        float(probe // (counts[0] * counts[1])),
    )
    place = vec.scale(vec.sub(vec.load(rays.positions, other), shape.origin), 1 / shape.spacing)
    offset = vec.sub(place, home)
    is_near = max(max(abs(offset[0]), abs(offset[1])), abs(offset[2])) < REACH
    return rays.is_usable[other] and is_near and margin_in_region(planes, probe, offset) > 0.0
