"""What one dab of a brush does to a grid of heights, or to a Terrain's masks. It is only arithmetic."""

import math
from typing import NamedTuple

import numpy as np

from engine.maths.vec import Array

_RISE_PER_SECOND = 0.8
"""At full strength, the ground in the middle rises by this share of the brush's radius."""
_BLEND_PER_SECOND = 14.0
_BLUR_SHARE = 0.15
"""Smoothing averages the ground within this share of the brush's radius."""
_PAINT_CORE = 0.6
"""Paint is at full strength within this share of the radius."""
_LEAST_RADIUS = 0.75
"""In samples, so that even the smallest brush reaches one."""


class BrushDab(NamedTuple):
    """One touch of a brush. Its place and its radii are shares of the Terrain's width and depth."""

    u: float
    v: float
    u_radius: float
    v_radius: float
    dose: float
    """The strength, times the seconds for which it acts."""


class _Footprint(NamedTuple):
    """The part of a grid that is under a dab."""

    window: tuple[slice, slice]
    distances: Array
    """From 0 in the middle to 1 at the rim and beyond it."""


def raise_ground(heights: Array, dab: BrushDab, radius: float) -> None:
    """`radius` is in the units of the heights. If it is negative, the ground is lowered."""
    window, distances = _under_heights(heights, dab)
    heights[window] += _fading(distances) * (_RISE_PER_SECOND * radius * dab.dose)


def flatten_ground(heights: Array, dab: BrushDab, level: float) -> None:
    window, distances = _under_heights(heights, dab)
    heights[window] += (level - heights[window]) * _blend(_fading(distances, _PAINT_CORE), dab)


def smooth_ground(heights: Array, dab: BrushDab) -> None:
    window, distances = _under_heights(heights, dab)
    if not distances.size:
        return
    reach = max(round(_BLUR_SHARE * max(distances.shape) / 2), 1)
    rows, columns = (
        np.arange(part.start - reach, part.stop + reach).clip(0, length - 1)
        for part, length in zip(window, heights.shape, strict=True)
    )
    blurred = _running_means(_running_means(heights[np.ix_(rows, columns)], reach).T, reach).T
    heights[window] += (blurred - heights[window]) * _blend(_fading(distances), dab)


def paint_mask(mask: Array, dab: BrushDab, targets: dict[int, float]) -> None:
    """Move some channels of a mask, of floats from 0 to 255, each toward its target."""
    rows, columns, _ = mask.shape
    window, distances = _footprint(
        mask, dab.u * columns - 0.5, dab.v * rows - 0.5, dab.u_radius * columns, dab.v_radius * rows
    )
    blend = _blend(_fading(distances, _PAINT_CORE), dab)
    for channel, target in targets.items():
        values = mask[window][..., channel]
        values += (target - values) * blend


def _under_heights(heights: Array, dab: BrushDab) -> _Footprint:
    last_row, last_column = heights.shape[0] - 1, heights.shape[1] - 1
    return _footprint(
        heights, dab.u * last_column, dab.v * last_row, dab.u_radius * last_column, dab.v_radius * last_row
    )


def _footprint(grid: Array, column: float, row: float, column_radius: float, row_radius: float) -> _Footprint:
    rows, down = _along_axis(grid.shape[0], row, row_radius)
    columns, across = _along_axis(grid.shape[1], column, column_radius)
    return _Footprint((rows, columns), np.minimum(np.hypot(down[:, None], across), 1))


def _along_axis(length: int, middle: float, radius: float) -> tuple[slice, Array]:
    """The samples within a radius, and each one's offset as a share of it."""
    radius = max(radius, _LEAST_RADIUS)
    start = min(max(math.ceil(middle - radius), 0), length)
    stop = max(min(math.floor(middle + radius) + 1, length), start)
    return slice(start, stop), (np.arange(start, stop) - middle) / radius


def _fading(distances: Array, core: float = 0.0) -> Array:
    """1 within the core, and falling smoothly to 0 at the rim."""
    share = np.minimum((1 - distances) / (1 - core), 1)
    weights: Array = share * share * (3 - 2 * share)
    return weights


def _blend(weights: Array, dab: BrushDab) -> Array:
    """Two dabs of half the dose come to the same as one."""
    blend: Array = 1 - np.exp(-_BLEND_PER_SECOND * dab.dose * weights)
    return blend


def _running_means(grid: Array, reach: int) -> Array:
    """The mean of each row and the `reach` rows on each side. The result is shorter by those."""
    width = 2 * reach + 1
    sums = np.cumsum(np.pad(grid, ((1, 0), (0, 0))), axis=0, dtype=float)
    means: Array = (sums[width:] - sums[:-width]) / width
    return means
