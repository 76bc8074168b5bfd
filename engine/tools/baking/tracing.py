"""The kernel that sends rays from each probe, and finds the light that leaves whatever they meet.

Light has six channels here: red, green and blue, and then how much of each is daylight.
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
from engine.tools.baking.placing import move_into_open
from engine.tools.baking.triangles import (
    MISSED,
    TriangleTree,
    is_back,
    is_blocked,
    nearest_hit,
    normal_facing,
    ray_direction,
)

CHANNELS = 6
DAYLIGHT = 3
"""The first of its three channels."""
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
        rays.is_usable[probe] = move_into_open(tree, rays.positions, probe, spacing, stack)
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
                daylight = light
                rays.sky_shares[probe] += 1 / count
            else:
                point = vec.add(origin, vec.scale(direction, distance))
                light, daylight = _light_leaving(tree, lights, index, point, direction, stack)
            for channel in range(3):
                add_to_faces(rays.light, probe, direction, channel, light[channel] * weight)
                add_to_faces(rays.light, probe, direction, DAYLIGHT + channel, daylight[channel] * weight)


def new_stacks(probe_count: int) -> Array:
    return np.empty((probe_count, STACK_SIZE), np.int32)


def _sky_light(sky: Array, direction: V3) -> V3:
    height = sky.shape[0]
    width = sky.shape[1]
    row = min(int(math.acos(direction[1]) / math.pi * height), height - 1)
    column = min(int((0.5 + math.atan2(direction[0], -direction[2]) / math.tau) * width), width - 1)
    return sky[row, column, 0], sky[row, column, 1], sky[row, column, 2]


def _light_leaving(
    tree: TriangleTree, lights: StillLights, index: int, point: V3, direction: V3, stack: Array
) -> tuple[V3, V3]:
    """What a point gives off, and reflects of the suns and the lamps. With it comes its DAYLIGHT."""
    if is_back(tree, index, direction):
        return vec.ZERO, vec.ZERO
    normal = normal_facing(tree, index, direction)
    point = vec.add(point, vec.scale(normal, _SHADOW_LIFT))
    sunlight = vec.ZERO
    for sun in range(len(lights.toward_suns)):
        toward = vec.load(lights.toward_suns, sun)
        facing = vec.dot(normal, toward)
        if facing > 0.0 and not is_blocked(tree, point, toward, _SUN_DISTANCE, stack, by_all=False):
            sunlight = vec.add(sunlight, vec.scale(vec.load(lights.sun_colors, sun), facing))
    light = vec.add(sunlight, _lamplight(tree, lights.lamps, point, normal, stack))
    triangle = tree.triangles[index]
    albedo = vec.of(triangle.albedo)
    return vec.add(_reflected(light, albedo), vec.of(triangle.emissive)), _reflected(sunlight, albedo)


def _reflected(light: V3, albedo: V3) -> V3:
    return light[0] * albedo[0], light[1] * albedo[1], light[2] * albedo[2]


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
        if strength > _DIMMEST_LAMP and not is_blocked(tree, point, toward, distance, stack, by_all=False):
            light = vec.add(light, vec.scale(vec.of(lamp.color), strength))
    return light
