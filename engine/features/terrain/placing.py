"""The kernel that says where a Scatter's copies stand.

The ground is divided into cells, each with one candidate. All that is random about a candidate is a hash of
the seed and of its cell, so it depends on no other, and an edit to the ground changes only the copies there.
"""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine.kernels import (
    Q4,
    V3,
    Affine,
    Array,
    ArrayType,
    Bytes,
    FloatRows,
    SingleRows,
    affine,
    height_on_grid,
    kernel,
    quat,
    vec,
)
from engine.maths import acos

from .heading import is_turned, with_heading
from .terrain import HEIGHT_BLEND, SLOPE_BLEND

COPY = np.dtype([("position", float, 3), ("rotation", float, 4), ("size", float)], align=True)
"""One copy of the model. Its position is from the Terrain's origin, before the Terrain's heading."""
COAT = np.dtype(
    [
        ("least_slope", float),
        ("least_height", float),
        ("opacity", float),
        ("channel", np.int64),  # of the two masks' eight, or NO_CHANNEL
        ("is_wanted", np.bool_),
    ],
    align=True,
)
"""One of the Terrain's paints."""
NO_CHANNEL = -1
Copies: TypeAlias = Annotated[Array, ArrayType(COPY, 1)]
Coats: TypeAlias = Annotated[Array, ArrayType(COAT, 1)]

_WORD = 0xFFFFFFFF
_MIXER = 0x45D9F3B
# Each candidate draws one random number for each of these.
_ACROSS = 1
_DOWN = 2
_RANK = 3
_PAINT = 4
_SIZE = 5
_TURN = 6


class ScatterCells(NamedTuple):
    """The cells, which are counted from the Terrain's middle. Their sides are in its own space."""

    seed: int
    width: float
    depth: float
    metres: float
    """The side of one in the world."""
    spacing: float


class CellRange(NamedTuple):
    first_column: int
    first_row: int
    columns: int
    rows: int


class ScatterRules(NamedTuple):
    """A Scatter's numbers. A condition that it lacks is infinite. Heights are from the Terrain's origin."""

    least_slope: float
    most_slope: float
    least_height: float
    most_height: float
    least_size: float
    most_size: float
    turn: float
    lean: float
    lift: float


class ScatterGround(NamedTuple):
    heights: SingleRows
    width: float
    depth: float
    axes: Affine
    """The Terrain's world matrix, with no translation and no heading."""


class MaskPixels(NamedTuple):
    rgba: Bytes
    width: int
    height: int


class GroundPaints(NamedTuple):
    coats: Coats
    """It is empty if any paint will do."""
    first_mask: MaskPixels
    second_mask: MaskPixels


@kernel
def place_copies(
    cells: ScatterCells,
    part: CellRange,
    rules: ScatterRules,
    ground: ScatterGround,
    paints: GroundPaints,
    roads: FloatRows,
    copies: Copies,
) -> int:
    """Write the copies of some cells, and return their count.

    A row of `roads` is the x and z of each end of a straight piece, and how far to keep from it.
    """
    count = 0
    for row in range(part.first_row, part.first_row + part.rows):
        for column in range(part.first_column, part.first_column + part.columns):
            key = _key_of(cells, column, row)
            x = (column + _random(key, _ACROSS)) * cells.width
            z = (row + _random(key, _DOWN)) * cells.depth
            u = x / ground.width + 0.5
            v = z / ground.depth + 0.5
            if not (0 <= u <= 1 and 0 <= v <= 1):
                continue
            point = affine.transform_vector(ground.axes, (x, height_on_grid(ground.heights, u, v), z))
            if not rules.least_height < point[1] < rules.most_height:
                continue
            normal = _normal_at(ground, u, v)
            slope = acos(min(max(normal[1], -1.0), 1.0))
            if not rules.least_slope < slope < rules.most_slope:
                continue
            if len(paints.coats) and _random(key, _PAINT) >= _wanted_share(paints, u, v, slope, point[1]):
                continue
            if _is_crowded(cells, column, row) or _is_on_road(roads, point):
                continue

            size = rules.least_size + (rules.most_size - rules.least_size) * _random(key, _SIZE)
            turn = quat.axis_angle(vec.Y, rules.turn * (2 * _random(key, _TURN) - 1))
            tilt = _tilt(normal, slope * rules.lean)
            position = vec.add(point, quat.rotate((0.0, rules.lift * size, 0.0), tilt))
            rotation = quat.combine(turn, tilt)
            copy = copies[count]
            for axis in range(3):
                copy.position[axis] = position[axis]
            for axis in range(4):
                copy.rotation[axis] = rotation[axis]
            copy.size = size
            count += 1
    return count


@kernel
def write_matrices(copies: Copies, origin: V3, heading: Q4, matrices: FloatRows) -> None:
    for index in range(len(copies)):
        copy = copies[index]
        position = vec.add(with_heading(vec.of(copy.position), heading), origin)
        write_matrix(matrices, index, position, quat.of(copy.rotation), heading, copy.size)


def write_matrix(
    matrices: FloatRows, index: int, position: V3, rotation: Q4, heading: Q4, size: float
) -> None:
    """Fill a row of 16 numbers with a 4x4 matrix. The position has the heading in it already."""
    if is_turned(heading):
        rotation = quat.combine(rotation, heading)
    matrix = affine.compose(position, rotation, (size, size, size))
    for row in range(4):
        for axis in range(3):
            matrices[index, 4 * row + axis] = matrix[row][axis]
        matrices[index, 4 * row + 3] = 1.0 if row == 3 else 0.0


