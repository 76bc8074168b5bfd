"""Working out from a kit's models what size its cells should be."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from engine.assets.loading import resolve_model
from engine.maths.vec import V3, Array
from engine.tools.editor.tile_brush import KitItem, model_of, piece_bounds

_FLAT = 0.3
"""A piece is a floor if its height is under this share of its width."""
_SHORTEST_FLIGHT = 0.75
"""As a share of a cell's width. Shorter steps are furniture."""
_PROFILE_POINTS = 101
_LEAST_RISER = 0.02
"""As a share of a piece's height. A smaller change of level is the unevenness of a tread."""
_FEWEST_RISERS = 3
_TALLEST_RISER = 0.4
"""As a share of a piece's height."""
_LEAST_TREAD_SHARE = 0.5
"""So much of a flight of stairs is level, which tells it from a roof."""
_OFF_CENTRE = 0.47
"""Where a profile crosses a piece, as a share of its width. The very middle often has a joint."""


def cell_that_suits(kit: Sequence[KitItem]) -> V3:
    """As wide as its widest floor, or else as most pieces are.

    It is as high as its stairs climb, or else as most of the pieces that stand.
    """
    bounds = [piece_bounds(piece).round(2) for piece in kit]
    widths = [float(max(high[0] - low[0], high[2] - low[2])) for low, high in bounds]
    floors = []
    floor_levels = []
    heights = []
    for width, (low, high) in zip(widths, bounds, strict=True):
        if high[1] - low[1] < _FLAT * width:
            floors.append(width)
            floor_levels.append(float(high[1]))
        else:
            heights.append(float(high[1] - low[1]))
    width = max(floors) if floors else _commonest(widths)
    height = _commonest(heights) if heights else width
    floor_level = min(floor_levels, key=abs, default=0.0)
    height = max(_climb_of(piece, width, floor_level) for piece in kit) or height
    return round(width, 2) or 1.0, round(height, 2) or 1.0, round(width, 2) or 1.0


def _commonest(sizes: list[float]) -> float:
    counts = Counter(round(size, 1) if size > 1 else size for size in sizes)
    return max(counts, key=lambda size: (counts[size], size))


def _climb_of(piece: KitItem, cell_width: float, floor_level: float) -> float:
    """How far a straight flight of stairs climbs. For anything else, it is 0."""
    low, high = piece_bounds(piece)
    size = high - low
    for axis in (0, 2):
        if size[axis] < _SHORTEST_FLIGHT * cell_width or size[1] <= 0:
            continue
        samples = _profile_of(piece, axis)
        profile = np.median([samples[:-2], samples[1:-1], samples[2:]], axis=0)  # which closes the joints
        if not np.isfinite(profile).all():
            continue
        if profile[0] > profile[-1]:
            profile = profile[::-1]
        changes = np.diff(profile) / size[1]
        is_level = abs(changes) < _LEAST_RISER / 10
        is_stepped = (changes > _LEAST_RISER).sum() >= _FEWEST_RISERS and is_level.mean() > _LEAST_TREAD_SHARE
        if is_stepped and changes.min() > -2 * _LEAST_RISER and changes.max() < _TALLEST_RISER:
            starts_at_floor = low[1] <= floor_level <= profile[0]
            return float(profile.max() - (floor_level if starts_at_floor else low[1]))
    return 0.0


def _profile_of(piece: KitItem, axis: int) -> Array:
    """The height of its top at points from end to end along an axis. Over a gap, it is minus infinity."""
    low, high = piece_bounds(piece)
    across = 2 - axis
    cut = low[across] + _OFF_CENTRE * (high[across] - low[across])
    points = low[axis] + (np.arange(_PROFILE_POINTS) + 0.5) / _PROFILE_POINTS * (high[axis] - low[axis])
    profile = np.full(_PROFILE_POINTS, -np.inf)
    for geometry, _ in resolve_model(model_of(piece)).parts:
        corners = geometry.positions[geometry.indices].astype(float)
        following = np.roll(corners, -1, axis=1)
        # A triangle that the cut passes through has two edges that cross it, and leaves a segment.
        crosses = (corners[..., across] < cut) != (following[..., across] < cut)
        starts = corners[crosses]
        edges = following[crosses] - starts
        crossings = starts + edges * ((cut - starts[:, across]) / edges[:, across])[:, None]
        first = crossings[0::2]
        spans = crossings[1::2] - first
        with np.errstate(all="ignore"):
            shares = (points[:, None] - first[:, axis]) / spans[:, axis]
            levels = np.where((shares >= 0) & (shares <= 1), first[:, 1] + shares * spans[:, 1], -np.inf)
        profile = np.maximum(profile, levels.max(axis=1, initial=-np.inf))
    return profile
