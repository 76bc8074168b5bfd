"""The kernel that sends rays from each probe, and finds the light that leaves whatever they meet.

Light has four channels here: red, green and blue, and then how much of the green is daylight.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Flags, FloatRows, Floats, FloatStacks, IntRows, SingleRows
from engine.ecs.scenery.box_tree import STACK_SIZE
from engine.maths import vec
from engine.maths.vec import V3, Array
from engine.tools.baking.lights import StillLights
from engine.tools.baking.triangles import MISSED, TriangleTree, is_shaded, nearest_hit

CHANNELS = 4
DAYLIGHT = 3
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_SURVEY_RAYS = 48
_MOST_BACKS = 0.25
"""A probe that sees more than this share of backs of triangles is inside something."""
_CLEARANCE = 0.2
_FARTHEST_MOVE = 0.7
"""These two are in cells: how far a probe keeps from a surface, and how far it may go to get out of one."""
_MOVES = 3
_SHADOW_LIFT = 1e-3
_SUN_DISTANCE = 1e7
_DIMMEST_LAMP = 1e-4


class ProbeRays(NamedTuple):
    """What each probe sees. The rows are by probe."""

    positions: FloatRows
    """Each starts at its place in the grid, and moves if that is in a wall or against one."""
    is_usable: Flags
    """Whether it is in open air."""
    triangles: IntRows
    """What each ray meets, or MISSED."""
    distances: SingleRows
    light: FloatStacks
    """On each of its faces, from the sky and from surfaces that glow or that a light shines on."""
    sky_shares: Floats


def ray_direction(probe: int, ray: int, count: int) -> V3:
    """The rays lie on a spiral over the sphere. Each probe's is turned, so that neighbours' errors differ."""
    y = 1.0 - (2 * ray + 1) / count
    radius = math.sqrt(1.0 - y * y)
    angle = ray * _GOLDEN_ANGLE + probe * probe * 0.618 + 0.1
    return radius * math.cos(angle), y, radius * math.sin(angle)


def add_to_faces(faces: Array, probe: int, direction: V3, channel: int, light: float) -> None:
    """Add the light from one direction to the three faces that see it, by Lambert's law."""
    for axis in range(3):
        face = axis if direction[axis] > 0.0 else axis + 3
        faces[probe, face, channel] += light * abs(direction[axis])


def ray_weight(count: int) -> float:
    """With this, an even light of 1 from all around puts 1 on each face."""
    return 4.0 / count


@kernel
def trace_probes(
    first: int,
    end: int,
    spacing: float,
    tree: TriangleTree,
    lights: StillLights,
    rays: ProbeRays,
    stacks: IntRows,
) -> None:
    """`stacks` has a row of STACK_SIZE for each probe, so that threads share nothing."""
    count = rays.triangles.shape[1]
    weight = ray_weight(count)
    for probe in range(first, end):
        stack = stacks[probe]
        rays.is_usable[probe] = _move_into_open(tree, rays.positions, probe, spacing, stack)
        if not rays.is_usable[probe]:
            continue
        origin = vec.load(rays.positions, probe)
        for ray in range(count):
            direction = ray_direction(probe, ray, count)
            index, distance = nearest_hit(tree, origin, direction, stack)
            rays.triangles[probe, ray] = index
            rays.distances[probe, ray] = distance
            if index == MISSED:
                light = _sky_light(lights.sky, direction)
                daylight = light[1]
                rays.sky_shares[probe] += 1 / count
            else:
                point = vec.add(origin, vec.scale(direction, distance))
                light, daylight = _light_leaving(tree, lights, index, point, direction, stack)
            for channel in range(3):
                add_to_faces(rays.light, probe, direction, channel, light[channel] * weight)
            add_to_faces(rays.light, probe, direction, DAYLIGHT, daylight * weight)


def new_stacks(probe_count: int) -> Array:
    return np.empty((probe_count, STACK_SIZE), np.int32)


def is_back(tree: TriangleTree, index: int, direction: V3) -> bool:
    """Whether a ray meets a triangle on a side that isn't drawn."""
    triangle = tree.triangles[index]
    return not triangle.is_double_sided and vec.dot(vec.of(triangle.normal), direction) > 0.0


def normal_facing(tree: TriangleTree, index: int, direction: V3) -> V3:
    """A triangle's normal, on the side that a ray meets."""
    normal = vec.of(tree.triangles[index].normal)
    return vec.scale(normal, -1.0 if vec.dot(normal, direction) > 0.0 else 1.0)


