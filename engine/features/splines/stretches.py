"""Cutting a curve into the stretches between its gaps, and those into even steps."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.kernels import Array

from .curve import Curve, sample, wrapped

_MOST_SECTIONS = 50_000
"""A stretch that would have more is given longer steps."""
_SHORTEST = 1e-3
_LEVEL = 1e-6


class CurveRange(NamedTuple):
    """Part of a curve, in metres along it. On a closed curve, it may run on past the start."""

    start: float
    end: float
    is_loop: bool = False


class Sections(NamedTuple):
    """Places at even steps along a stretch, with both of its ends."""

    metres: Array
    points: Array
    rights: Array
    """Level unit vectors."""


def stretches_of(curve: Curve, gaps: Sequence[tuple[float, float]]) -> list[CurveRange]:
    length = curve.length
    if length < _SHORTEST:
        return []
    if curve.closed:
        gaps = [_on_lap(gap, lap, length) for gap in gaps for lap in (-1, 0)]
    stretches = []
    reached = 0.0
    for start, end in [*sorted(gaps), (length, length)]:
        if min(start, length) - reached >= _SHORTEST:
            stretches.append(CurveRange(reached, min(start, length)))
        reached = max(reached, end)

    if curve.closed and stretches and stretches[0].start == 0 and stretches[-1].end == length:
        if len(stretches) == 1:
            return [CurveRange(0.0, length, is_loop=True)]
        return [*stretches[1:-1], CurveRange(stretches[-1].start, length + stretches[0].end)]
    return stretches


def _on_lap(gap: tuple[float, float], lap: int, length: float) -> tuple[float, float]:
    start = wrapped(gap[0], length) + lap * length
    return start, start + gap[1] - gap[0]


def sections_of(curve: Curve, stretch: CurveRange, step: float) -> Sections:
    count = min(math.ceil((stretch.end - stretch.start) / step), _MOST_SECTIONS)
    return sections_at(curve, stretch.start + np.arange(count + 1) / count * (stretch.end - stretch.start))


def sections_at(curve: Curve, metres: Array) -> Sections:
    points, directions = sample(curve, metres)
    x, _, z = directions.T
    level = np.sqrt(x * x + z * z)
    rights = np.column_stack([-z, np.zeros(len(x)), x]) / np.maximum(level, _LEVEL)[:, None]
    rights[level <= _LEVEL] = 1, 0, 0
    return Sections(metres, points, rights)


def runs_of(flags: Array) -> list[slice]:
    """The slices in which the flags are set."""
    edges = np.diff(flags, prepend=False, append=False).nonzero()[0].tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]