def _mixed(word: int) -> int:
    """A hash of the low 32 bits."""
    word &= _WORD
    word = ((word >> 16) ^ word) * _MIXER & _WORD
    word = ((word >> 16) ^ word) * _MIXER & _WORD
    return (word >> 16) ^ word


def _key_of(cells: ScatterCells, column: int, row: int) -> int:
    return _mixed(_mixed(_mixed(cells.seed) + column) + row)


def _random(key: int, purpose: int) -> float:
    """From 0 up to 1."""
    return _mixed(key + purpose * _MIXER) / (_WORD + 1)


def _is_crowded(cells: ScatterCells, column: int, row: int) -> bool:
    """Whether a candidate of a higher rank is too near. It counts whether or not the ground suits it."""
    if cells.spacing == 0:
        return False
    key = _key_of(cells, column, row)
    rank = _random(key, _RANK)
    least_distance = cells.spacing / cells.metres
    reach = math.ceil(least_distance)
    for down in range(-reach, reach + 1):
        for across in range(-reach, reach + 1):
            other = _key_of(cells, column + across, row + down)
            if (across == 0 and down == 0) or _random(other, _RANK) < rank:
                continue
            x = across + _random(other, _ACROSS) - _random(key, _ACROSS)
            z = down + _random(other, _DOWN) - _random(key, _DOWN)
            if x * x + z * z < least_distance * least_distance:
                return True
    return False


def _is_on_road(roads: FloatRows, point: V3) -> bool:
    for index in range(len(roads)):
        start = roads[index, 0], 0.0, roads[index, 1]
        along = vec.sub((roads[index, 2], 0.0, roads[index, 3]), start)
        offset = vec.sub((point[0], 0.0, point[2]), start)
        share = vec.dot(offset, along) / max(vec.dot(along, along), 1e-12)
        aside = vec.sub(offset, vec.scale(along, min(max(share, 0.0), 1.0)))
        radius = roads[index, 4]
        if vec.dot(aside, aside) < radius * radius:
            return True
    return False


def _normal_at(ground: ScatterGround, u: float, v: float) -> V3:
    """It is measured across two cells of the heights, as the one that the ground is lit and painted by is."""
    heights = ground.heights
    left = max(u - 1 / (heights.shape[1] - 1), 0.0)
    right = min(u + 1 / (heights.shape[1] - 1), 1.0)
    back = max(v - 1 / (heights.shape[0] - 1), 0.0)
    front = min(v + 1 / (heights.shape[0] - 1), 1.0)
    rise_along_x = height_on_grid(heights, right, v) - height_on_grid(heights, left, v)
    rise_along_z = height_on_grid(heights, u, front) - height_on_grid(heights, u, back)
    along_x = affine.transform_vector(ground.axes, ((right - left) * ground.width, rise_along_x, 0.0))
    along_z = affine.transform_vector(ground.axes, (0.0, rise_along_z, (front - back) * ground.depth))
    normal = vec.normalize(vec.cross(along_z, along_x))
    return vec.scale(normal, math.copysign(1.0, affine.determinant(ground.axes)))


def _tilt(normal: V3, angle: float) -> Q4:
    """A turn from upright toward a normal."""
    axis = vec.cross(vec.Y, normal)
    if angle == 0 or vec.dot(axis, axis) == 0:
        return quat.IDENTITY
    return quat.axis_angle(vec.normalize(axis), angle)


def _wanted_share(paints: GroundPaints, u: float, v: float, slope: float, height: float) -> float:
    """How much of the ground's colour comes from the wanted paints. The shaders lay them in the same way."""
    share = 1.0 if paints.coats[0].is_wanted else 0.0
    for index in range(1, len(paints.coats)):
        coat = paints.coats[index]
        cover = coat.opacity
        cover *= _faded_in(slope - coat.least_slope, SLOPE_BLEND)
        cover *= _faded_in(height - coat.least_height, HEIGHT_BLEND)
        if coat.channel >= 4:
            cover *= _mask_at(paints.second_mask, u, v, coat.channel - 4)
        elif coat.channel != NO_CHANNEL:
            cover *= _mask_at(paints.first_mask, u, v, coat.channel)
        share = share * (1 - cover) + (cover if coat.is_wanted else 0.0)
    return share


def _faded_in(excess: float, blend: float) -> float:
    """GLSL's `smoothstep(-blend, blend, excess)`."""
    t = min(max(0.5 + 0.5 * excess / blend, 0.0), 1.0)
    return t * t * (3 - 2 * t)


def _mask_at(mask: MaskPixels, u: float, v: float, channel: int) -> float:
    """From 0 to 1, blended between the four nearest pixels."""
    x = min(max(u * mask.width - 0.5, 0.0), mask.width - 1.0)
    y = min(max(v * mask.height - 0.5, 0.0), mask.height - 1.0)
    top = _blend_in_row(mask, x, int(y), channel)
    bottom = _blend_in_row(mask, x, min(int(y) + 1, mask.height - 1), channel)
    return (top + (bottom - top) * (y - int(y))) / 255


def _blend_in_row(mask: MaskPixels, x: float, row: int, channel: int) -> float:
    left = float(mask.rgba[4 * (row * mask.width + int(x)) + channel])
    right = float(mask.rgba[4 * (row * mask.width + min(int(x) + 1, mask.width - 1)) + channel])
    return left + (right - left) * (x - int(x))