def _move_into_open(tree: TriangleTree, positions: Array, probe: int, spacing: float, stack: Array) -> bool:
    """Move a probe out of whatever it is in, or away from what it touches. Returns whether it is in air."""
    home = vec.load(positions, probe)
    position = vec.add(home, (1.3e-4, 1.7e-4, 1.1e-4))  # Exactly on a sheet, it would see both sides.
    clearance = _CLEARANCE * spacing
    for attempt in range(_MOVES + 1):
        backs = 0
        way_out = vec.ZERO
        to_way_out = math.inf
        way_back = vec.ZERO
        to_nearest = math.inf
        for ray in range(_SURVEY_RAYS):
            direction = ray_direction(probe, ray, _SURVEY_RAYS)
            index, distance = nearest_hit(tree, position, direction, stack)
            if index == MISSED:
                continue
            normal = normal_facing(tree, index, direction)
            height = -distance * vec.dot(normal, direction)
            if is_back(tree, index, direction):
                backs += 1
                if distance < to_way_out:
                    to_way_out = distance
                    way_out = vec.scale(normal, -(height + clearance))
            elif distance < to_nearest:
                to_nearest = distance
                way_back = vec.scale(normal, clearance - height)
        if backs > _MOST_BACKS * _SURVEY_RAYS:
            position = vec.add(position, way_out)
            if vec.length(vec.sub(position, home)) > _FARTHEST_MOVE * spacing:
                return False
            continue
        vec.store(positions, probe, position)
        if to_nearest > clearance / 2 or attempt == _MOVES:
            return True
        if is_shaded(tree, position, vec.normalize(way_back), 2 * vec.length(way_back), stack):
            return True  # It is in a narrow gap.
        position = vec.add(position, way_back)
    return False


def _sky_light(sky: Array, direction: V3) -> V3:
    height = sky.shape[0]
    width = sky.shape[1]
    row = min(int(math.acos(direction[1]) / math.pi * height), height - 1)
    column = min(int((0.5 + math.atan2(direction[0], -direction[2]) / math.tau) * width), width - 1)
    return sky[row, column, 0], sky[row, column, 1], sky[row, column, 2]


def _light_leaving(
    tree: TriangleTree, lights: StillLights, index: int, point: V3, direction: V3, stack: Array
) -> tuple[V3, float]:
    """What a point gives off, and reflects of the suns and the lamps. With it comes its DAYLIGHT."""
    if is_back(tree, index, direction):
        return vec.ZERO, 0.0
    normal = normal_facing(tree, index, direction)
    point = vec.add(point, vec.scale(normal, _SHADOW_LIFT))
    sunlight = vec.ZERO
    for sun in range(len(lights.toward_suns)):
        toward = vec.load(lights.toward_suns, sun)
        facing = vec.dot(normal, toward)
        if facing > 0.0 and not is_shaded(tree, point, toward, _SUN_DISTANCE, stack):
            sunlight = vec.add(sunlight, vec.scale(vec.load(lights.sun_colors, sun), facing))
    red, green, blue = vec.add(sunlight, _lamplight(tree, lights.lamps, point, normal, stack))
    triangle = tree.triangles[index]
    reflected = red * triangle.albedo[0], green * triangle.albedo[1], blue * triangle.albedo[2]
    return vec.add(reflected, vec.of(triangle.emissive)), sunlight[1] * triangle.albedo[1]


def _lamplight(tree: TriangleTree, lamps: Array, point: V3, normal: V3, stack: Array) -> V3:
    """As shaders/lamps.glsl has it, but that every lamp casts shadows."""
    light = vec.ZERO
    for index in range(len(lamps)):
        lamp = lamps[index]
        to_lamp = vec.sub(vec.of(lamp.position), point)
        distance_squared = vec.dot(to_lamp, to_lamp)
        share_squared = distance_squared / (lamp.range * lamp.range)
        if share_squared >= 1.0:
            continue
        distance = math.sqrt(distance_squared)
        toward = vec.scale(to_lamp, 1.0 / distance)
        cone = min(max(lamp.bias - vec.dot(toward, vec.of(lamp.axis)), 0.0), 1.0)
        fade = 1.0 - share_squared * share_squared
        strength = vec.dot(normal, toward) * fade * cone * cone / max(distance_squared, 0.01)
        if strength > _DIMMEST_LAMP and not is_shaded(tree, point, toward, distance, stack):
            light = vec.add(light, vec.scale(vec.of(lamp.color), strength))
    return light
