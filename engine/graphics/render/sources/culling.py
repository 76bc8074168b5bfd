"""From columns to instance data: cull, choose a level of detail, group, and pack for the GPU."""

import math
from typing import NamedTuple

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import Flags, FloatRows, Ints, Longs, SingleRows, Singles
from engine.graphics.components import particles
from engine.graphics.render.instances import PLACED_WIDTH, TINT
from engine.maths import affine, vec
from engine.maths.colors import to_linear
from engine.maths.vec import V3, Array

# A key packs all that decides an instance's draw call, as (shift, mask) for each part.
MODEL, MATERIAL, LODS = (42, 0xFFFFF), (22, 0xFFFFF), (5, 0x1FFFF)
LEVEL, MIRRORED, TRANSLUCENT = (2, 7), (1, 1), (0, 1)
LINEAR = to_linear(np.arange(257.0).repeat(3).reshape(-1, 3) / 255)[:, 0].astype(np.float32)


class Volume(NamedTuple):
    """What a camera or a shadow cascade takes in, relative to the camera at `eye`."""

    eye: V3
    planes: Array
    """Six rows of (normal, offset), with unit normals that point inward."""
    zoom: tuple[float, float]
    """A metre at distance d covers 1 / (zoom[0] * d + zoom[1]) pixels."""


def planes_of(view_projection: Array) -> Array:
    columns = view_projection.T
    planes = np.concatenate([columns[3] + columns[:3], columns[3] - columns[:3]])
    unit: Array = planes / np.linalg.norm(planes[:, :3], axis=1, keepdims=True).clip(1e-300)
    return np.ascontiguousarray(unit)


def part_of(key: int, part: tuple[int, int]) -> int:
    return key >> part[0] & part[1]


def _linear(table: Array, value: float) -> float:
    at = min(value, 1.0) * 255.0 if value > 0.0 else 0.0
    low = int(at)
    return table[low] + (table[low + 1] - table[low]) * (at - low)  # type: ignore[no-any-return]


@kernel
def cull(
    row_of: Ints,
    flags: tuple[Flags, Flags],
    looks: tuple[Ints, Ints, Ints],
    color: SingleRows,
    drawn: FloatRows,
    spheres: FloatRows,
    limits: FloatRows,
    displacing: Flags,
    eye: V3,
    planes: FloatRows,
    zoom: tuple[float, float],
    slots: Longs,
    keys: Longs,
) -> tuple[int, int]:
    """List the slots with both flags whose bounding spheres touch the volume, with their keys.

    `spheres` has a row for each model: a centre, a radius, and its radius at rest. `limits` has the pixel
    sizes at which levels of detail change: a row for each model, then one for each `lods`.
    `displacing` says which materials have a vertex shader, which may put a mesh anywhere.
    Returns how many passed and failed.
    """
    model, material, lods = looks
    passed = failed = 0
    color, drawn, spheres, planes = (
        with_width(color, 4),
        with_width(drawn, 12),
        with_width(spheres, 5),
        with_width(planes, 4),
    )
    for slot in range(len(slots)):
        if not (row_of[slot] and flags[0][slot] and flags[1][slot]):
            continue
        m, which = affine.load(drawn, row_of[slot]), model[slot]
        centre = vec.sub(affine.transform_point(m, vec.load(spheres, which)), eye)
        # The root of the summed squares bounds any scale, with or without shear.
        size = math.sqrt(vec.dot(m[0], m[0]) + vec.dot(m[1], m[1]) + vec.dot(m[2], m[2]))
        radius = spheres[which, 3] * size
        nearest = 0.0
        for k in range(6):
            nearest = min(nearest, vec.dot(vec.load(planes, k), centre) + planes[k, 3])
        if nearest < -radius and not (material[slot] < len(displacing) and displacing[material[slot]]):
            failed += 1
            continue
        level, steps = 0, (len(spheres) + lods[slot] if lods[slot] else which)
        if limits[steps, 0]:
            pixels = (
                spheres[which, 4]
                * size
                * (2 / math.sqrt(3))
                / (zoom[0] * vec.length(centre) + zoom[1] + 1e-300)
            )
            while pixels < limits[steps, level]:
                level += 1
        key = which << MODEL[0] | material[slot] << MATERIAL[0] | lods[slot] << LODS[0] | level << LEVEL[0]
        keys[passed] = key | (affine.determinant(m) < 0) << MIRRORED[0] | (color[slot, 3] < 1)
        slots[passed] = slot
        passed += 1
    return passed, failed


@kernel
def pack(
    slots: Longs,
    row_of: Ints,
    keys: Longs,
    distinct: Longs,
    cursor: Longs,
    color: SingleRows,
    drawn: FloatRows,
    eye: V3,
    table: Singles,
    out: SingleRows,
    rows: Ints,
) -> None:
    """Write each slot's matrix, less the eye's position, and its linear colour, among those of its key."""
    color, drawn, out = with_width(color, 4), with_width(drawn, 12), with_width(out, PLACED_WIDTH)
    group = 0
    for i in range(len(slots)):
        if distinct[group] != keys[i]:
            group, high = 0, len(distinct) - 1
            while group < high:
                middle = (group + high) >> 1
                group, high = (middle + 1, high) if distinct[middle] < keys[i] else (group, middle)
        slot, at = slots[i], cursor[group]
        row = row_of[slot]
        cursor[group] += 1
        rows[at] = row
        for k in range(3):
            out[at, 4 * k], out[at, 4 * k + 1], out[at, 4 * k + 2] = (
                drawn[row, k],
                drawn[row, 3 + k],
                drawn[row, 6 + k],
            )
            out[at, 4 * k + 3] = drawn[row, 9 + k] - eye[k]
            out[at, TINT + k] = _linear(table, color[slot, k])
        out[at, TINT + 3] = color[slot, 3]


_POSITION, _VELOCITY, _AGE, _LIFE = particles.POSITION, particles.VELOCITY, particles.AGE, particles.LIFE
_SIZE, _COLOR, _END_COLOR = particles.SIZE, particles.COLOR, particles.END_COLOR


@kernel
def pack_particles(
    pool: FloatRows, chosen: Longs, lag: float, eye: V3, table: Singles, out: SingleRows
) -> None:
    """As `pack`, for particles as they were `lag` seconds before the last tick ended."""
    for at, i in enumerate(chosen):
        back = min(lag, pool[i, _AGE])
        t = (pool[i, _AGE] - back) / pool[i, _LIFE]
        for k in range(12):
            out[at, k] = 0.0
        for k in range(3):
            out[at, 5 * k] = pool[i, _SIZE] + (pool[i, _SIZE + 1] - pool[i, _SIZE]) * t
            out[at, 4 * k + 3] = pool[i, _POSITION + k] - pool[i, _VELOCITY + k] * back - eye[k]
        for k in range(4):
            value = pool[i, _COLOR + k] + (pool[i, _END_COLOR + k] - pool[i, _COLOR + k]) * t
            out[at, TINT + k] = _linear(table, value) if k < 3 else value
