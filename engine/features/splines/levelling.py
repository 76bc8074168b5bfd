"""Cutting and filling the ground to the height of the roads on it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.kernels import Affine, Array, FloatRows, SingleRows, kernel, vec
from engine.plugin import Heightfield

from .curve import Curve
from .ground import Ground, depths_under
from .placed import inverted, transformed
from .stretches import runs_of, sections_of, stretches_of

_STEP = 1.0
"""The metres between the points that stand for the curve."""
_GAP_BANK = 1.0
"""At a gap, the ground is its own again within so many metres, so that a jump or a river stays open."""
_LEAST_BANK = 1e-3
_PEAK = 1.001
"""The nearer this is to 1, the more the nearest piece of road decides the height of a shoulder."""


class Bed(NamedTuple):
    """What of a Road decides the ground under it."""

    width: float
    shoulder: float
    max_fill: float
    gaps: Sequence[tuple[float, float]]


class _Extent(NamedTuple):
    """How far a run of road levels the ground, in metres."""

    cell_x: float
    cell_z: float
    flat: float
    """From its middle, it is wholly level this far."""
    past_end: float
    """And this far past its ends."""
    shoulder: float
    start_bank: float
    end_bank: float


class _Earthworks(NamedTuple):
    """What the roads ask of each sample of the ground."""

    strength: FloatRows
    """From 0, which leaves it alone, to 1."""
    weights: FloatRows
    weighted_heights: FloatRows
    nearest_distance: FloatRows
    """Where the strength is 1, the nearest piece of road alone gives the height."""
    nearest_height: FloatRows


def levelled(heightfield: Heightfield, roads: Sequence[tuple[Curve, Affine, Bed]]) -> Heightfield:
    """The ground with the roads' beds in it. Each matrix leads from the ground's space to a curve's frame."""
    works = _Earthworks(*(np.zeros(heightfield.heights.shape) for _ in _Earthworks._fields))
    for curve, matrix, bed in roads:
        _plan_road(works, Ground(heightfield, matrix), curve, bed)
    if not works.strength.any():
        return heightfield
    heights = heightfield.heights.copy()
    _move_earth(works, heights)
    heights.flags.writeable = False
    return Heightfield(heights, heightfield.size)


def _plan_road(works: _Earthworks, ground: Ground, curve: Curve, bed: Bed) -> None:
    cell_x, _, cell_z = ground.cell
    # Every corner of a triangle that the road touches must be level, or the triangle would rise through it.
    diagonal = vec.length((cell_x, 0.0, cell_z))
    shoulder = max(bed.shoulder, _LEAST_BANK)
    for stretch in stretches_of(curve, bed.gaps):
        points = sections_of(curve, stretch, _STEP).points
        depths = depths_under([ground], points)
        is_on_earth = (depths >= -bed.max_fill) | np.isinf(depths)
        on_grid = _on_grid(ground, points)
        starts_at_gap = not stretch.is_loop and (curve.closed or stretch.start > 0)
        ends_at_gap = not stretch.is_loop and (curve.closed or stretch.end < curve.length)
        for run in runs_of(is_on_earth):
            start_bank = _GAP_BANK if starts_at_gap and run.start == 0 else shoulder
            end_bank = _GAP_BANK if ends_at_gap and run.stop == len(points) else shoulder
            reach = _Extent(
                cell_x, cell_z, bed.width / 2 + diagonal, diagonal, shoulder, start_bank, end_bank
            )
            _plan_run(works, on_grid[run], reach)


def _on_grid(ground: Ground, points: Array) -> Array:
    """X and Z in metres from the ground's first sample, and Y in its own units of height."""
    width, depth = ground.heightfield.size
    from_corner = transformed(inverted(ground.matrix), points) + np.array([width / 2, 0, depth / 2])
    scaled: Array = from_corner * (vec.length(ground.matrix[0]), 1, vec.length(ground.matrix[2]))
    return scaled


def _falloff(metres: float, bank: float) -> float:
    """It falls smoothly from 1 at 0 metres to 0 at `bank`."""
    share = min(max(1 - metres / bank, 0.0), 1.0)
    return share * share * (3 - 2 * share)


@kernel
def _plan_run(works: _Earthworks, points: FloatRows, reach: _Extent) -> None:
    """Add what each piece of a run asks of the samples around it."""
    rows, columns = works.strength.shape
    radius = reach.flat + reach.shoulder
    last = len(points) - 1
    total = 0.0
    for piece in range(last):
        total += _level_length(points, piece)

    travelled = 0.0
    for piece in range(last):
        start = vec.load(points, piece)
        end = vec.load(points, piece + 1)
        length = _level_length(points, piece)
        first_row = int(min(max((min(start[2], end[2]) - radius) / reach.cell_z, 0.0), rows))
        stop_row = int(min(max((max(start[2], end[2]) + radius) / reach.cell_z + 1, 0.0), rows))
        first_column = int(min(max((min(start[0], end[0]) - radius) / reach.cell_x, 0.0), columns))
        stop_column = int(min(max((max(start[0], end[0]) + radius) / reach.cell_x + 1, 0.0), columns))
        for row in range(first_row, stop_row if length > _LEAST_BANK else first_row):
            z = row * reach.cell_z - start[2]
            for column in range(first_column, stop_column):
                x = column * reach.cell_x - start[0]
                along = (x * (end[0] - start[0]) + z * (end[2] - start[2])) / length
                beyond = along - min(max(along, 0.0), length)
                distance = math.sqrt(max(x * x + z * z - along * along, 0.0) + beyond * beyond)
                if distance >= radius:
                    continue
                strength = _falloff(distance - reach.flat, reach.shoulder)
                strength *= _falloff(-(travelled + along) - reach.past_end, reach.start_bank)
                strength *= _falloff(travelled + along - total - reach.past_end, reach.end_bank)
                # The road's slope goes on a little past each piece, so that its ends are not buried.
                along = min(max(along, -reach.past_end), length + reach.past_end)
                height = start[1] + (end[1] - start[1]) * along / length
                _ask(works, row, column, strength, distance, height)
        travelled += length


def _level_length(points: FloatRows, piece: int) -> float:
    x, _, z = vec.sub(vec.load(points, piece + 1), vec.load(points, piece))
    return math.sqrt(x * x + z * z)


def _ask(works: _Earthworks, row: int, column: int, strength: float, distance: float, height: float) -> None:
    if strength == 1 and (works.strength[row, column] < 1 or distance < works.nearest_distance[row, column]):
        works.nearest_distance[row, column] = distance
        works.nearest_height[row, column] = height
    works.strength[row, column] = max(works.strength[row, column], strength)
    odds = strength / (_PEAK - strength)
    works.weights[row, column] += odds * odds
    works.weighted_heights[row, column] += odds * odds * height


@kernel
def _move_earth(works: _Earthworks, heights: SingleRows) -> None:
    """A shoulder takes a mean of the roads near it, so no step is left between two of them."""
    for row in range(heights.shape[0]):
        for column in range(heights.shape[1]):
            strength = works.strength[row, column]
            if strength == 1:
                heights[row, column] = works.nearest_height[row, column]
            elif works.weights[row, column] > 0:
                wanted = works.weighted_heights[row, column] / works.weights[row, column]
                heights[row, column] += (wanted - heights[row, column]) * strength
